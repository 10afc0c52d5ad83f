from itertools import combinations
from random import Random

import polars as pl
import pytest
from rapidfuzz.distance import Indel

from assay.algorithms.matching import candidate_pairs, originals, similar_rows


def people(number, seed=0):
    chance = Random(seed)

    def word():
        return "".join(chance.choices("abcdefghijklmnop", k=8))

    return [(word(), word(), chance.randrange(50)) for _ in range(number)]


def mistyped(rows, seed=1):
    chance = Random(seed)
    return [(name[: (at := chance.randrange(8))] + "z" + name[at + 1 :], town, age) for name, town, age in rows]


def frame(rows):
    return pl.DataFrame(rows, ["name", "town", "age"], orient="row")


def test_it_finds_what_comparing_all_pairs_finds():
    rows = people(150) + mistyped(people(40))

    def similarity(a, b):
        return (Indel.normalized_similarity(a[0], b[0]) + Indel.normalized_similarity(a[1], b[1]) + (a[2] == b[2])) / 3

    every = {(i, j): similarity(rows[i], rows[j]) for i, j in combinations(range(len(rows)), 2)}
    found = {(left, right): score for left, right, score in similar_rows(frame(rows), least=0.9).iter_rows()}
    assert len(found) == 40
    assert found == pytest.approx({pair: score for pair, score in every.items() if score >= 0.9})


def test_two_tables_are_matched_across_and_not_within():
    rows = people(500)
    found = similar_rows(frame(rows + rows[:1]), frame(mistyped(rows)[::-1]), least=0.9)
    assert found.select("left", "right").rows() == [(i, 499 - i) for i in range(500)] + [(500, 499)]


def test_candidates_grow_with_the_rows_even_if_all_are_alike():
    alike = pl.DataFrame({"name": ["same"] * 2000, "town": ["one", "two"] * 1000})
    assert candidate_pairs(alike).height < 20 * 2000


def test_gaps_and_weights():
    rows = pl.DataFrame({"a": ["x", "x"], "b": [1, None], "c": [None, None]}, {"a": pl.String, "b": int, "c": int})
    assert similar_rows(rows, least=0.1)["similarity"].item() == 0.75
    assert similar_rows(rows, least=0.1, weights={"a": 3, "b": 1})["similarity"].item() == 0.875


def test_likeness_is_not_passed_along_a_chain():
    assert originals(pl.DataFrame({"left": [0, 1], "right": [1, 2]})) == {1: 0}
