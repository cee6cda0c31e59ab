"""Running batches on a Dask cluster, which runs again whatever a lost worker had in hand."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any
from uuid import uuid4

from ogive.errors import OgiveError
from ogive.progress import doing
from ogive.studies.ledger import Batch
from ogive.version import __version__

_CONNECT_SECONDS = 10
_MOST_IN_FLIGHT = 4_000
_RESUME = "Run it again: finished replicates of a study or a spec file are kept."


def _client(scheduler: Any, stack: ExitStack) -> Any:
    """A client that the caller made is left open."""
    try:
        from distributed import Client
    except ImportError:
        raise OgiveError("A scheduler needs Dask, which is not installed.", "Run: pip install 'ogive[dask]'") from None
    if isinstance(scheduler, Client):
        return scheduler
    for logger in map(logging.getLogger, ("distributed", "distributed.client")):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)  # Dask logs tracebacks for a lost scheduler, which the error explains.
    try:
        with doing("connecting to the scheduler"):
            client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        remedy = "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        raise OgiveError(f"Cannot reach a Dask scheduler at {scheduler}: {error}.", remedy) from None
    stack.callback(client.close)
    return client


def _unpacked(version: str, parcel: Callable[[], Any]) -> Any:
    if version != __version__:
        cause = f"A Dask worker has Ogive {__version__}, and this is {version}, so their figures could differ."
        raise OgiveError(cause, "Install the same version on every machine.")
    return parcel()


def on_cluster(
    work: Callable[[Any, list[int]], Batch],
    experiments: Sequence[Any],
    tasks: Sequence[tuple[int, list[int]]],
    scheduler: Any,
) -> Iterator[tuple[int, Batch]]:
    with ExitStack() as stack:
        client, run = _client(scheduler, stack), uuid4().hex
        from distributed import as_completed

        # A task holds each experiment, where scattered data would be lost with the worker that had it.
        held = [
            client.submit(_unpacked, __version__, lambda own=own: own, key=f"experiment-{run}-{place}")
            for place, own in enumerate(experiments)
        ]
        places: dict[Any, int] = {}
        submitted = (
            (client.submit(work, held[place], numbers, key=f"replicates-{run}-{place}-{numbers[0]}"), place)
            for place, numbers in tasks
        )
        try:
            with doing("waiting for a Dask worker"):
                client.wait_for_workers(1)
            places.update(islice(submitted, _MOST_IN_FLIGHT))
            arrivals = as_completed(list(places), loop=client.loop)
            for future in arrivals:
                yield places.pop(future), future.result()
                for later, place in islice(submitted, 1):
                    places[later] = place
                    arrivals.add(later)
        except OgiveError:
            raise
        except Exception as error:
            remedy = f"Check that the scheduler is up and that every machine has Ogive {__version__}. {_RESUME}"
            raise OgiveError(f"The Dask cluster could not finish: {error!r}.", remedy) from error
        finally:
            for future in (*places, *held):
                future.release()
