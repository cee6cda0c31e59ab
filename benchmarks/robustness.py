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

# A result of lavaan's counts if it converged and has standard errors.
_R = """
suppressMessages({library(lavaan); library(jsonlite)})
folder <- commandArgs(TRUE)[1]
minima <- sapply(fromJSON(file.path(folder, "problems.json"), simplifyVector = FALSE), function(own) tryCatch({
  d <- read.csv(text = own$data)
  capture.output(fit <- suppressWarnings(
    cfa(own$model, d, ordered = TRUE, std.lv = TRUE, missing = own$missing, baseline = FALSE)))
  if (lavInspect(fit, "converged") && !anyNA(fit@ParTable$se)) fit@test[[1]]$stat else NA
}, error = function(e) NA))
writeLines(toJSON(minima, digits = NA, na = "null"), file.path(folder, "minima.json"))
"""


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


def fit(frame, model):
    return ogive.fit("".join(f"factor {name}: {' '.join(items)}\n" for name, items in model.items()), frame)


def figures(result):
    table = result.parameters.rename(
        lambda name: " ".join(sorted(name.split())) if "<->" in name else name
    ).sort_index()
    return np.append(table[["estimate", "se"]].to_numpy(), result.fit[["chi_square", "cfi", "srmr"]])


def judge(seed, theirs):
    frame, model = problem(seed)
    try:
        result = fit(frame, model)
    except ogive.OgiveError as error:
        cause = "not identified" if isinstance(error, ogive.FitError) else "refuses the data"
        yield f"Ogive: {cause}; lavaan {'fails' if theirs is None else 'gives a result'}"
        return
    result.summary()
    codes = {warning.code for warning in result.warnings}
    if not result.converged or theirs is None:
        ours = "converges" if result.converged else "does not converge"
        yield f"Ogive {ours}; lavaan {'fails' if theirs is None else 'converges'}"
    else:
        gap = float(result.fit["chi_square_unscaled"] - theirs) / max(theirs, 1)
        verdict = (
            "the same minimum"
            if abs(gap) < 1e-3
            else "Ogive's minimum is lower"
            if gap < 0
            else "Ogive's minimum is higher"
        )
        is_other = "zero-cell" in codes and abs(gap) >= 1e-3
        yield "both converge, on matrices that differ by an empty cell" if is_other else f"both converge: {verdict}"
    if result.converged:
        known = pd.concat(
            [result.parameters.query("free")["se"], result.irt["estimate"], result.fit[["chi_square", "rmsea"]]]
        )
        if known.isna().any() and "heywood" not in codes:
            yield "a figure is missing with no reason"
        random = np.random.default_rng(seed)
        shuffled = frame.iloc[random.permutation(len(frame)), random.permutation(frame.shape[1])] * 2 + 1
        try:
            again = figures(fit(shuffled, {name: items[::-1] for name, items in reversed(model.items())}))
        except ogive.FitError:
            again = 0
        if not np.allclose(again, figures(result), rtol=1e-6, atol=1e-6, equal_nan=True):
            yield "shuffling changes a figure by more than 1e-6" + ", in an improper solution" * ("heywood" in codes)


def lavaan_minima(count):
    described = [
        {
            "data": frame.to_csv(index=False),
            "model": "\n".join(f"{name} =~ {' + '.join(items)}" for name, items in model.items()),
            "missing": "pairwise" if frame.isna().any(axis=None) else "listwise",
        }
        for frame, model in map(problem, range(count))
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "problems.json").write_text(json.dumps(described))
        Path(folder, "fit.R").write_text(_R)
        subprocess.run(["Rscript", Path(folder, "fit.R"), folder], check=True)
        return json.loads(Path(folder, "minima.json").read_text())


def tabulate(minima):
    seeds = defaultdict(list)
    for seed, theirs in enumerate(minima):
        for outcome in judge(seed, theirs):
            seeds[outcome].append(seed)
    print("| outcome | problems | first seeds |\n| --- | --- | --- |")
    for outcome, own in sorted(seeds.items()):
        print(f"| {outcome} | {len(own)} | {' '.join(map(str, own[:10]))} |")


if __name__ == "__main__":
    tabulate(lavaan_minima(int(sys.argv[1]) if sys.argv[1:] else 2_000))
