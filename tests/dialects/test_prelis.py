from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import ogive
from ogive.dialects.migrate import migrate
from ogive.errors import OgiveError

HEAD = "DA NI=6\nLA\na b c d e f\nRA=codes.raw\n"


@pytest.fixture
def codes(folder):
    codes = np.digitize(folder.scores, [2.3, 3.6]) + 1
    np.savetxt(folder.path / "codes.raw", codes, "%d")
    return pd.DataFrame(codes, columns=list("abcdef"))


def matrix(result):
    return np.array(result["correlations"][0]["matrix"])


@pytest.mark.parametrize(
    ("commands", "change"),
    [
        ("OR ALL", lambda d: d),
        ("MI 3 a-b", lambda d: d[(d.a < 3) & (d.b < 3)]),
        ("RE a OLD=1-2,3 NEW=0,5", lambda d: d.assign(a=(d.a > 2) * 1)),
        ("SC a > 1", lambda d: d[d.a > 1]),
        ("SD 1 = 2", lambda d: d[d.a == 2].drop(columns="a")),
        ("SC CASE=ODD\nSC CASE<250", lambda d: d[:249:2]),
        ("SE f b c", lambda d: d[["f", "b", "c"]]),
        ("NE g = a + b**2\nSD a b", lambda d: d.assign(g=(d.a + d.b**2).rank(method="dense")).iloc[:, 2:]),
        ("WE f", lambda d: d.loc[d.index.repeat(d.f)].iloc[:, :5]),
    ],
)
def test_commands_and_their_specs_do_what_pandas_does(folder, codes, commands, change):
    wanted = ogive.polychoric(change(codes), "zerocells none").to_numpy()
    assert matrix(folder.run(f"{HEAD}{commands}\nOU MA=PM")) == pytest.approx(wanted, abs=1e-6)
    assert matrix(folder.run(migrate([folder.path / "script.txt"]), "a.ogive")) == pytest.approx(wanted, abs=1e-6)


def test_continuous_moments_are_saved(folder, codes):
    folder.run(f"{HEAD}CO ALL\nLO a AL=1\nPO b GA=2\nOU MA=CM SM=s.cm ME=s.me SD=s.sd SA=s.acc SR=s.psf")
    values = codes.assign(a=np.log(1 + codes.a), b=codes.b**2)
    assert folder.numbers("s.cm") == pytest.approx(values.cov().to_numpy()[np.tril_indices(6)], 1e-5)
    assert folder.numbers("s.me") == pytest.approx(values.mean().to_numpy(), 1e-5)
    assert folder.numbers("s.sd") == pytest.approx(values.std().to_numpy(), 1e-5)
    assert folder.numbers("s.acc")[0] == pytest.approx(((values.a - values.a.mean()) ** 2).var(), 0.02)
    assert matrix(folder.run("SY=s.psf\nCO ALL\nOU MA=KM")) == pytest.approx(values.corr().to_numpy())


def test_the_acov_of_a_pearson_correlation(folder):
    folder.run("DA NI=6\nRA=six.raw\nSE 1 2\nOU MA=KM SA=r.acc")
    x, y = ((column - column.mean()) / column.std() for column in folder.scores.T[:2])
    assert folder.numbers("r.acc") == pytest.approx([np.var(x * y - np.mean(x * y) * (x * x + y * y) / 2)], 0.02)


def test_underlying_variables_take_their_metric_from_thresholds(folder, codes):
    low, high = (NormalDist().inv_cdf((codes.a <= k).mean()) for k in (1, 2))
    folder.run(f"{HEAD}OU MA=CM CM=u.cm ME=u.me TH=u.th")
    assert folder.numbers("u.cm")[0] == pytest.approx((high - low) ** -2, 1e-5)
    assert folder.numbers("u.me")[0] == pytest.approx(-low / (high - low), 1e-5)
    folder.write("fixed.th", "0 2\n")
    folder.run(f"{HEAD}FT=fixed.th a\nET b c\nOU MA=CM SD=u.sd TH=u.th")
    assert folder.numbers("u.sd")[0] == pytest.approx(2 / (high - low), 1e-5)
    assert np.loadtxt(folder.path / "u.th")[:3].tolist() == [[0, 2], [0, 1], [0, 1]]


