"""Runs one fitted step on batches, and audits what it did. No step holds audit code: it is all here."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal

import polars as pl

from assay.core.effects import Batch, Effect, Output, Reject, Repair, Reshape, Transform, Values
from assay.core.errors import AssayError, located
from assay.core.log import REJECTS, Log, Notice, changed_cells
from assay.core.names import HIDDEN, ROW, plain, unique_name
from assay.core.schema import Column, Schema, default_kind
from assay.core.step import Step
from assay.core.table import Scope, Table

Mode = Literal["train", "replay", "drop", "score"]
"""What happens to rejected rows. `train` and `drop` set all aside; `replay` lists but keeps those that fail a quality
step; `score` keeps every row, since each needs a prediction."""


@dataclass
class FittedStep:
    """A step with what it learned."""

    step: Step
    columns: list[str]
    state: Any
    added: list[str] = field(default_factory=list)
    """The names given to new columns in training. Replay uses them too, whatever else its file holds."""
    formula: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def learned(self) -> pl.DataFrame:
        """What the step learned, as a table."""
        return self.step.learned(self.state)

    def replay(self, table: Table, mode: Mode) -> Table:
        """The table after this step. It is skipped if it is for training only, or if all its columns are absent."""
        columns = [name for name in self.columns if name in table.schema]
        if self.step.training_only or (self.columns and not columns and not self.added):
            return table
        with step_errors(self.step.step):
            adapted = replace(self, state=self.step.adapt(self.state, table, columns))
            after = table.then(runner := Runner(adapted, table.schema, mode, table.seed))
            if mode == "score" and isinstance(runner.probe, Reshape) and after.height != table.height:
                raise AssayError("it changes the number of rows, and here every row needs a result. Run it beforehand.")
        return after


class Runner:
    """A `Stage`: a fitted step bound to the schema of its input. A run on no rows gives the schema of its output."""

    def __init__(self, fitted: FittedStep, schema: Schema, mode: Mode, seed: int, hidden: Sequence[str] = ()) -> None:
        self.fitted, self.input, self.mode, self.seed = fitted, schema, mode, seed
        self.hidden = list(hidden)
        self.name: str = fitted.step.step
        self.scope: Scope = fitted.step.scope
        self.columns = [name for name in fitted.columns if name in schema]
        types = {c.name: c.dtype for c in schema} | dict.fromkeys([ROW, *hidden], pl.Int64())
        self._empty = empty = pl.DataFrame(schema=types)
        with step_errors(self.name):
            self.probe = self._effect(empty)
            self.added = self._names(self.probe) if mode == "train" else fitted.added
            self.schema = self._describe(self.probe, self._carry_out(self.probe, empty))

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels to Spark's workers in the form in which it is stored."""
        from assay.recipe.spark.shipping import restored, shipped

        return restored, shipped(self)

    @property
    def grouped_by(self) -> list[str]:
        return self.fitted.step.grouped_by(self.columns)

    @property
    def ordered_by(self) -> list[pl.Expr]:
        return self.fitted.step.ordered_by(self.input)

    @property
    def grouped_measures(self) -> dict[str, str]:
        return self.fitted.step.grouped_measures()

    @property
    def context(self) -> pl.Expr | None:
        return self.fitted.step.context(self.columns)

    def reads(self) -> list[str] | None:
        if isinstance(self.probe, Reject | Reshape):
            return None
        named = [[value] if isinstance(value, str) else value for value in self.fitted.step.named_columns().values()]
        wanted = {*self.columns, *chain(*named), *(column.name for column in self.input if column.role == "target")}
        names = [name for name in self._empty.columns if name in wanted or name.startswith(HIDDEN)]
        # A step may use more than it names, as nearest neighbours do. A run on no rows shows whether it does.
        try:
            self(self._empty[names], audit=True)
        except AssayError:
            return None
        return names

    def __call__(self, frame: pl.DataFrame, audit: bool) -> tuple[pl.DataFrame, Log]:
        with step_errors(self.name):
            effect = self._effect(frame)
            log = Log(notices=list(self._watched(effect, frame)) if audit else [])
            if isinstance(effect, Reject):
                result = self._reject(effect, frame, log)
            else:
                result = self._carry_out(effect, frame)
                if audit and not isinstance(effect, Reshape):
                    self._log_cells(effect, frame, result, log)
        present = set(result.columns)
        wanted = [name for name in (*self.schema.names, ROW) if name in present]
        return (result if result.columns == wanted else result[wanted]), log

    def _effect(self, frame: pl.DataFrame) -> Effect:
        batch = Batch(frame, self.input, self.columns, self.mode == "train", self.seed)
        return self.fitted.step.apply(self.fitted.state, batch)

    def _names(self, effect: Effect) -> list[str]:
        if not isinstance(effect, Transform):
            return []
        taken, names = set(self.input.names) - set(effect.drop), []
        for output in effect.add:
            names.append(unique_name(output.name, taken))
            taken.add(names[-1])
        return names

    def _carry_out(self, effect: Effect, frame: pl.DataFrame) -> pl.DataFrame:
        match effect:
            case Repair():
                return frame.with_columns(values.alias(name) for name, values in effect.values.items())
            case Transform():
                outputs = self._outputs(effect)
                result = frame.with_columns(output.values.alias(name) for name, output in outputs.items())
                floats = (column for column in result[list(outputs)] if column.dtype.is_float())
                with_nan = [column.fill_nan(None) for column in floats if math.isnan(column.sum())]
                return result.with_columns(with_nan) if with_nan else result
            case Reshape():
                return effect.frame
        return frame

    def _outputs(self, effect: Transform) -> dict[str, Output]:
        return {output.name: output for output in effect.replace} | dict(zip(self.added, effect.add, strict=False))

    def _describe(self, effect: Effect, result: pl.DataFrame) -> Schema:
        dtypes = result.schema

        def retyped(name: str, keep_meaning: bool) -> Column:
            dtype, kind = dtypes[name], default_kind(dtypes[name])
            if name not in self.input:
                return Column(name, dtype, kind)
            old = self.input[name]
            if keep_meaning and default_kind(old.dtype) == kind:
                return old if old.dtype == dtype else old.but(dtype=dtype)
            return Column(name, dtype, "id" if old.role == "id" else kind, old.role, origin=old.origin)

        match effect:
            case Repair():
                return self.input.updated(retyped(name, True) for name in effect.values)
            case Transform():
                replaced = self.input.updated(retyped(o.name, False).but(**o.about) for o in effect.replace)
                added = [
                    Column(name, dtypes[name], default_kind(dtypes[name])).but(**output.about)
                    for name, output in zip(self.added, effect.add, strict=False)
                ]
                return Schema(_arranged(replaced, added, set(effect.drop)), self.input.source)
            case Reshape():
                given = {column.name: column for column in effect.columns}
                names = [name for name in dtypes if not name.startswith(HIDDEN)]
                return Schema((given.get(name) or retyped(name, True) for name in names), self.input.source)
        return self.input

    def _log_cells(self, effect: Repair | Transform, before: pl.DataFrame, after: pl.DataFrame, log: Log) -> None:
        for name in effect.values if isinstance(effect, Repair) else [output.name for output in effect.replace]:
            old, new = before[name], after[name]
            if new.null_count() == 0 if isinstance(effect, Transform) else old.equals(new, check_dtypes=True):
                continue
            changed = differs(old, new) if isinstance(effect, Repair) else new.is_null() & old.is_not_null()
            if not changed.any():
                continue
            old, new, rows = old.filter(changed), new.filter(changed), before[ROW].filter(changed)
            if isinstance(effect, Transform):
                log.notices.append(Notice.of(self.name, "blanked", f"blanked ({effect.blanked})", old))
                reason: str | Values = effect.blanked
            else:
                reason = effect.reason if isinstance(effect.reason, str) else effect.reason[name]
            why = reason if isinstance(reason, str) else _evaluated(reason, before).filter(changed)
            log.changes.append(changed_cells(rows, old, new, self.name, why, plain(name)))

    def _reject(self, effect: Reject, frame: pl.DataFrame, log: Log) -> pl.DataFrame:
        failing = _evaluated(effect.where, frame).fill_null(False)
        if not failing.any():
            return frame
        kept = self.mode == "score" or (self.mode == "replay" and effect.quality)
        if not self.fitted.step.training_only:  # A row that a sample passes over has no fault to report.
            why = effect.reason if isinstance(effect.reason, str) else _evaluated(effect.reason, frame).filter(failing)
            rows = pl.DataFrame({"row": frame[ROW].filter(failing)})
            rows = rows.with_columns(step=pl.lit(self.name), reason=pl.lit(why), quality=effect.quality, kept=kept)
            log.rejects.append(rows.cast(REJECTS))
        return frame if kept else frame.filter(~failing)

    def _watched(self, effect: Effect, frame: pl.DataFrame) -> Iterator[Notice]:
        for watch in effect.watch:
            where = _evaluated(watch.where, frame)
            if where.any():
                yield Notice.of(self.name, watch.kind, watch.message, frame[watch.column].filter(where))


@contextmanager
def step_errors(step: str) -> Iterator[None]:
    """Name the step in any error, and turn Polars' complaints about the data into the user's kind of error."""
    with located(step):
        try:
            yield
        except pl.exceptions.PolarsError as error:
            raise AssayError(str(error).strip().splitlines()[0]) from error


def _evaluated(values: Values, frame: pl.DataFrame) -> pl.Series:
    return values if isinstance(values, pl.Series) else frame.with_columns(values.alias(HIDDEN))[HIDDEN]


def differs(old: pl.Series, new: pl.Series) -> pl.Series:
    if old.dtype == new.dtype or (old.dtype.is_numeric() and new.dtype.is_numeric()):
        return old.ne_missing(new)
    return old.cast(pl.String).ne_missing(new.cast(pl.String))


def _arranged(schema: Schema, added: list[Column], dropped: set[str]) -> Iterator[Column]:
    places: dict[str | None, list[Column]] = defaultdict(list)
    for column in added:
        places[column.origin if column.origin in dropped else None].append(column)
    for column in schema:
        yield from places[column.name] if column.name in dropped else [column]
    yield from places[None]
