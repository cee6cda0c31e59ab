"""Every feature as a job for Ogive and the same job for R, at a given size."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import factor_model, simulate

TEST = "out@test[[min(2, length(out@test))]]$stat"
ORDINAL = "ordered = items"
WISHART = 'likelihood = "wishart", meanstructure = TRUE'
LOGIT = "estimator mml\nlink logit\n"
STEPS = """{
  levels <- c("thresholds", "loadings", "intercepts", "residuals")
  fits <- lapply(0:4, function(k) measEq.syntax(model, data = d, ordered = items, parameterization = "theta",
    ID.cat = "Wu.Estabrook.2016", group = "sex", group.equal = c("", levels)[1:(k + 1)], return.fit = TRUE))
  sapply(2:5, function(k) lavTestLRT(fits[[k]], fits[[k - 1]])[2, "Chisq diff"])
}"""
THURSTONE = 'lavaan(model, d, ordered = TRUE, parameterization = "theta", estimator = "ULSMV", meanstructure = TRUE)'


class Size(NamedTuple):
    items: int
    rows: int
    factors: int


def chi_square(result):
    return result.record["fit"]["chi_square"]


def log_likelihood(result):
    return result.record["fit"]["log_likelihood"]


class Feature(NamedTuple):
    """`text` is a spec or, with another `suffix`, a script. `then` is what is timed if the fit only prepares for it.

    `before` is a script that makes its files.
    """

    name: str
    text: str
    frame: pd.DataFrame
    call: str
    model: str = ""
    theirs: str = TEST
    ours: Callable = chi_square
    library: str = "lavaan"
    within: float = 1e-4
    prepare: str = ""
    then: str = ""
    suffix: str = ".ogive"
    before: str = ""
    their_frame: pd.DataFrame | None = None


def sample(size, categories=5, missing=0.0, factors=None):
    frame = simulate(size.items, size.rows, categories, factors or size.factors, seed=7, missing=missing)
    random, row = np.random.default_rng(1), np.arange(size.rows)
    design = {"w": random.uniform(0.5, 2, size.rows), "school": row // 20, "sex": row % 2}
    covariates = {"x1": frame["y1"].fillna(0) / 4 + random.normal(size=size.rows), "x2": row // 2 % 2}
    return frame.assign(**design, **covariates, site=row * (2 + size.rows // 600) // size.rows)


def in_booklets(frame, size):
    """Each third of the people is spared a sixth of the items."""
    spared = np.arange(size.rows)[:, None] % 3 == np.arange(size.items) % 6
    return frame.mask(np.pad(spared, ((0, 0), (0, frame.shape[1] - size.items))))


def structural(size):
    spec, model = factor_model(size.items, size.factors)
    last, factors = f"y{size.items}", [f"f{k + 1}" for k in range(size.factors)]

    def fit(name, lines="", arguments=ORDINAL, more="", frame=None, **settings):
        frame = sample(size, **settings) if frame is None else frame
        return Feature(name, spec + lines, frame, f"sem(model, d, std.lv = TRUE, {arguments})", model + more)

    crossed = [(factors[k % size.factors - 1], f"y{k * size.items // 6 + 2}") for k in range(6)]
    crossed = [(factor, item) for factor, item in crossed if item not in model.split(f"{factor} =~")[1].split("\n")[0]]
    yield fit("five-point items")
    yield fit("binary items", categories=2)
    yield fit("11-point items", categories=11)
    yield fit("2 to 11 categories", categories=[2, 3, 5, 7, 11])
    yield fit("missing answers", "", ORDINAL + ', missing = "pairwise"', missing=0.1)
    yield fit(
        "cross-loadings",
        "".join(f"free {factor} -> {item}\n" for factor, item in crossed) + f"free y1 <-> {last}",
        more="".join(f"{factor} =~ {item}\n" for factor, item in crossed) + f"y1 ~~ {last}",
    )
    yield fit("second order", f"factor g: {' '.join(factors)}", more=f"g =~ {' + '.join(factors)}")
    yield fit(
        "bifactor",
        f"factor g: y1 - {last}\northogonal",
        ORDINAL + ", orthogonal = TRUE",
        "g =~ " + " + ".join(f"y{k + 1}" for k in range(size.items)),
    )
    yield fit("theta", "parameterization theta", ORDINAL + ', parameterization = "theta"')
    yield fit("ULS", "estimator uls", ORDINAL + ', estimator = "ULSMV"')
    yield fit("WLS", "estimator wls", ORDINAL + ', estimator = "WLS"')
    yield fit("weights", "weight w", ORDINAL + ', sampling.weights = "w"')
    yield fit("clusters", "cluster school", ORDINAL + ', cluster = "school"')
    yield fit("many groups", "groups site", ORDINAL + ', group = "site"', categories=4)
    yield fit("covariates", "regress f1: x1 x2\nregress f2: f1 x1", more="f1 ~ x1 + x2\nf2 ~ f1 + x1")
    yield fit(
        "constraints",
        "constrain [f1 -> y2] = [f1 -> y1] ^ 2\ndefine d = [f1 -> y1] - [f1 -> y2]",
        more="f1 =~ a*y1 + b*y2\nb == a^2\nd := a - b",
    )
    yield fit("continuous beside ordinal", "", "ordered = items[c(TRUE, FALSE)]", categories=[5, 0])
    yield fit("ML", "", WISHART, categories=0)
    yield fit("GLS", "estimator gls", 'estimator = "GLS", meanstructure = TRUE', categories=0)
    yield fit("robust ML", "robust", 'likelihood = "wishart", estimator = "MLM"', categories=0)
    yield fit("ML, many groups", "groups site", WISHART + ', group = "site"', categories=0)
    yield fit("ML, bootstrap", "bootstrap 200", WISHART + ', se = "bootstrap", bootstrap = 200', categories=0)
    yield fit("ML, missing by design", "", 'missing = "ml"', frame=in_booklets(sample(size, 0), size))


def reports(size):
    (spec, model), frame = factor_model(size.items, size.factors), sample(size)
    fit = "cfa(model, d, ordered = items, std.lv = TRUE)"

    def table(name, call, theirs, ours):
        return Feature(f"report {name}", f"{spec}report {name}", frame, call, model, theirs, ours, "semTools")

    yield table("modifications", f"{{fit <- {fit}; modindices(fit); fit}}", TEST, chi_square)
    yield table(
        "reliability",
        f"compRelSEM({fit})",
        "unlist(out)",
        lambda result: result.record["reliability"]["estimate"][: size.factors],
    )
    yield table(
        "residuals",
        f"lavResiduals({fit})",
        "out$cov[2, 1]",
        lambda result: result.record["residuals"][0]["matrix"][1, 0],
    )
    yield table(
        "dimensions",
        "{replicate(100, eigen(lavCor(as.data.frame(lapply(d[items], sample)), ordered = TRUE))$values);"
        "eigen(lavCor(d[items], ordered = TRUE))$values}",
        "out",
        lambda result: result.record["dimensions"][0]["eigenvalues"],
    )
    yield Feature(
        "invariance steps",
        spec + "groups sex\ninvariance steps",
        frame,
        STEPS,
        model,
        "out",
        lambda result: [row["difference"]["chi_square"] for row in result.record["steps"][1:]],
        "semTools",
        1e-3,
    )
    for rotation in ("oblimin", "geomin"):
        yield Feature(
            f"exploration, {rotation}",
            f"items y1 - y{size.items}\nexplore {size.factors}\nrotation {rotation}",
            frame,
            f'efa(d[items], {size.factors}, ordered = TRUE, rotation = "{rotation}", output = "lavaan", '
            'se = "robust.sem")',
        )
    again = "saveRDS(fit, file <- tempfile()); readRDS(file)"
    yield Feature(
        "saving and loading", spec, frame, f"{{{again}}}", model, prepare=f"d <- everyone; fit <- {fit}", then="save"
    )


def marginal(size):
    one, count = f"factor f: y1 - y{size.items}\n{LOGIT}", size.items

    def fit(name, text, call, model="", categories=5, missing=0.0, factors=1):
        frame = sample(size, categories, missing, factors)
        return Feature(f"MML, {name}", text, frame, call, model, "logLik(out)", log_likelihood, "mirt")

    def mirt(more="", model="1"):
        return f"mirt(d[items], {model}, SE = TRUE, verbose = FALSE{more})"

    yield fit("binary", one, mirt(), categories=2)
    yield fit("graded", one, mirt())
    yield fit("2 to 11 categories", one, mirt(), categories=[2, 3, 5, 7, 11])
    yield fit("missing answers", one, mirt(), missing=0.1)
    yield fit("nominal", f"{one}nominal y1 - y{count}", mirt(', itemtype = "nominal"'), categories=3)
    yield fit(
        "two groups",
        f"{one}groups sex\ninvariance residuals",
        "multipleGroup(d[items], 1, factor(d$sex), SE = TRUE, verbose = FALSE, "
        'invariance = c("slopes", "intercepts", "free_means", "free_var"))',
    )
    yield fit("covariates", f"{one}regress f: x1 x2", mirt(", covdata = d, formula = ~ x1 + x2"), categories=2)
    yield fit("report itemfit", f"{one}report itemfit", f"{{fit <- {mirt()}; itemfit(fit); fit}}", categories=2)
    for factors in (2, 3):
        width, spec = count // factors, factor_model(count, factors)[0] + LOGIT
        model = "".join(f"F{k} = {k * width + 1}-{(k + 1) * width}\n" for k in range(factors))
        model += "COV = " + "*".join(f"F{k}" for k in range(factors))
        yield fit(f"{factors} factors", spec, mirt(model="mirt.model(model)"), model, 2, factors=factors)
    yield fit(
        "bifactor",
        f"{spec}factor g: y1 - y{count}\northogonal",
        f"bfactor(d[items], rep(1:3, each = {width}), verbose = FALSE)",
        categories=2,
        factors=3,
    )
    for name, text, factors, fitted in (("one factor", one, 1, "1"), ("three factors", spec, 3, "mirt.model(model)")):
        for method in ("eap", "map"):
            yield Feature(
                f"{method.upper()} scores, {name}",
                text,
                sample(size, 2, factors=factors),
                f'fscores(fit, "{method.upper()}", full.scores.SE = TRUE)',
                model,
                "out[, 1]",
                lambda scores: scores.iloc[:, 1],
                "mirt",
                2e-2,
                f"fit <- mirt(everyone[items], {fitted}, TOL = 1e-5, verbose = FALSE)",
                method,
            )


def rankings(size):
    """The unrestricted model. lavaan is given the comparisons and the same identification."""
    random, names = np.random.default_rng(0), [f"s{k}" for k in range(round((3 * size.items) ** 0.5))]
    utilities = random.normal(random.uniform(-0.6, 0.6, len(names)), 1, (size.rows, len(names)))
    ranks, pairs = pd.DataFrame(-utilities, columns=names).rank(axis=1), list(combinations(names, 2))
    choices = pd.DataFrame({f"{a}_{b}": (ranks[a] < ranks[b]).astype(int) for a, b in pairs})
    lines = [f"{a} =~ 1*{a}_{b}\n{b} =~ -1*{a}_{b}\n{a}_{b} | 0*t1\n{a}_{b} ~~ 0*{a}_{b}" for a, b in pairs]
    lines += [f"{a} ~~ start(0.5)*{b}" for a, b in pairs if b != names[-1]] + [f"{name} ~ 1" for name in names[:-1]]
    lines += [f"{name} ~~ start(1)*{name}" for name in names[1:-1]] + [f"s0 ~~ 1*s0\n{names[-1]} ~~ 0*{names[-1]}"]
    yield Feature(
        "rankings",
        f"ranks {' '.join(names)}\npreference unrestricted\nestimator uls",
        ranks,
        THURSTONE,
        "\n".join(lines),
        "out@test[[1]]$stat",
        lambda result: result.record["fit"]["chi_square_unscaled"],
        their_frame=choices,
    )


def scripts(size):
    """They read `data.dat`, which has the items with no header. R reads its data in the job too."""
    model, count, names = factor_model(size.items, size.factors)[1], size.items, f"y1 - y{size.items}"
    yield Feature(
        "PRELIS script, saving the asymptotic covariances",
        prelis := f"Items\nDA NI={count}\nRA FI=data.dat FO\n({count}F2.0)\nOU MA=PM PM=items.pm AC=items.ac\n",
        sample(size),
        '{fit <- lavCor(read.csv(path)[items], ordered = TRUE, se = "robust.sem", output = "fit"); '
        'write(lavInspect(fit, "gamma"), tempfile()); lavInspect(fit, "sampstat")$cov}',
        theirs="out",
        ours=lambda result: result.record["correlations"][0]["matrix"],
        suffix=".pr2",
    )
    free = " ".join(f"LX({k + 1},{k * size.factors // count + 1})" for k in range(count))
    yield Feature(
        "LISREL script, reading them",
        f"Model\nDA NI={count} NO={size.rows} MA=PM\nPM FI=items.pm\nAC FI=items.ac\n"
        f"MO NX={count} NK={size.factors} PH=ST\nFR {free}\nOU ME=DWLS\n",
        sample(size),
        "{gamma <- matrix(scan(file, quiet = TRUE), nrow(gamma)); cfa(model, sample.cov = given$cov, std.lv = TRUE, "
        "sample.mean = given$mean, sample.th = cuts, sample.nobs = nrow(d), ordered = items, NACOV = gamma, "
        "WLS.V = diag(1 / diag(gamma)))}",
        model,
        "out@test[[1]]$stat",
        lambda result: result.record["fit"]["chi_square_unscaled"],
        prepare="fit <- cfa(model, everyone, ordered = items, do.fit = FALSE); gamma <- lavInspect(fit, 'gamma'); "
        "write(gamma, file <- tempfile()); given <- lavInspect(fit, 'sampstat'); "
        "cuts <- structure(given$th, th.idx = lavInspect(fit, 'th.idx'))",
        suffix=".ls8",
        before=prelis,
    )
    relations = "".join(
        f"{line.split(' =~ ')[1].replace(' +', '')} = {line.split()[0]}\n" for line in model.splitlines()
    )
    yield Feature(
        "SIMPLIS script",
        f"Items\nObserved Variables: {names}\nRaw Data from File data.dat\n"
        f"Latent Variables: f1 - f{size.factors}\nRelationships:\n{relations}End of Problem\n",
        sample(size, 0),
        'cfa(model, read.csv(path), std.lv = TRUE, likelihood = "wishart")',
        model,
        suffix=".spl",
    )


def features(size):
    for family in (structural, reports, marginal, rankings, scripts):
        yield from family(size)
