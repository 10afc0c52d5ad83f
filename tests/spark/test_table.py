"""Spark gives the local engine's summaries."""

from dataclasses import astuple
from datetime import date, time, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from assay.core.errors import AssayError
from assay.core.names import RANK, ROW
from assay.engines.spark import jobs, quantiles
from assay.io import ReadOptions
from assay.recipe.sources import Resources, open_source

ROWS = 1_500
chance = np.random.default_rng(0)
FRAME = pl.DataFrame(
    {
        "x": np.where(chance.random(ROWS) < 0.1, np.nan, chance.normal(1e6, 3, ROWS)),
        "huge": chance.normal(size=ROWS) * 1e200,
        "n": chance.integers(0, 5, ROWS),
        "a.k`": chance.choice(["a", "b", "é", ""], ROWS),
        "id": [f"r{number}" for number in chance.integers(0, ROWS, ROWS)],
        "day": [date(1500, 1, 1) + timedelta(days=int(n)) for n in chance.integers(0, 9, ROWS)],
        "clock": [time(int(n), 30) for n in chance.integers(0, 4, ROWS)],
    }
).with_columns(pl.col("x").fill_nan(None), pl.col("a.k`").replace("", None), none=None)


@pytest.fixture(scope="module")
def opened(spark):
    return [open_source(FRAME, ReadOptions(), resources=Resources(engine=name)).table for name in ("local", "spark")]


@pytest.fixture(params=["views", "nothing"])
def tables(request, opened):
    if request.param == "nothing":
        return [table.where(pl.col("n") > 9) for table in opened]
    return [
        t.derive({"x": pl.col("x") * pl.col("n")}).where(pl.col("n") > 0).derive({"n": -pl.col("n")}) for t in opened
    ]


def test_the_source_is_the_same_and_in_parts(opened):
    local, remote = opened
    assert remote.schema == local.schema and len(remote.rows.spread.starts) > 10
    assert remote.missing(FRAME.columns) == local.missing(FRAME.columns)
    assert_frame_equal(remote.collect()[0], local.collect()[0])


def test_counting(tables):
    def counted(t):
        tallies = {name: tally.rows() for name, tally in t.counts(FRAME.columns, 20).items()}
        return (
            t.height,
            t.missing(FRAME.columns),
            t.distinct(FRAME.columns),
            t.matching({"m": pl.col("x") > 2e6}),
            tallies,
        )

    assert counted(tables[1]) == counted(tables[0])


def test_moments_and_covariance(tables, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_ANSWERS", 4)
    (local, remote), names = tables, ["x", "huge", "n"]
    for found, wanted in zip(remote.moments(names).values(), local.moments(names).values(), strict=True):
        assert astuple(found) == pytest.approx(astuple(wanted), rel=1e-12)
    assert remote.covariance(["x", "n"]).matrix == pytest.approx(local.covariance(["x", "n"]).matrix, rel=1e-9)
    assert remote.correlation(names) == pytest.approx(local.correlation(names), nan_ok=True, rel=1e-9)


def test_quantiles_are_exact_though_the_driver_sees_few_values(tables, monkeypatch):
    monkeypatch.setattr(quantiles, "MOST_VALUES", 1)
    names, shares = ["x", "huge", "n", "none"], [0, 0.013, 0.5, 0.75, 1]
    local, remote = (table.quantiles(names, shares) for table in tables)
    assert remote == {name: pytest.approx(found, rel=1e-14) for name, found in local.items()}


@pytest.mark.parametrize("by", [[], ["a.k`", "clock", "none"]])
def test_groups_ranks_and_samples(tables, by):
    measures = {f: (f, "x") for f in ["count", "sum", "mean", "min", "max", "median", "std", "distinct"]}
    local, remote = (table.groups(by, measures | {"first": ("min", "day")}) for table in tables)
    assert_frame_equal(remote, local, rel_tol=1e-9)
    assert_frame_equal(*(table.ranked(by[:2]).sample(200, [RANK, "id"]) for table in tables))


def test_what_reaches_the_driver_is_capped(opened, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_ROWS", 100)
    table = opened[1].where(pl.col(ROW) > 0)
    assert_frame_equal(table.counts(["id"])["id"], opened[0].counts(["id"], 100)["id"])
    assert 'Learned from the 100 commonest values of "id".' in table.notes
    with pytest.raises(AssayError, match="more than 100 groups"):
        table.groups(["id"])
