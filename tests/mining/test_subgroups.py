import warnings
from datetime import date, timedelta
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from scipy import stats

import assay
from assay.algorithms import threads
from assay.algorithms.tails import fisher_tail, sum_tails
from assay.api.subgroups import rows_in
from assay.core.errors import AssayError, AssayWarning, UsageError


def random_table(seed, numeric):
    chance = np.random.default_rng(seed)
    rows = int(chance.choice([30, 64, 150]))
    columns = {name: chance.choice(["p", "q", "r", None], rows, p=[0.5, 0.3, 0.15, 0.05]).tolist() for name in "abc"}
    columns["x"] = chance.choice([1.5, 2.5, 3.5, 4.5, None], rows).tolist()
    signal = np.array([a == "p" for a in columns["a"]]) + chance.normal(size=rows)
    return pl.DataFrame(columns | {"y": np.exp(signal) if numeric else np.where(signal > 0.7, "yes", "no")})


def brute_force(table, depth, measure, sign, least):
    """Every conjunction's quality and rows, best first."""
    y = (table["y"] if table["y"].dtype.is_float() else table["y"] == "yes").cast(pl.Float64).to_numpy()
    spans = [(low, high) for low, high in combinations(range(1, 6), 2) if (low, high) != (1, 5)]
    tests = [[table[name] == level for level in "pqr"] for name in "abc"] + [[table["x"].is_between(*s) for s in spans]]
    covers = [[frozenset(test.arg_true()) for test in own] for own in tests]
    found, n = [], len(y)
    for columns in (some for length in range(1, depth + 1) for some in combinations(covers, length)):
        for rows in (frozenset.intersection(*parts) for parts in product(*columns)):
            size = len(rows)
            gap = sign * (y[list(rows)].mean() - y.mean()) if size >= least else 0
            if gap > 1e-12:
                quality = {
                    "wracc": size / n * gap,
                    "zscore": size**0.5 * gap / y.std(),
                    "chi2": gap**2 * size * n / (n - size) / y.var(),
                    "difference": gap,
                }[measure]
                found.append((quality, rows))
    return sorted(found, key=lambda one: (-round(one[0], 11), -len(one[1])))


@pytest.mark.parametrize("seed", range(32))
def test_the_top_k_equals_brute_force(seed):
    table = random_table(seed, numeric=seed & 1)
    measure, low = ["wracc", "zscore", "chi2", "difference"][seed >> 1 & 3], seed >> 3 & 1
    depth, top, least = 1 + seed % 5, [1, 8, 5000][seed % 3], [1, 5][seed >> 4]
    expected = brute_force(table, depth, measure, -1 if low else 1, least)[:top]
    options = {"quality": measure, "direction": "low" if low else "high", "min_size": least, "beam_width": 1}
    found = assay.subgroups(table, target="y", depth=depth, top=top, overlap=1, **options)
    assert found["quality"].to_list() == pytest.approx([quality for quality, _ in expected])
    assert found["description"].is_unique().all() and set(found["search"]) == {"exact"}
    assert found["size"][0] == len(expected[0][1]) == rows_in(table, found["description"][0], target="y").height


@pytest.mark.parametrize("seed", range(12))
def test_the_overlap_filter_equals_a_greedy_pass_over_everything(seed, monkeypatch):
    monkeypatch.setattr("assay.algorithms.subgroup_search._POOL_PER_RESULT", 1 + seed % 2 * 19)
    table, overlap, chosen = random_table(seed, numeric=True), Fraction(seed % 3, 4), []
    for quality, rows in brute_force(table, 3, "wracc", 1, 1):
        if all(len(rows & other) <= overlap * len(rows | other) for _, other in chosen):
            chosen.append((quality, rows))
    found = assay.subgroups(table, target="y", top=8, overlap=float(overlap), beam_width=1)
    assert found["quality"].to_list() == pytest.approx([quality for quality, _ in chosen[:8]])


def test_figures_by_hand_and_ties_to_the_shorter_and_earlier():
    labels = ["u"] * 4 + ["v"] * 6
    table = pl.DataFrame({"b": labels, "a": labels, "y": ["bad"] * 3 + ["fine"] * 6 + ["bad"]})
    found = assay.subgroups(table, target="y", overlap=1)
    assert found["description"].to_list() == ["b = u", "a = u", "b = u and a = u"]
    assert found.row(0)[1:7] == pytest.approx((4, 3, 0.75, 0.4, 1.875, 0.14)) and found["target"][0] == "y = bad"
    assert found["p_value"][0] == pytest.approx(8 * stats.fisher_exact([[3, 1], [1, 5]], "greater").pvalue)
    chi2 = stats.chi2_contingency([[3, 1], [1, 5]], correction=False).statistic
    assert assay.subgroups(table, target="y", quality="chi2")["quality"].to_list() == pytest.approx([chi2])
    assert assay.subgroups(table, target="y", quality="lift")["quality"].to_list() == [1.875]


def test_intervals_of_numbers_and_dates():
    days = [date(2024, 1, 1) + timedelta(n) for n in range(80)]
    table = pl.DataFrame({"age": range(1, 81), "day": days, "y": [20 <= n < 50 for n in range(80)]})
    assert assay.subgroups(table, target="y")["description"][0] == "20 < age <= 50"
    description = assay.subgroups(table, target="y", exclude=["AGE"])["description"][0]
    assert description == "2024-01-20 < day <= 2024-02-19"
    assert rows_in(table, description, target="y").drop("row").equals(table.filter("y"))


