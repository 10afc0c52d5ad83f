"""A set of rules with running totals of what they cover, and its description length.

All of it is compiled, so that a whole search runs without the GIL: threads lose time whenever they hand that over.
"""

import math
from typing import NamedTuple

import numpy as np

from assay.algorithms.compiled import inner
from assay.algorithms.rule_growing import grow
from assay.algorithms.rule_kernels import Array, Examples, count_in, covered, prefix_tallies, split, tally

PRECISION, ACCURACY = np.arange(2)  # Numba would compile a function anew for each plain constant.
"""What a rule is pruned for: its own precision, or what it adds to the weight that is predicted rightly."""
_P, _N, _BITS = range(3)
_MOST_VALUES = 512
"""A threshold costs no more bits than a choice among so many, since ones that lie closer are nearly the same test."""
_TINY = 1e-9


class Limits(NamedTuple):
    tests: int
    """The most in a rule."""
    rules: float
    """The most rules."""
    least: float
    """The positive weight that a rule must cover."""
    strictness: float
    """The share of a rule's bits that counts. Cohen takes half, since many tests say nearly the same."""


class Rule(NamedTuple):
    tests: Array
    rows: Array
    p: float
    n: float
    """The positive and negative weight that it adds to the set, as that stood when it was made or taken out."""
    bits: float


class RuleSet(NamedTuple):
    """Change its arrays through functions that take them: Numba may drop `found.covers[row] = 1` as dead code."""

    limits: Limits
    rules: list[Rule]
    covers: Array
    """How many rules cover each row."""
    totals: Array
    """The covered positive and negative weight, and the bits of the rules."""
    all_p: float
    all_n: float
    possible_tests: float
    chance: Array
    """The state of its random numbers."""


@inner
def no_rules(examples: Examples, limits: Limits, seed: int) -> RuleSet:
    rows, covers = np.empty(len(examples.weights), np.uint32), np.zeros(len(examples.weights), np.int32)
    for row in range(len(rows)):
        rows[row] = row
    all_p, all_n = tally(examples.positive, examples.weights, rows, covers)
    possible = 0.0
    for feature in range(len(examples.ordered)):
        values = examples.lowest[examples.starts[feature + 1] - 1]
        possible += 2 * min(values, _MOST_VALUES) if examples.ordered[feature] else values
    rules = [Rule(no_tests(), rows, 0.0, 0.0, 0.0)]  # Numba takes the type of a list from its first item.
    rules.pop(0)
    return RuleSet(limits, rules, covers, np.zeros(3), all_p, all_n, possible, np.full(1, seed))


@inner
def no_tests() -> Array:
    return np.empty((0, 4), np.int32)


@inner
def is_open(found: RuleSet) -> bool:
    """Whether there is room and use for another rule."""
    return bool(found.all_p - found.totals[_P] > _TINY and len(found.rules) < found.limits.rules)


@inner
def dealt(examples: Examples, found: RuleSet, covers: Array) -> tuple[Array, Array]:
    """A new `split` of the rows that these `covers` leave."""
    return split(covers, examples.positive, _drawn(found.chance))


@inner
def _drawn(state: Array) -> int:
    state[0] = (state[0] ^ (state[0] >> 29 & 2**35 - 1)) * 0x2545F4914F6CDD1D + 1
    return int(state[0])


@inner
def rule_of(examples: Examples, found: RuleSet, tests: Array) -> Rule:
    rows, size, possible = covered(examples.ranks, tests), max(len(tests), 1), max(found.possible_tests, len(tests), 1)
    p, n = tally(examples.positive, examples.weights, rows, found.covers)
    bits = math.log2(size) + 2 * math.log2(math.log2(max(size, 2))) + _subset_bits(possible, size, size / possible)
    return Rule(tests, rows, p, n, bits * found.limits.strictness)


@inner
def learned(examples: Examples, found: RuleSet, growing: Array, pruning: Array, start: Array, worth: np.int64) -> Array:
    """Tests grown from `start`, cut back to those that are worth most on the uncovered pruning rows; maybe none."""
    tests = grow(examples, growing, start, found.limits.tests, found.limits.least)
    tallies, best, size = prefix_tallies(examples, pruning, tests, found.covers), -np.inf, 0
    for last in range(len(tests)):
        p, n = tallies[last, 0], tallies[last, 1]
        value = (p + 1) / (p + n + 2) if worth == PRECISION else p - n
        if value > best:
            best, size = value, last + 1
    return tests[:size]


@inner
def put(found: RuleSet, place: int, rule: Rule) -> None:
    """The set must be as it was when the rule was made or taken out."""
    count_in(found.covers, rule.rows, 1)
    found.rules.insert(place, rule)
    _count(found.totals, rule, 1.0)


@inner
def taken(examples: Examples, found: RuleSet, place: int) -> Rule:
    old = found.rules.pop(place)
    count_in(found.covers, old.rows, -1)
    p, n = tally(examples.positive, examples.weights, old.rows, found.covers)
    rule = Rule(old.tests, old.rows, p, n, old.bits)
    _count(found.totals, rule, -1.0)
    return rule


@inner
def _count(totals: Array, rule: Rule, sign: float) -> None:
    totals[_P] += sign * rule.p
    totals[_N] += sign * rule.n
    totals[_BITS] += sign * rule.bits


@inner
def bits_of(found: RuleSet) -> float:
    return _length(found.totals[_P], found.totals[_N], found.totals[_BITS], found.all_p, found.all_n)


@inner
def bits_with(found: RuleSet, rule: Rule) -> float:
    p, n, bits = found.totals[_P] + rule.p, found.totals[_N] + rule.n, found.totals[_BITS] + rule.bits
    return _length(p, n, bits, found.all_p, found.all_n)


@inner
def _length(p: float, n: float, bits: float, all_p: float, all_n: float) -> float:
    """The description length of rules that take `bits` and cover `p` and `n`, and of their errors (Quinlan, 1995)."""
    inside, outside, missed = p + n, all_p + all_n - p - n, all_p - p
    # The larger side's error rate is not sent, but expected from all errors and the positive share.
    share, errors = all_p / (all_p + all_n), n + missed
    if inside > outside:
        rates = share * errors / inside, missed / max(outside, _TINY)
    else:
        rates = n / max(inside, _TINY), (1 - share) * errors / outside
    return bits + _subset_bits(inside, n, rates[0]) + _subset_bits(outside, missed, rates[1])


@inner
def _subset_bits(size: float, chosen: float, chance: float) -> float:
    """The bits that name `chosen` of `size` things, if each was expected to be chosen with this chance."""
    chance = min(max(chance, _TINY), 1 - _TINY)
    return -chosen * math.log2(chance) - (size - chosen) * math.log2(1 - chance)
