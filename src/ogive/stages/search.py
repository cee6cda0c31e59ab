"""Finding the estimates, and telling a solution from a model that is not identified."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from ogive.arrays import Flags, Floats
from ogive.errors import FitError, listing
from ogive.ir.model import Model
from ogive.numerics import linear
from ogive.numerics.losses import Discrepancy, LeastSquares, Loss
from ogive.numerics.moments import GroupMoments, MomentModel, Moments
from ogive.numerics.optimiser import Search, minimise
from ogive.numerics.signs import oriented
from ogive.numerics.sparse import Sparse
from ogive.numerics.starts import start_values
from ogive.numerics.table import ParameterMap
from ogive.numerics.valleys import polish
from ogive.numerics.weights import unit_free_weight
from ogive.stages.objective import Objective
from ogive.stages.sample import Sample

# Under theta, a scale this small means that the residual is a vanishing share of the item's variance.
_RUNAWAY_SCALE = 0.01
# Under delta, the same drift shows as a residual variance this far below 0, in shares of the whole.
_RUNAWAY_SHARE = -400.0
_LARGE_RESIDUAL = 0.4
_ENOUGH_AGREEING = 5
# A search this long, to a variance this much inflated by the other parameters, may have stopped short.
_SLOW_SEARCH, _FLAT_INFLATION = 30, 100.0


class Implied(Protocol):
    @property
    def statistics(self) -> Floats: ...

    @property
    def jacobian(self) -> Sparse: ...


M = TypeVar("M", bound=Implied)


class Point(Generic[M]):
    def __init__(self, moments: M, discrepancy: Discrepancy) -> None:
        self.moments, self.discrepancy, self.value = moments, discrepancy, discrepancy.value

    @cached_property
    def pull(self) -> Floats:
        return self.moments.jacobian.cross(self.discrepancy.pull)

    @cached_property
    def information(self) -> Floats:
        return self.discrepancy.weight.information(self.moments.jacobian)


def points(implied: Callable[[Floats], M], loss: Loss) -> Callable[[Floats], Point[M] | None]:
    def at(free: Floats) -> Point[M] | None:
        try:
            moments = implied(free)
        except np.linalg.LinAlgError:
            return None
        discrepancy = loss.at(moments.statistics)
        return Point(moments, discrepancy) if discrepancy and np.isfinite(discrepancy.value) else None

    return at


class Found(NamedTuple):
    """`bread` is the inverse information, with zeros for what a bound holds. `runaways` have infinite loadings."""

    search: Search[Point[Moments]]
    bread: Floats | None
    runaways: list[str]

    @property
    def converged(self) -> bool:
        return self.search.converged and not self.runaways and self.bread is not None


def inverse_information(information: Floats, held: Flags) -> Floats | None:
    if not held.any():
        return linear.inverse(information)
    moving, bread = np.ix_(~held, ~held), np.zeros_like(information)
    if (inverse := linear.inverse(information[moving])) is None:
        return None
    bread[moving] = inverse
    return bread


def _runaways(group: GroupMoments, is_converged: bool) -> Flags:
    """A factor's residual may be a tiny share of it at a true minimum, so it only explains a search that failed."""
    variances, count = group.covariances.diagonal(), group.engine.observed
    shares = group.residuals.diagonal() / variances
    drifting = shares < _RUNAWAY_SHARE
    drifting[:count] |= group.structure.scale_is_derived & (group.scales[:count] < _RUNAWAY_SCALE)
    drifting[count:] |= not is_converged and (shares[count:] > 0) & (shares[count:] < 10 * _RUNAWAY_SCALE**2)
    return np.asarray(drifting)


def bend(free: Floats, point: Point[Moments], is_precise: bool = False) -> Floats:
    """The second derivative of the implied statistics times their pull, which the information leaves out."""
    engine, pull = point.moments.engine, point.discrepancy.pull
    steps = (1e-4 if is_precise else 1e-5) / np.sqrt(point.information.diagonal())
    whole, curved = np.zeros((len(free), len(free))), engine.curved_columns()
    for column in np.flatnonzero(curved):
        step = steps * (np.arange(len(free)) == column)
        before = engine.at(free - step).jacobian.cross(pull) if is_precise else point.pull
        change = (engine.at(free + step).jacobian.cross(pull) - before) / (steps[column] * (1 + is_precise))
        whole[column] = change * np.where(curved, 0.5, 1.0)
    return whole + whole.T


