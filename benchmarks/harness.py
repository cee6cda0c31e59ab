"""Timing Ogive beside an R program on the same simulated data, after checking that their answers agree."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

os.environ["OGIVE_PROGRESS"] = "0"
warnings.simplefilter("ignore")

# The peer runs up to five times, until three seconds have passed. The first run ends what a whole Rscript would do.
_R = """
suppressMessages({{ {libraries} }})
everyone <- read.csv(path <- "{path}"); items <- grep("^y", names(everyone), value = TRUE); model <- "{model}"
prepared <- system.time({{ {prepare} }}, gcFirst = FALSE)[["elapsed"]]
job <- function(d) suppressWarnings({call})
seconds <- system.time(out <- job(everyone), gcFirst = FALSE)[["elapsed"]]
whole <- proc.time()[["elapsed"]] - prepared
while (length(seconds) < 5 && sum(seconds) < 3) seconds <- c(seconds, system.time(out <- job(everyone))[["elapsed"]])
cat("\\n", jsonlite::toJSON(c(whole, min(seconds), unname(as.numeric({answer}))), digits = NA))
"""


class Peer(NamedTuple):
    """`whole` is a new process's time to start, read the data and do the job once."""

    seconds: float
    answer: np.ndarray
    whole: float


def simulate(items, rows, categories, factors, seed=0, missing=0.0):
    """Items with unequal loadings and thresholds on correlated factors. 0 categories means continuous."""
    random = np.random.default_rng(seed)
    scores = random.normal(size=(rows, factors)) @ np.linalg.cholesky(0.35 + 0.65 * np.eye(factors)).T
    columns = {}
    for item, count in enumerate(np.resize(categories, items)):
        loading = random.uniform(0.5, 0.85)
        response = loading * scores[:, item * factors // items] + np.sqrt(1 - loading**2) * random.normal(size=rows)
        cuts = np.linspace(-2, 2, count + 1)[1:-1] + random.uniform(-0.5, 0.5)
        columns[f"y{item + 1}"] = np.searchsorted(cuts, response) + 1 if count else response.round(4)
    frame = pd.DataFrame(columns)
    return frame.mask(random.random(frame.shape) < missing) if missing else frame


def factor_model(items, factors):
    """As a spec, and in lavaan's syntax."""
    own = [[f"y{item + 1}" for item in range(items) if item * factors // items == factor] for factor in range(factors)]
    spec = "".join(f"factor f{k}: {names[0]} - {names[-1]}\n" for k, names in enumerate(own, 1))
    return spec, "".join(f"f{k} =~ {' + '.join(names)}\n" for k, names in enumerate(own, 1))


def timed(job, seconds=1.5):
    """The median of warm runs, and the job's answer."""
    answer, times = job(), []
    while len(times) < 3 or (sum(times) < seconds and len(times) < 200):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times), answer


def in_r(frame, call, answer, model="", libraries=("lavaan",), prepare=""):
    """The peer's fastest time for `call` on the frame `d`, and `answer` of its value `out`."""
    with tempfile.TemporaryDirectory() as folder:
        path, loading = Path(folder, "data.csv"), "; ".join(f"library({name})" for name in libraries)
        frame.to_csv(path, index=False)
        script = Path(folder, "job.R")
        script.write_text(
            _R.format(libraries=loading, path=path.as_posix(), model=model, prepare=prepare, call=call, answer=answer)
        )
        printed = subprocess.run(["Rscript", script], check=True, stdout=subprocess.PIPE, text=True).stdout
    whole, seconds, *answer = json.loads(printed.splitlines()[-1])
    return Peer(seconds, np.array(answer), whole)


def installed(folder):
    """The command of a new, byte-compiled install."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run(
        [Path(folder, "bin", "pip"), "install", "--quiet", "--compile", Path(__file__).parents[1]], check=True
    )
    return Path(folder, "bin", "ogive")


def wanted(name):
    """Words on the command line choose among the jobs."""
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def heading(peer):
    print(f"| job | Ogive (s) | {peer} (s) | ratio | target | largest gap in the answers |\n" + "| --- " * 6 + "|")


def largest_gap(ours, theirs):
    return np.max(np.abs(np.ravel(ours) - theirs) / np.maximum(1, np.abs(theirs)))


def report(name, ours, theirs, target, within=1e-4):
    """No ratio is given for answers that differ."""
    gap = largest_gap(ours[1], theirs[1])
    ratio = f"{theirs[0] / ours[0]:,.0f}x" if gap <= within else "ANSWERS DIFFER"
    print(f"| {name} | {ours[0]:.4f} | {theirs[0]:.2f} | {ratio} | {target}x | {gap:.0e} |", flush=True)
