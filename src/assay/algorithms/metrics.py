"""Scores of predictions, their intervals, and the test of a difference. A score that is undefined is NaN."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.splits import Indexes

Floats = NDArray[np.float64]
Interval = tuple[float, float]
Z = 1.959963984540054
"""Every interval here is at 95%."""


def confusion(truth: Indexes, predicted: Indexes, classes: int) -> Indexes:
    """Counts with one row a true class, and one column a predicted class."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_fractions(counts: Indexes) -> dict[str, tuple[Indexes, Indexes]]:
    """The numerator and denominator of each rate, with each class in turn as the positive one."""
    hits, actual, called = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    others, false_alarms = counts.sum() - actual, called - hits
    return {
        "tpr": (hits, actual),
        "fpr": (false_alarms, others),
        "fnr": (actual - hits, actual),
        "tnr": (others - false_alarms, others),
        "precision": (hits, called),
        "recall": (hits, actual),
        "f1": (2 * hits, actual + called),
    }


def class_rates(counts: Indexes) -> dict[str, Floats]:
    """Each rate of each class."""
    with np.errstate(invalid="ignore"):
        return {name: above / below for name, (above, below) in class_fractions(counts).items()}


def kappa(counts: Indexes) -> float:
    """Cohen's agreement beyond chance."""
    shares = counts / counts.sum()
    chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
    return (float(shares.trace()) - chance) / (1 - chance) if chance < 1 else math.nan


def least_cost(chances: Floats, costs: Floats) -> Indexes:
    """For each row of class probabilities, the class with the lowest expected cost. `costs` is true by predicted."""
    return np.asarray((chances @ costs).argmin(axis=1))


def roc_curve(positive: NDArray[np.bool_], scores: Floats) -> tuple[Floats, Floats, Floats]:
    """False and true positive rates when rows at or above each threshold are called positive, and the thresholds."""
    order = np.argsort(-scores)
    ranked = scores[order]
    ends = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(ranked) - 1)
    hits = np.append(0, np.cumsum(positive[order])[ends])
    false_alarms = np.append(0, ends + 1) - hits
    with np.errstate(invalid="ignore"):
        return false_alarms / false_alarms[-1], hits / hits[-1], np.append(np.inf, ranked[ends])


def roc_area(positive: NDArray[np.bool_], scores: Floats) -> float:
    """The chance that a positive row scores above a negative one; a tie counts half.

    >>> roc_area(np.array([True, False, True, False]), np.array([0.9, 0.4, 0.4, 0.1]))
    0.875
    """
    fpr, tpr, _ = roc_curve(positive, scores)
    return float(np.trapezoid(tpr, fpr))


def regression_scores(truth: Floats, predicted: Floats) -> dict[str, float]:
    """Root mean squared error, mean absolute error, and the share of variance explained."""
    errors = predicted - truth
    squared = float(np.mean(errors**2))
    r2 = 1 - squared / float(truth.var()) if np.ptp(truth) else math.nan
    return {"rmse": math.sqrt(squared), "mae": float(np.abs(errors).mean()), "r2": r2}


def wilson(share: float, rows: float) -> Interval:
    """Wilson's score interval for a share of independent rows."""
    if not rows or math.isnan(share):
        return math.nan, math.nan
    centre, half = share + Z**2 / (2 * rows), Z * math.sqrt(share * (1 - share) / rows + (Z / (2 * rows)) ** 2)
    return max((centre - half) / (1 + Z**2 / rows), 0.0), min((centre + half) / (1 + Z**2 / rows), 1.0)


def ratio_error(above: Floats, below: Floats, units: Indexes) -> float:
    """The standard error of sum(above) / sum(below), if only rows of different units are independent."""
    total = float(below.sum())
    if not total or not np.ptp(units):
        return math.nan
    return float(np.linalg.norm(np.bincount(units, above - below * (above.sum() / total)))) / total


def ratio_interval(above: Floats, below: Floats, units: Indexes) -> Interval:
    """An interval for sum(above) / sum(below). It is symmetric on the log scale if no term is negative."""
    error = ratio_error(above, below, units)
    if math.isnan(error):
        return math.nan, math.nan
    ratio = float(above.sum() / below.sum())
    if ratio > 0 and above.min() >= 0:
        return ratio * math.exp(-Z * error / ratio), ratio * math.exp(Z * error / ratio)
    return ratio - Z * error, ratio + Z * error


def area_interval(area: float, positives: float, negatives: float) -> Interval:
    """Hanley and McNeil's (1982) interval for the area under a ROC curve."""
    if not positives or not negatives or math.isnan(area):
        return math.nan, math.nan
    spread = area * (1 - area) + (positives - 1) * (area / (2 - area) - area**2)
    spread += (negatives - 1) * (2 * area**2 / (1 + area) - area**2)
    half = Z * math.sqrt(max(spread, 0) / (positives * negatives))
    return max(area - half, 0.0), min(area + half, 1.0)


@dataclass(frozen=True)
class Difference:
    """A mean difference, with its interval and two-sided p-value."""

    mean: float
    low: float
    high: float
    p: float


def corrected_t_test(differences: Floats, test_to_train: float) -> Difference:
    """Nadeau and Bengio's (2003) corrected resampled t-test, on one difference a split.

    Splits share training rows, so the variance of the mean is not s²/k but s²(1/k + test rows / training rows).
    """
    from scipy.special import stdtr, stdtrit

    differences = differences[~np.isnan(differences)]
    splits, mean = len(differences), float(differences.mean()) if len(differences) else math.nan
    if splits < 2:
        return Difference(mean, math.nan, math.nan, math.nan)
    error = math.sqrt(float(differences.var(ddof=1)) * (1 / splits + test_to_train))
    if not error:
        return Difference(mean, mean, mean, float(mean == 0))
    half = float(stdtrit(splits - 1, 0.975)) * error
    return Difference(mean, mean - half, mean + half, 2 * float(stdtr(splits - 1, -abs(mean) / error)))
