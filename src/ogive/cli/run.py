"""`ogive run`."""

import sys
from pathlib import Path

import click

from ogive.cli.common import PATH, reads_a_spec, say, warn
from ogive.errors import FitError
from ogive.files import is_study
from ogive.progress import doing


@click.command()
@click.argument("file", type=PATH)
@reads_a_spec
@click.option("--json", "json_path", type=PATH, help="Save the result here.")
@click.option("--html", type=PATH, help="Write the report, with its figures, as one page.")
@click.option(
    "--out", type=PATH, help="Write the tables, the figures and any files that a script saves to this folder."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run replicates on this Dask scheduler.")
def run(
    file: Path,
    data: Path | None,
    dialect: str | None,
    json_path: Path | None,
    html: Path | None,
    out: Path | None,
    scheduler: str | None,
) -> None:
    """Run a spec, a PRELIS, LISREL or SIMPLIS script, lavaan syntax, or a YAML study."""
    if is_study(file):
        from ogive.cli.studies import run_study_file

        run_study_file(file, data, json_path, html, out, scheduler)
        return
    results, inputs = [], [file]
    with doing("starting"):
        from ogive.files import check_output, write_text
        from ogive.jobs import jobs_in
        from ogive.report.export import check_targets, write_reports
        from ogive.result.record import json_text
        from ogive.studies.single import run_job

        with doing("reading the data"):
            for job in jobs_in(file, data, dialect, out):
                inputs += job.inputs
                check_targets(html, out, inputs)
                if json_path:
                    check_output(json_path, inputs)
                results.append(run_job(job, scheduler))
        if json_path:
            write_text(json_path, json_text([result.to_dict() for result in results]), inputs)
        if html or out:
            kept = [*inputs, json_path] if json_path else inputs
            write_reports([result.illustrated() for result in results], html, out, kept)
        report = "\n\n\n".join(result.summary() for result in results)
    if not (sys.stdout.isatty() and sys.stderr.isatty()):
        warn(notice for result in results for notice in result.warnings)
    say(report)
    if not all(result.converged for result in results):
        sys.exit(FitError.status)
