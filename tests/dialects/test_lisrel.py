import numpy as np
import pytest

import ogive
from ogive.dialects import compile_text, tell_dialect
from ogive.dialects.migrate import migrate
from ogive.errors import OgiveError

DATA = "DA NI=6 NO=300\nLA\na b c d e f\nCM FI=six.cov RE\n"
MODEL = "MO NX=6 NK=2 PH=ST\nFR LX 1 1 LX 2 1 LX 3 1 LX 4 2 LX 5 2 LX 6 2\n"
MARKED = "MO NX=6 NK=2\nFR LX 2 1 LX 3 1 LX 5 2 LX 6 2\nVA 1 LX 1 1 LX 4 2\n"
GROUPS = "DA NG=2 NI=6 NO=150\nRA FI=six.raw\n" + MARKED + "OU\nDA NO=150\nRA FI=six.raw\n"


def reference(folder, more=""):
    spec = f'items a b c d e f\ncovariances "six.cov"\ncases 300\nfactor F: a - c\nfactor G: d - f\n{more}'
    return folder.run(spec, "reference.ogive")


@pytest.mark.parametrize(
    "script",
    [
        DATA + MODEL + "OU",
        DATA + MARKED + "ST .5 ALL\nOU",
        DATA + MODEL.replace("NX=6 NK=2 PH=ST", "PH=ST C\nNX=6 NK=2").rstrip() + " /\nOU AD OFF IT 200",
        DATA.replace("a b c d e f", "pa ma\nou\nfi fr mo") + MODEL + "LE\nnone\nOU",
        "Data from 1995; the pilot\r\n"
        + (DATA + MODEL).lower().replace("\n", " ! caf\xe9\r\n")
        + "output nd = 3\x1a junk",
        DATA + "MO NX=6, NK=2 C\n LX=FU, FI PH=ST\nPA LX\n3(1 0)\n3(0 1)\nOU",
        DATA + "MO NX=6 NK=2 PH=ST\nPA LX\n(2I1)\n10\n10\n10\n01\n01\n01\nOU",
        DATA + "MO NX=6 NK=2 PH=ST LX=FR\nFI LX(2) LX(4) LX(6) LX(7) LX(9) LX(11)\nOU",
        DATA + MODEL.replace(" PH=ST", "") + "OU",
        DATA + "MO NY=6 NE=2 PS=SY,FR\nFR LY 1 1 LY 2 1 LY 3 1 LY 4 2 LY 5 2 LY 6 2\nOU",
        DATA + "SE\n4-6 a b c /\nMO NY=3 NX=3 NE=1 NK=1 LY=FR LX=FR\nOU",
        DATA + "MO NY=6 NE=2 NK=1 PH=ST\nPA LY\n0 0 1 0 1 0 0 0 0 1 0 1\nVA 1 LY 1 1 LY 4 2\nEQ GA 1 1 GA 2 1\nOU",
        "DA NI=6\nRA=D:\\LOST\\SIX.RAW\n" + MODEL + "OU",
        DATA.replace("NO=300", "NO=300 MA=KM") + MODEL + "OU",
    ],
)
def test_ways_to_write_one_model_agree_with_its_spec(folder, script):
    fit, wanted = folder.migrates(script)["fit"], reference(folder)["fit"]
    assert (fit["df"], fit["chi_square"]) == (8, pytest.approx(wanted["chi_square"], abs=1e-5))


