"""Simulate the untidy survey export that docs/messy-export.md starts from.

python examples/make_export.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

WORDS = np.array(["Never", "Rarely", "Sometimes", "Often", "Always"], object)


def export(cases=500):
    """Two scales of four items. One is saved as words and one as codes, and focus3 is worded in reverse."""
    random = np.random.default_rng(7)
    factors = random.multivariate_normal([0, 0], [[1, 0.45], [0.45, 1]], cases)
    columns = {
        "Respondent": [f"R{number:03}" for number in range(1, cases + 1)],
        "Office": random.choice(["Köln", "Zürich"], cases),
        "Minutes": [f"{minutes:.1f}".replace(".", ",") for minutes in random.gamma(6, 1.2, cases)],
    }
    for name, factor in zip(("Rest", "Focus"), factors.T, strict=True):
        for number, loading in enumerate(random.uniform(0.6, 0.85, 4), 1):
            response = loading * factor + np.sqrt(1 - loading**2) * random.normal(size=cases)
            answers = np.searchsorted(np.array([-1.3, -0.5, 0.3, 1.2]) + random.normal(0, 0.2), response)
            chance = random.random(cases)
            if name == "Rest":
                cells = np.where(chance > 0.95, [f"{word.lower()} " for word in WORDS[answers]], WORDS[answers])
                cells = np.where(chance < 0.02, "Don't know", cells)
            else:
                cells = np.where(chance < 0.02, -99, 5 - answers if number == 3 else 1 + answers).astype(object)
            columns[f"{name}{number}"] = np.where((chance > 0.02) & (chance < 0.03), "", cells)
    return pd.DataFrame(columns)


if __name__ == "__main__":
    table = export().to_csv(sep=";", index=False, lineterminator="\n")
    path = Path(__file__).parents[1] / "specs" / "export.csv"
    path.write_text(f"Staff survey (simulated data)\n\n{table}", "utf-8-sig", newline="\n")
