"""One group's data in a LISREL or SIMPLIS script: what was read, and the matrix that is analysed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ogive.arrays import Floats
from ogive.data.summary import GroupSummary, check_correlations
from ogive.data.system_files import SystemGroup, is_dsf, read_dsf, read_system_text
from ogive.dialects.blocks import Block
from ogive.dialects.problem import Problem, RawData
from ogive.dialects.script import Notes
from ogive.dialects.workspace import base_name
from ogive.errors import DataError, Place, SpecError
from ogive.ir.layout import Layout

CORRELATIONS = ("KM", "PM", "OM", "RM", "TM")
MATRICES = ("CM", "MM", "AM", *CORRELATIONS)
SYSTEM_MISSING = -999999.0


def _promised_system_file(maker: Problem) -> SystemGroup:
    """All but the numbers, which `migrate` does not need."""
    job = maker.job
    names = [*job.layout.names, *job.layout.covariates]
    matrix = next(output.about for output in job.analysis.outputs if output.statistic == "system")
    acov = next((output.path for output in job.analysis.outputs if output.statistic == "acov"), "")
    kind = "CM" if matrix == "covariances" else "PM" if any(job.layout.is_ordinal) else "KM"
    return SystemGroup(job.sizes[0], names, np.eye(len(names)), np.ones(len(names)), acov, kind)


@dataclass
class GroupInput:
    """`given` is the kind of matrix that was read, and `wanted` the kind to analyse. `chosen` orders the variables."""

    place: Place
    width: int = 0
    size: int = 0
    wanted: str = "CM"
    given: str = ""
    labels: list[str] = field(default_factory=list)
    chosen: list[int] | None = None
    matrix: Floats | None = None
    means: Floats | None = None
    deviations: Floats | None = None
    acov: Floats | None = None
    has_only_variances: bool = False
    raw: RawData | None = None
    missing: tuple[float, ...] = ()
    maker: Problem | None = None

    @property
    def is_polychoric(self) -> bool:
        return "PM" in (self.given, self.wanted)

    @property
    def is_standardised(self) -> bool:
        return self.wanted in CORRELATIONS or (self.given in CORRELATIONS and self.deviations is None)

    def _refuse_more_data(self, block: Block) -> None:
        if self.given:
            raise SpecError("This group already has its data.", "Keep one of the two.", block.place)

    def _promise(self, block: Block) -> Problem | None:
        if not self.width:
            raise SpecError("The variables must be named before their data.", "Move this line down.", block.place)
        return block.script.workspace.promised.get(base_name(block.file or "").casefold())

    def read_matrix(self, kind: str, block: Block) -> None:
        self._refuse_more_data(block)
        self.given, self.maker = kind, self._promise(block)
        self.matrix = np.eye(self.width) if self.maker else block.matrix(self.width)

    def read_vector(self, block: Block) -> Floats:
        return np.ones(self.width) if self._promise(block) else block.numbers(self.width)

    def read_acov(self, block: Block, only_variances: bool = False) -> None:
        pairs = self.width * (self.width - 1) // 2
        sizes = [pairs, pairs + self.width] if self.is_standardised and pairs else [pairs + self.width]
        self.has_only_variances = only_variances
        if maker := self._promise(block):
            self.maker = self.maker or maker
            self.acov = np.eye(sizes[0])
        else:
            self.acov = np.diag(block.numbers(sizes[0])) if only_variances else block.acov(sizes)
        if not (self.acov.diagonal() > 0).all():
            raise DataError(f"{block.what} has a variance that is not above 0.", "Check its format.", block.place)

    def read_cases(self, block: Block) -> None:
        self._refuse_more_data(block)
        self.raw, labels = block.cases(self.width, self.size)
        self.given, self.labels = "RA", self.labels or labels
        self.width, self.size = len(self.raw.table.names), self.raw.table.size

    def read_system_file(self, block: Block, group: int) -> None:
        self._refuse_more_data(block)
        workspace, name = block.script.workspace, block.file or ""
        self.maker = workspace.promised.get(base_name(name).casefold())
        if self.maker:
            found = _promised_system_file(self.maker)
        elif (content := block.binary()) and is_dsf(content):
            groups = read_dsf(content, name, block.place)
            found = groups[min(group, len(groups) - 1)]
        elif name and not content and (own := read_system_text(workspace.text(name, block.place), name, block.place)):
            found = own
        else:
            self.width = 0
            self.read_cases(block)
            return
        self.size, self.labels, self.matrix, self.means, acov_file, kind = found
        self.width = len(self.labels)
        self.given = self.wanted = kind or ("KM" if np.allclose(self.matrix.diagonal(), 1) else "CM")
        if acov_file:
            self.read_acov(block._replace(file=acov_file, what="The asymptotic covariance matrix"))

    def cases(self, order: Sequence[int]) -> Floats:
        assert self.raw is not None
        values = np.column_stack([self.raw.table.cells(k) for k in order])
        return np.where(np.isin(values, [*self.missing, SYSTEM_MISSING]), np.nan, values)

    def _moments(self, order: Sequence[int]) -> tuple[Floats, Floats | None]:
        """The matrix that was read, as covariances where that is possible, and the means."""
        if self.raw is not None:
            if self.size < 3:
                raise DataError("A covariance needs at least 3 cases.", "Check the data.", self.place)
            values = self.cases(order)
            return np.atleast_2d(np.cov(values.T)), values.mean(axis=0)
        assert self.matrix is not None
        matrix, means = self.matrix[np.ix_(order, order)], None if self.means is None else self.means[list(order)]
        if self.deviations is not None and self.given in CORRELATIONS:
            matrix = matrix * np.outer(self.deviations[list(order)], self.deviations[list(order)])
        if self.given in ("MM", "AM") and self.wanted not in ("MM", "AM") and means is not None and self.size > 1:
            matrix = (matrix - np.outer(means, means)) * self.size / (self.size - 1)
        return matrix, means

    def _analysed(self, order: Sequence[int], names: Sequence[str]) -> tuple[Floats, Floats | None]:
        """In an augmented matrix, the variable after the last is the constant 1."""
        real = [k for k in order if k < self.width]
        with np.errstate(all="ignore"):
            matrix, means = self._moments(real)
        if self.wanted in ("MM", "AM") and self.given not in ("MM", "AM"):
            if means is None:
                raise SpecError(f"MA={self.wanted} needs the means.", "Give them with ME.", self.place)
            at = [real.index(k) if k < self.width else -1 for k in order]
            levels = np.append(means, 1.0)
            matrix = (np.pad(matrix, (0, 1)) * (1 - 1 / self.size) + np.outer(levels, levels))[np.ix_(at, at)]
        check_correlations(matrix, names, self.place)
        if self.wanted in CORRELATIONS:
            matrix = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
        return matrix, means

    def summary(self, order: Sequence[int], layout: Layout, ridge: float, notes: Notes) -> GroupSummary:
        matrix, means = self._analysed(order, layout.names)
        if ridge:
            least = np.linalg.eigvalsh(matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal())))[0]
            while least + ridge <= 0:
                ridge *= 10
            matrix = matrix + ridge * np.diag(matrix.diagonal())
            notes.warn("ridge", f"the ridge option multiplies each variance by {1 + ridge:g}.", self.place)
        if layout.locations.stop and (means is None or len(means) < len(order)):
            raise SpecError("The model has means, but the data have none.", "Give the means, or raw data.", self.place)
        statistics = layout.pack(means if means is not None and layout.locations.stop else np.empty(0), matrix)
        covered = np.zeros(layout.size, bool)
        if self.acov is None:
            return GroupSummary(statistics, self.size, None, covered)
        has_diagonal = len(self.acov) == self.width * (self.width + 1) // 2
        if max(order) >= self.width:
            raise SpecError("The asymptotic covariances lack the constant.", "Count it in NI.", self.place)
        covered[layout.triangle] = has_diagonal | layout.is_pair[layout.triangle]
        low, high = np.sort(np.array(order)[np.array(layout.cells)], axis=0)[:, covered[layout.triangle]]
        at = high * (high + 1 if has_diagonal else high - 1) // 2 + low
        return GroupSummary(statistics, self.size, self.acov[np.ix_(at, at)], covered)
