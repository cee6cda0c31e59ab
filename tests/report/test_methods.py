"""The methods paragraph and the verdict say what was done, and nothing else."""

import re

import pytest
from support import SPECS, fit_example

import ogive
from ogive.report.verdict import verdict

CALM = "factor f: calm1 - calm4\n"


@pytest.mark.parametrize(
    ("spec", "said", "unsaid"),
    [
        (CALM, ["DWLS", "pairwise", "Olsson, 1979", "scaled and shifted", "Savalei"], ["omega", "weighted by"]),
        (CALM + "estimator wls\ndeletion listwise", ["(WLS)", "listwise"], ["pairwise", "scaled", "Savalei"]),
        (CALM + "estimator mml\nlink logit", ["logit link", "full information", "C2"], ["polychoric", "sandwich"]),
        (CALM + "weight w\ncluster school", ["weighted by w", "60 clusters"], ["invariance"]),
        (CALM + "groups site\ninvariance steps", ["644 in north", "Satorra, 2000"], ["cluster"]),
        (CALM + "reverse calm1 - calm4\nmerge calm2: 1 2", ["scoring of calm1, ", "categories of calm2."], []),
        (CALM + "continuous calm1 - calm4\nreport reliability", ["(ML)", "omega"], ["Olsson", "Green", "delta"]),
        ("items calm1 - calm4", ["polychoric"], ["fitted", "RMSEA"]),
    ],
)
def test_the_paragraph_follows_the_analysis(spec, said, unsaid):
    paragraph, *references = fit_example(spec).methods().split("\n\n")
    assert [words for words in said if words not in paragraph] == []
    assert [words for words in unsaid if words in paragraph] == []
    cited = set(re.findall(r"\(([^\W\d]+)[^()]*, (\d{4})\)", paragraph))
    assert cited == {re.match(r"(\w+).*?\((\d{4})\)", reference).groups() for reference in references}


def test_reversed_words_are_reported():
    spec = (SPECS / "export.ogive").read_text().replace("reverse  Focus3", "reverse Rest1 - Rest4 Focus3")
    assert "scoring of Rest1, Rest2, Rest3, Rest4 and Focus3." in ogive.fit(spec, SPECS / "export.csv").methods()


def test_the_verdict_puts_a_failure_before_the_fit():
    record = ogive.run(SPECS / "lsat6.ogive").to_dict()
    assert verdict(record).tone == "good"
    assert "(5) = 4.74, p = .448" in verdict(record).detail
    assert verdict(record | {"converged": False})[:2] == ("bad", "The fit did not converge.")
    assert verdict(record | {"warnings": [{"code": "heywood"}]})[:2] == ("bad", "The solution is improper.")
    assert "cannot be tested" in verdict(fit_example("factor f: calm1 - calm3").to_dict()).headline
    assert "fails at intercepts" in verdict(ogive.run(SPECS / "invariance.ogive").to_dict()).headline
