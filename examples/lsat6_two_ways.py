"""LSAT-6 by least squares on tetrachoric correlations and by full information, as in Uebersax's (2006) Table 2.

His least squares column is headed "weighted least squares", but it is the DWLS solution. His full-information column
is from Bock & Lieberman (1970), whose correlations are .3856, .3976, .4732, .3749 and .3377.
"""

from pathlib import Path

import pandas as pd

import ogive

data = Path(__file__).parents[1] / "specs" / "lsat6.csv"
items = [f"item{number}" for number in range(1, 6)]
columns = {}
for estimator in ("dwls", "mml", "wls"):
    solution = ogive.fit(f"factor ability: item1 - item5 \n estimator {estimator}", data).parameters["standardized"]
    columns[estimator, "threshold"] = [solution[f"threshold({item}, 1)"] for item in items]
    columns[estimator, "correlation"] = [solution[f"ability -> {item}"] for item in items]
print(pd.DataFrame(columns, items).round(4).to_string())
