import shutil
from pathlib import Path

import numpy as np
import pytest

import ogive
from ogive.dialects.migrate import migrate

EXAMPLES = Path(__file__).parents[2] / "examples" / "legacy"


class Folder:
    """A copy of the examples, in which scripts are written and run."""

    def __init__(self, path):
        self.path = path
        shutil.copytree(EXAMPLES, path, dirs_exist_ok=True)
        random = np.random.default_rng(7)
        factors = random.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 300)
        self.scores = 3 + factors[:, [0, 0, 0, 1, 1, 1]] * [1, 0.8, 1.2, 1, 0.9, 0.7] + random.normal(size=(300, 6))
        self.covariances = np.cov(self.scores.T)
        np.savetxt(path / "six.raw", self.scores, "%.10f")
        self.write("six.cov", "\n".join(" ".join(map(str, row[: k + 1])) for k, row in enumerate(self.covariances)))

    def write(self, name, text):
        (self.path / name).write_text(text, encoding="utf-8")
        return self.path / name

    def run(self, text, name="script.txt", **options):
        results = ogive.run(self.write(name, text), **options)
        return [each.to_dict() for each in results] if isinstance(results, list) else results.to_dict()

    def figures(self, result, field="estimate"):
        """By name and by alias, with `in GROUP` where there are groups."""
        return {
            name + (f" in {row['group']}" if row["group"] else ""): row[field]
            for row in result["parameters"]
            for name in filter(None, (row["name"], row["alias"]))
        }

    def numbers(self, name):
        lines = (self.path / name).read_text().replace("D", "E").splitlines()[1:]
        return np.array([float(line[k : k + 13]) for line in lines for k in range(0, len(line), 13)])

    def migrates(self, text, *earlier, data=None):
        """Run the script and its spec, check that they agree, and return the script's result."""
        result = self.run(text, data=data)
        self.spec = migrate([*(self.path / name for name in earlier), self.path / "script.txt"], data)
        again = self.run(self.spec, "migrated.ogive")
        assert again["fit"]["df"] == result["fit"]["df"]
        assert again["fit"]["chi_square"] == pytest.approx(result["fit"]["chi_square"], abs=2e-4)
        return result


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
