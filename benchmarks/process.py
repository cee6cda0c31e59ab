"""Whole processes, from a new byte-compiled install: the first run, later runs, help, and a large job's memory.

python benchmarks/process.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import factor_model, installed, simulate

LAVAAN = (
    'suppressMessages(library(lavaan)); d <- read.csv("lsat6.csv");'
    'summary(cfa("f =~ item1 + item2 + item3 + item4 + item5", d, ordered = TRUE, std.lv = TRUE), fit.measures = TRUE)'
)


def measure(name, command, folder, times=7):
    seconds, environment = [], {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    for _ in range(times):
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        if status:
            sys.exit(f"{name} failed")
    print(f"| {name} | {statistics.median(seconds):.2f} | {usage.ru_maxrss / 1024:.0f} |", flush=True)


with tempfile.TemporaryDirectory() as folder:
    ogive = installed(folder)
    subprocess.run([ogive, "example", "lsat6"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    print("| process | seconds | peak MB |\n| --- | --- | --- |")
    measure("`ogive run lsat6.ogive`, the first time", [ogive, "run", "lsat6.ogive"], folder, 1)
    measure("`ogive run lsat6.ogive`", [ogive, "run", "lsat6.ogive"], folder)
    measure("lavaan's `Rscript` on LSAT-6", ["Rscript", "-e", LAVAAN], folder)
    measure("`ogive check lsat6.ogive`", [ogive, "check", "lsat6.ogive"], folder)
    measure("`ogive --help`", [ogive, "--help"], folder)
    for items, rows, factors in ((30, 2_500, 5), (100, 5_000, 10), (20, 200_000, 2)):
        simulate(items, rows, 5, factors).to_csv(Path(folder, "large.csv"), index=False)
        Path(folder, "large.ogive").write_text('data "large.csv"\n' + factor_model(items, factors)[0])
        measure(f"`ogive run` on {items} x {rows:,}", [ogive, "run", "large.ogive"], folder, 3)
