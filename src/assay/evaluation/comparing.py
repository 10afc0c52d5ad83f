"""Whether one result is better than another on the same splits."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from assay.algorithms.metrics import Difference, corrected_t_test
from assay.evaluation.scoring import LOWER_IS_BETTER

Verdict = Literal["win", "tie", "loss"]
BySplit = Sequence[float | None] | pl.Series


def advantage(ours: BySplit, theirs: BySplit, score: str, test_to_train: float) -> Difference:
    """How much better our scores are, split by split. It is above 0 if they are better, whichever way a score runs."""
    differences = np.array(list(ours), np.float64) - np.array(list(theirs), np.float64)
    return corrected_t_test(0.0 - differences if score in LOWER_IS_BETTER else differences, test_to_train)


def verdict(gain: Difference, significance: float = 0.05) -> Verdict | None:
    """None if there are too few splits to tell."""
    if math.isnan(gain.p):
        return None
    return "tie" if gain.p >= significance else "win" if gain.mean > 0 else "loss"
