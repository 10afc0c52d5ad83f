from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from sklearn.impute import SimpleImputer

from assay import AssayError, steps
from assay.core.errors import AssayWarning

INF = float("inf")


@pytest.mark.parametrize(
    ("step", "strategy"), [("ImputeMean", "mean"), ("ImputeMedian", "median"), ("ImputeMode", "most_frequent")]
)
def test_it_agrees_with_scikit_learn(trained, step, strategy):
    values = np.random.default_rng(0).normal(size=(40, 4)).round(1)
    values[np.random.default_rng(1).random(values.shape) < 0.2] = np.nan
    filled = trained(getattr(steps, step)(), values).frame
    np.testing.assert_allclose(filled, SimpleImputer(strategy=strategy).fit_transform(values))


def test_whole_numbers_stay_whole_unless_the_fill_is_not(trained):
    frame = trained(steps.ImputeMean(), {"a": [2, None, 4], "b": [2, None, 5], "flag": [0, None, 1]}).frame
    assert frame.dtypes == [pl.Int64, pl.Float64, pl.Float64]
    assert frame.row(1) == (3, 3.5, 0.5)


def test_a_fitted_whole_column_may_come_back_with_fractions(trained):
    fitted = trained(steps.ImputeMedian(by=["g"]), {"g": [1, 1, 2], "a": [2, None, 6]}).fitted
    new = pl.DataFrame({"g": [1.0, 2.0, 2.5, None], "a": [None, 0.5, None, None]})
    assert fitted.apply(new).frame["a"].to_list() == [2, 0.5, 4, 4]


def test_infinities_are_not_averaged_and_are_replaced_only_on_request(trained):
    data = {"a": [1.0, INF, None, 3.0], "g": ["x"] * 4}
    assert trained(steps.ImputeMean(by=["g"]), data).frame["a"].to_list() == [1, INF, 2, 3]
    assert trained(steps.ImputeMax(infinite=True), data).frame["a"].to_list() == [1, 3, 3, 3]


def test_groups_fall_back_on_all_rows_and_say_so(trained):
    result = trained(
        steps.ImputeMode(columns=["c"], by=["g"]), {"g": [*"aaabbbz"], "c": [*"qp", None, *"rr", None, None]}
    )
    assert result.frame["c"].to_list() == [*"qpprrrr"]
    assert [reason.split(" of ")[1] for reason in result.changes["reason"]] == ["its group", "its group", "all rows"]


def test_by_the_target_warns_and_replay_uses_the_overall_value(trained):
    data = {"x": [1, 3, None, 11, None], "y": [*"aaabb"]}
    with pytest.warns(AssayWarning, match="leaks"):
        result = trained(steps.ImputeMean(by=["y"]), data, "y")
    assert result.frame["x"].to_list() == [1, 3, 2, 11, 11]
    assert result.fitted.apply(pl.DataFrame(data)).frame["x"].to_list() == [1, 3, 5, 11, 5]


def test_dates_times_and_booleans_keep_their_type(trained, tmp_path):
    import assay

    moment = datetime(2024, 7, 1, 12, tzinfo=ZoneInfo("Europe/Oslo"))
    data = pl.DataFrame({"d": [date(2024, 1, 2), None], "t": [moment, None], "b": [True, None]})
    trained(steps.ImputeMin(columns=data.columns), data).fitted.save(tmp_path / "run")
    filled = assay.load(tmp_path / "run").apply(data).frame
    assert filled.schema == data.schema
    assert filled.row(1) == data.row(0)


def test_a_constant_goes_only_where_it_fits(trained):
    data = {"n": [1, None, 3], "s": ["a", None, "b"]}
    assert trained(steps.ImputeConstant(value=-1), data).frame.row(1) == (-1, None)
    assert trained(steps.ImputeConstant(value="none"), data).frame.row(1) == (None, "none")
    with pytest.raises(AssayError, match='"none" is not a value of column "n"'):
        trained(steps.ImputeConstant(columns=["n"], value="none"), data)


def test_a_constant_fills_a_column_without_any_value(trained):
    fitted = trained(steps.ImputeConstant(columns=["e"], value=0), {"e": [None, None], "k": [1, 2]}).fitted
    assert fitted.apply(pl.DataFrame({"e": [None, 2.5], "k": [1, 2]})).frame["e"].to_list() == [0, 2.5]
    assert fitted.apply(pl.DataFrame({"e": [None, "x"], "k": [1, 2]})).frame["e"].to_list() == ["0", "x"]


GAPS = {"a": [1, None, None, 4], "b": [1, 2, None, 4], "y": ["p", "q", "p", None]}


@pytest.mark.parametrize(
    ("options", "target", "rows"),
    [({}, None, [0]), ({}, "y", [0, 1, 2]), ({"share": 0.5}, "y", [0, 1]), ({"columns": ["b"]}, None, [0, 1, 3])],
)
def test_drop_missing(trained, options, target, rows):
    assert trained(steps.DropMissing(**options), GAPS, target).frame.equals(pl.DataFrame(GAPS)[rows])


def test_drop_missing_lists_nothing_in_a_file_to_be_predicted(trained):
    fitted, new = trained(steps.DropMissing(), GAPS, "y").fitted, pl.DataFrame(GAPS)
    for frame in (new.drop("y"), new.with_columns(y=None)):
        assert fitted.apply(frame).rejects.is_empty()
    assert fitted.apply(new).rejects.height == 1


def test_flags_go_to_columns_with_gaps_and_avoid_names_in_use(trained):
    frame = trained(steps.FlagMissing(), {"a": [1, None], "a_missing": [5, 6]}).frame
    assert frame.to_dict(as_series=False) == {"a": [1, None], "a_missing": [5, 6], "a_missing_2": [0, 1]}
