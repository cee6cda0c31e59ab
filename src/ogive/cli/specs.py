"""The commands that write specs."""

from pathlib import Path

import click

from ogive.cli.common import PATH, reads_a_spec, say
from ogive.errors import OgiveError, did_you_mean


@click.command()
@click.argument("data", type=PATH)
def init(data: Path) -> None:
    """Print a starter spec for a data file, with its guesses marked for you to confirm."""
    from ogive.data.reading import read_table
    from ogive.report.starter import starter_spec

    say(starter_spec(read_table(data, None), data))


@click.command()
@click.argument("scripts", type=PATH, nargs=-1, required=True)
@reads_a_spec
@click.option("--problem", type=int, help="Print only this one of the stacked problems, counting from 1.")
def migrate(scripts: tuple[Path, ...], data: Path | None, dialect: str | None, problem: int | None) -> None:
    """Print a spec that does what old scripts do. Name a PRELIS script before its LISREL script."""
    from ogive.dialects.migrate import migrate as migrated

    say(migrated(scripts, data, dialect, problem).rstrip())


@click.command()
@click.argument("name", required=False)
@click.argument("folder", type=PATH, default=".")
def example(name: str | None, folder: Path) -> None:
    """List the example specs, or copy one with its data into a folder."""
    from ogive.examples import copy_example, example_titles

    titles = example_titles()
    if name is None:
        say("\n".join(f"{each:<16}{title}" for each, title in titles.items()))
    elif (name := name.removesuffix(".ogive")) not in titles:
        raise OgiveError(f"There is no example {name}.", did_you_mean(name, titles, "`ogive example` lists them."))
    else:
        written = copy_example(name, folder)
        say(f"Wrote {', '.join(map(str, written))}. Now run: ogive run {written[0]}")
