"""Each feature of the structural model beside lavaan and semTools, at 30 items x 2,500 rows and 5 factors.

python benchmarks/structural.py [WORD...]
"""

import numpy as np
from harness import factor_model, heading, in_r, report, simulate, timed, wanted

import ogive

SPEC, MODEL = factor_model(30, 5)
TEST = "out@test[[min(2, length(out@test))]]$stat"
ORDINAL = "ordered = items, "

# The spec's extra lines, the arguments and extra lines for lavaan's sem(), and the settings of the simulation.
FITS = {
    "missing answers": ("", ORDINAL + 'missing = "pairwise"', "", {"missing": 0.1}),
    "2 to 11 categories": ("", ORDINAL, "", {"categories": [2, 3, 5, 7, 11]}),
    "theta": ("parameterization theta", ORDINAL + 'parameterization = "theta"', "", {}),
    "ULS": ("estimator uls", ORDINAL + 'estimator = "ULSMV"', "", {}),
    "WLS": ("estimator wls", ORDINAL + 'estimator = "WLS"', "", {}),
    "weights": ("weight w", ORDINAL + 'sampling.weights = "w"', "", {}),
    "clusters": ("cluster school", ORDINAL + 'cluster = "school"', "", {}),
    "four groups": ("groups site", ORDINAL + 'group = "site"', "", {}),
    "covariates": ("regress f1: x1 x2\nregress f2: f1 x1", ORDINAL, "f1 ~ x1 + x2\nf2 ~ f1 + x1", {}),
    "constraints": (
        "constrain [f1 -> y2] = [f1 -> y1] ^ 2\ndefine d = [f1 -> y1] - [f1 -> y2]",
        ORDINAL,
        "f1 =~ a*y1 + b*y2\nb == a^2\nd := a - b",
        {},
    ),
    "mixed": ("", "ordered = items[c(TRUE, FALSE)]", "", {"categories": [5, 0]}),
    "ML": ("", 'likelihood = "wishart", meanstructure = TRUE', "", {"categories": 0}),
    "GLS": ("estimator gls", 'estimator = "GLS", meanstructure = TRUE', "", {"categories": 0}),
    "robust ML": ("robust", 'likelihood = "wishart", estimator = "MLM"', "", {"categories": 0}),
    "full-information ML": ("", 'missing = "ml"', "", {"categories": 0, "missing": 0.1}),
}
# What R computes from the fit, its answer, and Ogive's answer.
REPORTS = {
    "modifications": (
        "list(fit, modindices(fit))",
        "out[[1]]@test[[2]]$stat",
        lambda result: result["fit"]["chi_square"],
    ),
    "reliability": ("compRelSEM(fit)", "unlist(out)", lambda result: result["reliability"]["estimate"][:5]),
    "residuals": ("lavResiduals(fit)", "out$cov[2, 1]", lambda result: result["residuals"][0]["matrix"][1, 0]),
    "robust indices": ("fitMeasures(fit)", 'out["cfi.robust"]', lambda result: result["fit"]["cfi_robust"]),
}
STEPS = """{
  levels <- c("thresholds", "loadings", "intercepts", "residuals")
  fits <- lapply(0:4, function(k) measEq.syntax(model, data = d, ordered = items, parameterization = "theta",
    ID.cat = "Wu.Estabrook.2016", group = "site", group.equal = c("", levels)[1:(k + 1)], return.fit = TRUE))
  sapply(2:5, function(k) lavTestLRT(fits[[k]], fits[[k - 1]])[2, "Chisq diff"])
}"""


def data(categories=5, missing=0.0):
    frame, random = simulate(30, 2_500, categories, 5, missing=missing), np.random.default_rng(1)
    design = {"w": random.uniform(0.5, 2, 2_500), "school": np.arange(2_500) // 20, "site": np.arange(2_500) % 4}
    return frame.assign(
        **design, x1=frame["y1"].fillna(0) / 4 + random.normal(size=2_500), x2=random.integers(2, size=2_500)
    )


def compare_fit(name, lines, arguments, more, settings):
    frame = data(**settings)
    theirs = in_r(frame, f"sem(model, d, std.lv = TRUE, {arguments.rstrip(', ')})", TEST, MODEL + more)
    report(name, timed(lambda: ogive.fit(SPEC + lines, frame).record["fit"]["chi_square"]), theirs, 25)


def compare_report(name, call, answer, ours):
    frame, spec = data(), SPEC + (f"report {name}" if " " not in name else "")
    theirs = in_r(
        frame, f"{{fit <- cfa(model, d, ordered = items, std.lv = TRUE); {call}}}", answer, MODEL, ("semTools",)
    )
    report(f"fit and {name}", timed(lambda: ours(ogive.fit(spec, frame).record)), theirs, 25)


def compare_steps():
    frame, (spec, model) = simulate(25, 2_800, 6, 5).assign(site=np.arange(2_800) % 2), factor_model(25, 5)

    def steps():
        rows = ogive.fit(spec + "groups site\ninvariance steps", frame).record["steps"]
        return [row["difference"]["chi_square"] for row in rows[1:]]

    report("invariance steps, 25 x 2,800", timed(steps), in_r(frame, STEPS, "out", model, ("semTools",)), 50, 1e-3)


if __name__ == "__main__":
    heading("lavaan")
    if wanted("invariance steps"):
        compare_steps()
    for compare, jobs in ((compare_fit, FITS), (compare_report, REPORTS)):
        for name in filter(wanted, jobs):
            compare(name, *jobs[name])
