"""A section as a LaTeX table, for the packages booktabs and longtable."""

import re
from collections.abc import Sequence

from ogive.report.section import Section, typeset
from ogive.report.terminal import printable

_ROWS_ON_A_PAGE = 36
_WIDEST_CELL, _WIDEST_HEADING = 45, 30
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # After a row's end, they would be read as its options.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "\n": " ",
        "→": r"$\rightarrow$",
        "↔": r"$\leftrightarrow$",
        "\N{MINUS SIGN}": "$-$",
        "\N{REPLACEMENT CHARACTER}": "?",
    }
)


def escaped(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(_ESCAPES))


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(escaped, cells)) + r" \\"


def _header(cells: Sequence[str]) -> str:
    """A long name is wrapped, so that it does not widen its column."""
    wrapped = (
        rf"\parbox[b]{{6em}}{{\raggedleft {escaped(cell)}}}" if len(cell) > _WIDEST_HEADING else escaped(cell)
        for cell in cells
    )
    return " & ".join(wrapped) + r" \\"


def latex_table(section: Section, label: str) -> str:
    rows, columns = typeset(section), ""
    for column in range(max(map(len, rows))):
        is_wide = any(len(row[column]) > _WIDEST_CELL for row in rows if column < len(row))
        columns += "r" if section.is_numeric(column) else r"p{0.45\linewidth}" if is_wide else "l"
    caption = rf"\caption{{{escaped(section.title)}}}\label{{tab:{label}}}"
    head = [r"\toprule", *([_header(section.header), r"\midrule"] if section.header else [])]
    body = [*map(_row, rows), r"\bottomrule"]
    notes = [rf"\par\smallskip{{\footnotesize\raggedright {escaped(note)}\par}}" for note in section.notes]
    if len(rows) > _ROWS_ON_A_PAGE:
        start = [rf"\begin{{longtable}}{{{columns}}}", caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead"]
        lines = [*start, *body, r"\end{longtable}", *notes]
    else:
        start = [r"\begin{table}[htbp]", r"\centering\small", caption, rf"\begin{{tabular}}{{{columns}}}"]
        lines = [*start, *head, *body, r"\end{tabular}", *notes, r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{booktabs,longtable}", *lines, ""])
