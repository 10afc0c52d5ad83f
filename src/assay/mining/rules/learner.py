"""Many classes become problems of two, and the tests that solve them become lists of readable rules."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np

from assay.algorithms import ripper
from assay.algorithms.oner import oner
from assay.algorithms.rule_kernels import NO_TESTS, Array, covered
from assay.algorithms.rule_sets import Limits
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.progress import task
from assay.mining.rules.model import FULL_VOTE, LearnedRule, RuleList, RuleModel, smoothed
from assay.mining.rules.options import RuleOptions
from assay.mining.rules.training import Training

Answer = TypeVar("Answer")
Draft = list[tuple[Array, int]]
"""The tests and the class of each rule."""
MOST_PAIRWISE_CLASSES = 100
_METHODS = {"ripper": ripper.ripper, "irep": ripper.irep, "covering": ripper.covering}
_FEW_ROWS, _MANY_ROWS = 4_000, 10_000
_MOST_REPEATS = 100_000


class _Placed(NamedTuple):
    """A rule in its list, with the rows that it decides."""

    tests: Array
    label: int
    rows: Array
    weights: Array
    """By class."""


class _Effort(NamedTuple):
    starts: int = 1
    patience: int = 1
    strictness: float = 0.5


def _effort(rows: float, options: RuleOptions) -> _Effort:
    """RIPPER's settings. Starts and patience make up for unlucky splits, which votes average out by themselves."""
    if options.multiclass == "pairwise":
        return _Effort()
    if rows <= _FEW_ROWS:  # Here more rules mostly fit noise, and fresh starts cost little.
        return _Effort(starts=4, strictness=0.6)
    return _Effort(starts=1 if rows < _MANY_ROWS else 2, patience=3)


