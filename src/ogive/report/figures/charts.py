"""The figures that only some analyses have: the scree plot, the invariance steps, and the stimuli."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from ogive.report.figures.canvas import COLOURS, FAINT, RULE, Picture, chart, legend, shortened, write
from ogive.report.figures.grids import Line, interval_figure, shown_groups
from ogive.report.section import Record, titled

_MOST_EIGENVALUES = 40


def scree(record: Record) -> Iterator[Picture]:
    if not record.get("dimensions"):
        return
    figure, (axes,) = chart(3)
    handles, names = [], []
    for own, colour in zip(record["dimensions"], COLOURS, strict=False):
        most = max(_MOST_EIGENVALUES, (own["suggested"] or 0) + 5)
        for key, name, style in (("eigenvalues", "observed", "o-"), ("parallel", "by chance", "--")):
            if values := (own[key] or [])[:most]:
                handles += axes.plot(range(1, len(values) + 1), values, style, color=colour, lw=1.1, markersize=4)
                names.append(titled(name, own["group"]))
    axes.set(xlabel="dimension", ylabel="eigenvalue")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(axes, handles, names)
    caption = "The eigenvalues of the correlations."
    if record["dimensions"][0]["parallel"]:
        caption += " Dashed are the 95th percentiles of parallel analysis."
    yield Picture("Scree plot", caption + shown_groups(record)[1], figure)


def steps(record: Record) -> Iterator[Picture]:
    if len(rows := record["steps"]) < 2:
        return
    figure, panels = chart(2.5, 2)
    for axes, key in zip(panels, ("rmsea", "cfi"), strict=True):
        values = np.array([row.get(key) for row in rows], float)
        axes.plot(values, color=RULE, zorder=1)
        axes.scatter(range(len(rows)), values, c=[COLOURS[row["holds"] is False] for row in rows], zorder=2)
        axes.set_xticks(range(len(rows)), [row["name"] for row in rows])
        axes.set(ylabel=key.upper(), xlim=(-0.5, len(rows) - 0.5))
        axes.ticklabel_format(axis="y", useOffset=False)
    caption = "Fit at each level. An orange level fails its test against the one before."
    yield Picture("Fit across the invariance steps", caption, figure)


def scale_values(record: Record) -> Iterator[Picture]:
    (groups, remark), found = shown_groups(record), dict[str, dict[str | None, tuple[float, float, float]]]()
    for row in record.get("stimuli", ()):
        if row["group"] in groups and (value := row["estimate"]) is not None:
            lower, upper = (value if row[key] is None else row[key] for key in ("lower", "upper"))
            found.setdefault(row["name"], {})[row["group"]] = (value, lower, upper)
    if lines := list[Line](sorted(found.items(), key=lambda line: -next(iter(line[1].values()))[0])):
        caption = "Each stimulus's mean utility, with its 95% interval. One with no interval is fixed."
        yield Picture("Scale values", caption + remark, interval_figure(lines, groups, (0,)))


def stimulus_map(record: Record, group: str | None) -> Iterator[Picture]:
    rows = [row for row in record.get("stimuli", ()) if row["group"] == group and row["coordinates"]]
    if not rows:
        return
    is_flat = len(rows[0]["coordinates"]) == 1
    points = np.array([[*row["coordinates"], row["estimate"]][:2] for row in rows], float)
    figure, (axes,) = chart(4.5)
    axes.axhline(0, color=RULE, linewidth=0.8)
    axes.axvline(0, color=RULE, linewidth=0.8)
    axes.scatter(*points.T, color=COLOURS[0], zorder=3)
    beside = offset_copy(axes.transData, figure, x=0.07)
    for row, (x, y) in zip(rows, points, strict=True):
        if math.isfinite(x + y):
            write(axes, x, y, shortened(row["name"]), size=9, transform=beside)
    axes.set(xlabel="dimension 1", ylabel="scale value" if is_flat else "dimension 2")
    axes.margins(0.15)
    axes.tick_params(color=FAINT)
    if not is_flat:
        axes.set_aspect("equal", "datalim")
    caption = f"Stimuli that lie close together{' from left to right' * is_flat} are liked by the same people."
    yield Picture(titled("Map of the stimuli", group), caption, figure)
