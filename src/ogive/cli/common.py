"""What the commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click

from ogive.errors import Notice

PATH = click.Path(path_type=Path, readable=False)


def say(text: str, err: bool = False) -> None:
    from ogive.report.terminal import printable

    click.echo(printable(text), err=err)


def warn(notices: Iterable[Notice]) -> None:
    for code, message in notices:
        say(f"warning [{code}]: {message}", err=True)


def reads_a_spec(command: Callable[..., None]) -> Callable[..., None]:
    dialects = click.Choice(["spec", "prelis", "lisrel", "simplis", "lavaan"], case_sensitive=False)
    command = click.option("--dialect", type=dialects, help="The language, if the content should not decide.")(command)
    return click.option("--data", type=PATH, help="Use this data file in place of the one that is named.")(command)
