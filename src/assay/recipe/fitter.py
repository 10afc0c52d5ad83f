"""Fits steps one after another, each on the output of the last."""

import polars as pl

from assay.core.effects import Reject, Repair, Reshape, Transform
from assay.core.names import RANK, ROW, plain
from assay.core.progress import task
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import listing
from assay.recipe.drift import Baseline, measure_baseline
from assay.recipe.runner import FittedStep, Runner, step_errors

CLEANING = ("parse", "repair")
"""The families whose steps leave values in the user's own terms."""


class Fitter:
    """A fit in progress. The advisor adds steps to it as it decides on them, so that nothing is fitted twice."""

    def __init__(self, table: Table, target: str | None = None) -> None:
        self.table = table if target is None else table.targeting(target)
        self.source = self.table
        self.steps: list[Step] = []
        """Every step so far, enabled or not."""
        self.fitted: list[FittedStep] = []
        self.cleaned = self.table
        """The table after the leading run of cleaning steps: typed and mended, but not yet filled or scaled."""
        self.cleaning_steps = 0
        self._before_rows_moved: list[tuple[int, Table]] = []

    def add(self, step: Step) -> None:
        """Append a step. If it is enabled, fit it and run it on the training table."""
        if step.enabled:
            with task(f"Fitting {step.step}"), step_errors(step.step):
                self._fit(step.bound(self.table.schema))
        self.steps.append(step)

    def baseline(self) -> Baseline:
        """What the cleaned table looks like, for replay to compare new files with."""
        return measure_baseline(self.cleaned, self.cleaning_steps)

    def every_row(self) -> pl.DataFrame:
        """The training output with each input row exactly once, though steps dropped or repeated some.

        A row keeps its training values, cross-fitted ones included, as far as it got; later steps are replayed on it.
        """
        frames = [self.table.collect()[0]]
        for place, table in reversed(self._before_rows_moved):
            for fitted in self.fitted[place:]:
                table = fitted.replay(table, "score")
            frames.append(table.collect()[0][frames[0].columns])
        if len(frames) == 1:
            return frames[0]
        return pl.concat(frames, how="vertical_relaxed").unique(ROW, keep="first", maintain_order=True).sort(ROW)

    def _fit(self, step: Step) -> None:
        table, before = self.table, self.table.schema
        table.notes.clear()
        columns = step.select(before)
        if not step.takes_empty and (empty := [name for name in columns if before[name].dtype == pl.Null]):
            table.note(f"Left alone, having no values: {listing(map(plain, empty))}.")
            columns = [name for name in columns if name not in empty]
        view = step.training_view(table)
        fitted = FittedStep(step, columns, step.fit(view, columns), notes=list(table.notes))
        runner = Runner(fitted, before, "train", table.seed, hidden=[] if view is table else [RANK])
        fitted.added, fitted.formula = runner.added, _formula(runner.probe)
        self.table = view.then(runner)
        if isinstance(runner.probe, Reject | Reshape):
            self._before_rows_moved.append((len(self.fitted), table))
        self._settle_target(step, fitted)
        self.fitted.append(fitted)
        if step.family in CLEANING and self.cleaning_steps == len(self.fitted) - 1:
            self.cleaned, self.cleaning_steps = self.table, len(self.fitted)

    def _settle_target(self, step: Step, fitted: FittedStep) -> None:
        """A target that was text until this step parsed it may turn out to be classes written as numbers."""
        target = self.table.schema.target
        parsed = target and target.name in fitted.columns and step.family == "parse" and step.step != "set_kind"
        if target and parsed:
            self.table = self.table.targeting(target.name)


def _formula(effect: Repair | Transform | Reject | Reshape) -> str:
    return effect.formula if isinstance(effect, Transform | Reshape) else ""
