"""Many replicates and very large data: the time and peak memory of a fresh process for each job.

python benchmarks/large.py [replicates] [135] [300] [million]

Ogive's times are of the whole command, with its start-up, once its kernels are compiled. Memory is that of the largest
process. It needs pyarrow, and for the replicates R with lavaan and jsonlite.
"""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import factor_model, simulate, wanted

REPLICATES, CORES = 1_000, len(os.sched_getaffinity(0))
STUDY = """
common: |
  binary y1 - y12
  factor f: y1 - y12
simulate:
  populations: {{population: population.ogive}}
  cases: 500
  replicates: {replicates}
models:
  one: |
    estimator dwls
"""
POPULATION = "binary y1 - y12\nfactor f: y1 - y12\nfix f -> y1 - y12 = 0.7\n"
# lavaan gets the same model and cores, data drawn by plain R, and no baseline model. Its start-up is not counted.
LAVAAN = """
suppressMessages({{library(lavaan); library(parallel)}}); RNGkind("L'Ecuyer-CMRG"); set.seed(1)
items <- paste0("y", 1:12); model <- paste("f =~", paste(items, collapse = " + "))
one <- function(k) {{
  d <- setNames(as.data.frame(1L * (0.7 * rnorm(500) + sqrt(0.51) * matrix(rnorm(6000), 500) > 0)), items)
  fit <- cfa(model, d, ordered = TRUE, std.lv = TRUE, baseline = FALSE)
  c(lavInspect(fit, "test")[["scaled.shifted"]]$stat, sqrt(diag(vcov(fit)))[1])
}}
invisible(one(0))
seconds <- system.time(out <- mclapply(1:{replicates}, one, mc.cores = {cores}))[["elapsed"]]
cat(jsonlite::toJSON(c(seconds, rowMeans(simplify2array(out))), digits = NA))
"""
WARM = """
import ogive, time
ogive.run("few.yaml")
start = time.perf_counter()
ogive.run("study.yaml")
print(time.perf_counter() - start)
"""


def measure(folder, *arguments):
    """Seconds and peak megabytes of one command."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "ogive", *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"ogive {' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def show(job, seconds, megabytes, target):
    print(f"| {job} | {seconds:.2f} | {megabytes and f'{megabytes:,.0f}'} | {target} |", flush=True)


def write_data(path, items, rows, categories, factors):
    if path.suffix == ".csv":
        simulate(items, rows, categories, factors).to_csv(path, index=False)
        return
    import pyarrow as pa
    import pyarrow.parquet as pq

    # Each million rows is the first one shuffled, which changes the test statistic but not the work.
    million = pa.Table.from_pandas(simulate(items, min(rows, 1_000_000), categories, factors))
    with pq.ParquetWriter(path, million.schema) as writer:
        for start in range(0, rows, len(million)):
            writer.write_table(million.take(np.random.default_rng(start).permutation(len(million))[: rows - start]))


def fit(folder, name, items, rows, categories, factors):
    """The data are made in another process, since a child's peak memory starts from its parent's."""
    maker = multiprocessing.Process(target=write_data, args=(folder / name, items, rows, categories, factors))
    maker.start()
    maker.join()
    (folder / "job.ogive").write_text(f'data "{name}"\n' + factor_model(items, factors)[0])
    return measure(folder, "run", "job.ogive")


def replicates(folder):
    (folder / "population.ogive").write_text(POPULATION)
    for name, count in (("few", 4), ("study", REPLICATES)):
        (folder / f"{name}.yaml").write_text(STUDY.format(replicates=count))
    measure(folder, "run", "few.yaml")
    seconds, megabytes = measure(folder, "run", "study.yaml", "--json", "study.json")
    for kept in folder.glob("*.replicates"):
        shutil.rmtree(kept)
    warm = float(subprocess.check_output([sys.executable, "-c", WARM], cwd=folder))
    script = LAVAAN.format(replicates=REPLICATES, cores=CORES)
    theirs, chi_square, error = json.loads(subprocess.check_output(["Rscript", "-e", script]))
    (cell,) = json.loads((folder / "study.json").read_text())["cells"]
    is_alike = abs(cell["chi_square"] - chi_square) < 6 * cell["chi_square_mce"]
    if not is_alike or abs(cell["parameters"][0]["se"] - error) > 6 * cell["parameters"][0]["se_mce"]:
        sys.exit("The replicates' mean test statistic or standard error differs from lavaan's.")
    job = f"{REPLICATES:,} replicates of 12 binary items x 500"
    show(f"{job}, lavaan on {CORES} cores, after start-up", theirs, "", "")
    show(f"{job}, after start-up: {theirs / warm:.0f}x lavaan", warm, "", "40x")
    show(f"{job}, the whole command: {theirs / seconds:.0f}x lavaan", seconds, megabytes, "")


def main(folder):
    print("| job | seconds | peak MB | target |\n" + "| --- " * 4 + "|")
    fit(folder, "warm.csv", 60, 3_000, 5, 3)
    if wanted("replicates"):
        replicates(folder)
    if wanted("135"):
        show("135 six-point items x 4,000, 27 factors", *fit(folder, "a.csv", 135, 4_000, 6, 27), "5 s, 1 GB")
    if wanted("300"):
        show("300 five-point items x 10,000, 10 factors", *fit(folder, "b.csv", 300, 10_000, 5, 10), "60 s, 2 GB")
    if wanted("million"):
        sizes, times = (2_500_000, 5_000_000, 10_000_000), []
        for rows in sizes:
            seconds, megabytes = fit(folder, "c.parquet", 20, rows, 5, 2)
            show(f"{rows / 1e6:g} million rows x 20 items, Parquet", seconds, megabytes, "20 s, 1 GB" * (rows == 1e7))
            times.append(seconds)
        first, second = np.diff(times) / np.diff(sizes) * 1e6
        print(f"\nEach further million rows takes {first:.2f} s up to 5 million, and {second:.2f} s from there.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
