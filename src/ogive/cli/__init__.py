"""The command line. Everything heavy is imported inside a command, so that `--help` is instant."""

import atexit
import gc
import os
import sys
import warnings

import click

from ogive.cli import check, run, score, specs, studies
from ogive.cli.common import say
from ogive.errors import OgiveError
from ogive.version import __version__

_MODULES = (run, check, score, specs, studies)


def _load_pandas() -> None:
    """Where PyArrow is installed pandas loads it too, which would slow the start of every run that reads no Parquet."""
    if "pyarrow" not in sys.modules:
        sys.modules["pyarrow"] = None  # type: ignore[assignment]
        try:
            import pandas  # noqa: F401
        finally:
            del sys.modules["pyarrow"]


@click.group(
    commands=[each for module in _MODULES for each in vars(module).values() if isinstance(each, click.Command)],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="ogive")
@click.pass_context
def commands(context: click.Context) -> None:
    """Factor analysis and item response theory for binary and ordinal items.

    To start: `ogive example lsat6`, then `ogive run lsat6.ogive`.
    """
    if context.invoked_subcommand != "example" and {"-h", "--help"}.isdisjoint(sys.argv):
        _load_pandas()


def main() -> None:
    """Ends in a message and an exit status, never a traceback."""
    gc.set_threshold(500_000)  # Frequent collections only slow the imports.
    atexit.register(gc.freeze)  # Collecting everything at the end would be a fifth of a small run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        commands(prog_name="ogive")
    except OgiveError as error:
        say(f"error: {error}", err=True)
        sys.exit(error.status)
    except MemoryError:
        sys.exit("error: There is not enough memory for this analysis.\n  Analyse fewer items or rows.")
    except OSError as error:
        sys.exit(f"error: {error}.")
    except Exception as error:
        if os.environ.get("OGIVE_DEBUG"):
            raise
        sys.exit(f"error: Ogive failed through a fault of its own: {error!r}\n  OGIVE_DEBUG=1 shows the details.")
