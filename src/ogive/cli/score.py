"""`ogive score`."""

from pathlib import Path

import click

from ogive.cli.common import PATH, say, warn
from ogive.progress import doing


@click.command()
@click.argument("result", type=PATH)
@click.argument("data", type=PATH)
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
    warn(notices)
    say(text.rstrip("\n"))
