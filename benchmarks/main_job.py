"""DWLS with standard errors, test and indices beside lavaan's cfa(), and polychoric() beside lavCor().

python benchmarks/main_job.py [WORD...]
"""

import numpy as np
from harness import factor_model, heading, in_r, report, simulate, timed, wanted

import ogive

# Items, rows, categories, factors, and the target.
JOBS = [
    (12, 1_000, 2, 3, 10),
    (30, 2_500, 5, 5, 50),
    (60, 5_000, 2, 4, 50),
    (100, 5_000, 5, 10, 50),
    (20, 200_000, 5, 2, 200),
]


def fit(spec, frame):
    result = ogive.fit(spec, frame).record
    return result["fit"]["chi_square"], result["parameters"]["estimate"][0], result["parameters"]["se"][0]


def compare(items, rows, categories, factors, target):
    frame, (spec, model) = simulate(items, rows, categories, factors), factor_model(items, factors)
    size = f"{items} x {rows:,}, {categories} categories"
    if wanted(name := f"fit {size}, {factors} factors"):
        answer = "c(out@test[[2]]$stat, out@ParTable$est[1], out@ParTable$se[1])"
        theirs = in_r(frame, "cfa(model, d, ordered = TRUE, std.lv = TRUE)", answer, model)
        report(name, timed(lambda: fit(spec, frame)), theirs, target)
    if wanted(name := f"polychoric {size}") and items > 12:
        report(name, timed(lambda: ogive.polychoric(frame)), in_r(frame, "lavCor(d, ordered = TRUE)", "out"), 200)


def print_product_rate(size=4_000):
    matrix = np.random.default_rng(0).normal(size=(2, size, size)).astype(np.float32)
    seconds = timed(lambda: matrix[0] @ matrix[1])[0]
    print(f"Single-precision matrix products run at {2 * size**3 / seconds / 1e9:.0f} billion operations a second.\n")


if __name__ == "__main__":
    print_product_rate()
    heading("lavaan")
    for job in JOBS:
        compare(*job)
