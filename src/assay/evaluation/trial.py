"""One model on every split of a problem."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from assay.algorithms.splits import Split
from assay.algorithms.threads import in_parallel
from assay.core.names import ROW
from assay.core.progress import task
from assay.core.step import Step
from assay.core.wording import count, listing
from assay.evaluation.learners import check_fit, goal_of, one_thread_each, predict
from assay.evaluation.preparing import Prepared, leaks_in, prepare_split
from assay.evaluation.problem import Problem
from assay.evaluation.scoring import Predicted, Scores
from assay.recipe.recipe import Goal

APPARENT_WEIGHT = 0.368
"""In Efron's .632 bootstrap, the weight of the score on the training rows themselves."""
Prepare = Callable[[int, Split, Goal], Prepared]
"""Prepares the split with this number."""


@dataclass(frozen=True)
class Run:
    """What happened in one split."""

    predicted: Predicted
    steps: list[Step]
    finishing: list[str]
    featureless: bool
    rescaled: bool
    leaks: dict[str, str] | None


@dataclass(frozen=True)
class Trial:
    """A run for each split, and for a bootstrap one more."""

    problem: Problem
    model: str
    runs: list[Run]

    @classmethod
    def of(cls, problem: Problem, model: str, prepare: Prepare | None = None) -> Trial:
        """Run every split, in parallel."""
        check_fit(problem, model)
        splits, goal = _to_run(problem), goal_of(model)
        # Nothing that the advisor could do changes the commonest class.
        steps = [] if model == "majority" and problem.steps is None else problem.steps

        def run(numbered: tuple[int, Split]) -> Run:
            number, split = numbered
            ready = prepare(number, split, goal) if prepare else prepare_split(problem, split, goal, steps)
            predicted = predict(problem, model, ready, split.test)
            return Run(predicted, ready.steps, ready.finishing, not ready.features, bool(ready.unscale), ready.leaks)

        runs = []
        with task(f"Evaluating {model}", len(splits)) as advance, one_thread_each(model):
            for done in in_parallel(run, enumerate(splits)):
                runs.append(done)
                advance()
        return cls(problem, model, runs)

    @property
    def tested(self) -> list[Run]:
        """The runs on rows that training did not see."""
        return self.runs[: len(self.problem.splitting.splits)]

    @cached_property
    def scores(self) -> Scores:
        return self._scored([run.predicted for run in self.runs])

    @cached_property
    def baseline(self) -> Scores:
        return self.problem.scorer.baseline(_to_run(self.problem), self._scored)

    @cached_property
    def least_cost(self) -> Scores | None:
        """The scores if each row gets the class of lowest expected cost."""
        cheapest = self.problem.scorer.cheapest([run.predicted for run in self.runs])
        return self._scored(cheapest) if cheapest else None

    @cached_property
    def bootstrap(self) -> dict[str, dict[str, float]]:
        """The two parts of a .632 estimate; empty for other methods."""
        if len(self.runs) == len(self.tested):
            return {}
        scorer, parts = self.problem.scorer, [run.predicted for run in self.runs]
        return {"out_of_bag": scorer.scores(parts[:-1]).values, "apparent": scorer.values(parts[-1])}

    @cached_property
    def by_split(self) -> pl.DataFrame:
        """Each split's scores on its own test rows."""
        values = self.problem.scorer.values
        rows = [
            {"split": n, "rows": len(r.predicted.rows), **values(r.predicted)} for n, r in enumerate(self.tested, 1)
        ]
        return pl.DataFrame(rows).fill_nan(None)

    @cached_property
    def predictions(self) -> pl.DataFrame:
        """Every prediction: the source row, the split, the truth and, for classes, the prediction's probability."""
        parts, target = [run.predicted for run in self.tested], self.problem.target
        pooled, frame = Predicted.pooled(parts), target.table.frame
        labels = None if target.labels is None else pl.Series(target.labels, dtype=target.column.dtype)
        columns = {
            "row": frame[ROW][pooled.rows],
            "split": np.repeat(np.arange(1, len(parts) + 1), [len(part.rows) for part in parts]),
            "truth": frame[target.column.name][pooled.rows],
            "predicted": pooled.values if labels is None else labels[pooled.values],
        }
        if pooled.chances is not None:
            columns["confidence"] = pooled.chances[np.arange(len(pooled.rows)), pooled.values]
            if self.problem.scorer.positive is not None:
                columns["score"] = pooled.chances[:, self.problem.scorer.positive]
        return pl.DataFrame(columns).sort("row", "split")

    @property
    def step_counts(self) -> dict[str, int]:
        """In how many splits each step ran."""
        return dict(Counter(name for run in self.tested for name in dict.fromkeys(step.step for step in run.steps)))

    @property
    def notes(self) -> list[str]:
        finishing = dict.fromkeys(name for run in self.runs for name in run.finishing)
        notes = [
            f"The recipe leaves labels or gaps that {self.model} cannot take, so in each split the advisor "
            f"finished it with {listing(finishing, 10, quote=False)}."
        ] * bool(finishing)
        if any(run.rescaled for run in self.runs):
            notes.append("The model learns the rescaled target; its predictions are scored in the target's own units.")
        if self.bootstrap:
            notes.append(
                "Each score is 0.632 × its value on rows left out of the samples + 0.368 × its value on the training "
                "rows, which flatters a model that memorizes. Counts, classes and curves are of the rows left out."
            )
        return [*self.problem.notes, *notes]

    @property
    def warnings(self) -> list[str]:
        bare = sum(run.featureless for run in self.tested) * (self.model != "majority")
        told = [f"No feature was left in {count(bare, 'split')}, so the trivial answer was given."] * bool(bare)
        return [*self.problem.warnings, *self._leaks, *told]

    @cached_property
    def _leaks(self) -> list[str]:
        """Those that every split shows."""
        leaks = self.runs[0].leaks or {}
        for run, split in zip(self.runs, _to_run(self.problem), strict=True):
            found = leaks_in(self.problem, split) if leaks and run.leaks is None else run.leaks or {}
            leaks = {name: text for name, text in leaks.items() if name in found}
        return list(leaks.values())

    def _scored(self, parts: Sequence[Predicted]) -> Scores:
        scorer, tested = self.problem.scorer, len(self.problem.splitting.splits)
        scores = scorer.scores(parts[:tested])
        return scores.blended(scorer.values(parts[-1]), APPARENT_WEIGHT) if len(parts) > tested else scores


def _to_run(problem: Problem) -> list[Split]:
    """The splits and, last in a bootstrap, one that trains and tests on all rows."""
    rows = np.arange(problem.table.height)
    return [*problem.splitting.splits, *[Split(len(rows), rows, rows)] * (problem.splitting.plan.method == "bootstrap")]
