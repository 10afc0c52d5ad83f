"""Rules that tell one class from the rest, by separate and conquer.

`covering` is the plain method. `irep` follows Fürnkranz and Widmer, "Incremental reduced error pruning" (1994), and
`ripper` follows Cohen, "Fast effective rule induction" (1995). Weights should average 1, since bits count rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from assay.algorithms import rule_kernels as kernels
from assay.algorithms.compiled import kernel
from assay.algorithms.rule_growing import grow
from assay.algorithms.rule_kernels import NO_TESTS, Array, Examples
from assay.algorithms.threads import in_parallel

THREADED_ROWS = 5_000
"""Below this, threads mostly wait for each other's Python code."""
_SURPLUS_BITS = 64
_PASSES = 2
_MOST_VALUES = 512
"""A threshold costs no more bits than a choice among so many, since ones that lie closer are nearly the same test."""
_TINY = 1e-9
_PRECISION, _ACCURACY = range(2)
"""What a rule is pruned for: its own precision, or what it adds to the weight that is predicted rightly."""


@dataclass(frozen=True)
class Search:
    tests: int
    """The most in a rule."""
    rules: float
    """The most rules."""
    least: float
    """The positive weight that a rule must cover."""
    seed: Sequence[int]
    starts: int = 1
    """How often RIPPER starts afresh. The rule set with the shortest description is kept."""
    patience: int = 1
    """How many bad rules end a round of RIPPER's adding. Each has its own split, so the first may be bad luck."""
    strictness: float = 0.5
    """The share of a rule's bits that counts. Cohen takes half, since many tests say nearly the same."""


def covering(examples: Examples, search: Search) -> list[Array]:
    """Grow each rule until it covers no negative row. On consistent data the rules make no error."""
    found = _RuleSet(examples, search)
    while found.open:
        rows = np.flatnonzero(found.covers == 0).astype(np.uint32)
        if not len(tests := grow(examples, rows, NO_TESTS, search.tests, search.least)):
            break
        if (rule := found.rule(tests)).helps:
            found.insert(len(found.rules), rule)
        else:  # These positive rows cannot be told from more negative ones, so they are given up.
            found.covers[rule.rows[examples.positive[rule.rows] == 1]] = 1
    return [rule.tests for rule in found.rules]


def irep(examples: Examples, search: Search) -> list[Array]:
    """Grow each rule on two thirds of the rows and prune it on the rest, until one is wrong there as often as right."""
    found = _RuleSet(examples, search)
    while found.open:
        growing, pruning = found.split(found.covers)
        if (rule := found.learned(growing, pruning, NO_TESTS, _ACCURACY)) is None:
            break
        p, n = kernels.prefix_tallies(examples, pruning, rule.tests, found.covers)[-1]
        if (n > 0 and p <= n) or not rule.helps:
            break
        found.insert(len(found.rules), rule)
    return [rule.tests for rule in found.rules]


def ripper(examples: Examples, search: Search) -> list[Array]:
    """Add pruned rules while the description stays short, then revise each rule in the light of the others."""

    def run(start: int) -> _RuleSet:
        found = _RuleSet(examples, search, start)
        _add_rules(found, search.patience)
        for _ in range(_PASSES):
            _optimise(found)
            _add_rules(found, search.patience)
            _drop_rules(found)
        return found

    runs = (in_parallel if len(examples.weights) >= THREADED_ROWS else map)(run, range(search.starts))
    best = min(runs, key=_RuleSet.bits)
    _tune(best)
    _drop_rules(best)
    return [rule.tests for rule in best.rules]


def _add_rules(found: "_RuleSet", patience: int) -> None:
    shortest, failures = found.bits(), 0
    while found.open and failures < patience:
        rule = found.learned(*found.split(found.covers), NO_TESTS, _PRECISION)
        if rule is None or not rule.helps or found.bits(rule) > shortest + _SURPLUS_BITS:
            failures += 1
        else:
            found.insert(len(found.rules), rule)
            shortest = min(shortest, found.bits())


def _optimise(found: "_RuleSet") -> None:
    """In place of each rule, take the shortest to describe of itself, a revision and a replacement."""
    earlier = np.zeros_like(found.covers)
    for place in range(len(found.rules)):
        rule = found.pop(place)
        growing, pruning = found.split(earlier)
        variants = [found.learned(growing, pruning, start, _ACCURACY) for start in (rule.tests, NO_TESTS)]
        rule = min([rule, *filter(None, variants)], key=found.bits)
        found.insert(place, rule)
        kernels.count_in(earlier, rule.rows, 1)


def _tune(found: "_RuleSet") -> None:
    """Settle the cuts on all rows, where growing saw two thirds of them."""
    for place in range(len(found.rules)):
        found.insert(place, found.tuned(found.pop(place)))


def _drop_rules(found: "_RuleSet") -> None:
    for place in reversed(range(len(found.rules))):
        rule = found.pop(place)
        if found.bits(rule) < found.bits() and rule.helps:
            found.insert(place, rule)


