"""Reading text, writing files whole or not at all, and finding the files that ship with Ogive."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ogive.errors import DataError, Place, did_you_mean

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]
BLOCK_BYTES = 8_000_000


def shipped(folder: str) -> Path:
    """A top-level folder of the project, which a wheel carries inside the package."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder


@contextmanager
def opened(path: Path, place: Place | None = None) -> Iterator[BinaryIO]:
    try:
        file = path.open("rb")
    except FileNotFoundError:
        neighbours = [entry.name for entry in path.parent.glob("*")]
        remedy = did_you_mean(path.name, neighbours, "Check the path. Paths in a spec are relative to the spec.")
        raise DataError(f"There is no file {path}.", remedy, place) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise DataError(f"Cannot read {path}: {cause}.", "Name a file that you may read.", place) from None
    with file:
        yield file


def check_size(path: Path, size: int, limit: int, place: Place | None) -> None:
    if size > limit:
        remedy = "Check that this is the file you meant."
        raise DataError(f"{path} is larger than the limit of {limit / 1e6:,.0f} MB.", remedy, place)


def read_bytes(path: Path, limit: int, place: Place | None = None) -> bytes:
    with opened(path, place) as file:
        check_size(path, os.fstat(file.fileno()).st_size, limit, place)
        content = file.read(-1 if path.is_file() else limit + 1)
    check_size(path, len(content), limit, place)
    return content


def _decoded(content: bytes, path: Path, place: Place | None) -> tuple[str, str]:
    """The text and its encoding."""
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None or "\0" in (text := str(match)):
        raise DataError(f"{path} is not a text file.", "Save it as text (for data, as CSV) in UTF-8.", place)
    return text, match.encoding


def read_text(path: Path, limit: int, place: Place | None = None) -> str:
    """The file's text, with every line ending as a newline."""
    text, _ = _decoded(read_bytes(path, limit, place), path, place)
    if not text or text.isspace():
        raise DataError(f"{path} is empty.", "Check that it was saved, and that it is the file you meant.", place)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def text_blocks(path: Path, limit: int, place: Place | None = None) -> Iterator[str]:
    """What `read_text` gives, in runs of whole lines, so that a large file is never in memory at once."""
    if not os.path.isfile(path) or (size := path.stat().st_size) <= BLOCK_BYTES:
        yield read_text(path, limit, place)
        return
    check_size(path, size, limit, place)
    with opened(path, place) as file:
        # The first block that is not plain ASCII tells the encoding. It ends where no character is cut.
        blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES), b"")
        telling = next((block for block in blocks if not block.isascii() or b"\0" in block), b"\n")
        encoding = _decoded(telling[: len(telling) // 2 * 2] if b"\0" in telling else telling, path, place)[1]
        file.seek(0)
        with io.TextIOWrapper(file, "utf_8_sig" if encoding in ("ascii", "utf_8") else encoding) as text:
            try:
                yield from iter(lambda: text.read(BLOCK_BYTES) + text.readline(), "")
            except UnicodeError:
                raise DataError(f"{path} mixes text encodings.", "Save it again in UTF-8.", place) from None


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that cannot be written, or that is one of the inputs."""
    if not os.path.isdir(path.parent):
        raise DataError(f"Cannot write {path}: there is no folder {path.parent}.", "Make the folder first.")
    if os.path.isdir(path):
        raise DataError(f"Cannot write {path}: it is a folder.", "Name a file.")
    if os.path.exists(path) and any(source.exists() and path.samefile(source) for source in inputs):
        raise DataError(f"Will not write over {path}, which is an input of this analysis.", "Choose another name.")


def write_text(path: Path, text: str, inputs: Iterable[Path] = ()) -> None:
    write_bytes(path, text.replace("\n", os.linesep).encode("utf-8", "replace"), inputs)


def write_bytes(path: Path, content: bytes, inputs: Iterable[Path] = ()) -> None:
    """Replace the file in one step, so that a failure leaves the old one as it was."""
    check_output(path, inputs)
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # A device or a pipe is written to, never replaced.
        else:
            _replace(path.resolve(), content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.", "Free some space or choose another place.") from None


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".ogive-{os.urandom(6).hex()}.tmp")
    try:
        draft.write_bytes(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_study(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")