def parity_table():
    bits = np.random.default_rng(0).integers(0, 2, (600, 12))
    return pl.DataFrame(bits, [f"c{n}" for n in range(12)]).with_columns(y=bits[:, :3].sum(axis=1) % 2)


def test_exact_search_finds_what_a_beam_misses_and_a_fallback_is_announced(monkeypatch):
    options = {"target": "y", "top": 1, "beam_width": 1}
    exact = assay.subgroups(parity_table(), **options)
    beam = assay.subgroups(parity_table(), **options, search="beam")
    assert exact["rate"][0] == 1 > beam["rate"][0] and beam["search"][0] == "beam"
    monkeypatch.setattr("assay.mining.subgroups._WORK", 1000)
    with pytest.warns(AssayWarning, match="beam search was used"):
        assert assay.subgroups(parity_table(), **options).equals(beam)


def test_results_do_not_depend_on_threads(monkeypatch):
    expected = assay.subgroups(parity_table(), target="y", top=30)
    for cores in (1, 5):
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        assert assay.subgroups(parity_table(), target="y", top=30).equals(expected)


def noise(seed, numeric):
    chance = np.random.default_rng(seed)
    table = pl.DataFrame(chance.normal(size=(200, 4)), list("abcd"))
    return table.with_columns(y=chance.lognormal(0, 2, 200) if numeric else chance.random(200) < 0.3)


@pytest.mark.parametrize("numeric", [False, True])
def test_noise_is_not_significant_but_a_real_effect_is(numeric):
    least = [
        assay.subgroups(noise(n, numeric), target="y", quality="zscore", top=3)["p_value"].min() for n in range(30)
    ]
    assert sum(p <= 0.05 for p in least) <= 2
    table = noise(0, numeric)
    table = table.with_columns(
        y=pl.col("y").log() + 5 * (pl.col("a") > 0) if numeric else pl.col("y") | (pl.col("a") > 0)
    )
    assert assay.subgroups(table, target="y")["p_value"][0] < 1e-6


def test_permutation_p_values_are_uniform_on_noise():
    options = {"target": "y", "top": 1, "depth": 2, "permutations": 9}
    chances = [assay.subgroups(noise(seed, True), **options, seed=seed)["p_value"][0] for seed in range(40)]
    assert np.mean(chances) == pytest.approx(0.55, abs=0.12) and min(chances) == 0.1


def test_tails_against_scipy_and_enumeration():
    for hits, size, positives, rows in [(3, 4, 4, 10), (45, 85, 85, 286), (900, 2000, 3000, 10_000)]:
        assert fisher_tail(hits, size, positives, rows) == pytest.approx(
            stats.hypergeom.logsf(hits - 1, rows, positives, size)
        )
    values = np.random.default_rng(0).lognormal(0, 2, 14)
    values -= values.mean()
    for size in (1, 4, 11):
        sums = np.sort([sum(part) for part in combinations(values, size)])
        assert (np.exp(sum_tails(values, sums, [size] * len(sums))) >= np.arange(len(sums), 0, -1) / len(sums)).all()


@pytest.mark.parametrize(
    ("values", "value", "expected"),
    [
        (["No", "Yes", "Yes"], None, "y = Yes"),
        (["ill", "well", "well"], None, "y = ill"),
        (["ill", "well", "well"], "WELL", "y = well"),
        ([0, 1, 1], None, "y = 1"),
        ([0, 1, 1], "0", "y = 0"),
        ([False, True, True], "yes", "y = true"),
        ([1, 2, 3], None, "y"),
        ([1, 2, 3], "3.0", "y = 3"),
    ],
)
def test_the_value_of_interest(values, value, expected):
    table = pl.DataFrame({"a": ["p", "q", "r"] * 9, "y": values * 9})
    assert assay.subgroups(table, target="Y", value=value)["target"][0] == expected


def test_rows_without_a_target_and_ids_are_left_out():
    table = pl.DataFrame({"id": range(6), "a and b": ["p and q"] * 3 + ["r"] * 3, "y": [1, 1, None, 0, 0, 0]})
    with pytest.warns(AssayWarning, match="left out 1 row"):
        found = assay.subgroups(table, target="y", overlap=1)
    assert found.select("description", "size").rows() == [('a and b = "p and q"', 2)]
    with warnings.catch_warnings(action="ignore"):
        assert rows_in(table, found["description"][0], target="y")["id"].to_list() == [0, 1]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"target": "z"}, AssayError, 'column "z" is not in'),
        ({"target": "same"}, AssayError, "has only"),
        ({"value": "maybe"}, AssayError, 'which has "no", "yes"'),
        ({"exclude": ["a", "same"]}, AssayError, "no column is left"),
        ({"overlap": 50}, UsageError, "give 0.5"),
        ({"depth": 0}, UsageError, "at least 1"),
        ({"quality": "best"}, UsageError, "one of wracc"),
    ],
)
def test_bad_input(options, error, message):
    table = pl.DataFrame({"a": ["p", "q", "p"], "same": "k", "y": ["yes", "no", "no"]})
    with pytest.raises(error, match=message):
        assay.subgroups(table, **{"target": "y"} | options)


def test_of_many_classes_a_stray_one_is_not_the_default():
    table = pl.DataFrame({"x": range(100), "y": ["a"] * 69 + ["b"] * 30 + ["stray"]})
    assert assay.subgroups(table, target="y")["target"][0] == "y = b"
    assert assay.subgroups(table, target="y", value="stray")["target"][0] == "y = stray"