def test_fixed_covariates_join_the_saved_matrix(folder):
    folder.scores[:, :2] = np.digitize(folder.scores[:, :2], [2, 3, 4])
    np.savetxt(folder.path / "mixed.raw", folder.scores[:, :3])
    folder.run("DA NI=3\nRA=mixed.raw\nFI 3\nOU MA=PM SM=joint.pm SA=joint.acc")
    folder.run("DA NI=3\nRA=mixed.raw\nOU MA=PM SM=plain.pm SA=plain.acc")
    assert folder.numbers("joint.pm") == pytest.approx(folder.numbers("plain.pm"), abs=0.02)
    assert folder.numbers("joint.acc")[[0, 2, 5]] == pytest.approx(folder.numbers("plain.acc")[[0, 2, 5]], 0.25)


def test_stacked_problems_share_a_file_that_lisrel_reads_by_group(folder, codes):
    save = "OU MA=PM PM=both.pm AC=both.acc\n"
    read = "PM=both.pm\nAC=both.acc\nSE\n3 1 2 4/\n"
    *_, result = folder.run(
        f"{HEAD}SC CASE=ODD\n{save}{HEAD}SC CASE=EVEN\n{save}"
        f"DA NG=2 NI=6 NO=150 MA=PM\n{read}MO NX=4 NK=1 LX=FR PH=ST\nOU\nDA\n{read}MO LX=IN\nOU"
    )
    assert (result["estimator"], result["fit"]["df"]) == ("wls", 8)
    assert result["correlations"][1]["matrix"][1][2] == pytest.approx(ogive.polychoric(codes[1::2]).a.b, abs=1e-5)


def test_a_pair_with_a_selection_keeps_its_cases(folder):
    size = ogive.run(folder.path / "morale.pr2").to_dict()["n"]
    folder.migrates(
        f"DA NI=6 NO={size} MA=PM\nPM=morale.pm\nAC=morale.acm\nSE\n5 1 2 3/\nMO NX=4 NK=1 LX=FR PH=ST\nOU",
        "morale.pr2",
    )
    assert "complete trust heard" in folder.spec


def test_a_pair_that_raw_data_cannot_match_holds_its_matrix(folder):
    script = (folder.path / "morale.ls8").read_text().replace("DWLS", "ML")
    with pytest.raises(OgiveError, match="Run the PRELIS script"):
        migrate([folder.path / "morale.pr2", folder.write("script.txt", script)])
    ogive.run(folder.path / "morale.pr2")
    folder.migrates(script, "morale.pr2")
    assert "because it fits polychoric correlations by ML" in folder.spec


@pytest.mark.parametrize("command", ["CA a", "IM (a) (b)", "NS a", "NE g = NRAND", "OU MA=RM", "OU BO=100"])
def test_what_would_change_the_numbers_is_refused(folder, codes, command):
    with pytest.raises(OgiveError, match=r"line 5: .* is not supported"):
        folder.run(f"{HEAD}{command}\nOU")


@pytest.mark.parametrize(
    "script",
    [
        "SY='C:\\LOST\\PREP.DSF' NG=1\nMO NX=6 NK=1 LX=FR PH=ST\nOU DWLS",
        "DA NI=6 NO=300\nSY=prep.dsf\nMO NX=6 NK=1 LX=FR PH=ST\nOU DWLS",
        "System File from File prep.dsf\nLatent Variables F\nRelationships\na - f = F\nMethod: DWLS",
    ],
)
def test_the_system_file_hands_on_the_matrix_and_its_acov(folder, codes, script):
    folder.run(HEAD + "OU MA=PM PM=a.pm AC=a.acm", "prep.pr2")
    wanted = folder.run("DA NI=6 NO=300 MA=PM\nPM=a.pm\nAC=a.acm\nMO NX=6 NK=1 LX=FR PH=ST\nOU DWLS")
    found = folder.migrates(script, "prep.pr2")
    assert found["fit"]["chi_square"] == pytest.approx(wanted["fit"]["chi_square"], 1e-5)
    assert 'data "codes.raw"' in folder.spec


def test_the_system_file_replaces_only_one_of_its_own(folder, codes):
    for kind in ("CM", "PM"):
        folder.run(f"{HEAD}OU MA={kind}", "prep.pr2")
    path = folder.path / "prep.dsf"
    assert '"PM"' in path.read_text() and '"CM"' not in path.read_text()
    path.write_text(path.read_text()[:-40])
    with pytest.raises(OgiveError, match="damaged"):
        folder.run("SY=prep.dsf\nMO NX=6 NK=1 LX=FR PH=ST\nOU")
    path.write_bytes(b"LISREL SYSTEM DATA FILE\0")
    assert "left as it is" in ogive.run(folder.path / "prep.pr2").summary()
    assert path.read_bytes() == b"LISREL SYSTEM DATA FILE\0"