class Learner:
    """Classes are places among `Training.classes`. In a sequence of them, the last is the one to fall back on."""

    def __init__(self, training: Training, options: RuleOptions, seed: int) -> None:
        self.training, self.options, self.seed = training, options, seed
        costs, places = 1 - np.eye(len(training.classes)), {label: at for at, label in enumerate(training.classes)}
        for true, predicted, cost in options.costs:
            if true in places and predicted in places:
                costs[places[true], places[predicted]] = cost
        self.regrets = np.maximum(costs - costs.diagonal()[:, None], 0)
        """How much more each prediction costs than the right one, by true class."""
        self.sizes = np.bincount(training.labels, training.weights)
        self.effort = _effort(training.counts.sum(), options)

    def model(self) -> RuleModel:
        training = self.training
        order: list[int] = np.argsort(self.sizes * self.regrets.sum(axis=1), kind="stable").tolist()
        if self.options.multiclass == "pairwise" and len(order) > 1:
            if len(order) > MOST_PAIRWISE_CLASSES:
                raise AssayError(
                    f'"{plain(training.target.name)}" has {len(order):,} classes, and pairwise voting takes at most '
                    f"{MOST_PAIRWISE_CLASSES}. Use ordered lists, or group the classes."
                )
            # Each pair is learned both ways round: the double round robin of Fürnkranz (2002).
            pairs = [pair[::way] for pair in combinations(sorted(order), 2) for way in (1, -1)]
            lists = self._solved(lambda pair: self._list(pair, self._draft(pair)), pairs)
        else:
            steps = min(1, len(order) - 1) if self.options.method == "oner" else len(order) - 1
            drafts = self._solved(self._draft, [order[place:] for place in range(steps)])
            lists = [self._list(order, [rule for draft in drafts for rule in draft])]
        classes = training.classes
        return RuleModel(training.target.name, classes.dtype, classes.to_list(), lists, self.options, training.unused)

    def _solved(self, solve: Callable[[Sequence[int]], Answer], problems: Sequence[Sequence[int]]) -> list[Answer]:
        answers = []
        with task("Learning rules", len(problems)) as advance:
            for answer in self.training.each(solve, problems):
                answers.append(answer)
                advance()
        return answers

    def _rows(self, classes: Sequence[int]) -> Array:
        if len(classes) == len(self.sizes):
            return np.arange(self.training.height)
        wanted = np.zeros(len(self.sizes), bool)
        wanted[list(classes)] = True
        return np.flatnonzero(wanted[self.training.labels])

    def _draft(self, classes: Sequence[int]) -> Draft:
        """Rules for the first class against the others; OneR's are for all but the last."""
        training, options, (own, *others) = self.training, self.options, classes
        rows, stakes = self._rows(classes), self.regrets[:, own].copy()
        stakes[own] = np.average(self.regrets[own, others], weights=self.sizes[others])
        if options.method == "oner":
            stakes = self.regrets[:, classes].sum(axis=1)
        # The rows of a frequency table are repeated, so that each can be both grown and pruned on.
        counts = training.counts[rows]
        repeats = np.ceil(counts * min(1, _MOST_REPEATS / counts.sum())).astype(int)
        weights = (training.weights[rows] * stakes[training.labels[rows]] / repeats).repeat(repeats)
        if not (training.coded.features and weights.any()):
            return []
        rows, weights = rows.repeat(repeats), weights / weights.mean()
        labels = training.labels[rows]
        if options.method == "oner":
            return oner(training.coded.ranks_of(rows), training.coded.ordered, labels, weights, classes[-1])
        positive = labels == own
        least = (options.fewest_rows - 0.5) * weights[positive].sum() / training.counts[training.labels == own].sum()
        starts, patience, strictness = self.effort
        most, least = float(options.max_rules or math.inf), float(least if options.fewest_rows > 1 else 0)
        limits = Limits(options.most_conditions, most, least, strictness)
        search = ripper.Search(limits, [self.seed, own, others[0]], starts, patience)
        found = _METHODS[options.method](training.coded.examples(rows, positive, weights), search)
        return [(tests, own) for tests in found]

    def _list(self, classes: Sequence[int], draft: Draft) -> RuleList:
        """The drafted rules that earn a place, in words, with what they do on the training rows of these classes."""
        training, rows, most = self.training, self._rows(classes), self.options.max_rules
        ranks, own = training.coded.ranks_of(rows), sorted(classes)
        placed = self._placed(classes, draft, rows, ranks)
        if most and len(placed) - 1 > most:
            changes = [(self.regrets[:, p.label] - self.regrets[:, classes[-1]]) @ p.weights for p in placed[:-1]]
            kept = sorted(np.argsort(changes, kind="stable")[:most])
            placed = self._placed(classes, [placed[place][:2] for place in kept], rows, ranks)
        while len(placed) > 1 and placed[-2].label == placed[-1].label:
            last, needless = placed.pop(), placed.pop()
            placed.append(
                last._replace(rows=np.append(last.rows, needless.rows), weights=last.weights + needless.weights)
            )
        rules, reaching = [], np.ones(len(rows), bool)
        for tests, label, decided, weights in placed:
            conditions = training.coded.conditions(tests, ranks, reaching) if len(tests) else ()
            reaching[decided] = False
            coverage = int(training.counts[rows[decided]].sum())
            precision = float(weights[label] / weights.sum()) if coverage else None
            losses = weights @ self.regrets[:, own]
            sure = 1 - losses[own.index(label)] / losses.sum() if losses.any() else 0.5
            vote = round(FULL_VOTE * smoothed(sure, coverage, 2))
            rules.append(
                LearnedRule(
                    conditions, training.classes[label], coverage, tuple(weights[own].tolist()), precision, vote
                )
            )
        return RuleList(tuple(training.classes[label] for label in own), tuple(rules))

    def _placed(self, classes: Sequence[int], draft: Draft, rows: Array, ranks: Array) -> list[_Placed]:
        """Each rule that decides enough rows, then a last one for the rest. Each predicts what costs least there."""
        training, placed, reaching = self.training, [], np.ones(len(rows), bool)
        for tests, label in [*draft, (NO_TESTS, classes[-1])]:
            decided = covered(ranks, tests)
            decided = decided[reaching[decided]]
            source = rows[decided]
            if len(tests) and training.counts[source].sum() < self.options.fewest_rows:
                continue
            reaching[decided] = False
            weights = np.bincount(training.labels[source], training.weights[source], len(self.sizes)).astype(float)
            label = min([label, *reversed(classes)], key=(weights @ self.regrets).__getitem__)
            placed.append(_Placed(tests, label, decided, weights))
        return placed
