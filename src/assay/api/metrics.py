"""`metrics`: the scores of predictions that already exist."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

from assay.api.inputs import read_table
from assay.api.outputs import Output
from assay.api.result import Result
from assay.core.errors import warn
from assay.core.wording import count
from assay.evaluation.existing import Scored, score_columns
from assay.evaluation.labels import Costs
from assay.evaluation.scoring import Scorer, Scores
from assay.evaluation.target import Task
from assay.io import Data, ReadKeywords
from assay.io.sources import check_output
from assay.recipe.sources import as_table
from assay.report.blocks import Block, Page, Section, Text
from assay.report.scores import remarks, score_blocks, score_charts, scores_json, target_text


@dataclass(frozen=True, repr=False)
class Scorecard(Result):
    """Scores beside the trivial baseline's. Each score is an attribute too, such as `accuracy` or `rmse`.

    So are `intervals`, `confusion`, `classes` and `roc`; `baseline` and `least_cost` have the same attributes.
    """

    scorer: Scorer
    scores: Scores
    baseline: Scores
    least_cost: Scores | None
    warnings: list[str]
    notes: list[str]

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "scores"), name)

    def brief(self) -> list[Block]:
        return score_blocks(self.scorer, self.scores, self.baseline, self.least_cost)

    def to_json(self) -> dict[str, Any]:
        shared = scores_json(self.scorer, self.scores, self.baseline, self.least_cost)
        return shared | {"warnings": self.warnings, "notes": self.notes}


@dataclass(frozen=True, repr=False)
class Metrics(Scorecard):
    """The scores of a column of predictions."""

    scored: Scored

    def brief(self) -> list[Block]:
        opening = Text(f"{count(self.scored.rows, 'prediction')} of {target_text(self.scored.target)}.", lead="Scored")
        return [opening, *remarks([], self.notes), *super().brief()]

    def page(self) -> Page:
        charts = [Section("Charts", drawn, tiled=True)] if (drawn := score_charts(self.scores)) else []
        blocks = [*remarks(self.warnings, []), *self.brief(), *charts]
        return Page("Scores", self.scored.target.table.schema.source, blocks)

    def to_json(self) -> dict[str, Any]:
        gaps = {"rows_without_truth": self.scored.target.left_out, "rows_without_prediction": self.scored.unpredicted}
        return {"rows": self.scored.rows, **gaps, **super().to_json()}


def metrics(
    data: Data,
    *,
    truth: str,
    predicted: str,
    score: str | None = None,
    positive: object = None,
    cost: Costs | None = None,
    task: Task | None = None,
    report: Output = None,
    **read: Unpack[ReadKeywords],
) -> Metrics:
    """Score a column of predictions. `score` names a column of the positive class's probabilities or scores.

    >>> import polars as pl
    >>> table = pl.DataFrame({"y": ["sick", "sick", "well", "well"], "p": ["sick", "well", "well", "well"]})
    >>> result = metrics(table, truth="y", predicted="p", positive="sick", cost={("sick", "well"): 5})
    >>> result.accuracy, result.tpr, result.cost
    (0.75, 0.5, 1.25)
    """
    if report is not None:
        check_output(Path(report), [data])
    loaded = read_table(data, read)
    table, columns = as_table(loaded, audit=False), (truth, predicted, score)
    found = score_columns(table, columns, task, positive, cost)
    for warning in found.warnings:
        warn(warning)
    scores = (found.scorer, found.scores, found.baseline, found.least_cost)
    result = Metrics(*scores, found.warnings, found.target.notes, found)
    if report is not None:
        result.save_report(report)
    return result
