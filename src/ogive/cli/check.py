"""`ogive check` and `ogive plan`, which fit nothing."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ogive.cli.common import PATH, reads_a_spec, say, warn
from ogive.files import is_study

if TYPE_CHECKING:
    from ogive.data.job import Job


def _checked_jobs(file: Path, data: Path | None, dialect: str | None) -> "Iterable[Job]":
    from ogive.jobs import jobs_in
    from ogive.planner.sizes import check_sizes

    for job in jobs_in(file, data, dialect):
        check_sizes(job)
        warn(job.notices)
        yield job


@click.command()
@click.argument("file", type=PATH)
@reads_a_spec
def check(file: Path, data: Path | None, dialect: str | None) -> None:
    """Check a spec against its data, and screen the data, without fitting."""
    if is_study(file):
        from ogive.cli.studies import plan_study

        plan_study(file, data, is_check=True)
        return
    from ogive.report.planned import job_text
    from ogive.report.screening import screening_sections
    from ogive.report.terminal import section_text

    for job in _checked_jobs(file, data, dialect):
        say("\n\n".join([job_text(job), *map(section_text, screening_sections(job))]) + "\n")
    say(f"{file} is ready to run.")


@click.command()
@click.argument("file", type=PATH)
@reads_a_spec
@click.option("--ir", is_flag=True, help="Print the model and its settings, with every default written out, as YAML.")
def plan(file: Path, data: Path | None, dialect: str | None, ir: bool) -> None:
    """Show the stages that would run, with their sizes."""
    import yaml

    from ogive.ir.serial import to_plain
    from ogive.planner.plan import make_plan
    from ogive.report.planned import job_text, plan_text

    if is_study(file):
        from ogive.cli.studies import plan_study

        plan_study(file, data, is_check=False)
        return
    for job in _checked_jobs(file, data, dialect):
        if ir:
            style: dict[str, Any] = {
                "sort_keys": False,
                "default_flow_style": None,
                "allow_unicode": True,
                "width": 120,
            }
            say(yaml.safe_dump(to_plain(job.analysis), explicit_start=True, **style).rstrip())
        else:
            say(f"{job_text(job)}\n\n{plan_text([(step.name, step.activity, step.size) for step in make_plan(job)])}")
