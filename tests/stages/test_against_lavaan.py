"""Every estimator and design, against lavaan's figures for the same data."""

import pytest
from pytest import approx
from support import THREE_FACTORS, fit_example, flat_parameters, reference

import ogive

CASES, FIGURES = reference("lavaan")
OTHERS = FIGURES["others"]
PRECISION = {"rel": 5e-5, "abs": 5e-5}  # Where lavaan's searches for polyserial correlations stop.


@pytest.mark.parametrize("name", CASES)
def test_estimates_errors_and_fit(name):
    case, wanted = CASES[name], FIGURES["cases"][name]
    result = fit_example(f"{case['spec']}\n{case.get('more', '')}", case["data"])
    rows = flat_parameters(result)
    for parameter, figures in wanted["parameters"].items():
        found = [rows[parameter][key] for key in ("estimate", "se", "standardized")]
        assert found == approx(figures, **PRECISION), parameter
    # With groups, lavaan adds the baseline's correction once for each group: see docs/differences.md.
    indices = {key: value for key, value in wanted["fit"].items() if (name, key) != ("groups", "cfi_robust")}
    assert result.fit[list(indices)].to_dict() == approx(indices, **PRECISION)


def test_invariance_differences():
    steps = fit_example(THREE_FACTORS + "groups site\ninvariance steps").steps
    for level, wanted in OTHERS["steps"].items():
        assert steps.loc[level, "difference_chi_square"] == approx(wanted["chi_square"], rel=1e-4)
        assert steps.loc[level, "difference_df"] == wanted["df"]


def test_compare_across_parameterizations():
    general = fit_example(THREE_FACTORS + "parameterization theta\nfree social1 <-> social2")
    assert ogive.compare(fit_example(THREE_FACTORS), general)[["chi_square", "df"]].to_dict() == approx(
        OTHERS["difference"], rel=1e-5
    )


def test_omega():
    table = fit_example(THREE_FACTORS + "report reliability").reliability["estimate"]
    assert {factor: table[f"omega({factor})"] for factor in OTHERS["omega"]} == approx(OTHERS["omega"], abs=1e-5)
    bifactor = fit_example(THREE_FACTORS + "factor g: calm1 - social4\northogonal\nreport reliability")
    assert bifactor.reliability.loc["omega_hierarchical(g)", "estimate"] == approx(
        OTHERS["omega_hierarchical"], abs=1e-5
    )


def test_errors_of_residuals_and_correlations():
    result = fit_example(THREE_FACTORS + "report residuals")
    in_lavaans_convention = result.standardized_residuals["calm1"][1:] * (1200 / 1199) ** 0.5
    assert in_lavaans_convention.tolist() == approx(OTHERS["residual_z"][1:], abs=1e-4)
    assert result.correlation_errors["calm1"][1:].tolist() == approx(OTHERS["correlation_errors"], abs=1e-6)
