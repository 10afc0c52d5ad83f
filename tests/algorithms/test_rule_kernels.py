import math

import numpy as np
import polars as pl
import pytest

from assay.algorithms import rule_growing
from assay.algorithms import rule_kernels as kernels
from assay.algorithms.compiled import kernel
from assay.algorithms.rule_kernels import NO_TESTS, NOTHING, TOP
from assay.core.kinds import infer_schema
from assay.mining.rules.coding import Coded, features_of

# Python cannot call the inner parts of kernels as they are.
grow = kernel(rule_growing.grow.py_func)
split = kernel(kernels.split.py_func)


def problem(seed, rows, distinct):
    chance = np.random.default_rng(seed)
    frame = pl.DataFrame({"x": chance.integers(distinct, size=rows) * 1.0, "c": chance.choice(list("abcd"), rows)})
    frame = frame.with_columns(pl.when(pl.lit(chance.random(rows) > 0.2)).then(name) for name in frame.columns)
    coded = Coded(features_of(frame, list(infer_schema(frame)), map), rows)
    return coded.examples(np.arange(rows), chance.random(rows) < 0.4, chance.random(rows) + 0.5)


def passing(examples, feature, low, high, skip):
    ranks = examples.ranks[feature]
    return (ranks >= low) & (ranks <= high) & (ranks != skip)


@pytest.mark.parametrize("seed", range(25))
def test_the_first_test_has_the_most_gain_of_all(seed):
    examples = problem(seed, 80, 20)
    positive, weights = examples.positive == 1, examples.weights

    def gain(test):
        kept = passing(examples, *test)
        p, prior = weights[kept & positive].sum(), (weights[positive].sum() + 1) / (weights.sum() + 1)
        return p * math.log((p + 1) / (weights[kept].sum() + 1) / prior) * (1 if test[3] == NOTHING else 0.6)

    every = [(0, *span, NOTHING) for cut in range(20) for span in ((0, cut), (cut, TOP))]
    every += [test for level in range(4) for test in ((1, level, level, NOTHING), (1, 0, TOP, level))]
    every += [(feature, *span, NOTHING) for feature in (0, 1) for span in ((-1, -1), (0, TOP))]
    (found,) = grow(examples, np.arange(80, dtype=np.uint32), NO_TESTS, 1, 0.0)
    assert gain(found) == pytest.approx(max(map(gain, every)))


@pytest.mark.parametrize("rows", [1, 7, 2048, 5001])
def test_covered_rows_across_blocks(rows):
    examples, rule = problem(0, rows, 9), np.array([(0, 0, 5, NOTHING), (1, 0, TOP, 2)], np.int32)
    expected = np.flatnonzero(passing(examples, *rule[0]) & passing(examples, *rule[1]))
    assert kernels.covered(examples.ranks, rule).tolist() == expected.tolist()


def test_a_split_deals_a_third_of_each_class_of_the_uncovered_rows():
    covers, positive = np.repeat(np.int32([0, 1]), [90, 10]), np.repeat(np.uint8([1, 0]), [30, 70])
    held = np.zeros(100)
    for seed in range(600):
        growing, pruning = split(covers, positive, seed * 2**40 + 1)
        assert sorted([*growing, *pruning]) == list(range(90))
        assert np.bincount(positive[pruning]).tolist() == [20, 10]
        held[pruning] += 1 / 600
    assert held[:90] == pytest.approx(1 / 3, abs=0.08)
