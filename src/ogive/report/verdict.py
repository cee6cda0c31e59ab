"""What a reader should know first: whether the figures can be used, and whether the model fits."""

from typing import NamedTuple

from ogive.ir.conventions import CLOSE_CFI, CLOSE_RMSEA, CLOSE_SRMR
from ogive.report.section import Record


class Verdict(NamedTuple):
    """`tone` is good, doubtful, bad or plain."""

    tone: str
    headline: str
    detail: str


def decimal(value: float) -> str:
    """As journals write a figure that cannot pass 1."""
    return f"{value:z.3f}".replace("0.", ".", abs(value) < 1)


def chi_square_test(fit: Record) -> str:
    p = "p < .001" if fit["p"] < 0.001 else f"p = {decimal(fit['p'])}"
    return f"\N{GREEK SMALL LETTER CHI}²({fit['df']:.0f}) = {fit['chi_square']:,.2f}, {p}"


def indices(fit: Record) -> dict[str, float]:
    """The robust values where they exist, since the usual cut-offs apply to them."""
    robust = fit.get("rmsea_robust") is not None and fit.get("cfi_robust") is not None
    names = {"robust RMSEA": "rmsea_robust", "robust CFI": "cfi_robust"} if robust else {"RMSEA": "rmsea", "CFI": "cfi"}
    return {name: fit[key] for name, key in (names | {"SRMR": "srmr"}).items() if fit[key] is not None}


def _misses(name: str, value: float) -> bool:
    return value < CLOSE_CFI if "CFI" in name else value > (CLOSE_RMSEA if "RMSEA" in name else CLOSE_SRMR)


def _of_fit(fit: Record) -> Verdict:
    figures = indices(fit)
    detail = "; ".join([chi_square_test(fit), *(f"{name} = {decimal(value)}" for name, value in figures.items())]) + "."
    misses = [name for name, value in figures.items() if _misses(name, value)]
    if misses:
        detail += f" Past the usual cut-offs (RMSEA .06, CFI .95, SRMR .08): {', '.join(misses)}."
    if fit["p"] >= 0.05:
        return Verdict("doubtful" if misses else "good", "The test does not reject the model.", detail)
    if len(misses) == len(figures):
        return Verdict("bad", f"The test rejects the model{', and so do the indices' * bool(misses)}.", detail)
    rest = "and not every index is within its cut-off" if misses else "but the indices are within the usual cut-offs"
    return Verdict("bad" if len(misses) > 1 else "doubtful", f"The test rejects exact fit, {rest}.", detail)


def verdict(record: Record) -> Verdict:
    fit = record["fit"]
    if not fit:
        return Verdict("plain", "No model was fitted.", f"These are the correlations of {record['n']:,} cases.")
    if not record["converged"]:
        return Verdict("bad", "The fit did not converge.", "The figures below are not estimates.")
    if any(warning["code"] == "heywood" for warning in record["warnings"]):
        return Verdict("bad", "The solution is improper.", "Some estimates are impossible: read the warnings.")
    if fit["df"] == 0:
        return Verdict("plain", "The fit converged, and cannot be tested.", "The model has no degrees of freedom.")
    if fit["p"] is None:
        return Verdict("plain", "The fit converged, and has no test.", "The note below the fit says why.")
    found = _of_fit(fit)
    if failed := [step["name"] for step in record["steps"] if step["holds"] is False]:
        headline = f"Invariance holds up to the {record['invariance']} level, and fails at {failed[0]}."
        tone = "doubtful" if found.tone == "good" else found.tone
        return Verdict(
            tone, headline, f"The rest is for the {record['invariance']} level. {found.headline} {found.detail}"
        )
    return found
