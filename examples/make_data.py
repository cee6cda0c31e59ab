"""Simulate the data that the example specs read. Only the LSAT tables in specs/ are real.

python examples/make_data.py
"""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

SPECS = Path(__file__).parents[1] / "specs"


def wellbeing(cases=1200):
    """Twelve five-point items on three factors, from pupils in schools at two sites.

    calm3 is easier to agree with in the south, energy4 is worded in reverse, and social1 and social2 share a residual.
    """
    random = np.random.default_rng(1)
    school = random.integers(60, size=cases)
    south, age, sex = school >= 32, random.normal(15, 1.5, cases).round(1), random.random(cases) < 0.5
    general = 0.9 * random.normal(size=cases) + 0.35 * random.normal(size=60)[school] + 0.15 * (age - 15) + 0.2 * south
    columns = {"pupil": np.arange(1, cases + 1), "site": np.where(south, "south", "north"), "school": school + 1}
    columns |= {"w": random.uniform(0.4, 1.8, cases).round(2), "age": age, "sex": np.where(sex, "girl", "boy")}
    shared = random.normal(size=cases)
    for name, link, shift in (("calm", 0.7, -0.25), ("energy", 0.75, 0.0), ("social", 0.6, 0.2)):
        factor = link * general + np.sqrt(1 - link**2) * random.normal(size=cases) + shift * (sex - 0.5)
        for number, loading in enumerate(random.uniform(0.6, 0.82, 4), 1):
            item, noise = f"{name}{number}", random.normal(size=cases)
            noise = 0.45 * shared + 0.89 * noise if item in ("social1", "social2") else noise
            response = loading * factor + np.sqrt(1 - loading**2) * noise + 0.45 * south * (item == "calm3")
            answers = 1 + np.searchsorted(np.array([-1.4, -0.5, 0.3, 1.2]) + random.normal(0, 0.2), response)
            columns[item] = np.where(random.random(cases) < 0.02, -9, 6 - answers if item == "energy4" else answers)
    return pd.DataFrame(columns)


def abilities(cases=500):
    """Six skewed test scores on two factors, three pass-or-fail tasks on a third, and hours of practice."""
    random = np.random.default_rng(2)
    hours = random.gamma(4, 1.5, cases).round(1)
    factors = random.multivariate_normal(np.zeros(3), 0.55 * np.eye(3) + 0.45, cases) + np.outer(
        hours - 6, [0.05, 0.1, 0.15]
    )
    columns = {"hours": hours}
    for name, factor in zip(("verbal", "number", "task"), factors.T, strict=True):
        for number in (1, 2, 3):
            score = random.uniform(0.65, 0.85) * factor + 0.6 * (random.gamma(4, 0.5, cases) - 2)
            columns[f"{name}{number}"] = (
                (score > 0.4 * (number - 2)).astype(int) if name == "task" else (20 + 4 * score).round(1)
            )
    frame = pd.DataFrame(columns)
    for name in ("verbal2", "number1", "number3"):
        frame.loc[random.random(cases) < np.where(frame["verbal1"] < 20, 0.2, 0.04), name] = np.nan
    return frame


def tastes(judges=600):
    """Six drinks on one dimension of sweetness: every pair chosen between, and all six ranked."""
    random = np.random.default_rng(3)
    drinks = ["water", "tea", "coffee", "juice", "cola", "milk"]
    sweetness, means = np.array([-0.5, -0.8, -1.2, 0.6, 1.1, 0]), np.array([0.3, 0.6, 0.9, 0.5, -0.3, 0])
    utilities = means + np.outer(random.normal(size=judges), sweetness) + random.normal(size=(judges, 6))
    columns = {"judge": np.arange(1, judges + 1)} | dict(
        zip(drinks, (-utilities).argsort().argsort().T + 1, strict=True)
    )
    for i, j in combinations(range(6), 2):
        columns[f"{drinks[i]}_{drinks[j]}"] = (
            utilities[:, i] - utilities[:, j] + random.normal(size=judges) > 0
        ).astype(int)
    return pd.DataFrame(columns)


if __name__ == "__main__":
    for make in (wellbeing, abilities, tastes):
        make().to_csv(SPECS / f"{make.__name__}.csv", index=False, lineterminator="\n")
