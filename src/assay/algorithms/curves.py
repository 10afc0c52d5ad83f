"""Monotone curves that even out skewed numbers. NaN passes through."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def _powered(logs: Floats, power: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.expm1(power * logs) / power if power else logs


def yeo_johnson(values: Floats, power: float) -> Floats:
    """The power transformation of Yeo and Johnson (2000)."""
    logs = np.log1p(np.abs(values))
    negative = np.flatnonzero(values < 0)
    mirrored = -_powered(logs[negative], 2 - power)
    result = _powered(logs, power)
    result[negative] = mirrored
    return result


def best_power(values: Floats) -> float:
    """The power under which finite values are most likely normal, by golden-section search.

    The search stays where results neither overflow nor round to one number.
    """
    up, down = np.log1p(values[values >= 0]), np.log1p(-values[values < 0])
    stretch = up.sum() - down.sum()
    low, high = -20.0, 20.0
    if len(up) and up.max() > 0:
        low, high = max(low, -14 / up.max()), min(high, 200 / up.max())
    if len(down):
        low, high = max(low, 2 - 200 / down.max()), min(high, 2 + 14 / down.max())

    def loss(power: float) -> float:
        bent = np.concatenate([_powered(up, power), -_powered(down, 2 - power)])
        size = max(bent.max(), -bent.min())
        with np.errstate(all="ignore"):
            return float(len(bent) * (np.log((bent / size).std()) + np.log(size)) - (power - 1) * stretch)

    if low >= high or np.abs(values).max() < 1e-8:  # Near 0, every power gives the same straight line.
        return 1.0
    ratio = (math.sqrt(5) - 1) / 2
    left, right = high - ratio * (high - low), low + ratio * (high - low)
    at_left, at_right = loss(left), loss(right)
    while high - low > 1e-6:
        if at_left < at_right:
            high, right, at_right = right, left, at_left
            at_left = loss(left := high - ratio * (high - low))
        else:
            low, left, at_left = left, right, at_right
            at_right = loss(right := low + ratio * (high - low))
    return float(low + high) / 2


def quantile_ranks(values: Floats, quantiles: Floats) -> Floats:
    """Each value's place from 0 to 1 among evenly spaced quantiles. A tied value takes the middle of its run."""
    knots, first, runs = np.unique(quantiles, return_index=True, return_counts=True)
    begins, ends = first / (len(quantiles) - 1), (first + runs - 1) / (len(quantiles) - 1)
    middles = np.concatenate([[0], (begins + ends)[1:-1] / 2, [1]])
    values = np.clip(values, knots[0], knots[-1])
    at = np.searchsorted(knots, values, side="right") - 1
    slopes = np.append((begins[1:] - ends[:-1]) / np.diff(knots), 0)
    beyond = values - knots[at]
    return np.where(beyond == 0, middles[at], ends[at] + beyond * slopes[at])
