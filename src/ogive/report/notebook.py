"""The report as HTML tables, for a notebook."""

from html import escape

from ogive.report.contents import sections
from ogive.report.section import Record, Section, shown


def section_html(section: Section) -> str:
    width = max(map(len, section.rows), default=0)
    styles = [f' style="text-align:{"right" if section.is_numeric(column) else "left"}"' for column in range(width)]

    def row(tag: str, cells: list[str]) -> str:
        return (
            "<tr>"
            + "".join(f"<{tag}{style}>{escape(cell)}</{tag}>" for style, cell in zip(styles, cells, strict=False))
            + "</tr>"
        )

    head = f"<thead>{row('th', list(section.header))}</thead>" if section.header else ""
    body = "".join(row("td", [shown(cell) for cell in cells]) for cells in section.rows)
    table = f"<table>{head}<tbody>{body}</tbody></table>" if section.rows else ""
    return f"<h4>{escape(section.title)}</h4>{table}" + "".join(f"<p>{escape(note)}</p>" for note in section.notes)


def notebook_report(record: Record) -> str:
    """The classes stop a notebook from reading a name with dollar signs as mathematics."""
    title = f"<h3>{escape(record['title'])}</h3>" if record["title"] else ""
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{"".join(map(section_html, sections(record)))}</div>'
