"""Keeping finished replicates on disk as they come, so that an interrupted run resumes."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ogive.arrays import Floats
from ogive.errors import Notice
from ogive.version import __version__


class Batch(NamedTuple):
    """Some replicates: a row of figures for each, and why it failed or an empty string."""

    numbers: Sequence[int]
    figures: Floats
    failures: Sequence[str]


def fingerprint(*causes: Any) -> str:
    """Of plain values: everything that decides a set of replicates, except how many there are."""
    return hashlib.sha256(json.dumps([__version__, *causes]).encode()).hexdigest()[:24]


def _digest(numbers: Sequence[int], figures: str, failures: Sequence[str]) -> str:
    return fingerprint(list(numbers), figures, list(failures))


class Ledger:
    """One set of replicates. Its file has a line of JSON for each batch, and a damaged line is passed over."""

    def __init__(self, path: Path | None, count: int, width: int) -> None:
        self.path, self.notices = path, list[Notice]()
        self.figures, self.failures = np.full((count, width), np.nan), [""] * count
        self._is_done = np.zeros(count, bool)
        for batch in self._stored():
            self._enter(batch)
        self.resumed = self.done

    @property
    def done(self) -> int:
        return int(np.count_nonzero(self._is_done))

    @property
    def waiting(self) -> list[int]:
        return list(np.flatnonzero(~self._is_done).tolist())

    def _stored(self) -> Iterator[Batch]:
        if self.path is None or not self.path.is_file():
            return
        with suppress(OSError), self.path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError, RecursionError):
                    numbers, text, failures, digest = json.loads(line)
                    figures = np.frombuffer(base64.b64decode(text), "<f8").reshape(len(numbers), self.figures.shape[1])
                    if digest == _digest(numbers, text, failures) and len(failures) == len(numbers):
                        yield Batch([int(number) for number in numbers], figures, list(map(str, failures)))

    def _enter(self, batch: Batch) -> None:
        """Each replicate has its own row, so one that arrives twice counts once."""
        for number, figures, failure in zip(*batch, strict=True):
            if 0 <= number < len(self.failures):
                self.figures[number], self.failures[number], self._is_done[number] = figures, failure, True

    def add(self, batch: Batch) -> None:
        self._enter(batch)
        if self.path is None:
            return
        text = base64.b64encode(batch.figures.astype("<f8").tobytes()).decode()
        line = json.dumps([batch.numbers, text, batch.failures, _digest(batch.numbers, text, batch.failures)])
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                file.write(f"\n{line}".encode())  # The line break comes first, to end a line that was cut short.
        except OSError as error:
            message = f"Replicates could not be kept in {self.path.parent} ({error.strerror}), so a run cannot resume."
            self.notices.append(Notice("not-kept", message))
            self.path = None

    def discard(self) -> None:
        if self.path:
            with suppress(OSError):
                self.path.unlink()
