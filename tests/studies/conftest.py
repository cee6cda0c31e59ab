from textwrap import dedent

import pytest

SMALL_STUDY = """
common: |
  binary y1 - y6
  factor f: y1 - y6
simulate:
  populations:
    even: |
      fix f -> y1 - y6 = 0.7
  cases: 300
  replicates: {replicates}
models:
  one: |
    estimator dwls
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="study.yaml"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"))
        return path

    return write


@pytest.fixture
def small_study(write):
    """A Monte Carlo study, in a folder of its own."""
    return lambda folder, replicates=400: write(SMALL_STUDY.format(replicates=replicates), f"{folder}/study.yaml")
