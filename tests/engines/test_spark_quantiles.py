"""The search for quantiles that Spark's driver makes, on parts in memory."""

import numpy as np
import polars as pl
import pytest

from assay.engines.spark import quantiles
from assay.engines.spark.quantiles import Found, exact_quantiles

chance = np.random.default_rng(0)
COLUMNS = {
    "smooth": chance.normal(size=100_000),
    "sorted": np.arange(100_000.0),
    "tied": chance.integers(0, 4, 100_000).astype(float),
    "two halves": np.repeat([0.0, 1e300], 50_000),
    "few": np.array([3.0, 1.0]),
}


@pytest.mark.parametrize("sigmas", [5, 0.01], ids=["brackets hold", "brackets miss"])
def test_they_are_exact_and_few_values_are_fetched(monkeypatch, sigmas):
    monkeypatch.setattr(quantiles, "MOST_VALUES", 1)
    monkeypatch.setattr(quantiles, "_SIGMAS", sigmas)
    parts = {name: [pl.Series(part).sort() for part in np.array_split(values, 7)] for name, values in COLUMNS.items()}
    fetched, shares = [], [0, 1e-5, 0.25, 0.5, 0.999, 1]

    def look(asked):
        found = [
            Found.total([Found.of(part, bracket, every, chance.random()) for part in parts[bracket.column]])
            for bracket, every in asked.items()
        ]
        fetched.extend(each.inside.height for each in found)
        return found

    for name, found in exact_quantiles(look, list(COLUMNS), shares, 100_000).items():
        assert found == pytest.approx(np.quantile(COLUMNS[name], shares), rel=1e-12)
    assert max(fetched) < 2_000
