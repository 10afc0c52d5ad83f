import random
import re
from collections import Counter
from itertools import combinations
from math import comb, inf

import numpy as np
import pandas as pd
import pytest

import assay
from assay.algorithms import eclat, threads
from assay.core.errors import AssayError, UsageError


def random_baskets(seed):
    chance = random.Random(seed)
    shares = {f"i{n}": chance.choice([0.05, 0.3, 0.6, 0.9, 1]) for n in range(chance.randint(1, 8))}
    baskets = [
        [i for i, share in shares.items() if chance.random() < share] for _ in range(chance.choice([3, 64, 150]))
    ]
    return [[*basket, *["twin"] * ("i0" in basket)] for basket in baskets] + [["i0"]]


def counted(baskets, least):
    parts = (part for b in baskets for size in range(1, len(b) + 1) for part in combinations(sorted(b), size))
    return {part: count for part, count in Counter(parts).items() if count >= least}


@pytest.fixture(params=[0, 2], ids=["dense", "sparse"])
def either_search(request, monkeypatch):
    monkeypatch.setattr(eclat, "_DENSE", request.param)


@pytest.mark.parametrize("seed", range(25))
def test_itemsets_equal_brute_force(seed, either_search):
    baskets = random_baskets(seed)
    least = random.Random(seed).choice([1, 2, len(baskets) // 4 + 1, len(baskets) // 2])
    frequent = counted(baskets, least)
    larger = {part: [] for part in [(), *frequent]}
    for items, count in frequent.items():
        for part in combinations(items, len(items) - 1):
            larger[part].append(count)
    kinds = {
        "all": frequent,
        "closed": {items: count for items, count in frequent.items() if count not in larger[items]},
        "maximal": {items: count for items, count in frequent.items() if not larger[items]},
    }
    for kind, expected in kinds.items():
        for longest in (None, 1 + seed % 5):
            rows = assay.itemsets(baskets, min_count=least, kind=kind, max_length=longest).rows()
            wanted = [(list(i), n, n / len(baskets)) for i, n in expected.items() if len(i) <= (longest or inf)]
            assert sorted(rows) == sorted(wanted)
            assert rows == sorted(rows, key=lambda row: (-row[1], len(row[0])))


def brute_rules(baskets, least, percent, most_consequents=1):
    counts, n = counted(baskets, least), len(baskets)
    for items, both in counts.items():
        for size in range(1, min(most_consequents, len(items) - 1) + 1):
            for then in combinations(items, size):
                given = tuple(item for item in items if item not in then)
                a, c = counts[given], counts[then]
                if 100 * both >= percent * a:
                    conviction = (1 - c / n) / (1 - both / a) if both < a else inf
                    yield (
                        (given, then),
                        (both, both / n, both / a, both / a / (c / n), both / n - a * c / n / n, conviction),
                    )


def by_sides(frame):
    found = {(tuple(given), tuple(then)): measures for given, then, *measures in frame.rows()}
    assert len(found) == frame.height
    return found


@pytest.mark.parametrize("seed", range(20))
def test_rules_equal_brute_force(seed):
    baskets, percent, most = random_baskets(seed), [0, 50, 75, 100][seed % 4], [1, 2, 9][seed % 3]
    limits = {"min_count": 1 + len(baskets) // 4, "min_confidence": percent / 100}
    expected = dict(brute_rules(baskets, limits["min_count"], percent, most))
    found = by_sides(assay.associations(baskets, **limits, max_consequent=most))
    assert found.keys() == expected.keys()
    assert [x for rule in expected for x in found[rule]] == pytest.approx([x for own in expected.values() for x in own])

    def redundant(given, then):
        general = (part for size in range(1, len(given)) for part in combinations(given, size))
        return any((part, then) in expected and expected[part, then][2] >= expected[given, then][2] for part in general)

    def kept(**options):
        return set(by_sides(assay.associations(baskets, **limits, **options)))

    assert kept(max_consequent=most, no_redundant=True) == {rule for rule in expected if not redundant(*rule)}
    assert kept(max_consequent=most, max_length=3) == {(a, c) for a, c in expected if len(a + c) <= 3}
    assert kept(max_consequent=most, min_lift=1) == {rule for rule, own in expected.items() if own[3] > 1 - 1e-12}
    ending = {rule for rule in expected if rule[1] == ("i0",)}
    assert by_sides(assay.associations(baskets, **limits, consequent="I0")) == {rule: found[rule] for rule in ending}
    short = {rule for rule in ending if len(rule[0]) < 3 and not redundant(*rule)}
    assert kept(consequent="i0", no_redundant=True, max_length=3) == short


@pytest.mark.parametrize("by", ["lift", "confidence", "support", "leverage", "conviction"])
def test_the_top_rules_are_the_first_of_all_rules(by, monkeypatch):
    monkeypatch.setattr("assay.mining.associations._SPLITS_PER_PART", 20)
    options = {"min_count": 2, "min_confidence": 0.1, "by": by}
    every = assay.associations(random_baskets(5), **options)
    assert every.height > 100 and every[by].is_sorted(descending=True)
    assert assay.associations(random_baskets(5), **options, top=7, max_results=7).equals(every.head(7))


def test_results_depend_on_neither_threads_nor_order_nor_search(monkeypatch):
    baskets = random_baskets(5)
    expected = assay.itemsets(baskets, min_count=2)
    for cores, dense in [(1, 0), (5, 0), (5, 2)]:
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        monkeypatch.setattr(eclat, "_DENSE", dense)
        assert assay.itemsets([basket[::-1] for basket in baskets[::-1]], min_count=2).equals(expected)


@pytest.mark.parametrize(("held", "size"), [(7, 100), (14, 100), (5, 6), (1, 3), (29, 50), (49, 49)])
def test_a_count_on_the_limit_passes_and_one_less_fails(held, size):
    def baskets(held):
        return [["jam", "tea"]] * held + [["tea"]] * (size - held)

    assert assay.itemsets(baskets(held), min_support=held / size).height == 3
    assert assay.itemsets(baskets(held - 1), min_support=held / size).height == 1
    rules = assay.associations(baskets(held), min_count=1, min_confidence=held / size, consequent="jam")
    assert rules["count"].to_list() == [held]


@pytest.mark.parametrize("function", [assay.itemsets, assay.associations])
@pytest.mark.parametrize("floor", [{"min_support": 0.001}, {"min_count": 1}])
def test_an_explosion_stops_and_suggests_a_floor_that_works(function, floor, either_search):
    chance = random.Random(0)
    baskets = [[item for item in range(70) if chance.random() < 0.6] for _ in range(200)]
    with pytest.raises(AssayError, match="budget of 500 ") as caught:
        function(baskets, **floor, max_results=500, max_memory=0.01)
    option, number, results = re.search(r"Use --(\S+) (\S+), which gives (\d+)", str(caught.value)).groups()
    assert {option.replace("-", "_")} == floor.keys()
    assert function(baskets, **dict.fromkeys(floor, float(number)), max_results=500).height == int(results)


def test_the_budget_is_inclusive_and_long_baskets_are_cheap_if_asked_rightly():
    baskets = [list(range(300))] * 2
    assert assay.itemsets(baskets, min_count=2, max_length=2, max_results=comb(301, 2)).height == comb(301, 2)
    with pytest.raises(AssayError, match="Use a lower --max-length or --kind closed"):
        assay.itemsets(baskets, min_support=0.5)
    assert assay.itemsets(baskets, min_count=1, kind="closed").rows() == [(list(range(300)), 2, 1)]


def test_no_result_keeps_the_columns_and_their_types():
    for function in (assay.itemsets, assay.associations):
        empty = function([["tea", "jam"]], min_count=2)
        assert empty.is_empty() and empty.schema == function([["tea", "jam"]], min_count=1).schema


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either --min-support"),
        ({"min_support": 0.1, "min_count": 1}, "either --min-support"),
        ({"min_support": 5}, "For 5%, give 0.05"),
        ({"min_support": float("nan")}, "between 0 and 1"),
        ({"min_count": 0}, "at least 1"),
        ({"min_count": 1, "kind": "open"}, "all, closed or maximal"),
        ({"min_count": 1, "max_length": 0}, "at least 1"),
        ({"min_count": 1, "item_column": "a"}, "--basket-column with --item-column"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(UsageError, match=message):
        assay.itemsets([["tea"]], **options)


@pytest.mark.parametrize("seed", range(4))
def test_many_baskets_and_many_parts_equal_brute_force(seed, either_search, monkeypatch):
    monkeypatch.setattr("assay.algorithms.families._RESULTS_PER_PART", 9)
    monkeypatch.setattr("assay.mining.baskets._ITEMS_PER_PART", 7)
    monkeypatch.setattr("assay.io.baskets._AT_A_TIME", 50)
    chance = random.Random(seed)
    shares = {f"item {'long ' * number}": chance.uniform(0.1, 0.9) for number in range(7)}
    baskets = [[name for name, share in shares.items() if chance.random() < share] for _ in range(333)]
    baskets = [[*basket, "twin"] if "item " in basket else basket for basket in baskets]
    found = assay.itemsets(baskets, min_count=5)
    subsets = (subset for basket in baskets for size in range(1, 9) for subset in combinations(sorted(basket), size))
    expected = {subset: count for subset, count in Counter(subsets).items() if count >= 5}
    assert sorted((tuple(items), count) for items, count, _ in found.rows()) == sorted(expected.items())
    order = [(-count, len(items)) for items, count, _ in found.rows()]
    assert order == sorted(order)


@pytest.mark.parametrize(
    ("baskets", "items"),
    [
        ([[1, 2], [2.5]], ["1", "2", "2.5"]),
        ([[1], [2**40]], [1, 2**40]),
        ([["a", None], [], ["b", float("nan")]], ["a", "b"]),
        ([["a"], ["b"], [7]], ["7", "a", "b"]),
        ([[], {"a"}, ("b", None)], ["a", "b"]),
        ([[1, True], [0, False]], ["0", "1", "False", "True"]),
        ([pd.Series([1, 2], index=[5, 6]), pd.Series([3], index=[7])], [1, 2, 3]),
        ([pd.Series(["a", "b"], index=[5, 6]), pd.Series(["c"], index=[7])], ["a", "b", "c"]),
        ([["a", pd.NA], ["b"]], ["a", "b"]),
        ([np.array(["2020-01-02"], "M8[D]")], ["2020-01-02"]),
    ],
)
def test_items_of_mixed_kinds_keep_their_values(baskets, items, monkeypatch):
    monkeypatch.setattr("assay.io.baskets._AT_A_TIME", 1)
    assert assay.itemsets(baskets, min_count=1, max_length=1)["items"].explode().sort().to_list() == items
