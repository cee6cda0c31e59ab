"""The figures with a row for each item: loadings with their intervals, and heat maps."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ogive.ir.conventions import SALIENT, Z_95
from ogive.report.figures.canvas import COLOURS, FAINT, RULE, WIDTH, Picture, inches, legend, sheet, shortened, write
from ogive.report.preferences import without_design
from ogive.report.section import Record, titled

_ROWS_IN_A_PANEL = 56
_MOST_LOADINGS, _MOST_NAMES = 1_500, 125

# For each line of a panel, its name, and each group's estimate and limits. A heading has no estimates.
Line = tuple[str, dict[str | None, tuple[float, float, float]]]


def _panel(axes: Axes, lines: Sequence[Line], left: float, width: float, pitch: float, ticks: Sequence[float]) -> None:
    start = left + min(max(inches(shortened(name, 28)) for name, _ in lines) + 0.3, 0.6 * width)
    scale, bottom = (left + width - 0.25 - start) / (ticks[-1] - ticks[0]), 0.35 + pitch * len(lines)
    for tick in ticks:
        x = start + scale * (tick - ticks[0])
        axes.plot([x, x], [0.35, bottom], color=FAINT if abs(tick) < 1e-9 else RULE, linewidth=0.6)
        write(axes, x, bottom + 0.12, f"{round(tick, 6):zg}", ha="center", size=7, color=FAINT)
    marks = []
    for number, (name, estimates) in enumerate(lines):
        y = 0.35 + pitch * (number + 0.5)
        write(axes, left + 0.05 + 0.12 * bool(estimates), y, shortened(name, 28), weight=400 if estimates else 700)
        for rank, values in enumerate(estimates.values()):
            xs = start + scale * (np.clip(values, ticks[0], ticks[-1]) - ticks[0])
            marks.append((*xs, y + 0.07 * (rank - (len(estimates) - 1) / 2), COLOURS[rank]))
    if marks:
        points, lows, highs, ys, colours = zip(*marks, strict=True)
        axes.hlines(ys, lows, highs, colors=colours, linewidth=1.2)
        axes.scatter(points, ys, s=12, c=colours, linewidths=0, zorder=3)


def interval_figure(lines: Sequence[Line], groups: Sequence[str | None], including: Sequence[float]) -> Figure:
    """Every line with estimates has one for each of `groups`, in order."""
    estimates = [own[0] for _, each in lines for own in each.values() if math.isfinite(own[0])]
    limits = [limit for _, each in lines for own in each.values() for limit in own if math.isfinite(limit)]
    reach = 1 + max(map(abs, estimates), default=0)  # One endless interval must not flatten the rest.
    low, high = max(min(*limits, *including), -reach), min(max(*limits, *including), reach)
    ticks = list(MaxNLocator(5, steps=[1, 2, 2.5, 5]).tick_values(low, high))
    panels, pitch = 1 if len(lines) <= 36 else 2, max(0.16, 0.07 * len(groups) + 0.07)
    each = math.ceil(len(lines) / panels)
    figure, axes = sheet(WIDTH, 0.65 + pitch * each)
    for panel in range(panels):
        _panel(axes, lines[panel * each : (panel + 1) * each], panel * WIDTH / panels, WIDTH / panels, pitch, ticks)
    if len(groups) > 1:
        handles = [axes.plot([], [], "o-", color=colour, markersize=3)[0] for colour in COLOURS[: len(groups)]]
        legend(axes, handles, list(map(str, groups)), loc="upper center", ncols=len(groups))
    return figure


def shown_groups(record: Record) -> tuple[list[str | None], str]:
    """As many as there are colours, and a sentence if that is not all."""
    groups = [own["group"] for own in record["groups"]]
    return groups[: len(COLOURS)], f" The first {len(COLOURS)} groups are shown." * (len(groups) > len(COLOURS))


def loadings(record: Record, is_paged: bool = True) -> Iterator[Picture]:
    (groups, remark), found = shown_groups(record), dict[str, dict[str, dict[str | None, tuple[float, float, float]]]]()
    for row in without_design(record)["parameters"]:
        value = row["standardized"]
        is_shown = row["kind"] == "loading" and value and row["group"] in groups
        if is_shown and ("exploration" not in record or abs(value) >= SALIENT):
            half, absent = Z_95 * (row["standardized_se"] or 0), dict.fromkeys(groups, (math.nan,) * 3)
            own = found.setdefault(row["from"], {}).setdefault(row["to"], absent)
            own[row["group"]] = (value, value - half, value + half)
    lines: list[Line] = [line for factor, items in found.items() for line in [(factor, {}), *items.items()]]
    caption = "Standardised loadings" + (", with 95% intervals." if record["errors"] != "none" else ".") + remark
    if "exploration" in record:
        caption += f" Only those of {SALIENT} or more in size are drawn."
    each = 2 * _ROWS_IN_A_PANEL if is_paged else _MOST_LOADINGS
    caption += f" The first {_MOST_LOADINGS:,} lines are drawn." * (len(lines) > _MOST_LOADINGS)
    for start in range(0, min(len(lines), _MOST_LOADINGS), each):
        figure = interval_figure(lines[start : start + each], groups, (0, 1))
        yield Picture("Loadings" + " (continued)" * bool(start), caption, figure)


def _heat_map(table: Record, limit: float, label: str) -> Figure:
    count, stride = len(table["variables"]), math.ceil(len(table["variables"]) / _MOST_NAMES)
    names = [shortened(name, 24) for name in table["variables"]]
    matrix = np.where(np.tri(count, k=-1, dtype=bool), np.array(table["matrix"], float), np.nan)[1:, :-1]
    cell = min(0.36, (6.2 if count <= 60 else 8.6) / (count - 1))
    size, side = min(8, 68 * cell * stride), cell * (count - 1)
    margin = max(inches(name, size) for name in names) + 0.15
    figure, axes = sheet(margin + max(side, 2) + 0.9, max(margin + side, 2) + 0.1)
    extent = (margin, margin + side, 0.1 + side, 0.1)
    image = axes.imshow(matrix, "RdBu_r", vmin=-limit, vmax=limit, extent=extent, interpolation="none", aspect="auto")
    for k in range(0, count - 1, stride):
        write(axes, margin - 0.05, 0.1 + cell * (k + 0.5), names[k + 1], ha="right", size=size)
        write(axes, margin + cell * (k + 0.5), side + 0.15, names[k], ha="center", va="top", rotation=90, size=size)
    for i, j in np.argwhere(np.isfinite(matrix)) if cell > 0.3 else ():
        colour = "white" if abs(matrix[i, j]) > 0.6 * limit else "black"
        text = f"{matrix[i, j]:z.2f}".replace("0.", ".")
        write(axes, margin + cell * (j + 0.5), 0.1 + cell * (i + 0.5), text, ha="center", size=7, color=colour)
    corner = [(margin, 0.1), (margin, 0.1 + side), (margin + side, 0.1 + side)]
    axes.add_collection(LineCollection([corner], colors=RULE, linewidths=0.6))
    place = axes.inset_axes((margin + max(side, 2) + 0.05, 0.2, 0.12, 1.6), transform=axes.transData)
    figure.colorbar(image, place, ticks=[-limit, 0, limit]).set_label(label, size=8)
    place.tick_params(labelsize=7)
    return figure


def residuals(record: Record, group: str | None) -> Iterator[Picture]:
    for table in record.get("residuals", ()):
        if table["group"] == group and len(table["variables"]) > 1:
            largest = max((abs(cell or 0) for i, row in enumerate(table["matrix"]) for cell in row[:i]), default=0)
            caption = "Observed correlations less the model's. Red pairs go together more than the model says."
            figure = _heat_map(table, max(0.2, math.ceil(10 * largest) / 10), "residual")
            yield Picture(titled("Residual correlations", group), caption, figure)


def correlations(record: Record, group: str | None) -> Iterator[Picture]:
    for table in record["correlations"]:
        if table["group"] == group and len(table["variables"]) > 1:
            figure = _heat_map(table, 1, "correlation")
            yield Picture(titled("Map of the correlations", group), "Red is positive, and blue negative.", figure)
