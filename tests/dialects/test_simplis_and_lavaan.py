import pandas as pd
import pytest

import ogive
from ogive.dialects.migrate import migrate
from ogive.errors import OgiveError

HEAD = "Title\nObserved Variables\na b c\nd e f\n"
HEAD += "Covariance Matrix from File six.cov\nSample Size: 300\nLatent Variables F G\n"
MODEL = "Relationships\na - c = F\nd - f = G\n"
SPEC = 'data "six.csv"\nfactor F: a - c\nfactor G: d - f\n'
LAVAAN = "F =~ a + b + c\nG =~ d + e + f\n"


@pytest.fixture
def csv(folder):
    frame = pd.DataFrame(folder.scores, columns=list("abcdef")).assign(site=["n", "s"] * 150)
    frame.to_csv(folder.path / "six.csv", index=False)
    return folder.path / "six.csv"


def assert_same_fit(folder, result, statements):
    wanted = folder.run(SPEC + statements, "wanted.ogive")["fit"]
    assert (result["fit"]["df"], result["fit"]["chi_square"]) == (
        wanted["df"],
        pytest.approx(wanted["chi_square"], abs=1e-4),
    )


@pytest.mark.parametrize(
    ("commands", "statements"),
    [
        ("", ""),
        ("Set the Covariance of F and G to 0", "orthogonal"),
        ("Set the Error Variance of a equal to 0.8", "fix a <-> a = 0.8"),
        ("Let the errors between a and d correlate", "free a <-> d"),
        ("Set the Path from G to a Free", "free G -> a"),
        ("Set Path F -> a = Path F -> b", "equal F -> a b"),
        ("Set the Path from F to a Equal to the Path from F to b", "equal F -> a b"),
        ("Equal Error Variances: a - c", "equal a <-> a, b <-> b, c <-> c"),
        ("Set the Error Variances of a and b Equal", "equal a <-> a, b <-> b"),
        ("Paths\n(0.5)*F -> G", ""),
        ("Method of Estimation: Generalized Least Squares", "estimator gls"),
    ],
)
def test_simplis_commands(folder, csv, commands, statements):
    assert_same_fit(folder, folder.migrates(f"{HEAD}{MODEL}{commands}\nEnd of Problem"), statements)


def test_simplis_standardises_a_dependent_factor(folder):
    found = folder.figures(folder.run(f"{HEAD}{MODEL}G = F"))
    assert found["GA 1 1"] ** 2 + found["PS 1 1"] == pytest.approx(1)


def test_simplis_groups_are_equal_unless_restated(folder, csv):
    first = (
        "Group 1\nObserved Variables: a b c d e f\nRaw Data from File six.raw\nSample Size 150\nLatent Variables: F G\n"
    )
    first += "a = CONST 1*F\nb c = CONST F\nd = CONST 1*G\ne f = CONST G\nGroup 2: later\nRaw Data from File six.raw\n"
    assert folder.migrates(first)["fit"]["df"] == 35
    assert folder.migrates(first + "F G = CONST\nb = F\nSet the Variance of F Free")["fit"]["df"] == 31


@pytest.mark.parametrize(
    ("model", "statements"),
    [
        (LAVAAN, ""),
        ("F =~ NA*a + b +\n c; F ~~ 1*F\nG =~ d + start(.8)*e\n + f", ""),
        (LAVAAN + "F ~~ 0*G", "orthogonal"),
        (LAVAAN + "a ~~ d + e", "free a <-> d e"),
        (LAVAAN + "G ~ F\na ~ 3*1", "fix mean(a) = 3"),
        (LAVAAN + "F =~ k*b + k*c", "equal F -> b c"),
        (LAVAAN + 'F =~ equal("F=~b")*c', "equal F -> b c"),
        (LAVAAN + "F =~ p*b + q*c\np == q", "equal F -> b c"),
        (LAVAAN + "F =~ NA*a + p*a + q*b + r*c\np + q + r == 3", ""),
        (LAVAAN + "a ~~ v*a + v*a\nb ~~ w*b\nv == 2*w", "constrain [a <-> a] = 2 * [b <-> b]"),
        (LAVAAN + "a ~~ v*a\nv > 2", "bound a <-> a > 2"),
        ("groups site\n" + LAVAAN, "groups site"),
        ("groups site\nF =~ a + c(k,k)*b + c(m,m)*c\nG =~ d + p*e + q*f", "groups site\ninvariance loadings"),
    ],
)
def test_lavaan_syntax(folder, csv, model, statements):
    assert_same_fit(folder, folder.migrates(model, data=csv), statements)


