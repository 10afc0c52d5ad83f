"""Learned rules as plain data, and what they predict. Each row's result depends on that row alone."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from assay.core.conditions import Condition, Dialect, Rule, sql_value, value_text
from assay.core.stored import Array, DType, Value
from assay.mining.rules.options import RuleOptions

FULL_VOTE = 1_000
"""Votes are whole numbers, so that SQL adds them up to the same ties."""
_CELLS_A_BATCH = 20_000_000
_NUDGE = 1e-12
"""Makes the predicted class the likeliest where there is a tie."""


def smoothed(share: Any, rows: Any, classes: int) -> Any:
    """A share of some rows after two more are spread over the classes: Laplace's correction, if there are two."""
    return (share * rows + 2 / classes) / (rows + 2)


@dataclass(frozen=True)
class LearnedRule(Rule):
    """A rule with the training rows that it decides: those that it covers and no earlier rule of its list does."""

    coverage: int = 0
    """The number of these rows."""
    weights: tuple[float, ...] = ()
    """Their weight in each class of the rule's list. Without a weight column, a row weighs 1."""
    precision: float | None = None
    """The share of that weight which is predicted rightly."""
    vote: int = 0
    """What the rule gives its class in a pairwise vote."""


@dataclass(frozen=True)
class RuleList:
    """Rules that are tried in order. The last has no condition."""

    classes: tuple[Value, ...]
    """The classes that it tells apart, sorted."""
    rules: tuple[LearnedRule, ...]

    def __post_init__(self) -> None:
        if [bool(rule.conditions) for rule in self.rules] != [*[True] * (len(self.rules) - 1), False]:
            raise ValueError("the last rule of a list, and only that, must have no condition")
        if any(r.prediction not in self.classes or len(r.weights) != len(self.classes) for r in self.rules):
            raise ValueError("a rule does not match the classes of its list")

    @property
    def title(self) -> str:
        return " or ".join(map(value_text, self.classes))

    def fired(self, passed: dict[Condition, pl.Series], height: int) -> Array:
        """The place of the first rule that covers each row, given each condition's verdicts."""
        places = np.full(height, len(self.rules) - 1)
        for place in reversed(range(len(self.rules) - 1)):
            covers = reduce(operator.and_, (passed[condition] for condition in self.rules[place].conditions))
            places[covers.to_numpy()] = place
        return places

    @cached_property
    def probabilities(self) -> Array:
        """Rules × classes."""
        weights, rows = np.array([r.weights for r in self.rules]), np.array([[r.coverage] for r in self.rules])
        shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        shares = smoothed(shares, rows, len(self.classes))
        shares[range(len(shares)), [self.classes.index(r.prediction) for r in self.rules]] *= 1 + _NUDGE
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def sql(self, results: list[str], dialect: Dialect, separator: str) -> str:
        """A `CASE` with one of `results` for each rule."""
        branches = [f"WHEN {r.sql(dialect)} THEN {result}" for r, result in zip(self.rules, results, strict=True)]
        return separator.join(["CASE", *(branches[:-1] or branches), f"ELSE {results[-1]}"]) + f"{separator[0]}END"


