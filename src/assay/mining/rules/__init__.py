"""Classification rules: learning them from a frame, and predicting with them. Only learning loads Numba."""

import polars as pl

from assay.core.schema import Schema
from assay.mining.rules.model import LearnedRule, RuleModel
from assay.mining.rules.options import RuleOptions

__all__ = ["LearnedRule", "RuleModel", "RuleOptions", "learn"]


def learn(frame: pl.DataFrame, schema: Schema, options: RuleOptions | None = None, seed: int = 0) -> RuleModel:
    """Learn rules for the schema's target from its features as they are, gaps included."""
    from assay.mining.rules.learner import Learner
    from assay.mining.rules.training import Training

    return Learner(Training(frame, schema), options or RuleOptions(), seed).model()
