"""The command line. Everything heavy is imported inside a command, so that `--help` is instant."""

import gc
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ogive.errors import Notice, OgiveError, did_you_mean
from ogive.progress import doing
from ogive.version import __version__

if TYPE_CHECKING:
    from ogive.data.job import Job

_PATH = click.Path(path_type=Path, readable=False)
_NOT_CONVERGED = 3


def _say(text: str, err: bool = False) -> None:
    from ogive.report.terminal import printable

    click.echo(printable(text), err=err)


def _warn(notices: Iterable[Notice]) -> None:
    for code, message in notices:
        _say(f"warning [{code}]: {message}", err=True)


def _reads_a_spec(command: Callable[..., None]) -> Callable[..., None]:
    dialects = click.Choice(["spec", "prelis", "lisrel", "simplis", "lavaan"], case_sensitive=False)
    command = click.option("--dialect", type=dialects, help="The language, if the content should not decide.")(command)
    return click.option("--data", type=_PATH, help="Use this data file in place of the one that is named.")(command)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ogive")
def commands() -> None:
    """Factor analysis and item response theory for binary and ordinal items.

    To start: `ogive example lsat6`, then `ogive run lsat6.ogive`.
    """


@commands.command()
@click.argument("file", type=_PATH)
@_reads_a_spec
@click.option("--json", "json_path", type=_PATH, help="Save the result here.")
@click.option("--out", type=_PATH, help="The folder for the files that a script saves.")
def run(file: Path, data: Path | None, dialect: str | None, json_path: Path | None, out: Path | None) -> None:
    """Run a spec, a PRELIS, LISREL or SIMPLIS script, or lavaan syntax."""
    results, inputs = [], [file]
    with doing("starting"):
        from ogive.api import run_job
        from ogive.files import check_output, write_text
        from ogive.jobs import jobs_in
        from ogive.result.record import json_text

        with doing("reading the data"):
            for job in jobs_in(file, data, dialect, out):
                inputs += job.inputs
                if json_path:
                    check_output(json_path, inputs)
                results.append(run_job(job))
        if json_path:
            write_text(json_path, json_text([result.to_dict() for result in results]), inputs)
        report = "\n\n\n".join(result.summary() for result in results)
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        _warn(notice for result in results for notice in result.warnings)
    _say(report)
    if not all(result.converged for result in results):
        sys.exit(_NOT_CONVERGED)


def _checked_jobs(file: Path, data: Path | None, dialect: str | None) -> "Iterable[Job]":
    from ogive.jobs import jobs_in
    from ogive.planner.sizes import check_sizes

    for job in jobs_in(file, data, dialect):
        check_sizes(job)
        _warn(job.notices)
        yield job


@commands.command()
@click.argument("file", type=_PATH)
@_reads_a_spec
def check(file: Path, data: Path | None, dialect: str | None) -> None:
    """Check a spec against its data, without fitting."""
    from ogive.report.planned import job_text

    for job in _checked_jobs(file, data, dialect):
        _say(f"{job_text(job)}\n")
    _say(f"{file} is ready to run.")


@commands.command()
@click.argument("file", type=_PATH)
@_reads_a_spec
@click.option("--ir", is_flag=True, help="Print the model and its settings, with every default written out, as YAML.")
def plan(file: Path, data: Path | None, dialect: str | None, ir: bool) -> None:
    """Show the stages that would run, with their sizes."""
    import yaml

    from ogive.ir.serial import to_plain
    from ogive.planner.plan import make_plan
    from ogive.report.planned import job_text, plan_text

    for job in _checked_jobs(file, data, dialect):
        if ir:
            style: dict[str, Any] = {
                "sort_keys": False,
                "default_flow_style": None,
                "allow_unicode": True,
                "width": 120,
            }
            _say(yaml.safe_dump(to_plain(job.analysis), explicit_start=True, **style).rstrip())
        else:
            _say(f"{job_text(job)}\n\n{plan_text([(step.name, step.activity, step.size) for step in make_plan(job)])}")


@commands.command()
@click.argument("result", type=_PATH)
@click.argument("data", type=_PATH)
@click.option(
    "--method", type=click.Choice(["eap", "map", "ml"], case_sensitive=False), default="eap", show_default=True
)
def score(result: Path, data: Path, method: str) -> None:
    """Print people's scores as CSV, from a result that `run --json` saved (its last model)."""
    with doing("starting"):
        from ogive.report.spreadsheet import csv_text
        from ogive.result.people import score_frame
        from ogive.result.record import read_records

        frame, notices = score_frame(read_records(result)[-1], data, method)
        text = csv_text(frame)
    _warn(notices)
    _say(text.rstrip("\n"))


@commands.command()
@click.argument("scripts", type=_PATH, nargs=-1, required=True)
@_reads_a_spec
def migrate(scripts: tuple[Path, ...], data: Path | None, dialect: str | None) -> None:
    """Print a spec that does what old scripts do. Name a PRELIS script before its LISREL script."""
    from ogive.dialects.migrate import migrate as migrated

    _say(migrated(scripts, data, dialect).rstrip())


@commands.command()
@click.argument("name", required=False)
@click.argument("folder", type=_PATH, default=".")
def example(name: str | None, folder: Path) -> None:
    """List the example specs, or copy one with its data into a folder."""
    from ogive.examples import copy_example, example_titles

    titles = example_titles()
    if name is None:
        _say("\n".join(f"{each:<16}{title}" for each, title in titles.items()))
    elif (name := name.removesuffix(".ogive")) not in titles:
        raise OgiveError(f"There is no example {name}.", did_you_mean(name, titles, "`ogive example` lists them."))
    else:
        written = copy_example(name, folder)
        _say(f"Wrote {', '.join(map(str, written))}. Now run: ogive run {written[0]}")


def main() -> None:
    """Ends in a message and an exit status, never a traceback."""
    gc.disable()  # Collections only slow a short process's imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        commands(prog_name="ogive")
    except OgiveError as error:
        _say(f"error: {error}", err=True)
        sys.exit(error.status)
    except MemoryError:
        sys.exit("error: There is not enough memory for this analysis.\n  Analyse fewer items or rows.")
    except OSError as error:
        sys.exit(f"error: {error}.")
    except Exception as error:
        if os.environ.get("OGIVE_DEBUG"):
            raise
        sys.exit(f"error: Ogive failed through a fault of its own: {error!r}\n  OGIVE_DEBUG=1 shows the details.")
