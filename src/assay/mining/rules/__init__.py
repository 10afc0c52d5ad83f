"""Classification rules: learning them from a frame, and predicting with them. Only learning loads Numba."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import polars as pl

from assay.core.schema import Schema
from assay.mining.rules.model import LearnedRule, RuleModel
from assay.mining.rules.options import RuleOptions

if TYPE_CHECKING:
    from assay.mining.rules.coding import Feature

__all__ = ["LearnedRule", "RuleModel", "RuleOptions", "learn"]


def learn(
    frame: pl.DataFrame,
    schema: Schema,
    options: RuleOptions | None = None,
    seed: int = 0,
    known: Mapping[str, Feature] | None = None,
) -> RuleModel:
    """Learn rules for the schema's target from its features as they are, gaps included.

    `known` are the features with their ranks, if those are at hand and every row is learned from.
    """
    from assay.mining.rules.learner import Learner
    from assay.mining.rules.training import Training

    return Learner(Training(frame, schema, known), options or RuleOptions(), seed).model()
