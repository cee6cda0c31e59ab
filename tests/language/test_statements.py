"""What statements mean: different ways to say one thing give one IR."""

import numpy as np
import pandas as pd
import pytest
from support import example_data

import ogive
from ogive.language.compiler import compile_spec

TWO = "factor f: calm1 - calm4\nfactor g: energy1 - energy4\n"


def model(spec):
    entries = compile_spec(spec, data=example_data("wellbeing")).analysis.model.parameters
    return [entry for entry in entries if not entry.is_zero]


def statuses(spec):
    return {
        entry.key.name + "'" * entry.key.group: entry.value if entry.status == "fixed" else entry.status
        for entry in model(spec)
    }


@pytest.mark.parametrize(
    "same",
    [
        "FACTOR f: calm1-calm4  # a comment\n\nFactor g: energy1, energy2,\n   energy3 energy4",
        "\n    factor f: calm1 - calm4\r\n    factor g: 'energy1' - \"energy4\"\r\n",
        "factor f: calm1 calm2\nfactor g: energy1 - energy4\nfree f -> calm3 calm4",
        "pattern f g\n" + "".join(f"  calm{k} * 0\n  energy{k} 0 *\n" for k in range(1, 5)),
        TWO + "orthogonal\nfree g <-> f",
    ],
    ids=["case and commas", "indented", "free", "pattern", "a statement overrides a shorthand"],
)
def test_one_model_in_other_words(same):
    assert model(same) == model(TWO)


def test_a_fixed_loading_frees_the_variance():
    assert (statuses(TWO)["f <-> f"], statuses(TWO + "fix f -> calm2 = 1")["f <-> f"]) == (1, "free")


def test_a_predicted_factor_keeps_no_covariance_and_a_text_covariate_has_dummies():
    found = statuses(TWO + "regress g: f sex")
    assert ("f <-> g" in found, found["sex[girl] -> g"], found["g <-> g"]) == (False, "free", 1)


@pytest.mark.parametrize(
    ("lines", "saved"),
    [
        ("equal f -> calm1 - calm4", 6),
        ("equal f -> calm1 - calm4 across north south", 4),
        ("equal f -> calm1 in north south", 1),
        ("equal f -> calm1 in north, g -> energy1 in south", 1),
        ("fix f -> calm1 in south = 0", 1),
        ("invariance thresholds", 16),
        ("invariance loadings", 22),
        ("invariance loadings except calm1", 21),
        ("invariance intercepts", 28),
        ("invariance residuals", 36),
    ],
)
def test_parameters_saved_across_groups(lines, saved):
    free, restricted = (
        compile_spec(TWO + "groups site\n" + more, data=example_data("wellbeing")).analysis.model
        for more in ("", lines)
    )
    assert free.free_count - restricted.free_count == saved


def test_coding_statements_equal_changing_the_data():
    frame = example_data("wellbeing").filter(like="calm")
    typed = frame.fillna({"calm1": -8, "calm2": 6, "calm3": -9})
    changed = frame.assign(calm3=6 - frame["calm3"], calm4=frame["calm4"].clip(2, 4))
    spec = "missing -9 -8\nmissing calm2: 6\nreverse calm3\nmerge calm4: 1 2\nmerge calm4: 4 - 5"
    pd.testing.assert_frame_equal(ogive.polychoric(typed, spec), ogive.polychoric(changed))


def test_types_follow_the_values():
    random = np.random.default_rng(0)
    words = pd.Categorical(random.choice(["low", "mid", "high"], 300), ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame(
        {
            "a": random.integers(15, size=300),
            "b": random.integers(16, size=300),
            "c": words,
            "d": random.random(300) < 0.5,
        }
    )
    items = compile_spec("", data=frame).analysis.items
    assert [item.type for item in items] == ["ordinal", "continuous", "ordinal", "ordinal"]
    assert items[2].categories == (("low",), ("mid",), ("high",))


@pytest.mark.parametrize(
    "block",
    [
        "1 .5 .4\n .5 1 .3\n .4 .3 1",
        "1 . .\n .5 1 .\n .4 .3 1",
        "1 .5 .4\n 1 .3\n 1",
        "1.0, 0.5, 1.0, 0.4, 0.3, 1.0",
        "c b a\n c 1\n b .3 1\n a .4 .5 1",
        "1,0; 0,5; 0,4\n 0,5; 1,0; 0,3\n 0,4; 0,3; 1,0",
    ],
    ids=["full", "dots", "upper", "one line", "labelled", "decimal commas"],
)
def test_layouts_of_a_matrix(block):
    found = ogive.fit(f"items a b c\ncases 100\ncorrelations\n {block}").correlations
    assert found.loc[["a", "b", "c"], ["a", "b", "c"]].to_numpy().tolist() == [
        [1, 0.5, 0.4],
        [0.5, 1, 0.3],
        [0.4, 0.3, 1],
    ]
