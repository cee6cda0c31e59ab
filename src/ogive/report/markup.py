"""Sections as HTML, for the page and for a notebook."""

from collections.abc import Sequence
from html import escape

from ogive.report.contents import sections
from ogive.report.section import Record, Section, typeset
from ogive.report.terminal import printable

_NOTEBOOK_STYLE = "<style>.ogive td, .ogive th {text-align: left} .ogive .number {text-align: right}</style>"


def html_text(text: str) -> str:
    return escape(printable(text.expandtabs()))


def html_table(section: Section) -> str:
    width = max(map(len, section.rows), default=0)
    classes = [' class="number"' * section.is_numeric(column) for column in range(width)]

    def row(tag: str, cells: Sequence[str]) -> str:
        own = "".join(f"<{tag}{style}>{html_text(cell)}</{tag}>" for style, cell in zip(classes, cells, strict=False))
        return f"<tr>{own}</tr>\n"

    head = f"<thead>{row('th', section.header)}</thead>" if section.header else ""
    body = "".join(row("td", cells) for cells in typeset(section))
    table = f'<div class="table"><table>{head}<tbody>{body}</tbody></table></div>' if section.rows else ""
    return table + "".join(f'<p class="note">{html_text(note)}</p>' for note in section.notes)


def notebook_report(record: Record) -> str:
    """The classes stop a notebook from reading a name with dollar signs as mathematics."""
    title = f"<h3>{html_text(record['title'])}</h3>" if record["title"] else ""
    tables = "".join(f"<h4>{html_text(section.title)}</h4>{html_table(section)}" for section in sections(record))
    return f'<div class="ogive tex2jax_ignore mathjax_ignore">{_NOTEBOOK_STYLE}{title}{tables}</div>'
