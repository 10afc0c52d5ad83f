"""How interesting a rule or a subgroup is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.algorithms.compiled import kernel

WRACC, ZSCORE, CHI2, DIFFERENCE = range(4)


def rule_measures(
    both: NDArray[Any], antecedent: NDArray[Any], consequent: NDArray[Any], baskets: int
) -> dict[str, NDArray[np.float64]]:
    """The measures of rules with these counts. Each is one division of whole numbers, so equal values tie exactly."""
    failures = baskets * (antecedent - both)
    return {
        "support": both / baskets,
        "confidence": both / antecedent,
        "lift": baskets * both / (antecedent * consequent),
        "leverage": (baskets * both - antecedent * consequent) / baskets**2,
        "conviction": np.divide(
            antecedent * (baskets - consequent), failures, out=np.full(len(both), np.inf), where=failures > 0
        ),
    }


@kernel
def score(excess: float, size: float, rows: int, measure: int) -> float:
    """A number that ranks subgroups as the measure does. `excess` sums each member's distance above the mean."""
    if measure == WRACC:
        return excess
    if measure == DIFFERENCE:
        return excess / size
    return excess * excess / (size if measure == ZSCORE else size * max(rows - size, 0.5))


@kernel
def estimate(gain: float, peak: float, size: int, least: int, rows: int, measure: int) -> float:
    """A score that no part of a subgroup can beat, if the part has `least` rows or more.

    `gain` is the excess of its members above the mean, and `peak` that of the highest. So a part of m rows has an
    excess of at most min(gain, m × peak), whose score rises until m = gain / peak and is convex from there on.
    """
    fewest = max(gain / peak, least)
    return max(score(gain, fewest, rows, measure), score(gain, float(size), rows, measure)) * (1 + 1e-9)
