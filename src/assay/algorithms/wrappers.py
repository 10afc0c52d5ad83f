"""Searches for the features with which a model does best in cross-validation (Kohavi and John, 1997).

A feature may own several columns of the matrix, as a label owns its indicators. Each search yields its subsets in turn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.models import estimator
from assay.algorithms.splits import k_fold

Array = NDArray[Any]
Subset = list[int]
_ONE_BY_ONE = 30


@dataclass(frozen=True)
class Trial:
    """Rows with no gaps, and how models are tried on them. `target` holds class codes from 0, or numbers."""

    values: Array
    owners: Array
    target: Array
    classes: bool
    model: str
    folds: int
    seed: int

    @cached_property
    def _splits(self) -> list[tuple[Array, Array]]:
        splits = k_fold(len(self.target), self.folds, self.seed, self.target if self.classes else None)
        return [(split.train, split.test) for split in splits]

    @cached_property
    def truth(self) -> Array:
        """Rows × outputs: the indicators of the classes, or the number."""
        return np.eye(self.target.max() + 1)[self.target] if self.classes else self.target[:, None]

    def _fitted(self, values: Array, target: Array) -> Any:
        name = self.model if values.shape[1] and np.ptp(target) else "majority"
        return estimator(name, classes=self.classes, rows=len(target), seed=self.seed).fit(values, target)

    def _squared_error(self, model: Any, values: Array, rows: Array) -> float:
        if not self.classes:
            return float(((model.predict(values) - self.target[rows]) ** 2).sum())
        misses = self.truth[rows]
        misses[:, model.classes_] -= model.predict_proba(values)
        return float((misses**2).sum())

    def score(self, subset: Subset) -> float:
        """The share of the squared error that a model of these features removes on unseen rows.

        For classes, the error is that of the predicted probabilities, which shows gains that accuracy is blind to.
        """
        values = self.values[:, np.isin(self.owners, subset)]
        error = sum(
            self._squared_error(self._fitted(values[train], self.target[train]), values[test], test)
            for train, test in self._splits
        )
        return 1 - error / float(self.truth.var(axis=0).sum() * len(self.truth))

    def importances(self, subset: Subset) -> Array:
        """What each of these features means to a model of them all: its weights, or else the harm of shuffling it."""
        used = np.isin(self.owners, subset)
        values, owners = self.values[:, used], self.owners[used]
        if self.model in ("linear", "tree", "forest"):
            model = self._fitted(values, self.target)
            linear = self.model == "linear"
            weights = (np.atleast_2d(model[-1].coef_) ** 2).sum(axis=0) if linear else model.feature_importances_
            return np.bincount(owners, weights, max(subset) + 1)[subset]
        train, test = self._splits[0]
        model, unseen = self._fitted(values[train], self.target[train]), values[test]
        shuffled = unseen[np.argsort(np.random.PCG64(self.seed).random_raw(len(test)))]
        return np.array([self._squared_error(model, np.where(owners == f, shuffled, unseen), test) for f in subset])


def forward(trial: Trial, features: Sequence[int]) -> Iterator[tuple[Subset, float]]:
    """Adds the feature that helps most, until all are in."""
    chosen: Subset = []
    while waiting := [feature for feature in features if feature not in chosen]:
        chosen, score = _best(trial, [[*chosen, feature] for feature in waiting])
        yield chosen, score


def backward(trial: Trial, features: Sequence[int]) -> Iterator[tuple[Subset, float]]:
    """Starts with all features, and removes the one that is missed least, until one is left."""
    chosen = list(features)
    yield chosen, trial.score(chosen)
    while len(chosen) > 1:
        chosen, score = _best(trial, [[f for f in chosen if f != gone] for gone in reversed(chosen)])
        yield chosen, score


def eliminate(trial: Trial, features: Sequence[int], least: int) -> Iterator[Subset]:
    """Recursive elimination (Guyon and others, 2002): refits, and removes what the model leans on least."""
    chosen = list(features)
    yield chosen
    while len(chosen) > least:
        going = min(len(chosen) // 10 if len(chosen) > _ONE_BY_ONE else 1, len(chosen) - least)
        chosen = [chosen[place] for place in sorted(np.argsort(-trial.importances(chosen), kind="stable")[:-going])]
        yield chosen


def _best(trial: Trial, subsets: list[Subset]) -> tuple[Subset, float]:
    scores = [round(trial.score(subset), 10) for subset in subsets]
    return subsets[int(np.argmax(scores))], max(scores)
