"""From a clean table to one that a model can take: all numbers, with no gaps."""

from assay import steps
from assay.advisor.draft import Draft


def advise_model(draft: Draft) -> None:
    """Add the steps of `--goal model`."""
    draft.apply(steps.EncodeDate(reason="Models take numbers."))
    draft.apply(steps.EncodeOnehot(max_levels=30, missing="level", reason="Models take numbers."))
    draft.apply(steps.ImputeMedian(infinite=True, reason="Models take no gaps."))
    draft.apply(steps.ScaleZscore(reason="Linear models need one scale."))
