"""The streaming engine gives the local engine's answers."""

import re
from dataclasses import astuple

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from assay.core.names import RANK
from assay.engines.local import LocalTable
from assay.engines.streaming.distinct import count_distinct
from assay.engines.streaming.quantiles import exact_quantiles
from assay.engines.streaming.scratch import Scratch
from assay.engines.streaming.table import StreamedTable

ROWS = 6_000
chance = np.random.default_rng(0)
FRAME = pl.DataFrame(
    {
        "x": np.where(chance.random(ROWS) < 0.1, np.nan, chance.normal(1e6, 3, ROWS)),
        "huge": chance.normal(size=ROWS) * 1e200,
        "n": chance.integers(0, 5, ROWS),
        "k": chance.choice(["a", "b", "c", ""], ROWS),
        "id": [f"r{number}" for number in chance.integers(0, ROWS, ROWS)],
    }
).with_columns(pl.col("x").fill_nan(None), pl.col("k").replace("", None), none=pl.lit(None, pl.Float64))


@pytest.fixture(params=["plain", "views", "nothing"])
def tables(request):
    local, scratch = LocalTable.of(FRAME), Scratch(None)
    both = [local, StreamedTable([scratch.part(part) for part in local.frame.iter_slices(450)], local.schema)]
    if request.param == "views":
        both = [
            t.derive({"x": pl.col("x") * pl.col("n")}).where(pl.col("x") > 2e6).derive({"n": -pl.col("n")})
            for t in both
        ]
    return [t.where(pl.col("n") > 9) for t in both] if request.param == "nothing" else both


def test_counting(tables):
    def counted(t):
        tallies = {name: tally.rows() for name, tally in t.counts(["k", "id", "none"], 20).items()}
        return (
            t.height,
            t.missing(FRAME.columns),
            t.distinct(FRAME.columns),
            t.matching({"m": pl.col("x") > 1e6}),
            tallies,
        )

    assert counted(tables[1]) == counted(tables[0])


def test_moments_quantiles_and_covariance(tables):
    local, streamed = tables
    for name in ("x", "huge", "n", "none"):
        assert astuple(streamed.moments([name])[name]) == pytest.approx(astuple(local.moments([name])[name]))
        assert streamed.quantiles([name], [0, 0.3])[name] == pytest.approx(local.quantiles([name], [0, 0.3])[name])
    assert streamed.covariance(["x", "n"]).matrix == pytest.approx(local.covariance(["x", "n"]).matrix)
    assert streamed.correlation(["x", "n", "huge"]) == pytest.approx(local.correlation(["x", "n", "huge"]), nan_ok=True)


@pytest.mark.parametrize("by", [[], ["k"], ["id", "k"]])
@pytest.mark.parametrize("functions", [["count", "sum", "mean", "min", "max"], ["median", "std", "distinct"]])
def test_groups_and_ranks(tables, by, functions):
    local, streamed = tables
    measures = {function: (function, "x") for function in functions}
    assert_frame_equal(streamed.groups(by, measures), local.groups(by, measures))
    assert_frame_equal(streamed.ranked(by).sample(500, [RANK, "id"]), local.ranked(by).sample(500, [RANK, "id"]))


@pytest.mark.parametrize("sample", [slice(0, 5000, 10), slice(0, 0), "misleading"])
@pytest.mark.parametrize("column", ["huge", "n"])
def test_quantiles_are_exact_whatever_the_sample(column, sample):
    values, shares = FRAME[column].cast(pl.Float64), [0, 0.25, 0.5, 0.999, 1]
    some = values.sort().head(2000) if sample == "misleading" else values[sample]
    found = exact_quantiles(lambda: (values.slice(start, 700) for start in range(0, ROWS, 700)), some, shares)
    assert found == pytest.approx(np.quantile(values.to_numpy(), shares), rel=1e-12)


def test_remembered_summaries_follow_a_change_in_any_part():
    local, scratch = LocalTable.of(FRAME), Scratch(None)
    parts = [scratch.part(part) for part in local.frame.iter_slices(450)]
    changed = local.frame.tail(parts[-1].height).with_columns(n=pl.lit(99, pl.Int64))

    def summaries(table):
        return table.distinct(["n"]), table.moments(["n"])["n"].max, table.sample(500, ["n"]).rows()

    assert summaries(StreamedTable(parts, local.schema)) == summaries(local)
    after = LocalTable.of(pl.concat([local.frame.head(-changed.height), changed]))
    assert summaries(StreamedTable([*parts[:-1], scratch.part(changed)], local.schema)) == summaries(after)


@pytest.mark.parametrize(
    "values",
    [[0.0, -0.0, 1.5, None, 1.5], [-1, 1, 2**63 - 1, 2**63 - 2, -1], [True, None, True], [None], ["", "a", None, "a"]],
)
def test_distinct_values_of_each_type(values):
    parts = [pl.Series(values).slice(place, 1) for place in range(len(values) + 1)]
    assert count_distinct(parts, 3, None) == len(set(values) - {None})


def test_many_quantiles_are_within_the_bound_that_is_noted(monkeypatch):
    monkeypatch.setattr("assay.engines.streaming.table._QUANTILE_SAMPLE", 10_000)
    ranks = np.random.default_rng(1).permutation(100_000) / 100_000
    local = LocalTable.of(pl.DataFrame({"x": np.append(ranks, np.full(100_000, np.inf))}))
    table = StreamedTable([Scratch(None).part(part) for part in local.frame.iter_slices(50_000)], local.schema)
    shares = np.linspace(0, 1, 101)
    worst = np.abs(table.quantiles(["x"], list(shares))["x"] - shares).max()
    bound = float(re.search(r"([\d.]+)%", table.notes[0])[1]) / 100
    assert 0 < worst < bound == pytest.approx(np.sqrt(np.log(2000) / 2 / 4850), rel=0.03)
