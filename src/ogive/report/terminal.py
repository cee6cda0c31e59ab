"""The report as plain text."""

import re
import textwrap

from tabulate import tabulate

from ogive.report.contents import sections
from ogive.report.section import Record, Section, shown

_WIDTH = 100
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str) -> str:
    """Names come from data files, and must not be able to steer a terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def section_text(section: Section) -> str:
    lines = [section.title, "-" * len(section.title)]
    if section.rows:
        width = max(map(len, section.rows))
        alignment = ["right" if section.is_numeric(column) else "left" for column in range(width)]
        cells = [[printable(shown(cell)) for cell in row] for row in section.rows]
        table = tabulate(cells, section.header, "plain", disable_numparse=True, colalign=alignment)
        lines += [f"  {line}".rstrip() for line in table.splitlines()]
    for note in section.notes:
        prose, _, line = note.partition("add: ")
        text = textwrap.fill(
            prose + "add:" * bool(line), _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
        lines += [*[""] * (len(lines) > 2), text, *[f"    {line}"] * bool(line)]
    return printable("\n".join(lines))


def terminal_report(record: Record) -> str:
    title = printable(record["title"] or "Ogive")
    return "\n\n".join([f"{title}\n{'=' * min(len(title), _WIDTH)}", *map(section_text, sections(record))])
