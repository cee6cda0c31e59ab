"""`ogive simulate`, and what `run`, `check` and `plan` do with a YAML study."""

import sys
from pathlib import Path

import click

from ogive.cli.common import PATH, say, warn
from ogive.cli.score import csv_chunks
from ogive.progress import doing


@click.command()
@click.argument("file", type=PATH)
@click.option("--cases", "-n", type=int, multiple=True, help="How many in every group. Repeat it to give each its own.")
@click.option("--seed", type=int, help="The same seed draws the same data.  [default: the spec's, or 1]")
@click.option("--out", "-o", type=PATH, help="Write to this file in place of standard output.")
def simulate(file: Path, cases: tuple[int, ...], seed: int | None, out: Path | None) -> None:
    """Draw data as CSV, from a spec with fixed values or from a result that `run --json` saved."""
    with doing("starting"):
        from ogive.files import write_text
        from ogive.planner.runner import computing
        from ogive.studies.drawing import drawn_frames
        from ogive.studies.population import read_population

        with computing("drawing the cases"):
            population = read_population(file)
            texts = list(csv_chunks(drawn_frames(population, cases, seed)))
        if out:
            write_text(out, "".join(texts), population.inputs)
    warn(population.notices)
    for text in () if out else texts:
        say(text.rstrip("\n"))


def run_study_file(
    file: Path, data: Path | None, json_path: Path | None, html: Path | None, out: Path | None, scheduler: str | None
) -> None:
    with doing("starting"):
        from ogive.files import check_output
        from ogive.studies.members import study_inputs
        from ogive.studies.reader import read_study

        study = read_study(file)
        inputs = [*study_inputs(study), *filter(None, [data])]
        if html or out:
            from ogive.report.export import check_targets, write_reports

            check_targets(html, out, inputs)
        if json_path:
            check_output(json_path, inputs)
        from ogive.studies.running import run_study
        from ogive.studies.simulation import kept_folder

        found = run_study(study, data, out, scheduler)
        report = found.summary()
    if found.resumed:
        say(f"ogive: {found.resumed:,} replicates were taken from {kept_folder(study, out)}", err=True)
    warn(found.warnings)
    say(report)
    with doing("saving"):
        if json_path:
            found.save(json_path)
        if html or out:
            records = [result.illustrated() for result in found.titled()]
            write_reports(records, html, out, [*inputs, *found.inputs], found.sections(), study.title)
    sys.exit(found.status)


def plan_study(file: Path, data: Path | None, is_check: bool) -> None:
    from ogive.report.terminal import section_text
    from ogive.studies.planning import planned_sections
    from ogive.studies.reader import read_study

    sections = planned_sections(read_study(file), data)
    say("\n\n".join(map(section_text, sections[-1:] if is_check else sections)))
    if is_check:
        say(f"\n{file} is ready to run.")
