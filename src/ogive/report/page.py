"""The report as one HTML page, which loads nothing and runs no script."""

import re
from collections.abc import Sequence
from importlib.resources import files

from ogive.report.contents import sections
from ogive.report.figures.canvas import Picture, rendered
from ogive.report.markup import html_table, html_text
from ogive.report.methods import methods
from ogive.report.section import Record, Section
from ogive.report.verdict import verdict

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_MAGNIFICATION = 1.2


def _figure(picture: Picture) -> str:
    svg = rendered(picture.figure, "svg").decode()
    width = picture.figure.get_figwidth() * _MAGNIFICATION
    start = f'<svg role="img" aria-label="{html_text(picture.title)}" style="width:{width:.2f}in"'
    svg = start + svg.partition("<svg")[2]
    svg = re.sub(r'<g id="[\w.]+">', "<g>", svg)  # Several figures would repeat these ids.
    return f"<figure>{svg}<figcaption>{html_text(picture.caption)}</figcaption></figure>"


def _methods(record: Record) -> str:
    paragraph, references = methods(record)
    return f"<p>{html_text(paragraph)}</p>" + "".join(
        f'<p class="references">{html_text(own)}</p>' for own in references
    )


def _provenance(record: Record) -> str:
    return (
        f'<pre>{html_text(record["spec"].strip())}</pre><p class="note">Ogive {html_text(record["version"])}. '
        f"SHA-256 of the data as coded: <code>{html_text(record['checksum'])}</code></p>"
    )


def _opening(record: Record) -> str:
    tone, headline, detail = verdict(record)
    html = f'<p class="verdict {tone}"><strong>{html_text(headline)}</strong> {html_text(detail)}</p>'
    if record["warnings"]:
        warnings = (
            f"<p><code>{html_text(own['code'])}</code> {html_text(own['message'])}</p>" for own in record["warnings"]
        )
        html += f'<div class="warnings"><h2>Warnings</h2>{"".join(warnings)}</div>'
    return html


def _article(record: Record, pictures: Sequence[Picture], number: int, title: str) -> str:
    every = [section for section in sections(record) if section.title != "Warnings"]
    first = [own for own in every if re.fullmatch(r"Fit( \(.*\))?|Analysis", own.title)][::-1]
    tables = [f"<h3>{html_text(own.title)}</h3>{html_table(own)}" for own in every if own not in first]
    parts = [(picture.title, _figure(picture)) for picture in pictures]
    if reason := record.get("no_curves_reason"):
        parts.append(("Item response curves", f'<p class="note">There are none. {html_text(reason)}</p>'))
    parts += [("Tables", "\n".join(tables)), ("Methods", _methods(record)), ("Spec and data", _provenance(record))]
    links, body = [], []
    for place, (heading, content) in enumerate(parts):
        if not heading.endswith(" (continued)"):
            links.append(f'<a href="#part-{number}-{place}">{html_text(heading)}</a>')
            body.append(f'<h2 id="part-{number}-{place}">{html_text(heading)}</h2>')
        body.append(content)
    pair = "".join(f"<section><h2>{html_text(own.title)}</h2>{html_table(own)}</section>" for own in first)
    top = f'<h1>{html_text(title)}</h1>{_opening(record)}<nav>{" ".join(links)}</nav><div class="pair">{pair}</div>'
    return "\n".join([f'<article id="model-{number}">', top, *body, "</article>"])


def page(
    records: Sequence[Record], pictures: Sequence[Sequence[Picture]], opening: Sequence[Section], title: str | None
) -> str:
    """`pictures` holds each record's figures. `opening` goes before the models."""
    is_single = len(records) == 1 and not opening
    titles = [own["title"] or ("Ogive report" if is_single else f"Model {k}") for k, own in enumerate(records, 1)]
    title, articles = title or (titles[0] if is_single else "Ogive report"), []
    if not is_single:
        links = " ".join(f'<a href="#model-{k}">{html_text(own)}</a>' for k, own in enumerate(titles, 1))
        tables = "".join(f"<h2>{html_text(own.title)}</h2>{html_table(own)}" for own in opening)
        articles.append(f"<article><h1>{html_text(title)}</h1><nav>{links}</nav>{tables}</article>")
    articles += [_article(record, pictures[k], k + 1, titles[k]) for k, record in enumerate(records)]
    style = files("ogive.report").joinpath("page.css").read_text("utf-8")
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{html_text(title)}</title>\n<style>\n{style}</style>\n</head>\n<body>",
            *articles,
            "</body>\n</html>\n",
        ]
    )
