import numpy as np
import polars as pl
import pytest
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

import assay
from assay import AssayError, steps

CHANCE = np.random.default_rng(0)
LABELS = pl.DataFrame({"a": CHANCE.choice([*"pqrst"], 300), "b": CHANCE.choice([*"xyz"], 300)})


def test_onehot_and_ordinal_agree_with_scikit_learn(trained):
    twin, frame = OneHotEncoder(sparse_output=False).fit(LABELS), trained(steps.EncodeOnehot(), LABELS).frame
    assert frame.columns == twin.get_feature_names_out().tolist()
    np.testing.assert_array_equal(frame, twin.transform(LABELS))
    np.testing.assert_array_equal(trained(steps.EncodeOrdinal(), LABELS).frame, OrdinalEncoder().fit_transform(LABELS))


@pytest.mark.parametrize("limit", [{"max_levels": 2}, {"min_count": 2}])
def test_rare_unseen_and_missing_levels_differ(trained, limit):
    fitted = trained(steps.EncodeOnehot(**limit), {"c": ["other", "other", "b", "b", "r", "s"]}).fitted
    new = fitted.apply(pl.DataFrame({"c": ["other", "r", "new", None]}))
    assert new.frame.columns == ["c_b", "c_other", "c_other_2"]
    assert new.frame.rows() == [(0, 1, 0), (0, 0, 1), (0, 0, 0), (None, None, None)]
    assert [notice.examples for notice in new.notices if notice.kind == "unseen"] == [{"new": 1}]


def test_a_gap_as_a_level(trained):
    fitted = trained(steps.EncodeOnehot(missing="level"), {"c": ["a", None], "d": ["a", "b"]}).fitted
    frame = fitted.apply(pl.DataFrame({"c": [None], "d": [None]})).frame
    assert frame.row(0, named=True) == {"c_a": 0, "c_missing": 1, "d_a": 0, "d_b": 0}


def test_numbers_as_levels_are_not_rounded_on_replay(trained):
    fitted = trained(steps.EncodeOnehot(columns=["n"]), {"n": [2, 10]}).fitted
    assert fitted.apply(pl.DataFrame({"n": [2.0, 2.5, 10.0]})).frame.rows() == [(1, 0), (0, 0), (0, 1)]


def test_yes_is_one_even_if_it_is_declared_first():
    recipe = [steps.SetKind(columns=["c"], kind="binary", levels=["yes", "no"]), steps.EncodeOrdinal()]
    frame = assay.prepare(pl.DataFrame({"c": ["yes", "no"], "b": [True, False]}), recipe=recipe).frame
    assert frame.rows() == [(1, 1), (0, 0)]


def test_codes_and_a_level_that_has_none(trained):
    step = steps.EncodeOrdinal(columns=["n"], codes={1: 10, 2: 0.5})
    new = trained(step, {"n": [2, 1]}).fitted.apply(pl.DataFrame({"n": [1, 7, 2]}))
    assert new.frame["n"].to_list() == [10, None, 0.5]
    assert new.changes["old"].to_list() == ["7"]
    with pytest.raises(AssayError, match="holds 3, which `codes` does not list"):
        trained(step, {"n": [2, 3]})


@pytest.mark.parametrize(
    "target",
    [CHANCE.choice(["no", "yes"], 300), CHANCE.choice([*"uvw"], 300), CHANCE.normal(50, 9, 300)],
    ids=["binary", "multiclass", "continuous"],
)
def test_target_encoding_agrees_with_scikit_learn_on_replay(trained, target):
    new = pl.concat([LABELS, pl.DataFrame({"a": ["new"], "b": ["x"]})])
    fitted = trained(steps.EncodeTarget(smooth=4), LABELS.with_columns(y=target), "y").fitted
    np.testing.assert_allclose(fitted.apply(new).frame, TargetEncoder(smooth=4.0).fit(LABELS, target).transform(new))


def test_a_training_row_never_sees_its_own_target(trained):
    y = np.arange(40.0) * 10
    before = trained(steps.EncodeTarget(smooth=1), {"a": LABELS["a"][:40], "y": y}, "y").frame["a"]
    y[17] += 1
    after = trained(steps.EncodeTarget(smooth=1), {"a": LABELS["a"][:40], "y": y}, "y").frame["a"]
    assert after[17] == pytest.approx(before[17], rel=1e-12)
    assert (after - before).abs().max() > 0.01


def test_folds_are_exactly_stratified_and_gaps_in_the_target_do_not_count(trained):
    y = CHANCE.permutation(np.array(["yes"] * 10 + ["no"] * 30 + [None] * 7)).tolist()
    encoded = trained(steps.EncodeTarget(), {"a": ["same"] * 47, "y": y}, "y").frame["a"]
    np.testing.assert_allclose(encoded, 0.25)


def test_levels_that_cycle_with_the_folds_are_still_learned(trained):
    data = {"a": [*"pqrst"] * 40, "y": np.tile([1.5, 1.5, 1.5, 1.5, 1.5], 40) + np.tile(np.arange(5), 40) * 1e-3}
    frame = trained(steps.EncodeTarget(), data, "y").frame
    assert frame.select(pl.corr("a", "y")).item() > 0.99


def test_smoothing_follows_how_much_the_levels_tell(trained):
    levels = np.repeat(np.arange(400), 10)
    y = CHANCE.normal(size=400)[levels] + CHANCE.normal(0, 3, 4000)
    state = trained(steps.EncodeTarget(columns=["a"]), {"a": levels, "y": y}, "y").fitted.steps[0].state
    assert state.columns["a"].smooth == pytest.approx(9, rel=0.3)
