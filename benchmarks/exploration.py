"""Exploration, parallel analysis and rankings, beside lavaan.

python benchmarks/exploration.py [WORD...]
"""

from itertools import combinations

import numpy as np
import pandas as pd
from harness import heading, in_r, report, simulate, timed, wanted

import ogive

EFA = 'efa(d, 5, ordered = TRUE, rotation = "oblimin", output = "lavaan", se = "robust.sem")'
THURSTONE = 'lavaan(model, d, ordered = TRUE, parameterization = "theta", estimator = "ULSMV", meanstructure = TRUE)'


def compare_rankings(stimuli=12, judges=1_000):
    """The unrestricted model. lavaan is given the comparisons and the same identification."""
    random, names = np.random.default_rng(0), [f"s{k}" for k in range(stimuli)]
    utilities = random.normal(random.uniform(-0.6, 0.6, stimuli), 1, (judges, stimuli))
    ranks, pairs = pd.DataFrame(-utilities, columns=names).rank(axis=1), list(combinations(names, 2))
    choices = pd.DataFrame({f"{a}_{b}": (ranks[a] < ranks[b]).astype(int) for a, b in pairs})
    lines = [f"{a} =~ 1*{a}_{b}\n{b} =~ -1*{a}_{b}\n{a}_{b} | 0*t1\n{a}_{b} ~~ 0*{a}_{b}" for a, b in pairs]
    lines += [f"{a} ~~ start(0.5)*{b}" for a, b in pairs if b != names[-1]] + [f"{name} ~ 1" for name in names[:-1]]
    lines += [f"{name} ~~ start(1)*{name}" for name in names[1:-1]] + [f"s0 ~~ 1*s0\n{names[-1]} ~~ 0*{names[-1]}"]
    spec = f"ranks {' '.join(names)}\npreference unrestricted\nestimator uls"
    ours = timed(lambda: ogive.fit(spec, ranks).record["fit"]["chi_square_unscaled"])
    report(
        f"{stimuli} ranked stimuli, {judges:,} judges",
        ours,
        in_r(choices, THURSTONE, "out@test[[1]]$stat", "\n".join(lines)),
        50,
    )


if __name__ == "__main__":
    frame = simulate(25, 2_800, 6, 5)
    heading("lavaan")
    if wanted(name := "explore 5 factors, 25 x 2,800"):
        ours = timed(lambda: ogive.fit("explore 5", frame).record["fit"]["chi_square"])
        report(name, ours, in_r(frame, EFA, "out@test[[2]]$stat"), 25)
    if wanted("ranked"):
        compare_rankings()
    if wanted(name := "parallel analysis, 25 x 2,800"):
        print(f"| {name} | {timed(lambda: ogive.fit('report dimensions', frame))[0]:.4f} | | | under 1 s | |")
