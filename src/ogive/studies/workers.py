"""Running batches of replicates here, in worker processes, or on Dask. Where one runs never changes its figures."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import closing, suppress
from contextvars import Context
from typing import Any, Protocol, TypeAlias

import numpy as np

from ogive.arrays import Floats
from ogive.errors import OgiveError, SpecError
from ogive.ir import limits
from ogive.planner.runner import computing
from ogive.progress import doing
from ogive.studies.ledger import Batch, Ledger
from ogive.threads import one_thread, single_threaded_blas, spans, worker_count

_BATCH_SECONDS = 0.06
_SECONDS_WORTH_A_FORK = 0.25
_SECONDS_WORTH_A_NEW_PROCESS = 4.0


class Experiment(Protocol):
    """`width` is the number of figures that a replicate gives, and `seconds` a rough guess at its time."""

    @property
    def width(self) -> int: ...

    @property
    def seconds(self) -> float: ...

    def replicate(self, number: int) -> Floats:
        """Depends on the number alone. Raises an OgiveError if the replicate fails."""


# The place of an experiment, and the numbers of some of its replicates.
Task: TypeAlias = tuple[int, list[int]]

_adopted: Sequence[Experiment] = ()


def check_kept(figures: int) -> None:
    if figures > limits.KEPT_FIGURES:
        cause = f"The replicates would keep {figures:,} figures, and the limit is {limits.KEPT_FIGURES:,}."
        raise SpecError(cause, "Ask for fewer replicates, or split the study.")


def run_batch(experiment: Experiment, numbers: list[int]) -> Batch:
    figures, failures = np.full((len(numbers), experiment.width), np.nan), [""] * len(numbers)
    with single_threaded_blas(), one_thread(), np.errstate(all="ignore"):
        for place, number in enumerate(numbers):
            try:
                figures[place] = experiment.replicate(number)
            except OgiveError as error:
                failures[place] = error.problems[0].cause
            except np.linalg.LinAlgError:
                failures[place] = "A matrix was singular."
    return Batch(numbers, figures, failures)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _adopt(experiments: Sequence[Experiment], parent: int) -> None:
    """Set a worker process up. It says nothing, leaves Ctrl-C to its parent, and does not outlive it."""
    global _adopted
    _adopted = experiments
    gc.freeze()
    os.environ["OGIVE_PROGRESS"] = "0"
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115  It stays open for as long as the process lives.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _run_adopted(task: Task) -> tuple[int, Batch]:
    return task[0], Context().run(run_batch, _adopted[task[0]], task[1])


def _may_fork() -> bool:
    """A fork starts at once, but would inherit the locks that any thread but the progress line's may hold."""
    others = (thread for thread in threading.enumerate() if thread is not threading.current_thread())
    return sys.platform == "linux" and all(thread.name.endswith("(_watch)") for thread in others)


def _pool(experiments: Sequence[Experiment], workers: int, seconds: float) -> Executor | None:
    """Neither kind of process imports the user's script, which therefore needs no main guard."""
    setup: dict[str, Any] = {"initializer": _adopt, "initargs": (experiments, os.getpid())}
    if workers < 2 or multiprocessing.current_process().daemon:
        return None
    if seconds > _SECONDS_WORTH_A_FORK and _may_fork():
        return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), **setup)
    if seconds > _SECONDS_WORTH_A_NEW_PROCESS:
        import loky

        pool: Executor = loky.ProcessPoolExecutor(workers, **setup)
        return pool
    return None


def _on_cores(experiments: Sequence[Experiment], tasks: list[Task]) -> Iterator[tuple[int, Batch]]:
    """What a lost worker leaves undone, or what is too little to share out, runs in this process."""
    (place, (first, *rest)), seconds = tasks[0], sum(experiments[k].seconds * len(own) for k, own in tasks)
    yield place, run_batch(experiments[place], [first])  # Compiles the kernels once, for all the workers.
    left = {(k, own[0]): (k, own) for k, own in [(place, rest), *tasks[1:]] if own}
    with suppress(BrokenExecutor, OSError):
        if pool := _pool(experiments, min(worker_count(seconds), len(left)), seconds):
            try:
                for future in as_completed([pool.submit(_run_adopted, task) for task in left.values()]):
                    place, batch = future.result()
                    del left[place, batch.numbers[0]]
                    yield place, batch
            finally:
                if isinstance(pool, ProcessPoolExecutor):
                    pool.shutdown(wait=not left, cancel_futures=True)
                else:
                    pool.shutdown(kill_workers=bool(left))  # type: ignore[call-arg]
    for place, numbers in left.values():
        yield place, run_batch(experiments[place], numbers)


def run_replicates(experiments: Sequence[Experiment], ledgers: Sequence[Ledger], scheduler: Any = None) -> None:
    """Fill each experiment's ledger. `scheduler` is a Dask scheduler's address or a client."""
    tasks: list[Task] = []
    for place, (experiment, ledger) in enumerate(zip(experiments, ledgers, strict=True)):
        waiting, longest = ledger.waiting, max(1, int(_BATCH_SECONDS / experiment.seconds))
        tasks += [(place, waiting[some]) for some in spans(len(waiting), longest)]
    if not tasks:
        return
    if scheduler is None:
        batches = _on_cores(experiments, tasks)
    else:
        from ogive.studies.cluster import on_cluster

        batches = on_cluster(run_batch, experiments, tasks, scheduler)
    total, done = sum(len(ledger.failures) for ledger in ledgers), sum(ledger.done for ledger in ledgers)
    with computing("running replicates"), closing(batches):  # type: ignore[type-var]
        while True:
            with doing(f"running {total:,} replicates: {10 * (10 * done // total)}% done"):
                if (found := next(batches, None)) is None:
                    return
            ledgers[found[0]].add(found[1])
            done += len(found[1].numbers)
