"""Seeded random problems beside lavaan: small samples, skewed items, weak and strong loadings, wrong models, gaps.

It counts where each converges, whose minimum is lower, and any crash, unexplained gap or dependence on order.

python benchmarks/robustness.py [PROBLEMS]
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import harness  # noqa: F401  It silences warnings and progress.
import numpy as np
import pandas as pd

import ogive

# A result of lavaan's counts if it converged and has standard errors. A problem has `data`, or Ogive's statistics.
_R = """
suppressMessages({library(lavaan); library(jsonlite)})
folder <- commandArgs(TRUE)[1]
fitted <- function(own) {
  d <- read.csv(text = own$data)
  fit <- function(...) cfa(own$model, ordered = own$items, std.lv = TRUE, baseline = FALSE, ...)
  whole <- fit(data = d, missing = own$missing, do.fit = is.null(own$weights))
  if (is.null(own$weights)) return(whole)
  given <- lavInspect(whole, "sampstat"); names <- rownames(given$cov); cuts <- length(given$th)
  dimnames(own$correlations) <- dimnames(own$weights) <- list(own$items, own$items)
  weights <- diag(c(rep(1, cuts), own$weights[names, names][lower.tri(given$cov)]))
  fit(sample.cov = own$correlations[names, names], sample.mean = given$mean, sample.nobs = nrow(d), WLS.V = weights,
      sample.th = structure(given$th, th.idx = lavInspect(whole, "th.idx")), NACOV = solve(weights))
}
minima <- sapply(fromJSON(file.path(folder, "problems.json"), simplifyDataFrame = FALSE), function(own) tryCatch({
  capture.output(fit <- suppressWarnings(fitted(own)))
  is_solved <- lavInspect(fit, "converged") && !anyNA(fit@ParTable$se)
  if (is_solved) c(fit@test[[1]]$stat, max(abs(lavInspect(fit, "est")$lambda))) else c(NA, NA)
}, error = function(e) c(NA, NA)))
writeLines(toJSON(t(minima), digits = NA, na = "null"), file.path(folder, "minima.json"))
"""
# Past this standardised loading, the search was on its way to infinity when lavaan stopped it.
RUNAWAY = 20


def problem(seed):
    """The frame, and each factor's items in the model, which may be wrong."""
    random = np.random.default_rng(seed)
    factors, cases = int(random.integers(1, 4)), int(random.choice([40, 80, 150, 400, 1000]))
    owners = np.arange(factors).repeat(random.integers(3 + (factors == 1), 6, factors))
    low, high = [(0.15, 0.45), (0.4, 0.8), (0.85, 0.98), (0.15, 0.98)][random.integers(4)]
    loadings = random.uniform(low, high, len(owners)) * random.choice([1, -1], len(owners), p=[0.85, 0.15])
    correlation, skew = random.choice([0, 0.3, 0.6, 0.9]), random.choice([0, 0.8, 1.5])
    scores = (
        random.normal(size=(cases, factors)) @ np.linalg.cholesky(correlation + (1 - correlation) * np.eye(factors)).T
    )
    responses = scores[:, owners] * loadings + np.sqrt(1 - loadings**2) * random.normal(size=(cases, len(owners)))
    cuts = [np.linspace(-1.5, 1.5, random.choice([2, 2, 3, 5]) + 1)[1:-1] + random.uniform(-skew, skew) for _ in owners]
    frame = pd.DataFrame({f"y{k + 1}": np.searchsorted(own, responses[:, k]) for k, own in enumerate(cuts)})
    frame = frame.mask(random.random(frame.shape) < random.choice([0, 0, 0, 0.1, 0.3])).dropna(how="all")
    owners = [owners, 0 * owners, random.permutation(owners)][random.choice(3, p=[0.6, 0.2, 0.2])]
    return frame, {f"f{k + 1}": frame.columns[owners == k].tolist() for k in np.unique(owners)}


def attempt(frame, model):
    """The result, or the refusal. Anything else is a crash, and ends the run."""
    try:
        return ogive.fit("".join(f"factor {name}: {' '.join(items)}\n" for name, items in model.items()), frame)
    except ogive.OgiveError as error:
        return error


