"""The fit indices that follow from a test and its baseline, or from a likelihood, whichever engine gave them."""

import math
from typing import Any

from scipy.special import chndtr, chndtrinc

from ogive.stages.chisquare import ChiSquare

FIT_KEYS = (
    *("chi_square", "df", "p", "chi_square_unscaled", "rmsea", "rmsea_lower", "rmsea_upper", "cfi", "tli", "srmr"),
    *("rmsea_robust", "cfi_robust", "log_likelihood", "aic", "bic"),
)
# Past this, the noncentral chi-square is as good as normal, and its own inverse is slow.
_NEARLY_NORMAL = 1e6


def _noncentrality(statistic: float, df: float, below: float) -> float:
    """The noncentrality at which this share of the distribution lies below the statistic."""
    if statistic > _NEARLY_NORMAL:
        return statistic - df - math.copysign(1.6448536, below - 0.5) * math.sqrt(4 * statistic - 2 * df)
    return float(chndtrinc(statistic, df, below)) if chndtr(statistic, df, 0.0) > below else 0.0


def rmsea(excess: float, df: float, cases: float) -> float:
    """`cases` is the mean of the groups' multipliers (Steiger 1998)."""
    return math.sqrt(max(excess, 0) / (df * cases)) if df else 0.0


def _rmsea_figures(test: ChiSquare, cases: float) -> dict[str, float]:
    """With its 90% interval."""
    statistic, df = (test.statistic, test.df) if test.is_shifted else (test.unscaled, test.mean)
    if math.isnan(test.statistic):
        return {}
    lower, upper = (_noncentrality(statistic, df, below) if df else 0.0 for below in (0.95, 0.05))
    excesses = {"rmsea": statistic - df, "rmsea_lower": lower, "rmsea_upper": upper}
    return {name: rmsea(excess, df, cases) for name, excess in excesses.items()}


def cfi(excess: float, baseline_excess: float) -> float:
    if math.isnan(excess + baseline_excess):
        return math.nan
    return 1 - excess / max(baseline_excess, excess) if excess > 1e-6 else 1.0


def _tli(test: ChiSquare, baseline: ChiSquare) -> float:
    if not test.df or not baseline.df or baseline.statistic == baseline.df:
        return 1.0 if test.statistic < 1e-6 else math.nan
    return 1 - (test.statistic / test.df - 1) / (baseline.statistic / baseline.df - 1)


def likelihood_figures(log_likelihood: float, parameters: int, cases: int) -> dict[str, float]:
    deviance = -2 * log_likelihood
    return {
        "log_likelihood": log_likelihood,
        "aic": deviance + 2 * parameters,
        "bic": deviance + math.log(cases) * parameters,
    }


def figures_of_test(test: ChiSquare, baseline: ChiSquare, cases: float) -> dict[str, Any]:
    return (
        {"chi_square": test.statistic, "df": test.df, "p": test.p, "chi_square_unscaled": test.unscaled}
        | _rmsea_figures(test, cases)
        | {"cfi": cfi(test.statistic - test.df, baseline.statistic - baseline.df), "tli": _tli(test, baseline)}
        | {"baseline_chi_square": baseline.statistic, "baseline_df": baseline.df}
    )