def _lies_in_a_valley(found: Found) -> bool:
    search = found.search
    if not found.converged or found.bread is None or search.iterations < _SLOW_SEARCH:
        return False
    return bool((found.bread.diagonal() * search.point.information.diagonal()).max() > _FLAT_INFLATION)


def _judged(search: Search[Point[Moments]]) -> Found:
    moments = search.point.moments
    drifting = np.any([_runaways(group, search.converged) for group in moments.groups], axis=0)
    names = np.array(list(moments.engine.model.positions))[drifting].tolist()
    return Found(search, inverse_information(search.point.information, search.held), names)


def _is_convincing(moments: Moments, sample: Sample) -> bool:
    """An improper solution, or one that leaves a large correlation unexplained, may be only a local minimum."""
    misfit = unit_free_weight(sample.layout, sample.statistics, 1.0 * (sample.observed & sample.is_pair)).values
    is_close = (misfit * (sample.statistics - moments.statistics) ** 2).max() < _LARGE_RESIDUAL**2
    return bool(is_close) and all((group.residuals.diagonal() >= 0).all() for group in moments.groups)


def not_identified(table: ParameterMap, information: Floats, why: str, remedy: str) -> FitError:
    shares = linear.null_share(information)
    names = table.names(np.flatnonzero(shares > 1e-3 * shares.max()).tolist())
    return FitError(f"The model is not identified{why}: {listing(names)} can change without changing the fit.", remedy)


def _refuse_if_never_identified(engine: MomentModel, start: Floats, point: Point[Moments]) -> None:
    """A model that is singular at a random point is singular everywhere."""
    random = np.random.default_rng(1)
    for spread in (0.3, 0.1, 0.03):
        generic = start * (1 + spread * random.uniform(-1, 1, len(start)))
        generic += spread * random.uniform(0.2, 1, len(start)) * (start == 0)
        information = point.discrepancy.weight.information(engine.at(generic).jacobian)
        if np.isfinite(information).all():
            if linear.inverse(information) is not None:
                return
            remedy = (
                "Use fewer factors or dimensions, or fix or equate some of these parameters. A factor needs three "
                "indicators, or two and a correlation with another factor."
            )
            raise not_identified(engine.table, information, "", remedy)


def find_estimates(objective: Objective, model: Model) -> Found:
    """The first start is enough if it leads to a convincing solution. Otherwise the best of several is taken."""
    sample, enough = objective.sample, objective.job.tolerance**2
    engine = MomentModel(model, sample.layout)
    at, tries = points(engine.at, objective.loss), list[Found]()
    for start in start_values(engine, sample.statistics.reshape(len(sample.groups), -1)):
        start = np.nan_to_num(start)
        if (search := minimise(at, start, engine.table.lower, engine.table.upper, objective.unit, enough)) is None:
            continue
        tries.append(found := _judged(search))
        if len(tries) == 1 and found.converged and _is_convincing(search.point.moments, sample):
            break
        if (
            sum(each.converged and np.isclose(each.search.point.value, search.point.value) for each in tries)
            > _ENOUGH_AGREEING
        ):
            break
        if len(tries) == 1 and not found.converged:
            _refuse_if_never_identified(engine, start, search.point)
    if not tries:
        cause = "The model cannot be fitted: no start values give it valid variances."
        raise FitError(cause, "Check the fixed values and constraints, or give values with `start`.")
    margin = 1e-6 * (objective.unit + min(abs(found.search.point.value) for found in tries))
    best = tries[0]
    for found in tries[1:]:
        if (not found.converged, found.search.point.value + margin) < (not best.converged, best.search.point.value):
            best = found
    if isinstance(objective.loss, LeastSquares) and _lies_in_a_valley(best):
        best = _judged(
            polish(
                at,
                best.search,
                lambda free, point: point.information - bend(free, point, is_precise=True),
                engine.table.lower,
                engine.table.upper,
                objective.unit,
            )
        )
    search = best.search
    if search.converged and not best.runaways and best.bread is None:
        remedy = "Look for a factor whose items hardly correlate, or one with two items and no link to the others."
        raise not_identified(engine.table, search.point.information, " by these data", remedy)
    free = oriented(search.point.moments, search.free)
    point = None if free is search.free else at(free)
    return best if point is None else _judged(search._replace(free=free, point=point))
