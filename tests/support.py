"""What many tests share: the example data, simulated items, and other programs' figures."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import ogive

ROOT = Path(__file__).parents[1]
SPECS = ROOT / "specs"
THREE_FACTORS = """
factor calm: calm1 - calm4
factor energy: energy1 - energy4
factor social: social1 - social4
"""


@cache
def example_data(name):
    frame = pd.read_csv(SPECS / f"{name}.csv", na_values=[-9])
    return frame.assign(energy4=6 - frame["energy4"]) if name == "wellbeing" else frame


def fit_example(spec, name="wellbeing"):
    return ogive.fit(spec, example_data(name))


@cache
def reference(program):
    """The cases, and the program's figures for them."""
    folder = ROOT / "tests" / "reference"
    return yaml.safe_load((folder / f"{program}.yaml").read_text()), json.loads(
        (folder / f"{program}.json").read_text()
    )


def flat_parameters(result):
    """Each row under its name and group, with a covariance under both of its names."""
    rows = {}
    for row in result.to_dict()["parameters"]:
        group = "" if row["group"] is None else f" in {row['group']}"
        rows[row["name"] + group] = rows[" <-> ".join(row["name"].split(" <-> ")[::-1]) + group] = row
    return rows


def simulate(random, cases, loadings, cuts=(0.0,), correlation=0.3, shift=0.0):
    """Items y1, y2, ... from standardised factors. `loadings` has a row for each item. No `cuts` means continuous."""
    loadings = np.array(loadings, float).reshape(len(loadings), -1)
    items, count = loadings.shape
    among = correlation + (1 - correlation) * np.eye(count)
    factors = random.normal(size=(cases, count)) @ np.linalg.cholesky(among).T
    residuals = np.sqrt(1 - (loadings @ among * loadings).sum(axis=1))
    responses = factors @ loadings.T + residuals * random.normal(size=(cases, items)) + shift
    return pd.DataFrame(
        np.searchsorted(cuts, responses) if len(cuts) else responses, columns=[f"y{k + 1}" for k in range(items)]
    )


def codes(result):
    return [warning.code for warning in result.warnings]
