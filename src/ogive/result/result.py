"""What `fit`, `run` and `load` return."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ogive.errors import Notice, OgiveError, warn
from ogive.files import write_text
from ogive.ir.analysis import Analysis
from ogive.result.record import json_text, plain

if TYPE_CHECKING:
    from ogive.result.plots import Plots

_WORDS = ("test", "no_test_reason", "no_robust_reason")


def matrix_frame(matrices: dict[str | None, Any], names: Sequence[str]) -> pd.DataFrame:
    """The groups' matrices, one below another."""
    index = pd.Index(names)
    frames = [pd.DataFrame(np.array(matrix, float), index, index, copy=False) for matrix in matrices.values()]
    return pd.concat(frames, keys=list(matrices), names=["group", None]) if len(frames) > 1 else frames[0]


class Printed(str):
    """Text that shows as itself at a prompt."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class Result:
    """The tables of one analysis. Each is a new pandas object, indexed by name and, if there are several, by group."""

    def __init__(self, record: dict[str, Any], inputs: Sequence[Path] = ()) -> None:
        self.record, self.inputs = record, tuple(inputs)

    @property
    def analysis(self) -> Analysis:
        """The IR."""
        analysis: Analysis = self.record["analysis"]
        return analysis

    @property
    def n(self) -> int:
        return int(self.record["n"])

    @property
    def converged(self) -> bool:
        return bool(self.record["converged"])

    @property
    def warnings(self) -> list[Notice]:
        return [Notice(**warning) for warning in plain(self.record["warnings"])]

    @property
    def fit(self) -> "pd.Series[float]":
        figures = {name: value for name, value in plain(self.record["fit"]).items() if name not in _WORDS}
        return pd.Series(figures, dtype=float, name="fit")

    def _table(self, name: str, report: str | None = None) -> pd.DataFrame:
        if report and report not in self.analysis.options.reports:
            raise OgiveError(f"This result has no {name}.", f"Add to the spec: report {report}")
        frame = pd.json_normalize(plain(self.record.get(name, ())), sep="_")
        if frame.empty:
            return frame
        gaps = [column for column in frame if frame[column].isna().all() and column not in ("group", "alias", "from")]
        frame = frame.astype(dict.fromkeys(gaps, float))
        if "group" in frame and len(self.analysis.design.groups) > 1:
            return frame.set_index(["group", "name"])
        return frame.drop(columns="group", errors="ignore").set_index("name")

    def _matrices(self, name: str, key: str) -> pd.DataFrame:
        tables = [table for table in self.record.get(name, ()) if key in table]
        if not tables:
            return pd.DataFrame()
        return matrix_frame({table["group"]: table[key] for table in tables}, tables[0]["variables"])

    @property
    def parameters(self) -> pd.DataFrame:
        return self._table("parameters")

    @property
    def irt(self) -> pd.DataFrame:
        return self._table("irt")

    @property
    def effects(self) -> pd.DataFrame:
        return self._table("effects")

    @property
    def margins(self) -> pd.DataFrame:
        """The sample's thresholds and means."""
        return self._table("margins")

    @property
    def steps(self) -> pd.DataFrame:
        return self._table("steps").drop(columns="difference", errors="ignore")

    @property
    def modifications(self) -> pd.DataFrame:
        return self._table("modifications", "modifications")

    @property
    def reliability(self) -> pd.DataFrame:
        return self._table("reliability", "reliability")

    @property
    def correlations(self) -> pd.DataFrame:
        return self._matrices("correlations", "matrix")

    @property
    def correlation_errors(self) -> pd.DataFrame:
        return self._matrices("correlations", "se")

    @property
    def residuals(self) -> pd.DataFrame:
        return self._matrices("residuals", "matrix")

    @property
    def standardized_residuals(self) -> pd.DataFrame:
        if "residuals" not in self.analysis.options.reports:
            raise OgiveError("This result has no standardised residuals.", "Add to the spec: report residuals")
        return self._matrices("residuals", "standardized")

    @property
    def itemfit(self) -> pd.DataFrame:
        return self._table("itemfit", "itemfit")

    @property
    def marginal_reliability(self) -> pd.DataFrame:
        return self._table("marginal_reliability", None if self.record["estimator"] == "mml" else "reliability")

    @property
    def bootstrap(self) -> pd.DataFrame:
        if "bootstrap" not in self.record:
            raise OgiveError("This result has no bootstrap.", "Add to the spec: bootstrap 1000")
        return self._table("bootstrap_intervals")

    @property
    def communalities(self) -> pd.DataFrame:
        return self._table("communalities")

    @property
    def stimuli(self) -> pd.DataFrame:
        return self._table("stimuli")

    @property
    def solutions(self) -> pd.DataFrame:
        return self._table("solutions").drop(columns="loadings", errors="ignore")

    @property
    def dimensions(self) -> pd.DataFrame:
        """The eigenvalues, beside those of parallel analysis."""
        if not self.record.get("dimensions"):
            raise OgiveError("This result has no dimensions.", "Add to the spec: report dimensions")
        frames = {
            own["group"]: pd.DataFrame(
                {"eigenvalue": own["eigenvalues"], "parallel": own["parallel"]},
                pd.RangeIndex(1, len(own["eigenvalues"]) + 1),
                dtype=float,
            )
            for own in plain(self.record["dimensions"])
        }
        return pd.concat(frames, names=["group", None]) if len(frames) > 1 else next(iter(frames.values()))

    def _exploration(self) -> Any:
        if "exploration" not in self.record:
            raise OgiveError("This result is not exploratory.", "Put in place of the spec's factors: explore 3")
        return plain(self.record["exploration"])

    @property
    def pattern(self) -> pd.DataFrame:
        """The rotated loadings."""
        exploration = self._exploration()
        return pd.DataFrame(exploration["loadings"], self.communalities.index, exploration["names"])

    @property
    def suggested_spec(self) -> str:
        return str(self._exploration()["spec"])

    def scores(self, data: Any, method: str = "eap") -> pd.DataFrame:
        """A row for each row of a frame or a file: its id, then `f` and `f_se` for each factor. Also `map` and `ml`."""
        from ogive.result.people import score_frame

        frame, notices = score_frame(self.record, Path(data) if isinstance(data, str | PathLike) else data, method)
        warn(notices, 2)
        return frame

    def information(self, theta: Any = None, group: str | None = None) -> pd.DataFrame:
        """Each item's information, and the test's, along each standardised factor. By default from -4 to 4."""
        from ogive.result.people import information_frame

        return information_frame(self.record, np.arange(-40, 41) / 10 if theta is None else theta, group)

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = plain(self.record)
        return record

    def save(self, path: str | PathLike[str]) -> None:
        write_text(Path(path), json_text([self.to_dict()]), self.inputs)

    def _reported(self) -> dict[str, Any]:
        """The record without the large matrices that no report shows."""
        record: dict[str, Any] = plain({key: value for key, value in self.record.items() if key != "solution"})
        return record

    def illustrated(self) -> dict[str, Any]:
        """What `report.export.write_reports` takes: the tables, with the items' curves."""
        from ogive.result.plots import illustrated

        return illustrated(self.record, self._reported())

    @property
    def plot(self) -> "Plots":
        """Matplotlib figures: `plot.paths()`, `plot.loadings()` and others, or `plot()` for all of them."""
        from ogive.result.plots import Plots

        return Plots(self.record, self._reported())

    def methods(self) -> str:
        """A paragraph that says what was done, and then its references."""
        from ogive.report.methods import methods

        paragraph, references = methods(self._reported())
        return Printed("\n\n".join([paragraph, *references]))

    def write(self, *, html: str | PathLike[str] | None = None, out: str | PathLike[str] | None = None) -> None:
        """Write the page, the folder of tables and figures, or both, as `--html` and `--out` do."""
        from ogive.report.export import write_reports

        if not (html or out):
            raise OgiveError("`write` needs a place to write to.", 'Pass html="report.html", out="tables" or both.')
        write_reports([self.illustrated()], Path(html) if html else None, Path(out) if out else None, self.inputs)

    def summary(self) -> str:
        """The report that the command prints."""
        from ogive.report.terminal import terminal_report

        return Printed(terminal_report(self._reported()))

    def _repr_html_(self) -> str:
        from ogive.report.markup import notebook_report

        return notebook_report(self._reported())

    def __repr__(self) -> str:
        from ogive.report.overview import headline

        return f"<ogive.Result: {headline(self._reported())}>"
