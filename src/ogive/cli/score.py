"""`ogive score`."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ogive.cli.common import PATH, say, warn
from ogive.errors import Notice
from ogive.progress import doing

if TYPE_CHECKING:
    import pandas as pd


@click.command()
@click.argument("result", type=PATH)
@click.argument("data", type=PATH)
@click.option(
    "--method", type=click.Choice(["eap", "map", "ml"], case_sensitive=False), default="eap", show_default=True
)
def score(result: Path, data: Path, method: str) -> None:
    """Print people's scores as CSV, from a result that `run --json` saved (its last model)."""
    notices: list[Notice] = []
    with doing("starting"):
        from ogive.result.people import score_chunks
        from ogive.result.record import read_last_record

        chunks = score_chunks(read_last_record(result), data, method, notices)
        first = next(chunks)
    for text in csv_chunks(chain([first], chunks)):
        say(text.rstrip("\n"))
    warn(notices)


def csv_chunks(frames: "Iterable[pd.DataFrame]") -> Iterator[str]:
    """The parts of one CSV file, of which only the first has the header."""
    from ogive.report.spreadsheet import csv_text

    for number, frame in enumerate(frames):
        yield csv_text(frame).removeprefix(csv_text(frame.iloc[:0]) if number else "")
