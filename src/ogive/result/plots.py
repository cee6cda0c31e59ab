"""A result's figures, one at a time."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from matplotlib.figure import Figure

from ogive.errors import OgiveError, did_you_mean, listing
from ogive.ir.conventions import SALIENT
from ogive.report.figures import canvas, charts, curves, diagram, grids, pictures
from ogive.result.people import curves_of
from ogive.result.record import plain


def curve_rows(record: dict[str, Any], group: str | None = None) -> list[dict[str, Any]]:
    """In an exploratory solution, only along the factors on which an item has a salient loading."""
    found = curves_of(record, curves.THETA, group)
    if "exploration" in record:
        rows = (row for row in plain(record["parameters"]) if row["kind"] == "loading")
        salient = {(row["from"], row["to"]) for row in rows if abs(row["standardized"] or 0) >= SALIENT}
        found = [
            curve if (curve.factor, curve.item.name) in salient else curve._replace(chances=curve.chances[:0])
            for curve in found
        ]
    return [
        {
            "factor": curve.factor,
            "item": curve.item.name,
            "categories": [
                str(number) if isinstance(own[0], str) else "+".join(map(str, own))
                for number, own in enumerate(curve.item.categories, 1)
            ],
            "chances": plain(curve.chances),
            "information": plain(curve.information),
        }
        for curve in found
    ]


class Plots:
    """Each method gives a new Matplotlib figure. Where it takes a `group`, the default is the first."""

    def __init__(self, record: dict[str, Any], reported: dict[str, Any]) -> None:
        self._record, self._reported = record, reported

    def __call__(self) -> dict[str, Figure]:
        """Every figure of the report, under its title. One that runs over several pages has their numbers."""
        figures, seen = {}, Counter[str]()
        for picture in pictures(illustrated(self._record, self._reported)):
            seen[title := picture.title.removesuffix(" (continued)")] += 1
            figures[title if seen[title] == 1 else f"{title} ({seen[title]})"] = picture.figure
        return figures

    def _group(self, group: object) -> str | None:
        labels = [own["group"] for own in self._reported["groups"]]
        if group is not None and str(group) not in labels:
            raise OgiveError(f"There is no group {group}.", f"The groups are {listing(labels)}." if labels[0] else "")
        return canvas.first_group(self._reported) if group is None else str(group)

    def paths(self, group: object = None) -> Figure:
        return _only(
            diagram.paths(self._reported, self._group(group), is_paged=False), "path diagram", "loadings or regressions"
        )

    def loadings(self) -> Figure:
        return _only(grids.loadings(self._reported, is_paged=False), "loadings", "a factor")

    def residuals(self, group: object = None) -> Figure:
        return _only(
            grids.residuals(self._reported, self._group(group)), "residuals", "a model that implies correlations"
        )

    def correlations(self, group: object = None) -> Figure:
        return _only(grids.correlations(self._reported, self._group(group)), "correlations", "two ordered variables")

    def responses(self, *items: str, group: object = None) -> Figure:
        """Of the items that are named, or of all."""
        label = self._group(group)
        rows = curve_rows(self._record, label)
        known = [row["item"] for row in rows]
        for item in (item for item in items if item not in known):
            raise OgiveError(f"There are no curves for {item}.", did_you_mean(str(item), known))
        rows = [row for row in rows if row["item"] in items or not items]
        return _only(curves.responses(rows, label, is_paged=False), "response curves", "categorical items on a factor")

    def information(self, group: object = None) -> Figure:
        label = self._group(group)
        return _only(curves.information(curve_rows(self._record, label), label), "information", "a factor")

    def scree(self) -> Figure:
        return _only(charts.scree(self._reported), "scree plot", "`report dimensions`")

    def steps(self) -> Figure:
        return _only(charts.steps(self._reported), "invariance steps", "`invariance steps`")

    def scale_values(self) -> Figure:
        return _only(charts.scale_values(self._reported), "scale values", "a preference model")

    def stimuli(self, group: object = None) -> Figure:
        found = charts.stimulus_map(self._reported, self._group(group))
        return _only(found, "map of stimuli", "a preference model with dimensions")


def _only(found: Iterable[canvas.Picture], what: str, need: str) -> Figure:
    for picture in found:
        return picture.figure
    raise OgiveError(f"This result has no {what}.", f"That figure needs {need}.")


def illustrated(record: dict[str, Any], reported: dict[str, Any]) -> dict[str, Any]:
    """With the items' curves, or else the reason why the model has none."""
    model = record["analysis"].model
    if not model or not model.factors or record["analysis"].preference:
        return reported
    try:
        return reported | {"curves": curve_rows(record)}
    except OgiveError as error:
        return reported | {"no_curves_reason": error.problems[0].cause}
