"""The report as one HTML page, which loads nothing and runs no script."""

import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from ogive.report.contents import sections
from ogive.report.figures.canvas import Picture, rendered
from ogive.report.methods import methods
from ogive.report.section import Record, Section, typeset
from ogive.report.terminal import printable
from ogive.report.verdict import verdict

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_MAGNIFICATION = 1.2


def _text(text: str) -> str:
    return escape(printable(text.expandtabs()))


def _table(section: Section) -> str:
    width = max(map(len, section.rows), default=0)
    classes = [' class="number"' * section.is_numeric(column) for column in range(width)]

    def row(tag: str, cells: Sequence[str]) -> str:
        own = "".join(f"<{tag}{style}>{_text(cell)}</{tag}>" for style, cell in zip(classes, cells, strict=False))
        return f"<tr>{own}</tr>\n"

    head = f"<thead>{row('th', section.header)}</thead>" if section.header else ""
    body = "".join(row("td", cells) for cells in typeset(section))
    table = f'<div class="table"><table>{head}<tbody>{body}</tbody></table></div>' if section.rows else ""
    return table + "".join(f'<p class="note">{_text(note)}</p>' for note in section.notes)


def _figure(picture: Picture) -> str:
    svg = rendered(picture.figure, "svg").decode()
    width = picture.figure.get_figwidth() * _MAGNIFICATION
    start = f'<svg role="img" aria-label="{_text(picture.title)}" style="width:{width:.2f}in"'
    svg = start + svg.partition("<svg")[2]
    svg = re.sub(r'<g id="[\w.]+">', "<g>", svg)  # Several figures would repeat these ids.
    return f"<figure>{svg}<figcaption>{_text(picture.caption)}</figcaption></figure>"


def _methods(record: Record) -> str:
    paragraph, references = methods(record)
    return f"<p>{_text(paragraph)}</p>" + "".join(f'<p class="references">{_text(own)}</p>' for own in references)


def _provenance(record: Record) -> str:
    return (
        f'<pre>{_text(record["spec"].strip())}</pre><p class="note">Ogive {_text(record["version"])}. '
        f"SHA-256 of the data as coded: <code>{_text(record['checksum'])}</code></p>"
    )


def _opening(record: Record) -> str:
    tone, headline, detail = verdict(record)
    html = f'<p class="verdict {tone}"><strong>{_text(headline)}</strong> {_text(detail)}</p>'
    if record["warnings"]:
        warnings = (f"<p><code>{_text(own['code'])}</code> {_text(own['message'])}</p>" for own in record["warnings"])
        html += f'<div class="warnings"><h2>Warnings</h2>{"".join(warnings)}</div>'
    return html


def _article(record: Record, pictures: Sequence[Picture], number: int, title: str) -> str:
    every = [section for section in sections(record) if section.title != "Warnings"]
    first = [own for own in every if re.fullmatch(r"Fit( \(.*\))?|Analysis", own.title)][::-1]
    tables = [f"<h3>{_text(own.title)}</h3>{_table(own)}" for own in every if own not in first]
    parts = [(picture.title, _figure(picture)) for picture in pictures]
    if reason := record.get("no_curves_reason"):
        parts.append(("Item response curves", f'<p class="note">There are none. {_text(reason)}</p>'))
    parts += [("Tables", "\n".join(tables)), ("Methods", _methods(record)), ("Spec and data", _provenance(record))]
    links, body = [], []
    for place, (heading, content) in enumerate(parts):
        if not heading.endswith(" (continued)"):
            links.append(f'<a href="#part-{number}-{place}">{_text(heading)}</a>')
            body.append(f'<h2 id="part-{number}-{place}">{_text(heading)}</h2>')
        body.append(content)
    pair = "".join(f"<section><h2>{_text(own.title)}</h2>{_table(own)}</section>" for own in first)
    top = f'<h1>{_text(title)}</h1>{_opening(record)}<nav>{" ".join(links)}</nav><div class="pair">{pair}</div>'
    return "\n".join([f'<article id="model-{number}">', top, *body, "</article>"])


def page(
    records: Sequence[Record], pictures: Sequence[Sequence[Picture]], opening: Sequence[Section], title: str | None
) -> str:
    """`pictures` holds each record's figures. `opening` goes before the models."""
    is_single = len(records) == 1 and not opening
    titles = [own["title"] or ("Ogive report" if is_single else f"Model {k}") for k, own in enumerate(records, 1)]
    title, articles = title or (titles[0] if is_single else "Ogive report"), []
    if not is_single:
        links = " ".join(f'<a href="#model-{k}">{_text(own)}</a>' for k, own in enumerate(titles, 1))
        tables = "".join(f"<h2>{_text(own.title)}</h2>{_table(own)}" for own in opening)
        articles.append(f"<article><h1>{_text(title)}</h1><nav>{links}</nav>{tables}</article>")
    articles += [_article(record, pictures[k], k + 1, titles[k]) for k, record in enumerate(records)]
    style = files("ogive.report").joinpath("page.css").read_text("utf-8")
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{_text(title)}</title>\n<style>\n{style}</style>\n</head>\n<body>",
            *articles,
            "</body>\n</html>\n",
        ]
    )
