"""Reading a CSV beside fitting it twice, and what the page adds to a run.

python benchmarks/files.py [ROWS]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import factor_model, simulate, timed

import ogive
from ogive.data.reading import read_table


def reading(folder, rows):
    frame, spec, path = simulate(20, rows, 5, 2), factor_model(20, 2)[0], folder / "large.csv"
    frame.to_csv(path, index=False)
    assert ogive.fit(spec, path).record["checksum"] == ogive.fit(spec, frame).record["checksum"]
    read, fitted = timed(lambda: read_table(path, None))[0], timed(lambda: ogive.fit(spec, frame))[0]
    print(f"| reading a CSV of {rows:,} x 20 | {read:.3f} | {2 * fitted:.3f}, two fits of the frame |")


def page(folder, rows):
    simulate(25, rows, 5, 5).to_csv(folder / "items.csv", index=False)
    (folder / "a.ogive").write_text('data "items.csv"\n' + factor_model(25, 5)[0])

    def command(*more):
        line = [sys.executable, "-m", "ogive", "run", "a.ogive", *more]
        return timed(lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True))[0]

    print(f"| what --html adds to the command, 25 items | {command('--html', 'a.html') - command():.3f} | 3 |")


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 200_000
    print("| job | seconds | target |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        reading(Path(folder), rows)
        page(Path(folder), min(rows, 2_500))
