"""What the figures share. None goes through pyplot, so drawing needs no display and leaves no global state."""

import io
import warnings
from functools import cache
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from ogive.errors import Notice, warn
from ogive.report.section import Record
from ogive.report.terminal import printable

WIDTH = 7.5
INK, FAINT, RULE = "#1f2933", "#66717e", "#d9dee4"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c6d31")
_LONGEST_NAME = 40
_MOST_PIXELS = 16_000
_SVG: dict[Any, str] = {"svg.fonttype": "none", "svg.hashsalt": "ogive"}
_WIDE_FONTS = ("Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Noto Sans CJK JP")


class Drawing(Figure):
    """A figure that shows itself in a notebook."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", 110)


class Picture(NamedTuple):
    title: str
    caption: str
    figure: Figure


@cache
def _fonts() -> list[str]:
    """DejaVu comes with Matplotlib, but has no Chinese, Japanese or Korean."""
    installed = set(fontManager.get_font_names())
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed), "sans-serif"]


def shortened(name: str, most: int = _LONGEST_NAME) -> str:
    """The end is kept, since that is where items' names differ."""
    return name if len(name) <= most else f"{name[: most - 7]}…{name[-6:]}"


def inches(name: str, size: float = 8) -> float:
    """About how wide a name is."""
    return sum(1.05 if ord(c) > 0x2E80 or c in "mwMW" else 0.72 if c.isupper() else 0.6 for c in name) * size / 72


def write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """A user's text is never read as mathematics."""
    usual: dict[str, Any] = {"size": 8, "color": INK, "va": "center", "family": _fonts()}
    axes.text(x, y, printable(text), parse_math=False, usetex=False, **usual | style)


def legend(axes: Axes, handles: list[Any], names: list[str], **style: Any) -> None:
    box = axes.legend(handles, ["name"] * len(names), frameon=False, prop={"size": 8, "family": _fonts()}, **style)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=printable(shortened(name)), parse_math=False, usetex=False)


def sheet(width: float, height: float) -> tuple[Figure, Axes]:
    """Bare axes in inches from the top left. Many small panels on one are far quicker than many axes."""
    figure = Drawing(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def chart(height: float, columns: int = 1) -> tuple[Figure, list[Axes]]:
    figure = Drawing(figsize=(WIDTH, height), layout="constrained")
    panels = list(figure.subplots(1, columns, squeeze=False)[0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(FAINT)
        axes.tick_params(labelsize=8, color=FAINT, labelcolor=INK)
        for axis in (axes.xaxis, axes.yaxis):
            axis.label.set(size=9, color=INK)
    return figure, panels


def first_group(record: Record) -> str | None:
    group: str | None = record["groups"][0]["group"]
    return group


def rendered(figure: Figure, form: str, dpi: float = 200) -> bytes:
    """An SVG keeps its text as text, and is the same on every run."""
    content, most = io.BytesIO(), _MOST_PIXELS / max(figure.get_size_inches())
    metadata = dict.fromkeys(("Date", "Creator", "Format", "Type")) if form == "svg" else None
    with mpl.rc_context(_SVG), warnings.catch_warnings(record=True) as missing_glyphs:
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", "Glyph")
        figure.savefig(content, format=form, dpi=min(dpi, most), metadata=metadata)
    if missing_glyphs and form != "svg":  # An SVG is drawn in its reader's fonts.
        warn(
            [Notice("missing-font", "No font here has all of the names' letters. Use the SVG figures, not the PNG.")], 1
        )
    return content.getvalue()