@pytest.mark.parametrize(
    ("commands", "statements"),
    [
        ("EQ LX 1 1 LX 2 1\nEQ LX 3 1 LX 2 1", "equal F -> a - c"),
        ("FR TD 4 1", "free a <-> d"),
        ("FI TD 1\nVA .9 TD(1)\nEQ TD 1 - TD 3", "fix a <-> a, b <-> b, c <-> c = 0.9"),
        ("CO LX(2,1) = 2*LX(1,1)**2 - LX 3 1", "constrain [F -> b] = 2 * [F -> a]^2 - [F -> c]"),
        ("IR PH 2 1 >0 <.2", "bound F <-> G < 0.2"),
    ],
)
def test_restrictions(folder, commands, statements):
    fit, wanted = folder.migrates(f"{DATA}{MODEL}{commands}\nOU")["fit"], reference(folder, statements)["fit"]
    assert (fit["df"], fit["chi_square"]) == (wanted["df"], pytest.approx(wanted["chi_square"], abs=1e-5))


def test_extra_parameters_can_be_free_or_derived(folder):
    script = DATA + MODEL.replace("PH=ST", "PH=ST AP=2") + "CO TD 1 1 = PAR(1)**2\nCO PAR(2) = LX 1 1*LX 2 1\nOU"
    found = folder.figures(folder.migrates(script))
    assert found["PA 1"] ** 2 == pytest.approx(found["TD 1 1"])
    assert found["PA 2"] == pytest.approx(found["LX 1 1"] * found["LX 2 1"])


@pytest.mark.parametrize(
    ("second", "df"),
    [
        ("MO", 16),
        ("MO LX=SP", 16),
        ("MO LX=IN", 20),
        ("MO LX=IN PH=IN TD=IN", 29),
        ("MO LX=IN\nFR LX 2 1", 19),
        ("MO LX=PS\nEQ LX 1 2 1 LX 2 1", 17),
        ("MO TD=IN\nEQ TD 1 1 TD 1 2 2", 23),
    ],
)
def test_groups(folder, second, df):
    assert folder.migrates(f"{GROUPS}{second}\nOU")["fit"]["df"] == df


def test_regression_is_least_squares_with_its_degrees_of_freedom(folder):
    result = folder.migrates("DA NI=6\nRA FI=six.raw\nSE\n1 2 3/\nMO NY=1 NX=2\nOU")
    design = np.column_stack([np.ones(300), folder.scores[:, 1:3]])
    slopes, squares, *_ = np.linalg.lstsq(design, folder.scores[:, 0])
    errors = np.sqrt(squares / 297 * np.linalg.inv(design.T @ design).diagonal())
    assert [folder.figures(result)[name] for name in ("AL 1", "GA 1 1", "GA 1 2")] == pytest.approx(slopes)
    assert folder.figures(result, "se")["GA 1 2"] == pytest.approx(errors[2])


def test_a_model_with_factors_spends_no_cases_on_its_predictors(folder):
    result = folder.migrates(DATA + "MO NY=3 NX=3 NE=1 LY=FR\nOU")
    assert folder.figures(result, "se")["PH 1 1"] == pytest.approx(folder.covariances[3, 3] * (2 / 299) ** 0.5, 1e-4)


def test_groups_that_share_a_raw_file_keep_its_number_of_cases(folder):
    script = f"DA NG=3 NI=6 NO=100\nRA=six.raw\n{MARKED}OU\n" + "DA\nRA=six.raw\nMO\nOU\n" * 2
    assert next(compile_text(script, folder=folder.path)).sizes == [100, 100, 100]


def test_st_with_fr_frees_the_variances(folder):
    assert folder.run(DATA + MARKED.replace("NK=2", "NK=2 PH=ST,FR") + "OU")["fit"]["df"] == 8
    with pytest.raises(OgiveError, match="not identified"):
        folder.run(DATA + MODEL.replace("PH=ST", "PH=ST,FR") + "OU")


def test_a_command_that_short_labels_swallow_is_warned_of(folder):
    job = next(compile_text(f"{DATA}{MODEL}LK\nF\nFR TD 2 1\nOU", folder=folder.path))
    assert [notice for notice in job.notices if "Line 9" in notice.message and "as labels" in notice.message]


