import numpy as np
import polars as pl
import pytest

import assay
from assay import steps


def customers(rows, seed, shift=0.0):
    chance = np.random.default_rng(seed)
    return pl.DataFrame(
        {"x": chance.normal(shift, 1, rows), "k": chance.choice(list("abc"), rows), "y": chance.normal(size=rows)}
    )


def notices(fitted, frame):
    return {(notice.column, notice.kind) for notice in fitted.apply(frame).notices}


def test_a_like_file_raises_no_alarm_at_any_size():
    fitted = assay.Recipe([steps.ScaleZscore()], target="y").fit(customers(300, 0))
    assert all(notices(fitted, customers(rows, seed)) == set() for seed in range(1, 9) for rows in (1, 31, 100, 3000))


def test_drift_gaps_and_unseen_levels_are_reported():
    fitted = assay.Recipe([steps.ImputeMean(), steps.EncodeOnehot()], target="y").fit(customers(500, 0))
    new = customers(500, 1, shift=1).with_columns(pl.col("k").replace("c", "z"), pl.col("x").shift())
    assert notices(fitted, new) == {("x", "drift"), ("x", "gaps"), ("k", "unseen"), ("k", "drift")}


@pytest.mark.parametrize(("target", "columns"), [(None, ["x", "k", "y", "note"]), ("y", ["x", "k", "y"])])
def test_an_extra_column_stays_for_people_and_goes_for_a_model(target, columns):
    fitted = assay.Recipe([steps.ScaleZscore()], target=target).fit(customers(9, 0))
    applied = fitted.apply(customers(3, 1).with_columns(note=5)["note", "y", "k", "x"])
    assert applied.frame.columns == columns
    assert ("note", "extra") in {(notice.column, notice.kind) for notice in applied.notices}


def test_a_column_that_the_recipe_only_removes_may_be_absent():
    fitted = assay.Recipe([steps.CleanText(), steps.Remove(columns="k")]).fit(customers(9, 0))
    assert fitted.apply(customers(2, 1).drop("k")).frame.columns == ["x", "y"]
    with pytest.raises(assay.AssayError, match=r'lacks "x".*Did you mean "xx"'):
        fitted.apply(customers(2, 1).rename({"x": "xx"}))


def test_new_names_avoid_collisions_the_same_way_on_replay():
    frame = pl.DataFrame({"k": ["a", "b"], "k_a": [0.5, 1.5]})
    fitted = assay.Recipe([steps.EncodeOnehot(columns="k")], target="k_a").fit(frame)
    assert fitted.apply(frame.drop("k_a")).frame.to_dict(as_series=False) == {"k_a_2": [1, 0], "k_b": [0, 1]}


def test_rejects_are_whole_and_kept_on_replay_unless_asked():
    frame = pl.DataFrame({"row": list("abcde"), "x": [1, 2, 3, 4, 100]})
    fitted = assay.Recipe([steps.OutliersIqr(action="drop"), steps.ScaleMinmax()]).fit(frame)
    kept, dropped = fitted.apply(frame), fitted.apply(frame, drop_rejects=True)
    assert (kept.frame.height, dropped.frame.height) == (5, 4)
    assert kept.rejects["row", "kept", "row_2", "x"].rows() == [(5, True, "e", 100)]
    assert dropped.rejects["kept"].to_list() == [False]


def test_later_labels_are_matched_across_case_and_spacing_for_people_and_for_rules():
    train = pl.DataFrame({"plan": ["Basic", "Premium"] * 20, "stays": ["no", "yes"] * 20})
    later = pl.DataFrame({"plan": [" basic ", "BASIC", "premium"]})
    applied = assay.prepare(train.drop("stays")).fitted.apply(later)
    assert applied.frame["plan"].to_list() == ["Basic", "Basic", "Premium"]
    assert applied.changes["old"].to_list() == later["plan"].to_list()
    assert assay.rules(train, target="stays").predict(later)["prediction"].to_list() == ["no", "no", "yes"]


def test_a_later_file_that_went_through_a_spreadsheet():
    train = pl.DataFrame({"zip": ["00420", "07001"] * 10, "member": ["Yes", "No"] * 10, "side": ["N", "S"] * 10})
    later = pl.DataFrame({"zip": ["420", "7001", "42"], "member": ["TRUE", "n", "0"], "side": ["N", "no", "S"]})
    applied = assay.prepare(train).fitted.apply(later)
    assert applied.frame.rows() == [("00420", "Yes", "N"), ("07001", "No", "no"), ("42", "0", "S")]
    assert applied.changes.height == 4