@dataclass(frozen=True)
class RuleModel:
    """One list of rules for all classes, or lists for pairs of classes that vote."""

    target: str
    dtype: DType
    classes: list[Value]
    """Sorted. A tied vote goes to the first."""
    lists: list[RuleList]
    options: RuleOptions
    unused: dict[str, str]
    """Why columns were not used."""

    def __post_init__(self) -> None:
        wanted = set(combinations(self.classes, 2)) if self.votes else {tuple(self.classes)}
        if {rules.classes for rules in self.lists} != wanted:
            raise ValueError("the lists of rules do not match the classes")

    @cached_property
    def rules(self) -> list[LearnedRule]:
        return [rule for rules in self.lists for rule in rules.rules]

    @cached_property
    def conditions(self) -> list[Condition]:
        return list(dict.fromkeys(condition for rule in self.rules for condition in rule.conditions))

    @property
    def columns(self) -> list[str]:
        """The columns that the rules test."""
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    @property
    def votes(self) -> bool:
        return len(self.lists) > 1

    def predict(self, frame: pl.DataFrame) -> pl.DataFrame:
        """`prediction`, its `confidence`, and the text of the `rule` that decided."""
        parts = [
            (fired, chances[np.arange(len(fired)), self._class_of[fired]]) for fired, chances in self._decided(frame)
        ]
        fired, confidence = map(np.concatenate, zip(*parts, strict=True))
        texts = [f"{rules.title}: {r}" if self.votes else str(r) for rules in self.lists for r in rules.rules]
        prediction = pl.Series(self.classes, dtype=self.dtype).gather(self._class_of[fired])
        return pl.DataFrame(
            {"prediction": prediction, "confidence": confidence, "rule": pl.Series(texts).gather(fired)}
        )

    def scores(self, frame: pl.DataFrame) -> tuple[Array, Array]:
        """Each row's class, as a place among `classes`, and the probability of every class."""
        fired, chances = map(np.concatenate, zip(*self._decided(frame), strict=True))
        return self._class_of[fired], chances

    def decided_by(self, place: int, frame: pl.DataFrame) -> pl.DataFrame:
        """Of the rows of its list's classes, those that the rule at this place of `rules` is the first to fit."""
        rules, within = [(rules, within) for rules in self.lists for within in range(len(rules.rules))][place]
        frame = frame.filter(pl.col(self.target).is_in(rules.classes))
        passed = {c: frame.select(c.expr()).to_series() for rule in rules.rules for c in rule.conditions}
        return frame.filter(rules.fired(passed, frame.height) == within)

    def sql(self, dialect: Dialect = "sqlite") -> str:
        """A `CASE` expression that gives the prediction."""
        labels = [sql_value(label, dialect) for label in self.classes]
        if not self.votes:
            return self.lists[0].sql([labels[place] for place in self._class_of], dialect, "\n  ")
        # Each total is scaled up and carries its class as a remainder, so one maximum finds the winner and breaks ties.
        totals, size = [], len(labels)
        for place, label in enumerate(self.classes):
            votes = [
                rules.sql([str(r.vote if r.prediction == label else 0) for r in rules.rules], dialect, " ")
                for rules in self.lists
                if label in rules.classes
            ]
            totals.append(f"\n  {size - 1 - place} + {size} * (\n    " + "\n    + ".join(votes) + ")")
        winners = "".join(f"\n  WHEN {size - 1 - place} THEN {label}" for place, label in enumerate(labels))
        return f"CASE {'MAX' if dialect == 'sqlite' else 'GREATEST'}({','.join(totals)}\n) % {size}{winners}\nEND"

    @cached_property
    def _places(self) -> dict[Value, int]:
        return {label: place for place, label in enumerate(self.classes)}

    @cached_property
    def _class_of(self) -> Array:
        return np.array([self._places[rule.prediction] for rule in self.rules])

    def _decided(self, frame: pl.DataFrame) -> Iterator[tuple[Array, Array]]:
        """For each batch of rows, the deciding rule of each and the probabilities."""
        tests = [condition.expr().alias(str(place)) for place, condition in enumerate(self.conditions)]
        rows = _CELLS_A_BATCH // (len(self.lists) + len(self.classes) + len(tests) // 32) + 1
        for start in range(0, max(1, frame.height), rows):
            batch = frame.slice(start, rows)
            passed = dict(zip(self.conditions, batch.select(tests), strict=True))
            fired = [rules.fired(passed, batch.height) for rules in self.lists]
            yield self._voted(fired) if self.votes else (fired[0], self.lists[0].probabilities[fired[0]])

    def _voted(self, fired: list[Array]) -> tuple[Array, Array]:
        rows, votes = np.arange(len(fired[0])), np.array([rule.vote for rule in self.rules])
        pairs = [[self._places[label] for label in rules.classes] for rules in self.lists]
        starts = np.cumsum([0, *(len(rules.rules) for rules in self.lists[:-1])])
        voters = [start + places for start, places in zip(starts, fired, strict=True)]
        totals = np.zeros((len(self.classes), len(rows)), np.int64)
        for voter in voters:
            totals[self._class_of[voter], rows] += votes[voter]
        # The rule to name is the winner's surest against the strongest class that it beat.
        winners, deciding, strongest = totals.argmax(axis=0), np.zeros(len(rows), int), np.full(len(rows), -1)
        for (one, other), voter in zip(pairs, voters, strict=True):
            strength = (totals[one] + totals[other]) * (FULL_VOTE + 1) + votes[voter]
            better = np.flatnonzero((self._class_of[voter] == winners) & (strength > strongest))
            deciding[better], strongest[better] = voter[better], strength[better]
        # A class is as likely as it is against its hardest rival.
        duels, chances = defaultdict(list), np.ones(totals.shape)
        for pair, rules, places in zip(pairs, self.lists, fired, strict=True):
            duels[tuple(pair)].append(rules.probabilities[places, 0])
        for (one, other), shares in duels.items():
            share = np.mean(shares, axis=0)
            chances[one], chances[other] = np.minimum(chances[one], share), np.minimum(chances[other], 1 - share)
        if not self.options.costs:  # The vote has the last word on which class is the likeliest.
            top = chances.argmax(axis=0)
            chances[top, rows], chances[winners, rows] = chances[winners, rows], chances[top, rows] * (1 + _NUDGE)
        return deciding, (chances / chances.sum(axis=0)).T
