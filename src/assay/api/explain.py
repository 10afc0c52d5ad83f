"""`explain`: why a cell, row or column of a run is as it is."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from assay.api.folders import CHANGES, REJECTS
from assay.api.result import Result
from assay.api.run_folder import SUMMARY
from assay.core import log
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.schema import Schema
from assay.core.wording import count, listing, show
from assay.io.documents import read_json
from assay.recipe import storage
from assay.recipe.fitted import Fitted
from assay.recipe.runner import FittedStep
from assay.report import account
from assay.report.blocks import Block, Grid, Section, Text


@dataclass(repr=False)
class Explanation(Result):
    """The steps that touched a column, and the logged changes and rejections of a row, a column or one cell."""

    fitted: Fitted
    row: int | None
    lineage: list[str]
    """The column that was asked about, then the one that it was made from, if any."""
    steps: list[FittedStep]
    changes: pl.DataFrame
    rejects: pl.DataFrame

    def brief(self) -> list[Block]:
        blocks = self._column_blocks() if self.lineage else []
        if self.row is None:
            cells = dict(self.changes.group_by("step").len().iter_rows())
            blocks += [] if self.lineage else [Section("Steps", account.step_lines(self.steps, cells))]
            return [*blocks, Section(f"{count(self.changes.height, 'cell')} changed", self._grid())]
        lines: list[Block] = [
            Text(f"{show(old)} → {show(new)} by {step}: {reason}", lead=f"{column}:")
            for _, column, old, new, step, reason in self.changes.iter_rows()
        ]
        lines += [
            Text(f"{reason} ({step})", "warning", f"{'Listed but kept' if kept else 'Set aside'}, line {line}:")
            for line, _, step, reason, kept in self.rejects.iter_rows()
        ]
        nothing = Text(f"No step filled, capped, corrected or blanked {'this cell' if self.lineage else 'any cell'}.")
        return [*blocks, Section(f"Row {self.row:,}", lines or [nothing])]

    def _grid(self) -> list[Block]:
        return [Grid(self.changes, most=10) if self.changes.height else Text("None.")]

    def _column_blocks(self) -> list[Block]:
        name, before, after = self.lineage[0], self.fitted.input, self.fitted.output
        made = [column.name for column in after if column.origin == name and column.name != name]
        source = f"made from {show(self.lineage[-1])}" if len(self.lineage) > 1 else "made by the recipe"
        words = [f"read as {_described(before, name)}" if name in before else source]
        words.append(f"written as {_described(after, name)}" if name in after else "not in the output")
        words += [f"it gave {listing(made, 8)}"] if made else []
        steps: list[Block] = []
        for fitted in self.steps:
            steps.append(Text(" ".join([fitted.step.reason or "", *fitted.notes]), lead=fitted.step.step))
            steps += [Text(fitted.formula, "muted", "  formula:")] if fitted.formula else []
            steps += [Grid(learned, most=8)] if (learned := self._learned(fitted)).height else []
        return [Text("; ".join(words) + ".", lead=f"{name}:"), Section("Steps", steps or [Text("None touched it.")])]

    def _learned(self, fitted: FittedStep) -> pl.DataFrame:
        learned = fitted.learned
        about_one = self.lineage and "column" in learned.columns
        return learned.filter(pl.col("column").is_in(self.lineage)) if about_one else learned

    def to_json(self) -> dict[str, Any]:
        steps = [{**s.step.spec(), "formula": s.formula, "learned": self._learned(s).head(100)} for s in self.steps]
        asked = {"row": self.row, "column": self.lineage[0] if self.lineage else None}
        changes = {"changed_cells": self.changes.height, "changes": self.changes.head(1_000)}
        return {**asked, "steps": steps, **changes, "rejects": self.rejects.head(1_000)}


def _described(schema: Schema, name: str) -> str:
    column = schema[name]
    return f"{column.kind} ({str(column.dtype.base_type()).lower()}{', in ' + column.unit if column.unit else ''})"


def explain(run: str | PathLike[str], *, row: int | None = None, column: str | None = None) -> Explanation:
    """Explain a run folder: all of it, one 1-based source row, one column of its input or output, or one cell."""
    folder = Path(run)
    fitted = storage.load(folder)
    lineage = [] if column is None else _lineage(fitted, column)
    steps = [step for step in fitted.steps if not lineage or set(lineage) & {*step.columns, *step.added}]
    changes, rejects = _account(folder)
    if row is not None:
        rows = read_json(folder / SUMMARY)["reading"]["rows_read"]
        if not 1 <= row <= rows:
            raise AssayError(f"{folder}: there is no row {row:,}. The source had {count(rows, 'row')}, counted from 1.")
        changes, rejects = changes.filter(pl.col("row") == row), rejects.filter(pl.col("row") == row)
    if lineage:
        changes = changes.filter(pl.col("column").is_in([plain(name) for name in lineage]))
    try:
        return Explanation(fitted, row, lineage, steps, changes.collect(), rejects.collect())
    except pl.exceptions.PolarsError:
        raise AssayError(f"{folder}: {CHANGES} or {REJECTS} is damaged. Run the job again.") from None


def _lineage(fitted: Fitted, column: str) -> list[str]:
    known = Schema([*fitted.input, *fitted.output], "the input or the output of this run")
    name = known.find(column)
    return list(dict.fromkeys([name, known[name].origin or name]))


def _account(folder: Path) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    types = {"line": pl.Int64, "row": pl.Int64, "step": pl.String, "reason": pl.String, "kept": pl.Boolean}
    changes, rejects = pl.LazyFrame(schema=log.CHANGES), pl.LazyFrame(schema=types)
    if (folder / CHANGES).exists():
        changes = pl.scan_parquet(_files(folder / CHANGES), glob=False)
    if (folder / REJECTS).exists():
        rejects = pl.scan_csv(_files(folder / REJECTS), infer_schema=False, schema_overrides=types, glob=False).select(
            *types
        )
    return changes, rejects


def _files(path: Path) -> list[Path]:
    """Spark may have written a folder of parts."""
    return sorted(path.glob("part-*")) if path.is_dir() else [path]
