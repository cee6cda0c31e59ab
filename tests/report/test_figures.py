"""`result.plot`."""

import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import SPECS, THREE_FACTORS, fit_example, simulate

import ogive


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def test_the_diagram_and_the_heat_map_show_the_results_figures():
    result = fit_example(THREE_FACTORS)
    drawn = result.parameters.query("kind in ('loading', 'covariance') and `from` != to")
    wanted = [f"{value:.2f}" for value in drawn["standardized"]] + list({*drawn["from"], *drawn["to"]})
    assert sorted(texts(result.plot.paths())) == sorted(wanted)
    cells = result.plot.residuals().axes[0].images[0].get_array()
    assert cells.compressed() == pytest.approx(result.residuals.to_numpy()[np.tril_indices(12, -1)])


def test_the_curves_are_those_of_the_irt_parameters():
    result = fit_example("factor f: calm1 - calm4\nestimator mml\nlink logit")
    slope, intercept = result.irt.loc[["slope(calm1, f)", "intercept(calm1, 4)"], "estimate"]
    curve = result.illustrated()["curves"][0]
    assert curve["chances"][-1] == pytest.approx(1 / (1 + np.exp(-slope * np.linspace(-4, 4, 81) - intercept)))
    assert [name for name in texts(result.plot.responses("calm2")) if name.startswith("calm")] == ["calm2"]


def test_a_hundred_items_go_on_pages_with_no_names_overlapping():
    frame = simulate(np.random.default_rng(1), 600, 0.7 * np.eye(10).repeat(10, axis=0), (-0.5, 0.5))
    figures = ogive.fit("".join(f"factor f{k}: y{10 * k + 1} - y{10 * k + 10}\n" for k in range(10)), frame).plot()
    for kind in ("Path diagram", "Loadings", "Item response curves"):
        pages = [figure for title, figure in figures.items() if title.startswith(kind)]
        assert sorted(name for page in pages for name in texts(page) if name[0] == "y") == sorted(frame)
        assert max(page.get_figheight() for page in pages) < 11
        boxes = [text.get_window_extent() for text in pages[0].axes[0].texts if text.get_text()[0] == "y"]
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_a_feedback_loop_is_drawn():
    spec = "factor a: calm1 - calm4\nfactor b: energy1 - energy4\nregress a: b age\nregress b: a sex"
    assert {"a", "b", "age", "sex[girl]"} <= set(texts(fit_example(spec).plot.paths()))


def test_a_figure_that_does_not_apply_says_what_it_needs():
    result = ogive.run(SPECS / "lsat6.ogive")
    assert isinstance(result.plot.information(), Figure)
    for draw, words in ((result.plot.scree, "report dimensions"), (lambda: result.plot.paths("b"), "no group b")):
        with pytest.raises(ogive.OgiveError, match=words):
            draw()
    with pytest.raises(ogive.OgiveError, match="Did you mean item1"):
        result.plot.responses("itme1")
