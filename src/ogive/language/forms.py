"""How each statement is written, for the messages about one that is not."""

_LIST = "{} y1 - y5"
_TYPE = "{0} y1 - y5, or {0} y1 - y5: never sometimes often"
_SUMMARY = '{} "FILE", or its numbers on indented lines'

FORMS = {
    keyword: form.format(keyword)
    for keyword, form in {
        "title": "title Any text",
        "data": 'data "responses.csv"',
        "columns": _LIST,
        "format": 'format "(F3.0,1X,5F1.0)"',
        "recode": "recode y1 - y5: 1 2 = 0, 3 - 5 = 1, 9 = missing",
        "compute": "compute total = y1 + y2",
        "select": "select age >= 18",
        "complete": _LIST,
        "metric": "metric y1 y2, or metric y1: 0 1 2.4",
        "errors": "errors none",
        "varianceweight": "varianceweight 0.5",
        "spentcases": "spentcases 3",
        "items": _LIST,
        "binary": "binary y1 - y5, or binary y1 - y5: no yes",
        "ordinal": _TYPE,
        "nominal": "nominal region, or nominal region: north south west",
        "continuous": _LIST,
        "missing": "missing -9 99, or missing y1 - y5: 8 9",
        "reverse": _LIST,
        "merge": "merge y1 y2: 3 4",
        "id": "id COLUMN",
        "frequency": "frequency COLUMN",
        "weight": "weight COLUMN",
        "cluster": "cluster COLUMN",
        "groups": "groups site, or groups site: north south",
        "deletion": "deletion listwise",
        "correlations": _SUMMARY,
        "covariances": _SUMMARY,
        "means": _SUMMARY,
        "deviations": _SUMMARY,
        "thresholds": _SUMMARY,
        "acov": _SUMMARY,
        "cases": "cases 500, or cases in north 500",
        "save": 'save correlations "FILE"',
        "factor": "factor f: y1 - y5",
        "pattern": "pattern f g, and then indented rows such as y1 * 0",
        "regress": "regress f: age sex",
        "free": "free y1 <-> y2, f -> y6",
        "fix": "fix f -> y1 = 1",
        "start": "start f -> y1 = 0.5",
        "bound": "bound f -> y1 > 0",
        "equal": "equal f -> y1, f -> y2; or equal f -> y1 - y5 across north south",
        "orthogonal": "orthogonal, or orthogonal f g",
        "define": "define ab = [x -> f] * [f -> g]",
        "constrain": "constrain [f -> y2] = 2 * [f -> y1]",
        "parameter": "parameter NAME",
        "invariance": "invariance loadings, or invariance loadings except y4",
        "estimator": "estimator dwls",
        "link": "link logit",
        "bootstrap": "bootstrap 1000",
        "seed": "seed 1",
        "explore": "explore 3, or explore 1 - 5",
        "rotation": "rotation varimax",
        "target": "target f g, and then indented rows such as y1 * 0",
        "pairs": "pairs tea coffee cocoa",
        "ranks": "ranks tea coffee cocoa",
        "preference": "preference case5, or preference vector 2",
        "subsets": "subsets assigned",
        "robust": "robust",
        "parameterization": "parameterization theta",
        "zerocells": "zerocells none",
        "report": "report residuals modifications reliability",
    }.items()
}


def usage(keyword: str) -> str:
    return f"Write it as: {FORMS[keyword]}"
