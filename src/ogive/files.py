"""Reading text, writing files whole or not at all, and finding the files that ship with Ogive."""

import os
from collections.abc import Iterable
from pathlib import Path

from ogive.errors import DataError, Place, did_you_mean

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]


def shipped(folder: str) -> Path:
    """A top-level folder of the project, which a wheel carries inside the package."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder


def read_bytes(path: Path, limit: int, place: Place | None = None) -> bytes:
    try:
        with path.open("rb") as file:
            too_long = os.fstat(file.fileno()).st_size > limit
            content = b"" if too_long else file.read(None if path.is_file() else limit + 1)
    except FileNotFoundError:
        neighbours = [entry.name for entry in path.parent.glob("*")]
        remedy = did_you_mean(path.name, neighbours, "Check the path. Paths in a spec are relative to the spec.")
        raise DataError(f"There is no file {path}.", remedy, place) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise DataError(f"Cannot read {path}: {cause}.", "Name a file that you may read.", place) from None
    if too_long or len(content) > limit:
        remedy = "Check that this is the file you meant."
        raise DataError(f"{path} is larger than the limit of {limit / 1e6:,.0f} MB.", remedy, place)
    return content


def read_text(path: Path, limit: int, place: Place | None = None) -> str:
    """The file's text, with every line ending as a newline."""
    from charset_normalizer import from_bytes

    match = from_bytes(read_bytes(path, limit, place), cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None or "\0" in (text := str(match)):
        raise DataError(f"{path} is not a text file.", "Save it as text (for data, as CSV) in UTF-8.", place)
    if not text or text.isspace():
        raise DataError(f"{path} is empty.", "Check that it was saved, and that it is the file you meant.", place)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that cannot be written, or that is one of the inputs."""
    if not os.path.isdir(path.parent):
        raise DataError(f"Cannot write {path}: there is no folder {path.parent}.", "Make the folder first.")
    if os.path.isdir(path):
        raise DataError(f"Cannot write {path}: it is a folder.", "Name a file.")
    if os.path.exists(path) and any(source.exists() and path.samefile(source) for source in inputs):
        raise DataError(f"Will not write over {path}, which is an input of this analysis.", "Choose another name.")


def write_text(path: Path, text: str, inputs: Iterable[Path] = ()) -> None:
    """Replace the file in one step, so that a failure leaves the old one as it was."""
    check_output(path, inputs)
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, encoding="utf-8")  # A device or a pipe is written to, never replaced.
        else:
            _replace(path.resolve(), text)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.", "Free some space or choose another place.") from None


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f".ogive-{os.urandom(6).hex()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8")
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
