"""How strongly a feature goes with the classes, from a table of counts: levels × classes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

Array = NDArray[Any]


def with_gaps_shared(counts: Array, gaps: Array) -> Array:
    """The counts, with each class's rows that lack the feature shared among the levels by size, as Weka does."""
    total = counts.sum()
    return counts + np.outer(counts.sum(axis=1) / total, gaps) if total else counts


def information_gain(counts: Array) -> tuple[float, float]:
    """The fall in the classes' entropy, in bits, when the level is known, and its p-value by the G-test.

    >>> information_gain(np.array([[5, 0], [0, 5]]))
    (1.0, 0.00019...)
    """
    observed, expected = _observed_and_expected(counts)
    seen = observed > 0
    bits = float((observed[seen] * np.log2(observed[seen] / expected[seen])).sum())
    gain = bits / max(float(observed.sum()), 1)
    return (gain, _chance(2 * math.log(2) * bits, observed)) if gain > 1e-14 else (0.0, 1.0)


def chi_square(counts: Array) -> tuple[float, float]:
    """Pearson's statistic, and its p-value.

    >>> chi_square(np.array([[5, 0], [0, 5]]))
    (10.0, 0.0015...)
    """
    observed, expected = _observed_and_expected(counts)
    statistic = float(((observed - expected) ** 2 / expected).sum())
    return statistic, _chance(statistic, observed)


def _chance(statistic: float, observed: Array) -> float:
    levels, classes = observed.shape
    return float(chdtrc((levels - 1) * (classes - 1), statistic)) if min(levels, classes) > 1 else 1.0


def _observed_and_expected(counts: Array) -> tuple[Array, Array]:
    observed = counts[counts.sum(axis=1) > 0][:, counts.sum(axis=0) > 0].astype(np.float64)
    return observed, np.outer(observed.sum(axis=1), observed.sum(axis=0)) / max(observed.sum(), 1)
