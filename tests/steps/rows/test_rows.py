from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import chisquare

from assay import AssayError, steps

TABLE = {"n": range(100), "y": ["a"] * 70 + ["b"] * 23 + ["c"] * 5 + [None] * 2, "home": [n // 4 for n in range(100)]}


def test_a_filter_drops_rows_that_it_cannot_judge(trained):
    result = trained(steps.Filter(rule="x > 1"), {"x": [1, 2, None], "n": [1, 2, 3]})
    assert result.frame["n"].to_list() == [2]
    assert result.fitted.apply(pl.DataFrame({"x": [0, 5], "n": [4, 5]})).frame["n"].to_list() == [5]


@pytest.mark.parametrize(("amount", "rows"), [({"size": 7}, 7), ({"fraction": 0.255}, 26), ({"size": 500}, 100)])
def test_sizes_are_exact(trained, amount, rows):
    drawn = trained(steps.SampleRandom(**amount), TABLE).frame["n"]
    assert len(drawn) == drawn.n_unique() == rows
    assert drawn.is_sorted()


def test_replacement(trained):
    drawn = trained(steps.SampleRandom(fraction=30, replace=True), TABLE).frame["n"]
    assert len(drawn) == 3000
    assert 0.001 < chisquare(np.bincount(drawn)).pvalue < 0.999


def test_every_row_has_the_same_chance(trained):
    drawn = Counter(
        n for seed in range(150) for n in trained(steps.SampleRandom(size=3), {"n": range(2, 12)}, seed=seed).frame["n"]
    )
    assert len(drawn) == 10
    assert chisquare(list(drawn.values())).pvalue > 0.001


def test_strata_keep_their_shares(trained):
    assert Counter(trained(steps.SampleStratified(size=20), TABLE, "y").frame["y"]) == {"a": 14, "b": 5, "c": 1}


def test_clusters_are_whole(trained):
    assert list(Counter(trained(steps.SampleCluster(by="home", fraction=0.2), TABLE).frame["home"]).values()) == [4] * 5


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({}, [70, 70, 70]),
        ({"ratio": 0.3}, [70, 23, 21]),
        ({"method": "under"}, [5, 5, 5]),
        ({"method": "under", "ratio": 0.1}, [50, 23, 5]),
    ],
)
def test_balance(trained, options, sizes):
    frame = trained(steps.Balance(**options), TABLE, "y").frame
    assert list(Counter(frame["y"]).values()) == [*sizes, 2]
    assert options.get("method") == "under" or frame["n"].n_unique() == 100


def test_a_sample_of_repeated_rows_is_still_exact():
    import assay

    recipe = [steps.Balance(), steps.SampleRandom(size=33)]
    assert assay.prepare(pl.DataFrame(TABLE), recipe=recipe, target="y").frame.height == 33


@pytest.mark.parametrize("options", [{}, {"size": 2, "fraction": 0.1}, {"fraction": 10}])
def test_the_amount_must_be_clear(options):
    with pytest.raises(AssayError, match="fraction"):
        steps.SampleRandom(**options)


def test_clusters_become_centroid_diameter_and_count(trained):
    chance = np.random.default_rng(0)
    parts = [chance.normal(centre, 1, (rows, 2)) * [1, 5] for centre, rows in ((0, 60), (40, 25), (-40, 1))]
    a, b = np.concatenate(parts).T
    frame = trained(steps.ReduceClusters(clusters=3), {"a": a, "b": b, "y": ["p"] * 62 + ["q"] * 24}, "y").frame
    assert frame.columns == ["a", "b", "y", "diameter", "count"]
    assert frame["y"].to_list() == ["p", "q", "q"]
    wanted = [[*part.mean(axis=0), pdist(part).max(initial=0), len(part)] for part in parts]
    assert frame.drop("y").to_numpy() == pytest.approx(np.array(wanted))
