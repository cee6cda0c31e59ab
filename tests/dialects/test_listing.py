"""The figures that stand for LISREL's listing, against their definitions."""

import numpy as np
import pytest

DATA = "DA NI=6 NO=300\nLA\na b c d e f\nCM FI=six.cov RE\n"
STRUCTURAL = "MO NY=6 NE=2 BE=SD\nFR LY 1 1 LY 2 1 LY 3 1 LY 4 2 LY 5 2 LY 6 2\n"


@pytest.mark.parametrize("method", ["ML", "GLS", "ULS"])
def test_indices_of_the_residuals(folder, method):
    result = folder.run(f"{DATA}MO NX=6 NK=1 LX=FR PH=ST\nEQ TD 1 - TD 6\nOU {method} SI=sigma.out")
    sample, sigma, (i, j) = folder.covariances, np.zeros((6, 6)), np.tril_indices(6)
    sigma[i, j] = sigma[j, i] = folder.numbers("sigma.out")
    weight = np.linalg.inv({"ML": sigma, "GLS": sample, "ULS": np.eye(6)}[method])
    misfit, total = weight @ (sample - sigma), weight @ sample
    gfi = 1 - np.trace(misfit @ misfit) / np.trace(total @ total)
    srmr = np.sqrt(np.mean((sample - sigma)[i, j] ** 2 / (sigma[i, i] * sigma[j, j])))
    (found,) = result["lisrel"]["indices"]["groups"]
    assert (found["gfi"], found["agfi"], found["srmr"]) == pytest.approx((gfi, 1 - 21 / 14 * (1 - gfi), srmr), 1e-4)


@pytest.mark.parametrize("second", ["", "DA NO=200\nCM FI=six.cov\nMO LY=IN\nOU"])
def test_a_standardised_eta_has_the_t_values_of_a_fit_with_a_marker(folder, second):
    data = DATA.replace("DA", "DA NG=2") if second else DATA
    free = folder.run(f"{data}{STRUCTURAL}FI PS 1\nVA 1 PS 1\nOU\n{second}")
    marked = folder.run(f"{data}{STRUCTURAL}FI PS 1 LY 4 2\nVA 1 PS 1 LY 4 2\nOU\n{second}")
    estimates, wanted, errors = folder.figures(free), folder.figures(marked), folder.figures(marked, "se")
    assert len(free["lisrel"]["standard_errors"]) >= 14 and not marked["lisrel"]["standard_errors"]
    for row in free["lisrel"]["standard_errors"]:
        name = row["alias"] + (f" in {row['group']}" if second else "")
        if row["alias"] == "LY 4 2":
            assert row["se"] is None
        else:
            assert estimates[name] / row["se"] == pytest.approx(wanted[name] / errors[name], 1e-3)