@pytest.mark.parametrize(
    ("option", "correlation", "ridge"), [("RO", 0.5, 0.001), ("RC=.1", 0.5, 0.1), ("RO", -0.55, 1)]
)
def test_the_ridge_grows_until_the_matrix_is_positive_definite(folder, option, correlation, ridge):
    result = folder.migrates(f"DA NI=3 NO=99\nCM\n1 .6 1 .6 {correlation} 1\nMO NX=3\nOU {option}")
    assert folder.figures(result)["PH 2 2"] == pytest.approx(1 + ridge, 1e-5)


def test_migrate_can_pick_one_of_the_stacked_problems(folder):
    path = folder.write("a.ls8", f"First\n{DATA}{MODEL}OU\nSecond\n{DATA}{MODEL}FR TD 2 1\nOU")
    assert [folder.run(migrate([path], only=k), "a.ogive")["fit"]["df"] for k in (1, 2)] == [8, 7]
    with pytest.raises(OgiveError, match="no problem 3"):
        migrate([path], only=3)


def test_missing_values_get_full_information(folder):
    folder.scores[::7, 2] = -9
    np.savetxt(folder.path / "gaps.raw", folder.scores)
    result = folder.migrates(f"DA NI=6 MI=-9\nRA FI=gaps.raw\n{MODEL}OU")
    wanted = folder.run('data "gaps.raw"\ncolumns y1 - y6\nmissing -9\nfactor F: y1 - y3\nfactor G: y4 - y6', "a.ogive")
    assert result["fit"]["chi_square"] == pytest.approx(wanted["fit"]["chi_square"])


@pytest.mark.parametrize("method", ["GLS", "ULS"])
def test_other_methods(folder, method):
    assert folder.migrates(f"{DATA}{MODEL}OU ME={method}")["estimator"] == method.lower()


def test_stacked_problems_read_what_was_saved(folder):
    again = DATA.replace("six.cov", "SIGMA.OUT")
    first, second = folder.run(f"{DATA}{MODEL}OU SI=sigma.out LX=lx.out PV=pv.out\nAgain\n{again}{MODEL}OU")
    assert second["fit"]["chi_square"] == pytest.approx(0, abs=1e-6)
    assert folder.numbers("lx.out")[:3] == pytest.approx(
        [*(folder.figures(first).get(f"LX {k}", 0) for k in ("1 1", "1 2", "2 1"))]
    )
    assert folder.numbers("pv.out")[6] == pytest.approx(folder.figures(first)["PH 2 1"], abs=1e-6)


def test_c2_is_the_normal_theory_statistic_and_the_report_names_the_matrices(folder):
    result = ogive.run(folder.write("a.ls8", f"{DATA}{MODEL}OU SI=sigma.out ALL"))
    fitted = np.zeros((6, 6))
    fitted[np.tril_indices(6)] = folder.numbers("sigma.out")
    ratio = np.linalg.solve(fitted + np.tril(fitted, -1).T, folder.covariances) - np.eye(6)
    assert result.to_dict()["lisrel"]["chi_squares"][1]["chi_square"] == pytest.approx(
        299 / 2 * np.trace(ratio @ ratio), 1e-4
    )
    for title in ("LAMBDA-X", "THETA-DELTA", "(C2)", "Completely standardized", "Total effects", "Factor score"):
        assert title in result.summary()


def test_with_a_normal_theory_acov_the_corrections_vanish(folder):
    folder.run(f"{DATA}{MODEL}OU SI=sigma.out")
    sigma, (i, j) = np.zeros((6, 6)), np.tril_indices(6)
    sigma[i, j] = sigma[j, i] = folder.numbers("sigma.out")
    acov = sigma[i][:, i] * sigma[j][:, j] + sigma[i][:, j] * sigma[j][:, i]
    np.savetxt(folder.path / "six.acc", acov[np.tril_indices(21)])
    _, c2, c3, c4 = (
        row["chi_square"] for row in folder.migrates(f"{DATA}AC=six.acc\n{MODEL}OU ML")["lisrel"]["chi_squares"]
    )
    assert (c3, c4) == pytest.approx((c2, c2), 1e-4)