def test_lavaan_defaults(folder, csv):
    found = folder.figures(folder.migrates("F =~ a\nb + c ~ s*F\nd ~ F\ntwice := 2*s", data=csv))
    assert (found["F -> a"], found["a <-> a"]) == (1, 0)
    assert found["b <-> c"] != 0 and found["twice"] == pytest.approx(2 * found["F -> c"])


def test_lavaan_thresholds_and_scales_through_fit(folder):
    frame = pd.read_csv(folder.path / "morale.csv")
    model = "F =~ pride + effort + loyal\npride | -1*t1\npride ~*~ NA*pride"
    found, plain = (folder.figures(ogive.fit(text, frame).to_dict()) for text in (model, model.splitlines()[0]))
    assert found["scale(pride)"] == pytest.approx(-plain["threshold(pride, 1)"], abs=1e-5)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("F <~ a + b", "composite"),
        ("F =~ a + c(1,2)*b", "2 values"),
        ("F =~ a + b + c\nx := y", "no label y"),
        ("F =~ a +", "too soon"),
    ],
)
def test_lavaan_refusals(folder, csv, model, words):
    with pytest.raises(OgiveError, match=words):
        folder.run(model, data=csv)


@pytest.mark.parametrize("scripts", ["morale.pr2 morale.ls8", "reading.ls8", "burnout.spl", "voice.lav"])
def test_the_examples_stand_beside_their_specs(folder, scripts):
    paths = [folder.path / name for name in scripts.split()]
    data = folder.path / "morale.csv" if scripts.endswith(".lav") else None
    spec = paths[-1].with_suffix(".ogive")
    assert migrate(paths, data) == spec.read_text()
    fit = [ogive.run(path, data) for path in paths][-1].to_dict()["fit"]
    assert ogive.run(spec).to_dict()["fit"]["chi_square"] == pytest.approx(fit["chi_square"], abs=1e-3)


@pytest.mark.parametrize(
    ("lines", "statements"),
    [
        (MODEL + "Set the Correlation of F and G to 0.3", "fix F <-> F, G <-> G = 1\nfix F <-> G = 0.3"),
        (MODEL + "Set the Covariance of F and G to zero", "fix F <-> G = 0"),
        (MODEL + "G = F\nSet the Error Variance of G to 0", "fix F <-> F, G <-> G, F <-> G = 1"),
        ("a - c =\nF\nd - f = G\nLet a and d correlate\nLISREL Output\nSC ND=3\nEnd of Program", "free a <-> d"),
    ],
)
def test_simplis_units_and_spellings(folder, csv, lines, statements):
    head = HEAD.replace("Variables\n", "Variables are\n").replace(" from File", "\nfrom File")
    assert_same_fit(folder, folder.migrates(head + lines), statements)


@pytest.mark.parametrize("labels", [("1", "2"), ("s", "n")])
def test_lavaan_blocks_are_modifiers_by_group(folder, csv, labels):
    north, south = "F =~ a + p*b + c + d\nG =~ d + e + f\na ~~ b\n", "F =~ a + p*b + 0.9*c\nG =~ d + e + f\n"
    first, second = (north, south) if labels[0] == "1" else (south, north)
    found = folder.migrates(f"groups site\ngroup: {labels[0]}\n{first}group: {labels[1]}\n{second}", data=csv)["fit"]
    modifiers = "F =~ a + c(p, p)*b + c(NA, 0.9)*c + c(NA, 0)*d\nG =~ d + e + f\na ~~ c(NA, 0)*b"
    wanted = folder.run(f"groups site\n{modifiers}", data=csv)["fit"]
    assert (found["df"], found["chi_square"]) == (16, pytest.approx(wanted["chi_square"]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"group: 1\n{LAVAAN}", "1 block for 2 groups"),
        (f"group: x\n{LAVAAN}group: y\n{LAVAAN}", "names of the groups"),
        (f"group: 1\n{LAVAAN}G ~ F\ngroup: 2\n{LAVAAN}", "Another block has G ~ F"),
        (f"level: 1\n{LAVAAN}", "level block"),
    ],
)
def test_lavaan_blocks_that_are_refused(folder, csv, text, words):
    with pytest.raises(OgiveError, match=words):
        folder.run(f"groups site\n{text}", data=csv)


def test_regress_is_a_relationship(folder):
    head = HEAD.removesuffix("Latent Variables F G\n")
    assert folder.figures(folder.run(head + "Regress a on b - d")) == folder.figures(folder.run(head + "a = b c d"))
    with pytest.raises(OgiveError, match="instrumental"):
        folder.run(head + "Regress a on b with c")
