"""A methods paragraph. Every sentence is made from the record, so it says only what was done."""

from collections.abc import Iterator

from ogive.errors import counted, listing
from ogive.report.overview import ESTIMATORS, correction, item_types, link_of
from ogive.report.references import REFERENCES
from ogive.report.section import Record
from ogive.report.verdict import chi_square_test, decimal

_CORRECTIONS = {"scaled and shifted": "Asparouhov & Muthén, 2010", "scaled": "Satorra & Bentler, 1994"}
_LIMITED_TESTS = {"M2": "Maydeu-Olivares & Joe, 2005", "C2": "Cai & Monroe, 2014"}
_PREFERENCES = {"case5": "Case V", "case3": "Case III", "ideal": "ideal-point"}


def _types(record: Record) -> set[str]:
    return {item["type"] for item in record["analysis"]["items"]}


def _sample(record: Record) -> Iterator[str]:
    design, groups, analysis = record["design"], record["groups"], record["analysis"]
    each = listing((f"{own['n']:,} in {own['group']}" for own in groups), 30)
    cases = counted(record["n"], "case") + f" in {len(groups)} groups ({each})" * (len(groups) > 1)
    variables = counted(len(analysis["items"]), "variable")
    if design["input"] == "summary":
        yield f"We analysed summary statistics of {variables} from {cases}, with Ogive {record['version']}."
        return
    yield f"We analysed {item_types(record)} variables from {cases}, with Ogive {record['version']}."
    if design["left_out"]:
        reasons = listing(f"{counted(count, 'case')} with {reason}" for reason, count in design["left_out"].items())
        yield f"We left out {reasons}."
    if any(step["kind"] == "select" for step in analysis.get("steps", ())):
        yield "Only the cases that met a selection rule were analysed."
    ordinal = [item for item in analysis["items"] if item["type"] != "nominal"]
    if turned := [item["name"] for item in ordinal if item.get("sign") == -1]:
        yield f"We reversed the scoring of {listing(turned)}."
    if merged := [item["name"] for item in ordinal if any(len(own) > 1 for own in item.get("categories", ()))]:
        yield f"We merged neighbouring categories of {listing(merged)}."
    if design["answered"] < 1:
        share = f"{1 - design['answered']:.1%}" if design["answered"] < 0.9995 else "under 0.1%"
        if record["estimator"] == "mml" or _types(record) == {"continuous"}:
            how = "by full information, which assumes that they are missing at random"
        else:
            how = "pairwise, which assumes that they are missing completely at random"
        yield f"Of the answers, {share} were missing, and were handled {how}."
    elif not design["left_out"]:
        yield "No answers were missing."
    if design["weight"]:
        yield f"Cases were weighted by {design['weight']}."
    if design["cluster"]:
        yield f"Standard errors and tests allow for {counted(design['clusters'], 'cluster')}."


def _statistics(record: Record) -> Iterator[str]:
    types, codes = _types(record), {warning["code"] for warning in record["warnings"]}
    if record["design"]["input"] == "summary" or record["estimator"] == "mml" or "ordinal" not in types:
        return
    kinds = "polychoric correlations (Olsson, 1979)"
    if "continuous" in types:
        kinds = f"{kinds}, polyserial correlations (Olsson, Drasgow & Dorans, 1982) and Pearson correlations"
    elif all(len(item["categories"]) == 2 for item in record["analysis"]["items"]):
        kinds = kinds.replace("polychoric", "tetrachoric")
    covariates = listing(own["name"] for own in record["analysis"].get("covariates", ()))
    yield f"We estimated thresholds and {kinds}" + f", given {covariates} (Muthén, 1984)" * bool(covariates) + "."
    if "zero-cell" in codes and record["analysis"]["options"]["zerocells"] != "none":
        yield "Empty cells that would have made a correlation 1 or -1 were given up to half a count in each table."
    if "unobserved-pair" in codes:
        yield "Pairs of items that nobody answered together were left out of the fit."
    if "not-positive-definite" in codes:
        smoothed = ", and was smoothed" * (record["estimator"] == "principal")
        yield f"The correlation matrix was not positive definite{smoothed}."


def _model_name(record: Record) -> str:
    analysis = record["analysis"]
    if preference := analysis.get("preference"):
        name = _PREFERENCES.get(preference["model"], preference["model"])
        data = "rankings" if preference["kind"] == "ranks" else "paired comparisons"
        return f"The {name} preference model for {data} of {len(preference['stimuli'])} stimuli"
    count, kind = len(analysis["model"]["factors"]), "An exploratory" if "exploration" in record else "A"
    return f"{kind} model with {counted(count, 'factor')}" if count else "A model of the observed variables"


