"""From predictions to scores with intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assay.algorithms import metrics
from assay.algorithms.metrics import Floats, Interval
from assay.algorithms.splits import Indexes, Split
from assay.core.errors import UsageError
from assay.evaluation.labels import Costs, cost_matrix, find_label, label_text, usual_positive

LOWER_IS_BETTER = ("error", "cost", "rmse", "mae", "fpr", "fnr")
_CURVE_POINTS = 200


@dataclass(frozen=True)
class Predicted:
    """What one model said about some rows: a class's place or a number, and each class's probability if known."""

    rows: Indexes
    values: NDArray[Any]
    chances: Floats | None = None

    @classmethod
    def pooled(cls, parts: Sequence[Predicted]) -> Predicted:
        chances = [part.chances for part in parts if part.chances is not None]
        rows, values = np.concatenate([p.rows for p in parts]), np.concatenate([p.values for p in parts])
        return cls(rows, values, np.concatenate(chances) if chances else None)


@dataclass(frozen=True)
class Scores:
    """Scores by name, which are attributes too, with 95% intervals. The rest is for classes only."""

    values: dict[str, float]
    intervals: dict[str, Interval]
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)
    """Counts by true class, then predicted class."""
    classes: pl.DataFrame | None = None
    """The rates of each class against the rest."""
    roc: pl.DataFrame | None = None

    def __getattr__(self, name: str) -> float:
        values: dict[str, float] = object.__getattribute__(self, "values")
        if name not in values:
            raise AttributeError(f"there is no {name!r} here. The scores are {', '.join(values)}.")
        return values[name]

    def blended(self, other: dict[str, float], weight: float) -> Scores:
        """Every score and interval moved toward another value of it, which gets `weight`."""

        def mix(name: str, value: float) -> float:
            return (1 - weight) * value + weight * other.get(name, math.nan)

        values = {name: mix(name, value) for name, value in self.values.items()}
        intervals = {name: (mix(name, low), mix(name, high)) for name, (low, high) in self.intervals.items()}
        return replace(self, values=values, intervals=intervals)


@dataclass(frozen=True)
class Scorer:
    """The truth about every row, and how to judge predictions of it. `labels` is None for numbers."""

    truth: NDArray[Any]
    labels: Sequence[Any] | None
    units: Indexes
    """Rows of one unit are not independent, which widens the intervals."""
    positive: int | None = None
    costs: Floats | None = None

    @classmethod
    def of(
        cls,
        truth: NDArray[Any],
        labels: Sequence[Any] | None,
        positive: object = None,
        costs: Costs | None = None,
        groups: Indexes | None = None,
    ) -> Scorer:
        """A scorer with the positive class and the costs as the user wrote them."""
        units = np.arange(len(truth)) if groups is None else groups
        if labels is None:
            if positive is not None or costs:
                raise UsageError("a positive class and costs need classes, and these are numbers. See --task classes.")
            return cls(truth, None, units)
        place = usual_positive(labels, truth) if positive is None else find_label(positive, labels)
        return cls(truth, labels, units, place, cost_matrix(costs, labels) if costs else None)

    @property
    def main(self) -> str:
        """The score that decides which of two models is better."""
        return "rmse" if self.labels is None else "accuracy" if self.costs is None else "cost"

    def baseline(self, splits: Sequence[Split], scored: Callable[[list[Predicted]], Scores]) -> Scores:
        """The scores of looking at no feature: of the training mean or commonest class; for cost, the cheapest."""
        scores = scored([self._trivial(split, None) for split in splits])
        if self.labels is not None:
            scores = replace(scores, values=scores.values | {"auc": 0.5})
        if self.costs is None:
            return scores
        cheapest = scored([self._trivial(split, self._choices) for split in splits])
        values, intervals = {"cost": cheapest.values["cost"]}, {"cost": cheapest.intervals["cost"]}
        return replace(scores, values=scores.values | values, intervals=scores.intervals | intervals)

    def _trivial(self, split: Split, costs: Floats | None) -> Predicted:
        known = self.truth[split.train]
        if self.labels is None:
            return Predicted(split.test, np.full(len(split.test), known.mean()))
        sizes = np.bincount(known, minlength=len(self.labels))
        answer = sizes.argmax() if costs is None else metrics.least_cost(sizes[None] / len(known), costs)[0]
        return Predicted(split.test, np.full(len(split.test), answer))

    def cheapest(self, parts: Sequence[Predicted]) -> list[Predicted]:
        """The least-cost decisions, if there are costs and probabilities."""
        chances = [p.chances for p in parts if p.chances is not None and (p.chances >= 0).all()]
        if self.costs is None or len(chances) < len(parts):
            return []
        return [Predicted(p.rows, metrics.least_cost(c, self._choices)) for p, c in zip(parts, chances, strict=True)]

    @property
    def _choices(self) -> Floats:
        """The costs of the answers that can be given, of which a gap is not one."""
        assert self.costs is not None and self.labels is not None
        return self.costs[:, : sum(label is not None for label in self.labels)]

    def values(self, predicted: Predicted, areas: Floats | None = None) -> dict[str, float]:
        """Every score of one set of predictions. `areas` are the classes' ROC areas, if they are known already."""
        truth = self.truth[predicted.rows]
        if self.labels is None:
            return metrics.regression_scores(truth, predicted.values)
        counts = metrics.confusion(truth, predicted.values, len(self.labels))
        accuracy, rates = float(counts.trace() / counts.sum()), metrics.class_rates(counts)
        values = {"accuracy": accuracy, "error": float((counts.sum() - counts.trace()) / counts.sum())}
        values["kappa"] = metrics.kappa(counts)
        seen = (counts.sum(axis=0) + counts.sum(axis=1) > 0) & [label is not None for label in self.labels]
        means = {name: float(np.nan_to_num(rates[name][seen]).mean()) for name in ("precision", "recall", "f1")}
        values |= means if self.positive is None else {name: float(rate[self.positive]) for name, rate in rates.items()}
        values |= {f"macro_{name}": mean for name, mean in means.items()}
        if predicted.chances is not None:
            areas = self._areas(predicted) if areas is None else areas
            values["auc"] = _known_mean(areas) if self.positive is None else float(areas[self.positive])
        if self.costs is not None:
            values["cost"] = float((counts * self.costs).sum() / counts.sum())
        return values

    def scores(self, parts: Sequence[Predicted]) -> Scores:
        """The scores of all splits' predictions together."""
        pooled = Predicted.pooled(parts)
        if self.labels is None:
            return Scores(self.values(pooled), self._number_intervals(pooled))
        counts = metrics.confusion(self.truth[pooled.rows], pooled.values, len(self.labels))
        areas = None if pooled.chances is None else self._mean_areas(parts, pooled)
        values, names = self.values(pooled, areas), [label_text(label) for label in self.labels]
        classes = {"class": names, "rows": counts.sum(axis=1), **metrics.class_rates(counts)}
        real = [label is not None for label in self.labels]
        return Scores(
            values,
            self._class_intervals(pooled, counts, values),
            {names[i]: dict(zip(names, row, strict=True)) for i, row in enumerate(counts.tolist()) if real[i]},
            pl.DataFrame(classes | ({} if areas is None else {"auc": areas})).fill_nan(None).filter(pl.Series(real)),
            None if areas is None else self._curves(pooled, areas, names),
        )

    def _ranked(self, predicted: Predicted, place: int) -> tuple[NDArray[np.bool_], Floats]:
        assert predicted.chances is not None
        known = ~np.isnan(scores := predicted.chances[:, place])
        return self.truth[predicted.rows][known] == place, scores[known]

    def _areas(self, predicted: Predicted) -> Floats:
        rankings = (self._ranked(predicted, place) for place in range(len(self.labels or ())))
        return np.array([metrics.roc_area(hit, by) if 0 < hit.sum() < len(hit) else math.nan for hit, by in rankings])

    def _mean_areas(self, parts: Sequence[Predicted], pooled: Predicted) -> Floats:
        """Two models' probabilities need not be comparable, so splits are pooled only where none can rank a class."""
        areas = np.array([_known_mean(column) for column in np.array([self._areas(part) for part in parts]).T])
        return np.where(np.isnan(areas), self._areas(pooled), areas) if np.isnan(areas).any() else areas

    def _curves(self, pooled: Predicted, areas: Floats, names: list[str]) -> pl.DataFrame | None:
        curves = []
        for place in range(len(names)) if self.positive is None else [self.positive]:
            if not math.isnan(areas[place]):
                fpr, tpr, thresholds = metrics.roc_curve(*self._ranked(pooled, place))
                # Points evenly spaced along the curve; a curve with few corners keeps them all.
                spaced = np.searchsorted(fpr + tpr, np.linspace(0, 2, _CURVE_POINTS))
                kept = np.unique(spaced) if len(fpr) > _CURVE_POINTS else np.arange(len(fpr))
                curve = {"threshold": thresholds[kept], "fpr": fpr[kept], "tpr": tpr[kept]}
                curves.append(pl.DataFrame({"class": [names[place]] * len(kept), **curve}))
        return pl.concat(curves) if curves else None

    def _class_intervals(self, pooled: Predicted, counts: Indexes, values: dict[str, float]) -> dict[str, Interval]:
        truth, units, ones = self.truth[pooled.rows], self.units[pooled.rows], np.ones(len(pooled.rows))
        # Rows that were tested several times, or that come in groups, are worth fewer independent rows.
        accuracy, error = values["accuracy"], metrics.ratio_error((truth == pooled.values) * ones, ones, units)
        worth = accuracy * (1 - accuracy) / error**2 if error > 0 else _distinct(units)
        worth = min(worth, _distinct(pooled.rows))
        intervals = {name: metrics.wilson(values[name], worth) for name in ("accuracy", "error")}
        if self.positive is not None:
            sizes = {name: below[self.positive] for name, (_, below) in metrics.class_fractions(counts).items()}
            sizes = {name: float(size) * worth / len(ones) for name, size in sizes.items() if name != "f1"}
            intervals |= {name: metrics.wilson(values[name], size) for name, size in sizes.items()}
            if "auc" in values:
                intervals["auc"] = metrics.area_interval(values["auc"], sizes["tpr"], sizes["fpr"])
        if self.costs is not None:
            intervals["cost"] = metrics.ratio_interval(self.costs[truth, pooled.values], ones, units)
        return intervals

    def _number_intervals(self, pooled: Predicted) -> dict[str, Interval]:
        truth, units, ones = self.truth[pooled.rows], self.units[pooled.rows], np.ones(len(pooled.rows))
        errors = np.abs(pooled.values - truth)
        low, high = metrics.ratio_interval(errors**2, ones, units)
        least, most = metrics.ratio_interval(errors**2, (truth - truth.mean()) ** 2, units)
        mae = metrics.ratio_interval(errors, ones, units)
        return {"rmse": (math.sqrt(low), math.sqrt(high)), "mae": mae, "r2": (1 - most, 1 - least)}


def _distinct(codes: Indexes) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _known_mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan
