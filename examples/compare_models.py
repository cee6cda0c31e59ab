"""Fit a model to a data frame, ask what it misses, and test the change. The data are simulated."""

from pathlib import Path

import pandas as pd

import ogive

frame = pd.read_csv(Path(__file__).parents[1] / "specs" / "wellbeing.csv")
spec = """
missing -9
reverse energy4
factor calm: calm1 - calm4
factor energy: energy1 - energy4
factor social: social1 - social4
"""

first = ogive.fit(spec + "report modifications", frame)
print(first.fit[["chi_square", "df", "p", "rmsea_robust", "cfi_robust"]])
print(first.modifications[["line", "chi_square", "standardized_change"]].head(3))

second = ogive.fit(spec + "free social1 <-> social2", frame)
print(ogive.compare(first, second))
print(second.irt.query("kind == 'slope'")[["estimate", "se", "logistic"]])