@kernel
def _grown_and_pruned(
    examples: Examples, covers: Array, growing: Array, pruning: Array, start: Array, most: int, least: float, worth: int
) -> tuple[Array, Array, float, float]:
    """One call does it all, since threads lose time whenever they hand the GIL over."""
    tests = grow(examples, growing, start, most, least)
    tallies, best, size = kernels.prefix_tallies(examples, pruning, tests, covers), -np.inf, 0
    for last in range(len(tests)):
        p, n = tallies[last, 0], tallies[last, 1]
        value = (p + 1) / (p + n + 2) if worth == _PRECISION else p - n
        if value > best:
            best, size = value, last + 1
    return kernels.coverage(examples, tests[:size], covers)


def _subset_bits(size: float, chosen: float, chance: float) -> float:
    """The bits that name `chosen` of `size` things, if each was expected to be chosen with this chance."""
    chance = min(max(chance, _TINY), 1 - _TINY)
    return -chosen * math.log2(chance) - (size - chosen) * math.log2(1 - chance)


class _Rule(NamedTuple):
    tests: Array
    rows: Array
    p: float
    n: float
    """The positive and negative weight that it adds to the rule set as that stood when it was made or taken out."""
    bits: float

    @property
    def helps(self) -> bool:
        return self.p > self.n


class _RuleSet:
    """Rules, with running totals of what they cover."""

    def __init__(self, examples: Examples, search: Search, start: int = 0) -> None:
        self._examples, self._search, self._chance = examples, search, np.random.default_rng([*search.seed, start])
        self.rules: list[_Rule] = []
        self.covers = np.zeros(len(examples.weights), np.int32)
        """How many rules cover each row."""
        rows = np.arange(len(self.covers), dtype=np.uint32)
        self._all_p, self._all_n = kernels.tally(examples.positive, examples.weights, rows, self.covers)
        self._p = self._n = self._rule_bits = 0.0
        values = examples.lowest[examples.starts[1:] - 1]
        self._possible_tests = float(np.where(examples.ordered, 2 * values.clip(max=_MOST_VALUES), values).sum())

    @property
    def open(self) -> bool:
        """Whether there is room and use for another rule."""
        return self._all_p - self._p > _TINY and len(self.rules) < self._search.rules

    def split(self, covers: Array) -> tuple[Array, Array]:
        return kernels.split(covers, self._examples.positive, self._chance.bit_generator.random_raw() >> 1)

    def rule(self, tests: Array) -> _Rule:
        return self._priced(*kernels.coverage(self._examples, tests, self.covers))

    def _priced(self, tests: Array, rows: Array, p: float, n: float) -> _Rule:
        size, possible = len(tests), max(self._possible_tests, len(tests))
        bits = math.log2(size) + 2 * math.log2(math.log2(max(size, 2))) + _subset_bits(possible, size, size / possible)
        return _Rule(tests, rows, p, n, bits * self._search.strictness)

    def learned(self, growing: Array, pruning: Array, start: Array, worth: int) -> _Rule | None:
        """A rule grown from `start`, cut back to the tests that are worth most on the uncovered pruning rows."""
        limits = self._search.tests, self._search.least
        found = _grown_and_pruned(self._examples, self.covers, growing, pruning, start, *limits, worth)
        return self._priced(*found) if len(found[0]) else None

    def tuned(self, rule: _Rule) -> _Rule:
        return self.rule(kernels.tuned(self._examples, rule.tests, self.covers))

    def insert(self, place: int, rule: _Rule) -> None:
        """The set must be as it was when the rule was made or taken out."""
        kernels.count_in(self.covers, rule.rows, 1)
        self.rules.insert(place, rule)
        self._count(rule, 1)

    def pop(self, place: int) -> _Rule:
        tests, rows, _, _, bits = self.rules.pop(place)
        p, n = kernels.count_out(self._examples.positive, self._examples.weights, rows, self.covers)
        self._count(rule := _Rule(tests, rows, p, n, bits), -1)
        return rule

    def _count(self, rule: _Rule, sign: int) -> None:
        self._p, self._n = self._p + sign * rule.p, self._n + sign * rule.n
        self._rule_bits += sign * rule.bits

    def bits(self, extra: _Rule | None = None) -> float:
        """The description length of the rules, with an extra one if given, and of their errors (Quinlan, 1995)."""
        p, n, bits = (extra.p, extra.n, extra.bits) if extra else (0.0, 0.0, 0.0)
        total, inside = self._all_p + self._all_n, self._p + p + self._n + n
        outside, wrong, missed = total - inside, self._n + n, self._all_p - self._p - p
        # The larger side's error rate is not sent, but expected from all errors and the positive share.
        share, errors = self._all_p / total, wrong + missed
        if inside > outside:
            rates = share * errors / inside, missed / max(outside, _TINY)
        else:
            rates = wrong / max(inside, _TINY), (1 - share) * errors / outside
        return self._rule_bits + bits + _subset_bits(inside, wrong, rates[0]) + _subset_bits(outside, missed, rates[1])
