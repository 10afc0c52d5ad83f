import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.cluster import DBSCAN
from sklearn.ensemble import IsolationForest

from assay import AssayError, steps

X = {"x": [1, 2, 3, None, 6, 100]}


@pytest.mark.parametrize(("action", "last"), [("cap", 12), ("missing", None), ("mean", 3), ("median", 2.5)])
def test_each_repair(trained, action, last):
    result = trained(steps.OutliersIqr(action=action), X)
    assert result.frame["x"].to_list() == [1, 2, 3, None, 6, last]
    assert result.changes.select("row", "reason").rows() == [(6, "outside -4 to 12")]


def test_a_value_on_the_fence_and_a_gap_are_no_outliers(trained):
    fitted = trained(steps.OutliersIqr(), X).fitted
    new = pl.DataFrame({"x": [12.0, 12.001, -4, None, -np.inf]})
    assert fitted.apply(new).frame["x_outlier"].to_list() == [0, 1, 0, 0, 1]


def test_zscore_agrees_with_scipy(trained):
    values = np.random.default_rng(0).standard_t(3, 500)
    flags = trained(steps.OutliersZscore(threshold=2), {"x": values}).frame["x_outlier"]
    np.testing.assert_array_equal(flags, np.abs(stats.zscore(values, ddof=1)) > 2)


def test_rows_can_be_dropped_by_the_target_but_not_flagged_by_it(trained):
    data = {"k": [*"abcdef"], "x": [1.5, 2, 3, None, 6, 100]}
    result = trained(steps.OutliersIqr(columns=["x"], action="drop"), data, "x")
    assert result.frame.height == 5
    assert result.fitted.apply(pl.DataFrame(data).drop("x")).rejects.is_empty()
    with pytest.raises(AssayError, match="is the target"):
        trained(steps.OutliersIqr(columns=["x"]), data, "x")


def blobs():
    chance = np.random.default_rng(0)
    rows = np.vstack([chance.normal(0, 1, (150, 2)), chance.normal(10, 1, (150, 2)), [[-9, 19], [25, -12]]])
    return rows, (rows - np.median(rows, axis=0)) / rows.std(axis=0, ddof=1)


@pytest.mark.parametrize("step", ["OutliersForest", "OutliersKmeans", "OutliersDensity"])
def test_planted_rows_are_found_with_few_others(trained, step):
    result = trained(getattr(steps, step)(), blobs()[0] * [1, 1e6])
    assert result.frame["outlier"][-2:].to_list() == [1, 1]
    assert result.frame["outlier"].sum() <= 15
    new = pl.DataFrame({"column_0": [0, np.inf, 40], "column_1": [0, 0, None]}, strict=False)
    assert result.fitted.apply(new).frame["outlier"][:2].to_list() == [0, 1]


@pytest.mark.parametrize("step", ["OutliersForest", "OutliersKmeans", "OutliersDensity"])
def test_a_small_table(trained, step):
    frame = trained(getattr(steps, step)(action="drop"), {"x": [1, 2, 3, 4, 5, 3, 2, 4, 100]}).frame
    assert frame["x"].to_list() == [1, 2, 3, 4, 5, 3, 2, 4]


def test_the_forest_agrees_with_scikit_learn(trained):
    rows, standard = blobs()
    wanted = IsolationForest(n_estimators=30, contamination=0.1, random_state=0).fit_predict(standard) < 0
    np.testing.assert_array_equal(trained(steps.OutliersForest(trees=30, share=0.1), rows).frame["outlier"], wanted)


def test_density_finds_the_noise_of_dbscan(trained):
    rows, standard = blobs()
    wanted = DBSCAN(0.08, min_samples=6).fit_predict(standard) < 0
    assert 10 < wanted.sum() < 200
    np.testing.assert_array_equal(
        trained(steps.OutliersDensity(radius=0.08, min_rows=6), rows).frame["outlier"], wanted
    )