def figures(result):
    table = result.parameters.rename(
        lambda name: " ".join(sorted(name.split())) if "<->" in name else name
    ).sort_index()
    return np.append(table[["estimate", "se"]].to_numpy(), result.fit[["chi_square", "cfi", "srmr"]])


def verdict(result, minimum, largest):
    """Beside lavaan's minimum, and its largest loading."""
    if isinstance(result, ogive.DataError):
        return f"Ogive refuses the data; lavaan {'fails' if minimum is None else 'gives a result'}"
    if isinstance(result, ogive.FitError) or not result.converged:
        if minimum is None:
            return "neither converges"
        return "only lavaan converges" + f", to a loading past {RUNAWAY}" * (largest > RUNAWAY)
    if minimum is None:
        return "only Ogive converges"
    gap = float(result.fit["chi_square_unscaled"] - minimum) / max(minimum, 1)
    return "the same minimum" if abs(gap) < 1e-3 else f"Ogive's minimum is {'lower' if gap < 0 else 'higher'}"


def faults(seed, result):
    frame, model = problem(seed)
    result.summary()
    if not result.converged:
        return
    known = pd.concat(
        [result.parameters.query("free")["se"], result.irt["estimate"], result.fit[["chi_square", "rmsea"]]]
    )
    if known.isna().any() and all(warning.code != "heywood" for warning in result.warnings):
        yield "a figure is missing with no reason"
    random = np.random.default_rng(seed)
    shuffled = frame.iloc[random.permutation(len(frame)), random.permutation(frame.shape[1])] * 2 + 1
    again = attempt(shuffled, {name: items[::-1] for name, items in reversed(model.items())})
    if isinstance(again, Exception) or not np.allclose(figures(again), figures(result), 1e-6, 1e-6, equal_nan=True):
        yield "shuffling changes a figure by more than 1e-6"


def described(seed, has_our_statistics):
    frame, model = problem(seed)
    own = {
        "data": frame.to_csv(index=False),
        "items": list(frame),
        "model": "\n".join(f"{name} =~ {' + '.join(items)}" for name, items in model.items()),
        "missing": "pairwise" if frame.isna().any(axis=None) else "listwise",
    }
    if has_our_statistics:
        sample = ogive.fit("", frame)
        own["correlations"] = sample.correlations.fillna(0).to_numpy().tolist()
        own["weights"] = (sample.correlation_errors**-2 / (len(frame) - 1)).fillna(1e-12).to_numpy().tolist()
    return own


def in_lavaan(seeds, has_our_statistics=False):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "problems.json").write_text(json.dumps([described(seed, has_our_statistics) for seed in seeds]))
        Path(folder, "fit.R").write_text(_R)
        subprocess.run(["Rscript", Path(folder, "fit.R"), folder], check=True)
        return dict(zip(seeds, json.loads(Path(folder, "minima.json").read_text()), strict=True))


def tabulate(minima):
    """Where the two differ on the data, their statistics may differ too, so lavaan then gets Ogive's."""
    seeds, results = defaultdict(list), {seed: attempt(*problem(seed)) for seed in minima}
    for seed, result in results.items():
        for outcome in (
            verdict(result, *minima[seed]),
            *(() if isinstance(result, Exception) else faults(seed, result)),
        ):
            seeds[outcome].append(seed)
    differing = [seed for outcome in seeds if outcome.startswith(("Ogive's", "only lavaan")) for seed in seeds[outcome]]
    for seed, theirs in in_lavaan(sorted(differing), has_our_statistics=True).items() if differing else ():
        seeds[f"with Ogive's statistics: {verdict(results[seed], *theirs)}"].append(seed)
    print("| outcome | problems | first seeds |\n| --- | --- | --- |")
    for outcome, own in sorted(seeds.items()):
        print(f"| {outcome} | {len(own)} | {' '.join(map(str, own[:10]))} |")


if __name__ == "__main__":
    tabulate(in_lavaan(range(int(sys.argv[1]) if sys.argv[1:] else 2_000)))
