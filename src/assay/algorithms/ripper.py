"""Rules that tell one class from the rest, by separate and conquer.

`covering` is the plain method. `irep` follows Fürnkranz and Widmer, "Incremental reduced error pruning" (1994), and
`ripper` follows Cohen, "Fast effective rule induction" (1995). Weights should average 1, since bits count rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from assay.algorithms.compiled import inner, kernel
from assay.algorithms.rule_growing import grow
from assay.algorithms.rule_kernels import Array, Examples, count_in, prefix_tallies, tuned
from assay.algorithms.rule_sets import (
    ACCURACY,
    PRECISION,
    Limits,
    RuleSet,
    bits_of,
    bits_with,
    dealt,
    is_open,
    learned,
    no_rules,
    no_tests,
    put,
    rule_of,
    taken,
)
from assay.algorithms.threads import in_parallel

THREADED_ROWS = 5_000
"""Below this, threads mostly wait for each other's Python code."""
_SURPLUS_BITS = 64
_PASSES = 2


@dataclass(frozen=True)
class Search:
    limits: Limits
    seed: Sequence[int]
    starts: int = 1
    """How often RIPPER starts afresh. The rule set with the shortest description is kept."""
    patience: int = 1
    """How many bad rules end a round of RIPPER's adding. Each has its own split, so the first may be bad luck."""

    @property
    def seeds(self) -> list[int]:
        """One for each start."""
        return [int(seed) for seed in np.random.SeedSequence(self.seed).generate_state(self.starts, np.uint64) >> 1]


def covering(examples: Examples, search: Search) -> list[Array]:
    """Grow each rule until it covers no negative row. On consistent data the rules make no error."""
    return _covering(examples, search.limits, search.seeds[0])


def irep(examples: Examples, search: Search) -> list[Array]:
    """Grow each rule on two thirds of the rows and prune it on the rest, until one is wrong there as often as right."""
    return _irep(examples, search.limits, search.seeds[0])


def ripper(examples: Examples, search: Search) -> list[Array]:
    """Add pruned rules while the description stays short, then revise each rule in the light of the others."""
    each = in_parallel if len(examples.weights) >= THREADED_ROWS else map
    runs = each(lambda seed: _ripper(examples, search.limits, seed, search.patience), search.seeds)
    return min(runs, key=lambda run: run[0])[1]


@kernel
def _covering(examples: Examples, limits: Limits, seed: int) -> list[Array]:
    found = no_rules(examples, limits, seed)
    while is_open(found):
        rows = np.flatnonzero(found.covers == 0).astype(np.uint32)
        tests = grow(examples, rows, no_tests(), limits.tests, limits.least)
        if not len(tests):
            break
        rule = rule_of(examples, found, tests)
        if rule.p > rule.n:
            put(found, len(found.rules), rule)
        else:  # These positive rows cannot be told from more negative ones, so they are given up.
            count_in(found.covers, rule.rows[examples.positive[rule.rows] == 1], 1)
    return [rule.tests for rule in found.rules]


@kernel
def _irep(examples: Examples, limits: Limits, seed: int) -> list[Array]:
    found = no_rules(examples, limits, seed)
    while is_open(found):
        growing, pruning = dealt(examples, found, found.covers)
        tests = learned(examples, found, growing, pruning, no_tests(), ACCURACY)
        if not len(tests):
            break
        rule, held = rule_of(examples, found, tests), prefix_tallies(examples, pruning, tests, found.covers)[-1]
        if (held[1] > 0 and held[0] <= held[1]) or rule.p <= rule.n:
            break
        put(found, len(found.rules), rule)
    return [rule.tests for rule in found.rules]


@kernel
def _ripper(examples: Examples, limits: Limits, seed: int, patience: int) -> tuple[float, list[Array]]:
    """One start: its description length, and its rules."""
    found = no_rules(examples, limits, seed)
    _add_rules(examples, found, patience)
    for _ in range(_PASSES):
        _optimise(examples, found)
        _add_rules(examples, found, patience)
        _drop_rules(examples, found)
    bits = bits_of(found)
    for place in range(len(found.rules)):  # Settle the cuts on all rows, where growing saw two thirds of them.
        tests = tuned(examples, taken(examples, found, place).tests, found.covers)
        put(found, place, rule_of(examples, found, tests))
    _drop_rules(examples, found)
    return bits, [rule.tests for rule in found.rules]


@inner
def _add_rules(examples: Examples, found: RuleSet, patience: int) -> None:
    shortest, failures = bits_of(found), 0
    while is_open(found) and failures < patience:
        growing, pruning = dealt(examples, found, found.covers)
        rule = rule_of(examples, found, learned(examples, found, growing, pruning, no_tests(), PRECISION))
        if not len(rule.tests) or rule.p <= rule.n or bits_with(found, rule) > shortest + _SURPLUS_BITS:
            failures += 1
        else:
            put(found, len(found.rules), rule)
            shortest = min(shortest, bits_of(found))


@inner
def _optimise(examples: Examples, found: RuleSet) -> None:
    """In place of each rule, take the shortest to describe of itself, a revision and a replacement."""
    earlier = np.zeros(len(found.covers), np.int32)
    for place in range(len(found.rules)):
        best = taken(examples, found, place)
        growing, pruning = dealt(examples, found, earlier)
        for start in (best.tests, no_tests()):
            rule = rule_of(examples, found, learned(examples, found, growing, pruning, start, ACCURACY))
            if len(rule.tests) and bits_with(found, rule) < bits_with(found, best):
                best = rule
        put(found, place, best)
        count_in(earlier, best.rows, 1)


@inner
def _drop_rules(examples: Examples, found: RuleSet) -> None:
    for place in range(len(found.rules) - 1, -1, -1):
        rule = taken(examples, found, place)
        if bits_with(found, rule) < bits_of(found) and rule.p > rule.n:
            put(found, place, rule)