def test_polychorics_without_their_acov_have_only_false_errors(folder):
    ogive.run(folder.path / "morale.pr2")
    result = ogive.run(folder.write("a.ls8", f"DA NI=6 NO=300 MA=PM\nPM=morale.pm\n{MODEL}OU"))
    record = result.to_dict()
    assert record["fit"]["p"] is None and folder.figures(record, "se")["LX 1 1"] is None
    assert record["lisrel"]["standard_errors"][0]["se"] > 0 and "FALSE" in result.summary()


@pytest.mark.parametrize(
    ("script", "line", "words"),
    [
        (DATA + MODEL + "FR LX(7,1)\nOU", 7, "LX(7,1) lies outside LX, which is 6 by 2"),
        (DATA + MODEL + "FR LX(2,1,1)\nOU", 7, "group 2"),
        (DATA + MODEL + "OU AM", 7, "Automatic model modification"),
        (DATA + MODEL + "OU ME=WLS", 7, "needs the asymptotic"),
        (DATA + MODEL + "OU QQ", 7, "no output option QQ"),
        (DATA + MODEL + "OU SI=SIX.COV", 7, "Will not write over"),
        (DATA + MODEL + "CO LX 1 1 = LX 1 1*2\nOU", 7, "depends on itself"),
        (DATA + MODEL + "PA LX\n999999999*0\nOU", 8, "repeat count"),
        (DATA + MODEL + "PA LX\n1 0 1\nOU", 8, "12 numbers"),
        (GROUPS.replace("OU", "OU SI=six.cov").rpartition("RA")[0] + "CM=six.cov\nOU", 8, "Will not write over"),
        (DATA + MODEL, 7, "before its OU"),
        (DATA.replace("NI=6", "NI=7").replace(" f\n", " f g\n") + MODEL + "OU", 6, "28 numbers"),
        ("DA NI=6 NO=301\nRA=six.raw\n" + MODEL + "OU", 2, "300 cases"),
        ("DA NI=6\nRA=six.raw FO\n(6Q1)\n" + MODEL + "OU", 3, "cannot be read from 6Q1"),
    ],
)
def test_refusals_name_their_place(folder, script, line, words):
    with pytest.raises(OgiveError) as error:
        folder.run(script)
    assert words in str(error.value) and error.value.problems[0].place.line == line


@pytest.mark.parametrize("name", ["../out.txt", "/nowhere/out.txt", "C:\\RUNS\\out.txt"])
def test_a_script_writes_only_in_its_folder(folder, name):
    folder.run(f"{DATA}{MODEL}OU SI={name}")
    assert (folder.path / "out.txt").exists() and not (folder.path.parent / "out.txt").exists()


def test_a_link_cannot_lead_a_script_out_of_its_folder(folder):
    (folder.path / "link").symlink_to(folder.path.parent)
    with pytest.raises(OgiveError, match="not a file inside"):
        folder.run(f"{DATA}{MODEL}OU SI=link/out.txt")


def test_out_takes_the_saved_files(folder):
    job = next(compile_text(f"{DATA}{MODEL}OU SI=a.txt", folder=folder.path, out=folder.path / "saved"))
    assert job.folder / job.analysis.outputs[0].path == folder.path / "saved" / "a.txt"


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        (DATA + MODEL, "lisrel"),
        ("da ni = 5\nra=x\nou", "prelis"),
        ("A ~ title\nObserved Variables: a b", "simplis"),
        ("f =~ a + b", "lavaan"),
        ('title a | b\ndata "x~1.csv"  # a ~ b\nfactor f: a b', "spec"),
    ],
)
def test_the_content_tells_the_dialect(text, dialect):
    assert tell_dialect(text, "any.spl") == dialect
