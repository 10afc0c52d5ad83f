import numpy as np
import pandas as pd
import polars as pl
import pytest

from assay.core.chance import scrambled
from assay.core.names import RANK, ROW
from assay.core.table import ROWS, Moments
from assay.engines.local import LocalTable


def table(**columns):
    return LocalTable.of(pl.DataFrame(columns))


@pytest.mark.parametrize("size", [1.0, 1e-200, 1e200])
def test_moments_at_any_magnitude(size):
    found = table(x=[1 * size, 2 * size, None, 6 * size, float("inf")]).moments(["x"])["x"]
    assert (found.count, found.min, found.max) == (3, size, 6 * size)
    assert (found.mean / size, found.std / size) == pytest.approx((3, 7**0.5))


def test_a_constant_has_no_spread_and_an_empty_column_no_count():
    found = table(a=[0.1] * 7, b=[0.1 + 0.2, *[0.3] * 6], c=[None] * 7).moments(["a", "b", "c"])
    assert (found["a"].std, found["b"].std, found["c"]) == (0, 0, Moments(0, 0, 0, 0, 0))


def test_quantiles_and_correlations_agree_with_numpy_and_pandas():
    values = np.random.default_rng(0).normal(size=(200, 3)) @ np.triu(np.ones((3, 3))) + 1e6
    values[::7, 0] = values[::5, 1] = np.nan
    found = LocalTable.of(pl.DataFrame(values, list("abc")).fill_nan(None))
    assert found.quantiles(["a"], [0.1, 0.5])["a"] == pytest.approx(np.nanquantile(values[:, 0], [0.1, 0.5]), abs=1e-8)
    assert found.correlation(list("abc")) == pytest.approx(pd.DataFrame(values).corr().to_numpy())
    assert found.covariance(list("abc")).matrix == pytest.approx(pd.DataFrame(values).dropna().cov().to_numpy())


def test_counts_break_ties_by_value_and_groups_keep_gaps():
    found = table(k=["b", "a", None, "c", "c"], x=[1, 2, 3, 4, None])
    assert found.counts(["k"], 2)["k"].rows() == [("c", 2), ("a", 1)]
    groups = found.groups(["k"], {"mean": ("mean", "x")})
    assert groups["k", ROWS, "mean"].rows() == [("a", 1, 2), ("b", 1, 1), ("c", 2, 4), (None, 1, 3)]
    assert found.ranked(["k"]).frame[RANK].to_list() == [0, 0, 0, 0, 1]


def test_a_sample_is_capped_spread_out_and_noted():
    found = table(x=range(100_000))
    rows = found.sample(5_000)[ROW]
    assert 4_500 < len(rows) <= 5_000 and rows.is_sorted() and abs(rows.mean() - 50_000) < 2_000
    assert "100,000 rows" in found.notes[0]


def test_chance_is_splitmix64():
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert pl.select(scrambled(pl.int_range(1, 4), 0)).to_series().to_list() == published


def test_correlations_of_many_rows_with_gaps_in_only_some_of_them():
    chance = np.random.default_rng(0)
    x, y = chance.normal(size=(2, 50_000)).cumsum(axis=0)
    frame = pl.DataFrame({"x": x, "y": y}).with_columns(pl.when(pl.int_range(pl.len()) < 45_000).then("y"))
    expected = np.corrcoef(x[:45_000], y[:45_000])[0, 1]
    assert LocalTable.of(frame).correlation(["x", "y"])[0, 1] == pytest.approx(expected)
