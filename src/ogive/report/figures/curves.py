"""Item response and information curves, as small panels on one sheet."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ogive.arrays import Floats
from ogive.report.figures.canvas import COLOURS, FAINT, RULE, WIDTH, Picture, sheet, shortened, write
from ogive.report.section import Record, titled

THETA = np.arange(-40, 41) / 10
_PANELS_ON_A_PAGE, _MOST_PANELS = 30, 300
_MOST_LABELS = 7


class _Panel:
    """A box on the sheet, with theta across it and 0 to `top` up it."""

    def __init__(self, axes: Axes, number: int, columns: int, pitch: float, top: float) -> None:
        row, column = divmod(number, columns)
        self.axes, self.top, self.is_first = axes, top, column == 0
        self.width, self.height = (WIDTH - 0.55) / columns - 0.15, pitch - 0.55
        self.left, self.bottom = 0.55 + column * (self.width + 0.15), pitch * (row + 1) - 0.25

    def points(self, theta: Floats, values: Floats) -> Floats:
        return np.column_stack(
            [self.left + self.width * (theta + 4) / 8, self.bottom - self.height * values / self.top]
        )

    def frame(self, title: str, ticks: Sequence[float]) -> None:
        rules = [self.points(np.array([-4, 4]), np.array([tick, tick])) for tick in ticks]
        rules += [self.points(np.array([0, 0]), np.array([0, self.top]))]
        self.axes.add_collection(LineCollection(rules, colors=RULE, linewidths=0.6), autolim=False)
        write(self.axes, self.left, self.bottom - self.height - 0.14, shortened(title, int(self.width * 14.5)))
        for theta in (-3, 0, 3):
            x = self.left + self.width * (theta + 4) / 8
            write(self.axes, x, self.bottom + 0.1, str(theta), ha="center", size=6.5, color=FAINT)
        for tick in ticks if self.is_first else ():
            y = self.bottom - self.height * tick / self.top
            write(self.axes, self.left - 0.05, y, f"{tick:.3g}", ha="right", size=6.5, color=FAINT)

    def draw(self, curves: Sequence[Sequence[float]], colours: Sequence[str] | Floats, width: float) -> None:
        lines = [self.points(THETA, np.array(curve, float)) for curve in curves]
        self.axes.add_collection(LineCollection(lines, colors=list(colours), linewidths=width), autolim=False)


def _labelled_sheet(height: float, upwards: str) -> tuple[Figure, Axes]:
    figure, axes = sheet(WIDTH, height + 0.15)
    write(axes, WIDTH / 2 + 0.2, height + 0.04, "theta", ha="center", color=FAINT)
    write(axes, 0.1, height / 2, upwards, ha="center", rotation=90, color=FAINT)
    return figure, axes


def _draw_item(panel: _Panel, curve: Record, title: str) -> None:
    """A binary item needs only the curve of its higher category."""
    chances, names = np.array(curve["chances"], float), curve["categories"]
    colours = colormaps["viridis"](np.linspace(0, 0.75, len(chances)))
    if len(chances) == 2:
        chances, names, colours = chances[1:], names[1:], colormaps["viridis"]([0.35])
    panel.frame(title, (0, 0.5, 1))
    panel.draw(chances.tolist(), colours, 1.2)
    for own, name, colour in zip(chances, names, colours, strict=True) if len(chances) <= _MOST_LABELS else ():
        peak = int(np.argmax(np.nan_to_num(own[6:-6]))) + 6
        x, y = panel.points(THETA[[peak]], np.minimum(own[[peak]] + 0.08, 0.9) - 0.15 * (own[peak] > 0.8))[0]
        write(panel.axes, x, y, name, ha="center", size=6.5, color=tuple(colour))


def responses(curves: Sequence[Record], group: str | None, is_paged: bool = True) -> Iterator[Picture]:
    curves = [curve for curve in curves if len(curve["chances"])]
    has_several = len({curve["item"] for curve in curves}) < len(curves)
    caption = (
        "The chance of each answer along the item's factor, in standard deviations, with other factors at their "
        "means. Categories that have names are numbered in order, from 1."
    )
    columns = 4 if len(curves) in (4, 8, 12, 16) else 5
    each = _PANELS_ON_A_PAGE if is_paged else _MOST_PANELS
    caption += f" The first {_MOST_PANELS} are drawn." * (len(curves) > _MOST_PANELS)
    for start in range(0, min(len(curves), _MOST_PANELS), each):
        own = curves[start : start + each]
        figure, axes = _labelled_sheet(1.45 * math.ceil(len(own) / columns), "probability")
        for number, curve in enumerate(own):
            title = f"{curve['item']} ({curve['factor']})" if has_several else curve["item"]
            _draw_item(_Panel(axes, number, columns, 1.45, 1), curve, title)
        yield Picture(titled("Item response curves", group) + " (continued)" * bool(start), caption, figure)


def information(curves: Sequence[Record], group: str | None) -> Iterator[Picture]:
    by_factor: dict[str, list[list[float]]] = {}
    for curve in curves:
        by_factor.setdefault(curve["factor"], []).append(curve["information"])
    totals = {factor: np.nansum(np.array(own, float), axis=0) for factor, own in by_factor.items()}
    if not totals:
        return
    ticks = list(MaxNLocator(4).tick_values(0, max(total.max() for total in totals.values()) or 1))
    columns = min(len(totals), 3 if len(totals) <= 9 else 5)
    pitch = 2.6 if columns == 1 else 2.1 if columns <= 3 else 1.45
    figure, axes = _labelled_sheet(pitch * math.ceil(len(totals) / columns), "information")
    for number, (factor, own) in enumerate(by_factor.items()):
        panel = _Panel(axes, number, columns, pitch, ticks[-1])
        panel.frame(factor, ticks)
        panel.draw(own, [FAINT], 0.6)
        panel.draw([totals[factor].tolist()], COLOURS[:1], 1.8)
    caption = "The test's information in blue and each item's in grey, along each factor in standard deviations."
    yield Picture(titled("Information curves", group), caption, figure)
