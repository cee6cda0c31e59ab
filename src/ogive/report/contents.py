"""The sections of a report, in the order in which a reader needs them."""

from collections.abc import Iterator

from ogive.report import checks, estimates, exploration, overview, preferences, statistics
from ogive.report.section import Record, Section


def sections(record: Record) -> Iterator[Section]:
    yield from overview.warning_section(record)
    yield overview.analysis_section(record)
    yield from checks.step_sections(record)
    yield from exploration.dimension_sections(record)
    yield from exploration.solution_sections(record)
    if record["fit"]:
        yield overview.fit_section(record)
    yield from exploration.rotation_sections(record)
    yield from preferences.stimulus_sections(record)
    yield from estimates.parameter_sections(preferences.without_design(record))
    if "bootstrap" in record:
        from ogive.report.bootstrap import bootstrap_sections

        yield from bootstrap_sections(record)
    yield from estimates.irt_sections(record)
    yield from estimates.unfolding_sections(record)
    yield from checks.item_fit_sections(record)
    yield from estimates.reliability_sections(record)
    yield from checks.residual_sections(record)
    yield from checks.modification_sections(record)
    yield from statistics.statistic_sections(record)
    yield from exploration.suggestion_sections(record)
    if "lisrel" in record:
        from ogive.report.lisrel import lisrel_sections

        yield from lisrel_sections(record)
