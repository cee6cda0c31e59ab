"""The files of a script: finding those it names, keeping its place in them, and confining what it writes."""

import os
from pathlib import Path, PurePosixPath
from typing import Any

from ogive.data.records import Records
from ogive.data.system_files import SYSTEM_TEXT, is_binary, refusal
from ogive.dialects.problem import Problem
from ogive.errors import DataError, Place, SpecError, did_you_mean
from ogive.files import read_bytes, read_text
from ogive.ir import limits
from ogive.ir.analysis import Output


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(name.replace("\0", "").replace("\\", "/").rpartition(":")[2]).parts or ("",)


def base_name(name: str) -> str:
    return _parts(name)[-1]


def _entries(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def _in_any_case(folder: Path, parts: tuple[str, ...]) -> Path | None:
    for part in parts:
        if not os.path.exists(folder / part):
            part = next((entry for entry in _entries(folder) if entry.casefold() == part.casefold()), part)
        folder = folder / part
    return folder if os.path.isfile(folder) else None


class Workspace:
    """Two fields are set only by `migrate`: `spec_folder`, where its spec will lie, and `promised`.

    That maps the name of each file that an earlier problem would save to the problem.
    """

    def __init__(self, file: str, folder: Path, out: Path | None = None, data: Any = None) -> None:
        self.file, self.folder, self.out, self.data = file, folder, out or folder, data
        self.inputs = [folder / Path(file).name]
        self.promised: dict[str, Problem] = {}
        self.spec_folder: Path | None = None
        self._written: dict[str, Path] = {}
        self._begun: set[Path] = set()
        self._open: dict[Path, Records] = {}

    def find(self, name: str, place: Place) -> Path:
        """The path may be that of a lost machine, so its last parts are tried too, in any letter case."""
        parts = _parts(name)
        if written := self._written.get(parts[-1].casefold()):
            if written not in self._begun:
                raise SpecError(f"Will not write over {name}, which this script reads.", "Save to another name.", place)
            return written
        tails = [parts[k:] for k in range(max(len(parts) - 20, 0), len(parts))]
        for folder in dict.fromkeys((self.out, self.folder)):
            for tail in tails:
                if path := _in_any_case(folder, tail):
                    self.inputs += [path] * (path not in self.inputs)
                    return path
        advice = "Put it in the script's folder. If a PRELIS script saves it, run that first."
        if name.lower().endswith(".dsf"):
            advice = f"Run the PRELIS script called {PurePosixPath(parts[-1]).stem} first, which saves it."
        raise DataError(f"There is no file {name}.", did_you_mean(parts[-1], _entries(self.folder), advice), place)

    def binary(self, path: Path, place: Place) -> bytes | None:
        """The content, unless it is text."""
        if path.resolve() in self._open:
            return None
        content = read_bytes(path, limits.MATRIX_BYTES, place)
        return content if is_binary(content) else None

    def text(self, name: str, place: Place) -> str:
        return read_text(self.find(name, place), limits.MATRIX_BYTES, place)

    def records(self, path: Path, place: Place) -> Records:
        """A file stays open, so that each command reads on from where the last one stopped."""
        if self.binary(path, place):
            raise refusal(path.name, "text is needed here", place)
        if path.resolve() not in self._open:
            self._open[path.resolve()] = Records.of_text(path.name, read_text(path, limits.MATRIX_BYTES, place))
        return self._open[path.resolve()]

    def close(self, path: Path) -> None:
        self._open.pop(path.resolve(), None)

    def output(self, statistic: str, name: str, place: Place, remarks: list[str], group: int = 0) -> Output:
        """A path that leads anywhere but into an existing folder inside the script's own keeps only its name."""
        parts, home = _parts(name), self.out.resolve()
        relative = Path(*parts)
        if ":" in name or ".." in parts or relative.is_absolute() or not os.path.isdir((home / relative).parent):
            relative = Path(parts[-1])
        if relative != Path(name):
            remarks.append(f"{name} is saved as {relative}, in the script's own folder or that of --out.")
        path = Path(os.path.realpath(home / relative))
        if not path.is_relative_to(home) or os.path.isdir(path) or len(os.fsencode(path.name)) > 200:
            raise SpecError(f"{name[:80]} is not a file inside the script's folder.", "Choose another name.", place)
        if any(str(path).casefold() == os.path.realpath(source).casefold() for source in self.inputs):
            raise SpecError(f"Will not write over {name}, which this script reads.", "Choose another name.", place)
        path = self._written.setdefault(parts[-1].casefold(), path)
        self.close(path)
        return Output(statistic, str(path.relative_to(home)), group, "fortran", append=path in self._begun)

    def system_file(self, place: Place, remarks: list[str]) -> Output | None:
        """PRELIS saves one under the script's name, unasked. So it may replace only one that Ogive saved."""
        script = self.inputs[0]
        name = f"{script.stem}.dsf"
        is_read = any(path.name.casefold() == name.casefold() for path in self.inputs)
        is_closed = os.path.isdir(self.out) and not os.access(self.out, os.W_OK)
        if (
            not os.path.isfile(script)
            or is_read
            or is_closed
            or len(os.fsencode(name)) > 200
            or _parts(name) != (name,)
        ):
            return None
        for path in (self.out / entry for entry in _entries(self.out) if entry.casefold() == name.casefold()):
            is_file = path.is_file() and not path.is_symlink()
            if not is_file or not read_bytes(path, limits.MATRIX_BYTES, place).startswith(SYSTEM_TEXT.encode()):
                remarks.append(f"{path.name} is left as it is. Move it away to have this run save its own.")
                return None
        return self.output("system", name, place, remarks)._replace(append=False)

    def end_problem(self) -> None:
        self._begun.update(self._written.values())

    def refuse_data(self) -> None:
        if self.data is not None:
            raise SpecError("This script names its own data, and data were passed too.", "Leave out --data.")
