"""Writing the page, and the folder of tables and figures. Every file is made before the first is written."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from ogive.errors import DataError
from ogive.files import check_output, write_bytes
from ogive.progress import doing
from ogive.report.contents import sections
from ogive.report.latex import latex_table
from ogive.report.methods import methods
from ogive.report.section import Record, Section
from ogive.report.spreadsheet import rows_as_csv

if TYPE_CHECKING:
    from ogive.report.figures.canvas import Picture


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        cause = "it is a file" if os.path.isfile(folder) else getattr(error, "strerror", error)
        raise DataError(f"Cannot make the folder {folder}: {cause}.", "Choose another place.") from None


def check_targets(html: Path | None, out: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse what cannot be written, before the work starts. The page may go in the folder, so that is made now."""
    if out:
        make_folder(out)
    if html:
        check_output(html, inputs)


class _Names:
    """File names from titles, which may hold anything. No two are alike, in any letter case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}

    def of(self, title: str) -> str:
        stem = "-".join(re.findall(r"[a-z0-9]+", re.sub(r"\(.*?\)", "", title).lower()))[:60] or "table"
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        self._taken.add(name := next(name for name in candidates if name not in self._taken))
        return name


def _csv(header: Sequence[object], rows: Iterable[Sequence[object]]) -> bytes:
    """Excel needs the byte-order mark to read anything but ASCII."""
    text = rows_as_csv([header, *rows] if header else rows)
    return codecs.BOM_UTF8 * (not text.isascii()) + text.encode("utf-8", "replace")


def _table_files(tables: Sequence[Section], names: _Names) -> Iterator[tuple[str, bytes]]:
    for section in tables:
        name = names.of(section.title)
        header = [section.header[0] or "name", *section.header[1:]] if section.header else []
        unnamed = ["name", "value", "note"][: len(section.rows[0])] if len(section.rows[0]) <= 3 else []
        yield f"{name}.csv", _csv(header or unnamed, section.rows)
        yield f"{name}.tex", latex_table(section, name).encode("utf-8", "replace")


def _whole_tables(record: Record, names: _Names) -> Iterator[tuple[str, bytes]]:
    """What the report cuts short or splits up, in one piece."""
    for key in ("parameters", "modifications"):
        if rows := record.get(key):
            yield f"{names.of(f'all {key}')}.csv", _csv(list(rows[0]), (list(row.values()) for row in rows))
    for key in ("correlations", "residuals"):
        for table in record.get(key, ()):
            rows = ([name, *row] for name, row in zip(table["variables"], table["matrix"], strict=True))
            yield f"{names.of(f'all {key} ' + (table['group'] or ''))}.csv", _csv(["name", *table["variables"]], rows)


def _folder_files(
    record: Record | None, pictures: "Sequence[Picture]", opening: Sequence[Section], title: str
) -> Iterator[tuple[str, bytes]]:
    from ogive.report.word import word_document

    names = _Names(Path(own["path"]).stem for own in (record or {}).get("saved", ()))
    tables, paragraphs = [own for own in (*opening, *(sections(record) if record else ())) if own.rows], []
    yield from _table_files(tables, names)
    if record:
        from ogive.report.figures.canvas import rendered

        paragraph, references = methods(record)
        paragraphs = [*(f"Warning: {own['message']}" for own in record["warnings"]), paragraph, *references]
        yield f"{names.of('methods')}.txt", "\n\n".join(paragraphs).encode("utf-8", "replace") + b"\n"
        yield from _whole_tables(record, names)
        for picture in pictures:
            name = names.of(f"figure {picture.title}")
            yield from ((f"{name}.{form}", rendered(picture.figure, form)) for form in ("svg", "png"))
    yield f"{names.of('tables')}.docx", word_document(title, paragraphs, tables)


def write_reports(
    records: Sequence[Record],
    html: Path | None,
    out: Path | None,
    inputs: Iterable[Path],
    opening: Sequence[Section] = (),
    title: str | None = None,
) -> None:
    """`records` come from `Result.illustrated`. `opening` holds tables that belong to no one model."""
    if not (html or out):
        return
    inputs, contents = list(inputs), dict[Path, bytes]()
    check_targets(html, out, inputs)
    with doing("drawing the report"):
        from ogive.report.figures import pictures
        from ogive.report.page import page

        drawn = [list(pictures(record)) for record in records]
        if out and opening:
            contents |= {out / name: own for name, own in _folder_files(None, (), opening, title or "Study")}
        for number, record in enumerate(records, 1) if out else ():
            folder = Path(out or "", f"model-{number}" * (len(records) > 1 or bool(opening)))
            found = _folder_files(record, drawn[number - 1], (), record["title"] or "Ogive report")
            contents |= {folder / name: own for name, own in found}
        if html:
            contents[html] = page(records, drawn, opening, title).encode("utf-8", "replace")
    for path in contents:
        make_folder(path.parent)
        check_output(path, inputs)
    for path, content in contents.items():
        write_bytes(path, content)
