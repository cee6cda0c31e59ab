"""Marginal likelihood with standard errors, and scores, beside R's mirt and the `mirt` package on PyPI.

The peers have only the logit link, so the probit rows are set beside their logit times. A ratio is to the faster
peer. `short` is how far the peers' log-likelihoods fall below Ogive's logit one; `error` is Ogive's measured error.

pip install mirt; python benchmarks/marginal.py [WORD...]
"""

import numpy as np
from harness import factor_model, heading, in_r, report, simulate, timed, wanted

import ogive

# Items, rows, categories, factors, the target, and the call of R's mirt.
ONE = "mirt(d, 1, SE = TRUE, verbose = FALSE)"
JOBS = {
    "40 binary x 20,000": (40, 20_000, 2, 1, 5, ONE),
    "20 graded x 5,000": (20, 5_000, 5, 1, 5, ONE),
    "3 factors, 24 binary x 3,000": (24, 3_000, 2, 3, 20, "mirt(d, mirt.model(model), verbose = FALSE)"),
    "bifactor, 24 binary x 3,000": (24, 3_000, 2, 3, 20, "bfactor(d, rep(1:3, each = 8), verbose = FALSE)"),
    "5 factors, 30 graded x 2,500": (
        30,
        2_500,
        5,
        5,
        10,
        'mirt(d, mirt.model(model), method = "MHRM", verbose = FALSE)',
    ),
}


def in_python_mirt(frame, categories):
    import mirt

    answers, family = frame.to_numpy() - 1, "2PL" if categories == 2 else "GRM"
    return timed(
        lambda: mirt.fit_mirt(answers, family, n_quadpts=61, se_method="oakes", accelerate="squarem").log_likelihood
    )


def compare_fits(name, items, rows, categories, factors, target, call):
    frame, spec, size = simulate(items, rows, categories, factors), factor_model(items, factors)[0], items // factors
    spec += f"factor g: y1 - y{items}\northogonal\n" * name.startswith("bifactor")
    model = "".join(f"F{k} = {k * size + 1}-{(k + 1) * size}\n" for k in range(factors))
    peers = [in_r(frame, call, "logLik(out)", model + "COV = " + "*".join(f"F{k}" for k in range(factors)), ("mirt",))]
    peers += [in_python_mirt(frame, categories)] if factors == 1 else []
    for link in ("logit", "probit"):
        seconds, fit = timed(lambda link=link: ogive.fit(f"{spec}estimator mml\nlink {link}", frame).record["fit"])
        short = (
            ", ".join(f"{fit['log_likelihood'] - np.ravel(peer[1])[0]:.2f}" for peer in peers)
            if link == "logit"
            else ""
        )
        times, ratio = ", ".join(f"{peer[0]:.2f}" for peer in peers), min(peer[0] for peer in peers) / seconds
        cells = (f"{name}, {link}", f"{seconds:.3f}", times, f"{ratio:.1f}x", f"{target}x", short)
        print("|", " | ".join(cells), f"| {fit['integration_error']:.3f} |", flush=True)


def compare_scores(method, target):
    frame = simulate(40, 20_000, 2, 1)
    result, prepare = (
        ogive.fit("factor f: y1 - y40\nestimator mml\nlink logit", frame),
        "fit <- mirt(everyone, 1, TOL = 1e-6, verbose = FALSE)",
    )
    theirs = in_r(frame, f'fscores(fit, "{method.upper()}", full.scores.SE = TRUE)', "out[, 1]", "", ("mirt",), prepare)
    report(
        f"{method.upper()} scores, 40 x 20,000", timed(lambda: result.scores(frame, method)["f"]), theirs, target, 3e-3
    )


if __name__ == "__main__":
    print("| job | Ogive (s) | R, PyPI (s) | ratio | target | short | error |\n" + "| --- " * 7 + "|")
    for job in filter(wanted, JOBS):
        compare_fits(job, *JOBS[job])
    if wanted("scores"):
        heading("R's mirt")
        compare_scores("eap", 30)
        compare_scores("map", 200)
