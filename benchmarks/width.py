"""Every feature, small and large, in Python and as a command, beside R. The rows are ranked, worst ratio first.

python benchmarks/width.py [WORD...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from features import Size, features
from harness import in_r, installed, largest_gap, timed, wanted

import ogive

SIZES = {"small": Size(18, 900, 3), "large": Size(48, 6_000, 6)}


def lay_out(feature, folder):
    """The job in Python, and the command's arguments."""
    path, saved = folder / f"job{feature.suffix}", folder / "job.json"
    feature.frame.to_csv(folder / "data.csv", index=False)
    if feature.suffix != ".ogive":
        feature.frame.filter(regex="^y").to_csv(folder / "data.dat", sep=" ", index=False, header=False)
        if feature.before:
            (folder / "before.pr2").write_text(feature.before)
            ogive.run(folder / "before.pr2")
        path.write_text(feature.text)
        return lambda: ogive.run(path), ["run", path]
    path.write_text(f'data "data.csv"\n{feature.text}')
    if not feature.then:
        return lambda: ogive.fit(feature.text, feature.frame), ["run", path]
    result = ogive.fit(feature.text, feature.frame)
    result.save(saved)
    if feature.then == "save":
        return lambda: (result.save(saved), ogive.load(saved))[1], None
    return lambda: result.scores(feature.frame, feature.then), ["score", saved, "data.csv", "--method", feature.then]


def peer(feature):
    frame = feature.frame if feature.their_frame is None else feature.their_frame
    return in_r(frame, feature.call, feature.theirs, feature.model, (feature.library,), feature.prepare)


def measure(name, feature, command, folder):
    """The ratio in process, and the table's row."""
    (job, arguments), theirs = lay_out(feature, folder), peer(feature)
    seconds, outcome = timed(job, 0.7)
    is_alike = largest_gap(feature.ours(outcome), theirs.answer) <= feature.within
    ratio = theirs.seconds / seconds
    cells = [
        name,
        f"{seconds:.3f}",
        f"{theirs.seconds:.2f}",
        f"{ratio:,.0f}x" if is_alike else "ANSWERS DIFFER",
        "",
        "",
    ]
    if arguments:
        whole = timed(lambda: subprocess.run([command, *arguments], cwd=folder, check=True, capture_output=True), 0)[0]
        cells[-2:] = f"{whole:.2f}", f"{theirs.whole / whole:.1f}x"
    return ratio, f"| {' | '.join(cells)} |"


def main(folder):
    command, rows = installed(folder / "install"), []
    for label, size in SIZES.items():
        for feature in features(size):
            if wanted(name := f"{feature.name}, {label}"):
                rows.append(measure(name, feature, command, folder))
                print(rows[-1][1], file=sys.stderr)
    print("| job | Python (s) | R (s) | ratio | command (s) | ratio to Rscript |\n" + "| --- " * 6 + "|")
    print(*(row for _, row in sorted(rows)), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
