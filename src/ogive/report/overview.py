"""The top of a report: the warnings, what was done to which data, and how well the model fits."""

from collections import Counter
from collections.abc import Iterator

from ogive.errors import counted, listing
from ogive.ir.analysis import DIAGONAL_ESTIMATORS
from ogive.report.section import Cell, Record, Section, probability, shown

ESTIMATORS = {
    "dwls": "diagonally weighted least squares (DWLS)",
    "wls": "weighted least squares with the full weight matrix (WLS)",
    "uls": "unweighted least squares (ULS)",
    "gls": "generalised least squares (GLS)",
    "ml": "maximum likelihood (ML)",
    "mml": "marginal maximum likelihood (MML)",
    "principal": "iterated principal factors",
}


def headline(record: Record) -> str:
    fit, cases = record["fit"], counted(record["n"], "case")
    if not fit:
        return f"correlations of {cases}"
    test = f"chi-square {shown(fit['chi_square'])}, df {shown(fit['df'])}" if record["converged"] else "not converged"
    return f"{record['estimator'].upper()} on {cases}, {test}, {counted(len(record['warnings']), 'warning')}"


def warning_section(record: Record) -> Iterator[Section]:
    if record["warnings"]:
        yield Section("Warnings", notes=[f"[{each['code']}] {each['message']}" for each in record["warnings"]])


def item_types(record: Record) -> str:
    items = record["analysis"]["items"]
    if "lisrel" in record and record["design"]["input"] == "summary":
        return counted(len(items), "variable")  # A script does not say what kind of variables its matrix is of.
    kinds = Counter("binary" if len(item.get("categories", ())) == 2 else item["type"] for item in items)
    return listing(f"{count} {kind}" for kind, count in kinds.items())


def missing_data(record: Record) -> str:
    design = record["design"]
    if design["deletion"] == "listwise":
        return "listwise deletion"
    if design["answered"] == 1:
        return "none"
    is_continuous = all(item["type"] == "continuous" for item in record["analysis"]["items"])
    method = "full-information ML" if is_continuous or record["estimator"] == "mml" else "pairwise"
    return (
        f"{1 - design['answered']:.1%} of answers; every answer is used ({method}); each pair was answered by at least "
        f"{design['least_pair_coverage']:.1%} of cases"
    )


def _design_rows(record: Record) -> Iterator[tuple[str, str]]:
    design, groups = record["design"], record["groups"]
    each = ", ".join(f"{own['group']}: {own['n']:,}" for own in groups)
    yield "Cases", f"{record['n']:,}" + f" ({each})" * (len(groups) > 1)
    if design["input"] == "summary":
        yield "Input", "summary statistics"
        return
    for reason, count in design["left_out"].items():
        yield "Left out", f"{count:,} with {reason}"
    yield "Missing", missing_data(record)
    if design["frequency"]:
        yield "Frequencies", design["frequency"]
    if design["weight"]:
        scaled = "scaled to sum to the number of cases" + " in each group" * (len(groups) > 1)
        yield "Sampling weights", f"{design['weight']}, {scaled}; effective size {design['effective_n']:,.0f}"
    if design["cluster"]:
        yield "Clusters", f"{design['clusters']:,} of {design['cluster']}; standard errors and tests allow for them"


def link_of(record: Record) -> str:
    links = {item.get("link", "probit") for item in record["analysis"]["items"] if item["type"] != "continuous"}
    return listing(sorted(links))


def correction(record: Record) -> str:
    if record["errors"] != "sandwich":
        return ""
    return "scaled and shifted" if record["estimator"] in DIAGONAL_ESTIMATORS else "scaled"


def analysis_section(record: Record) -> Section:
    analysis = record["analysis"]
    rows = [("Data", analysis["data"])] if analysis.get("data") else []
    rows += [("Variables", item_types(record)), *_design_rows(record)]
    if analysis.get("covariates"):
        rows.append(("Covariates", listing(covariate["name"] for covariate in analysis["covariates"])))
    if record["estimator"]:
        errors = {"sandwich": "sandwich (robust)", "efficient": "from the information matrix", "none": "none"}
        rows += [("Estimator", ESTIMATORS[record["estimator"]]), ("Standard errors", errors[record["errors"]])]
        if record["estimator"] == "mml":
            error = f"; the log-likelihood changes by {record['fit']['integration_error']:.3f} with finer rules"
            rows += [("Link", link_of(record)), ("Integration", record["integration"] + error)]
        if any(item["type"] == "ordinal" for item in analysis["items"]):
            rows.append(("Parameterization", record["parameterization"]))
        if record["invariance"]:
            rows.append(("Invariance", record["invariance"]))
    rows += [("Saved", f"{each['statistic']} in {each['path']}") for each in record.get("saved", ())]
    return Section("Analysis", rows=rows, notes=record["remarks"])


def _fit_notes(record: Record) -> Iterator[str]:
    fit = record["fit"]
    if record["errors"] == "none":
        yield (
            "There are no standard errors, test or indices: without the asymptotic covariance of the correlations "
            "they would be false. Give `acov` or the raw data."
        )
    elif fit.get("no_test_reason"):
        yield f"There is no limited-information test: {fit['no_test_reason']}."
    elif fit.get("test") and record["design"]["answered"] < 1:
        yield f"{fit['test']} takes answers to be missing completely at random. The estimates need less than that."
    elif fit["df"] == 0:
        yield "With no degrees of freedom, the fit cannot be tested."
    elif fit["rmsea_robust"] is not None:
        yield (
            f"RMSEA, CFI and TLI come from the {correction(record)} test. The usual cut-offs (RMSEA below .06, CFI "
            "above .95) were made for ML, and apply to the robust values."
        )
    elif fit.get("no_robust_reason"):
        yield (
            f"There is no robust RMSEA or CFI: {fit['no_robust_reason']}. The usual cut-offs were made for ML, not for "
            "these values."
        )


def fit_section(record: Record) -> Section:
    fit, kind = record["fit"], correction(record)
    interval = (
        "" if fit["rmsea"] is None else f"90% interval {shown(fit['rmsea_lower'])} to {shown(fit['rmsea_upper'])}"
    )
    rows: list[tuple[str, Cell, str]] = [
        ("Chi-square", fit["chi_square"], fit.get("test") or kind),
        ("df", fit["df"], counted(fit["parameters"], "free parameter")),
        ("p", probability(fit["p"]), ""),
        ("RMSEA", fit["rmsea"], interval),
        ("CFI", fit["cfi"], ""),
        ("TLI", fit["tli"], ""),
        ("SRMR", fit["srmr"], ""),
    ]
    if fit.get("no_test_reason"):
        rows = [("Free parameters", fit["parameters"], "")]
    if fit.get("g2") is not None:
        rows.append(("G2", fit["g2"], f"over all patterns; df {fit['g2_df']:,}, p {fit['g2_p']:.3f}"))
    optional = {
        "rmsea_robust": "Robust RMSEA",
        "cfi_robust": "Robust CFI",
        "log_likelihood": "Log-likelihood",
        "aic": "AIC",
        "bic": "BIC",
    }
    rows += [(label, fit[key], "") for key, label in optional.items() if fit[key] is not None]
    title = "Fit" if record["converged"] else "Fit (NOT CONVERGED)"
    is_improper = any(warning["code"] == "heywood" for warning in record["warnings"])
    return Section(
        "Fit (IMPROPER SOLUTION)" if is_improper and record["converged"] else title, (), rows, list(_fit_notes(record))
    )
