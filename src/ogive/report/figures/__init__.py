"""The figures of a report, in the order in which it shows them. Importing this loads Matplotlib."""

from collections.abc import Iterator

from ogive.report.figures import charts, curves, diagram, grids
from ogive.report.figures.canvas import Picture, first_group
from ogive.report.section import Record

_MOST_HEAT_MAPS = 4


def pictures(record: Record) -> Iterator[Picture]:
    group = first_group(record)
    yield from diagram.paths(record, group)
    yield from grids.loadings(record)
    for own in record["groups"][:_MOST_HEAT_MAPS]:
        yield from grids.residuals(record, own["group"]) if record["fit"] else grids.correlations(record, own["group"])
    yield from curves.responses(record.get("curves", []), group)
    yield from curves.information(record.get("curves", []), group)
    yield from charts.scree(record)
    yield from charts.steps(record)
    yield from charts.scale_values(record)
    yield from charts.stimulus_map(record, group)
