"""A LISREL script of 46 groups with 15 latent variables each, beside lavaan on the same model.

The model pools correlation matrices, as a meta-analysis does: each group has its own scales, and all share PH.

python benchmarks/legacy.py [GROUPS VARIABLES]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import heading, in_r, report, simulate, timed

import ogive

CASES = 200
CALL = (
    'cfa(model, d, group = "study", std.lv = TRUE, group.equal = "lv.covariances", likelihood = "wishart", '
    "meanstructure = FALSE)"
)


def script(frame, variables):
    """A group for each study, with its covariances inline."""
    groups, parts = frame.groupby("study"), []
    for study, rows in groups:
        matrix = np.cov(rows.drop(columns="study").T)
        triangle = "\n".join(" ".join(f"{value:.10f}" for value in row[: k + 1]) for k, row in enumerate(matrix))
        parts.append(
            f"Study {study + 1}\nDA NG={len(groups)} NI={variables} NO={len(rows)}\nCM\n{triangle}\n"
            f"MO NX={variables} NK={variables} LX=DI,FR TD=ZE PH={'IN' if study else 'ST'}\nOU\n"
        )
    return "".join(parts)


def main(groups=46, variables=15):
    frame = simulate(variables, groups * CASES, 0, 3).assign(study=np.arange(groups * CASES) // CASES)
    model = "".join(f"f{k} =~ y{k}\ny{k} ~~ 0*y{k}\n" for k in range(1, variables + 1))

    def job():
        result = ogive.run(path)
        result.summary()
        return [result.record["fit"]["chi_square"], result.record["fit"]["df"]]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pooled.ls8")
        path.write_text(script(frame, variables))
        ours = timed(job)
    heading("lavaan")
    theirs = in_r(frame, CALL, "c(out@test[[1]]$stat, out@test[[1]]$df)", model)
    report(f"{groups} groups x {variables} latent variables, with the report", ours, theirs, 25)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
