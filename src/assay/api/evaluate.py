"""`evaluate`: how well a recipe and a model predict rows that they have not seen."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from assay.api.inputs import read_table
from assay.api.metrics import Scorecard
from assay.api.outputs import Output, check_table_output, deliver
from assay.core.errors import UsageError, warn
from assay.core.names import ROW, plain, unique_name, with_row_numbers
from assay.evaluation import ablation
from assay.evaluation.labels import Costs, find_label
from assay.evaluation.learners import check_model
from assay.evaluation.plan import Method, Plan
from assay.evaluation.problem import Problem
from assay.evaluation.target import Task
from assay.evaluation.trial import Trial
from assay.io import Data, Loaded, ReadKeywords
from assay.io.database.address import is_database
from assay.io.sources import check_output
from assay.recipe.recipe import Recipe
from assay.report.blocks import Block, Page
from assay.report.evaluation import trial_blocks, trial_page


@dataclass(frozen=True, repr=False)
class Evaluation(Scorecard):
    """The scores of one model over all splits. `ablation` has a row for each step, if that was asked for."""

    trial: Trial
    ablation: pl.DataFrame | None
    loaded: Loaded

    @property
    def predictions(self) -> pl.DataFrame:
        """Every test prediction: `row`, `split`, `truth`, `predicted` and, for classes, `confidence` and `score`."""
        return self.trial.predictions

    @property
    def by_split(self) -> pl.DataFrame:
        """Each split's own scores."""
        return self.trial.by_split

    def confused(self, truth: object, predicted: object) -> pl.DataFrame:
        """The source's rows in one cell of the confusion matrix, each with its number and the model's `confidence`."""
        if (labels := self.trial.problem.target.labels) is None:
            raise UsageError("the target holds numbers, so there is no confusion matrix.")
        true, said = (labels[find_label(label, labels)] for label in (truth, predicted))
        chosen = self.predictions.filter(truth=true, predicted=said)
        rows = self.loaded.numbered
        rows = rows[rows[ROW].search_sorted(chosen["row"])]
        return with_row_numbers(
            pl.DataFrame([chosen["confidence"].alias(unique_name("confidence", rows.columns)), *rows])
        )

    def brief(self) -> list[Block]:
        return trial_blocks(self.trial, self.ablation)

    def page(self) -> Page:
        heading = f"Evaluation of {self.trial.model}"
        return Page(heading, self.trial.problem.reading.source, trial_page(self.trial, self.ablation))

    def to_json(self) -> dict[str, Any]:
        trial, problem = self.trial, self.trial.problem
        return {
            "model": trial.model,
            "target": plain(problem.target.column.name),
            "method": problem.splitting.plan.method,
            "splits": len(trial.tested),
            "rows": problem.table.height,
            "rows_without_target": problem.target.left_out,
            "predictions": sum(len(split.test) for split in problem.splitting.splits),
            **super().to_json(),
            **trial.bootstrap,
            "by_split": trial.by_split,
            "steps": trial.step_counts,
            **({} if self.ablation is None else {"ablation": self.ablation}),
        }


def evaluate(
    data: Data,
    output: Output = None,
    *,
    target: str | None = None,
    model: str = "tree",
    recipe: Any = None,
    method: Method = "cv",
    folds: int | None = None,
    repeats: int | None = None,
    test_share: float | None = None,
    no_stratify: bool = False,
    group: str | None = None,
    time: str | None = None,
    task: Task | None = None,
    positive: object = None,
    cost: Costs | None = None,
    ablate: bool = False,
    report: Output = None,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Evaluation:
    """Score a model on rows that neither it nor its recipe has seen. `output` gets every test prediction.

    >>> table = pl.DataFrame({"size": range(40), "kind": ["small"] * 30 + ["large"] * 10})
    >>> result = evaluate(table, target="kind", model="majority", folds=5)
    >>> result.accuracy, result.confusion["large"]
    (0.75, {'large': 0, 'small': 10})
    """
    check_model(model)
    plan = Plan(method, folds, repeats, test_share, no_stratify, group, time, seed)
    given = None if recipe is None else Recipe.of(recipe)
    for path in filter(None, (None if is_database(output) else output, report)):
        check_output(Path(path), [data, *([recipe] if isinstance(recipe, str | PathLike) else [])])
    check_table_output(output, data, read)
    loaded = read_table(data, read)
    trial = Trial.of(Problem.of(loaded, target, given, plan, task, positive, cost), model)
    for warning in trial.warnings:
        warn(warning)
    scored = (trial.problem.scorer, trial.scores, trial.baseline, trial.least_cost, trial.warnings, trial.notes)
    result = Evaluation(*scored, trial, ablation.ablate(trial) if ablate else None, loaded)
    if output is not None:
        deliver(result.predictions, output, data, loaded)
    if report is not None:
        result.save_report(report)
    return result
