"""The target of an evaluation, settled once for the whole table so that every split judges the same thing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import polars as pl
from numpy.typing import NDArray

from assay.advisor.draft import Draft
from assay.advisor.propose import propose
from assay.advisor.sentinels import advise_sentinels
from assay.core.errors import AssayError, UsageError, warn
from assay.core.names import ROW, loose, plain
from assay.core.schema import Column
from assay.core.step import Step
from assay.core.wording import listing
from assay.engines.local import LocalTable
from assay.evaluation.labels import classes_of, coded, doubt_gaps
from assay.recipe.fitter import Fitter

Task = Literal["classes", "numbers"]


@dataclass(frozen=True)
class Target:
    """The rows that have a target, and its values: places among `labels`, or numbers if `labels` is None."""

    table: LocalTable
    column: Column
    labels: list[Any] | None
    truth: NDArray[Any]
    left_out: int
    notes: list[str]

    @property
    def task(self) -> Task:
        return "numbers" if self.labels is None else "classes"

    @classmethod
    def of(
        cls,
        table: LocalTable,
        name: str,
        task: Task | None = None,
        steps: Sequence[Step] = (),
    ) -> Target:
        """Settle a column as the target. `steps` are a recipe's steps that say what the target is, if any do."""
        check_task(task)
        name, notes = table.schema.find(name), []
        alone = _defined(table, name, steps) if steps else parsed_column(table, name, task)
        alone = alone if steps or task == "classes" else without_sentinels(alone, name)
        column, values = alone.schema[name], alone.frame[name]
        if steps:
            notes.append(f"The target is scored as it is after {listing((s.step for s in steps), 9, quote=False)}.")
        if task == "numbers" and not column.is_number and column.dtype != pl.Boolean:
            raise AssayError(f'the target "{plain(name)}" does not hold numbers. Use --task classes.')
        if task is None and column.is_label and column.is_number:
            notes.append("The target's numbers were taken as classes; --task numbers predicts them as amounts.")
        if task is not None and column.is_label != (task == "classes"):
            column = column.but(kind="nominal" if task == "classes" else "numeric")
        if column.kind in ("date", "other"):
            raise AssayError(f'the target "{plain(name)}" is {column.kind}, not classes or numbers. Name another.')
        labels = None
        if column.is_label:
            labels, values = classes_of(spelt := values, column.levels)
            doubt_gaps(name, labels)
            if others := spelt.filter(spelt != values).unique().sort().to_list():
                notes.append(f"Counted as other spellings of a class: {listing(others, 5)}.")
        else:
            values = values.cast(pl.Float64)
            values = values.set(~values.is_finite().fill_null(True), None)
        gaps = values.null_count()
        if gaps == len(values):
            raise AssayError(f'column "{plain(name)}" has no values. Name another column.')
        column, frame = column.but(dtype=values.dtype), table.frame.with_columns(values)
        frame = frame.filter(values.is_not_null()) if gaps else frame
        truth = frame[name].to_numpy() if labels is None else coded(frame[name], labels)
        return cls(
            replace(table, frame=frame, schema=table.schema.updated([column])), column, labels, truth, gaps, notes
        )


def check_task(task: object) -> None:
    if task not in (None, "classes", "numbers"):
        raise UsageError(f'the task is "classes" or "numbers", not "{task}".')


def parsed_column(table: LocalTable, name: str, task: Task | None = "numbers") -> LocalTable:
    """One column as a target, with amounts, dates and missing markers read. Classes keep their spelling."""
    alone = _alone(table, name)
    if alone.schema[name].dtype == pl.String:
        after = propose(replace(alone, audit=True), None, "parse").table
        frame, log = after.collect()
        blanked = [notice for notice in log.notices if notice.kind == "blanked"]
        if task == "numbers" or (task is None and not after.targeting(name).schema[name].is_label):
            alone = replace(alone, frame=frame, schema=after.schema)
            for notice in blanked:
                warn(f'column "{plain(name)}": {notice}.')
        elif not blanked:
            alone = replace(alone, frame=alone.frame.with_columns(alone.frame[name].set(frame[name].is_null(), None)))
    return alone.described(alone.targeting(name).schema)


def without_sentinels(table: LocalTable, name: str) -> LocalTable:
    """The table with a sure sentinel, such as a far -999, blanked in this column. It would swamp any mean or error."""
    if not table.schema[name].is_number:
        return table
    advise_sentinels(draft := Draft(_alone(table, name), None))
    if not (applied := [finding for finding in draft.findings if finding.status == "applied"]):
        return table
    warn(f"{table.schema.source}: {applied[0].message}")
    return replace(table, frame=table.frame.with_columns(draft.table.collect()[0][name]))


def names_column(step: Step, name: str) -> bool:
    """Whether a step lists this column among its own."""
    return isinstance(step.columns, list) and any(loose(listed) == loose(name) for listed in step.columns)


def defining_steps(steps: Sequence[Step], target: str) -> tuple[list[Step], list[Step]]:
    """The part of a recipe that says what the target is, by parsing, recoding or binning it; and the rest."""
    defining, rest = [], []
    for step in steps:
        defines = step.family in ("parse", "discretize") or step.step in ("recode", "encode_ordinal")
        if step.enabled and defines and names_column(step, target):
            defining.append(step.model_copy(update={"columns": [target]}))
            assert isinstance(step.columns, list)
            if others := [name for name in step.columns if loose(name) != loose(target)]:
                rest.append(step.model_copy(update={"columns": others}))
        elif step.enabled:
            rest.append(step)
    return defining, rest


def _defined(table: LocalTable, name: str, steps: Sequence[Step]) -> LocalTable:
    fitter = Fitter(_alone(table, name), name)
    for step in steps:
        fitter.add(step)
    return replace(table, frame=fitter.table.collect()[0], schema=fitter.table.schema)


def _alone(table: LocalTable, name: str) -> LocalTable:
    column = table.schema[name]
    schema = table.schema.only([name]).updated([column.but(role="feature")])
    return replace(table, frame=table.frame[[name, ROW]], schema=schema)