def _estimation(record: Record) -> Iterator[str]:
    estimator, is_robust = record["estimator"], record["errors"] == "sandwich"
    fitted = f"{_model_name(record)} was fitted by {ESTIMATORS[estimator]}"
    if estimator == "mml" and _types(record) != {"continuous"}:
        yield f"{fitted} with a {link_of(record)} link (Bock & Aitkin, 1981), using {record['integration']}."
        yield f"Standard errors are from the observed information (Louis, 1982){', in a sandwich' * is_robust}."
    else:
        yield fitted + f", in the {record['parameterization']} parameterization" * ("ordinal" in _types(record)) + "."
        if is_robust:
            kind = correction(record)
            yield f"Standard errors are robust (sandwich), and the test statistic is {kind} ({_CORRECTIONS[kind]})."
        elif record["errors"] == "none":
            yield "Without the statistics' sampling covariance, there are no standard errors or tests."
        else:
            yield "Standard errors are from the information matrix."
    if (exploration := record.get("exploration")) and exploration["factors"] > 1:
        kind = "orthogonal" if exploration["orthogonal"] else "oblique"
        yield f"The loadings were given an {kind} {exploration['rotation']} rotation."
    if record["steps"]:
        yield (
            f"We tested invariance in steps ({listing(step['name'] for step in record['steps'])}), "
            "each identified afresh (Wu & Estabrook, 2016), "
            + ("by scaled difference tests (Satorra, 2000)" if is_robust else "by difference tests")
            + f" at 5%, and report the {record['invariance']} level."
        )
    elif record["invariance"] and len(record["groups"]) > 1:
        yield f"The groups were modelled at the {record['invariance']} level of invariance (Wu & Estabrook, 2016)."


def _fit(record: Record) -> Iterator[str]:
    fit = record["fit"]
    if not record["converged"]:
        yield "The estimation did not converge."
        return
    if any(warning["code"] == "heywood" for warning in record["warnings"]):
        yield "The solution was improper."
    if fit["p"] is not None and fit["df"]:
        figures = [chi_square_test(fit)]
        if fit["rmsea"] is not None:
            limits = [decimal(fit[key]) for key in ("rmsea_lower", "rmsea_upper") if fit[key] is not None]
            figures.append(f"RMSEA = {decimal(fit['rmsea'])}" + f", 90% CI [{', '.join(limits)}]" * (len(limits) == 2))
        figures += [f"{key.upper()} = {decimal(fit[key])}" for key in ("cfi", "tli", "srmr") if fit[key] is not None]
        test = fit.get("test")
        by = f"By the {test} statistic ({_LIMITED_TESTS[test]}), the" if test in _LIMITED_TESTS else "The"
        yield f"{by} fit was {'; '.join(figures)}."
    if fit["df"] and fit["rmsea_robust"] is not None and fit["cfi_robust"] is not None:
        source = " (Savalei, 2021)" * ("ordinal" in _types(record))
        rmsea, cfi = decimal(fit["rmsea_robust"]), decimal(fit["cfi_robust"])
        yield f"The robust RMSEA was {rmsea} and the robust CFI {cfi}{source}."


def _extras(record: Record) -> Iterator[str]:
    if any(own["parallel"] for own in record.get("dimensions", ())):
        yield "Eigenvalues were compared with those of shuffled data (Buja & Eyuboglu, 1992)."
    if record["irt"] and record["estimator"] != "mml":
        yield "Item response parameters were derived from the loadings and thresholds (Takane & de Leeuw, 1987)."
    if record["reliability"]:
        yield (
            "Reliability is omega" + " for categorical items (Green & Yang, 2009)" * ("ordinal" in _types(record)) + "."
        )
    if record.get("itemfit"):
        yield "Item fit was tested by S-X2 (Orlando & Thissen, 2000)."
    if drawn := record.get("bootstrap"):
        failed = f"; {drawn['failed']:,} failed and were left out" * bool(drawn["failed"])
        yield (
            f"Bootstrap intervals are {drawn['level']:.0%} percentile intervals from {drawn['replicates']:,} "
            f"resamples of the {drawn['resampled']} (seed {drawn['seed']}){failed}."
        )


def methods(record: Record) -> tuple[str, list[str]]:
    """The paragraph, and the works that it cites."""
    sentences = [*_sample(record), *_statistics(record)]
    sentences += [*_estimation(record), *_fit(record)] if record["fit"] else []
    paragraph = " ".join([*sentences, *_extras(record)])
    return paragraph, [reference for name, reference in REFERENCES.items() if name in paragraph]
