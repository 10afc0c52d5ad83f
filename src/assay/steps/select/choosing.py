"""What the steps that choose among features share."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import polars as pl
from pydantic import Field

from assay.core.effects import Batch, Transform
from assay.core.errors import AssayError
from assay.core.names import guarded, plain
from assay.core.plots import Bars, Plot
from assay.core.schema import Column, Schema
from assay.core.selectors import NUMBERS_AND_LABELS
from assay.core.step import Step
from assay.core.stored import Frame
from assay.core.table import Table
from assay.core.wording import listing

_MOST_BARS = 40


def verdicts(columns: Sequence[str], kept: Sequence[str], evidence: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
    """The state of a choosing step: `column`, then the evidence, with the score first, and last `kept`."""
    chosen = set(kept)
    frame = pl.DataFrame({"column": list(map(plain, columns)), **evidence, "kept": [n in chosen for n in columns]})
    return frame.cast({"column": pl.String, "kept": pl.Boolean}).fill_nan(None)


class Choosing(Step):
    """Removes the features that it judges against. The target and ids are never among them."""

    family = "select"
    accepts = NUMBERS_AND_LABELS
    columnwise = takes_empty = True

    def select(self, schema: Schema) -> list[str]:
        return [name for name in super().select(schema) if schema[name].role == "feature"]

    def fit(self, table: Table, columns: list[str]) -> Frame:
        raise NotImplementedError

    def apply(self, state: pl.DataFrame, batch: Batch) -> Transform:
        rejected = set(map(guarded, state.filter(~pl.col("kept"))["column"]))
        going = [name for name in batch.columns if name in rejected]
        return Transform(f"removed {listing(going, 5)}" if going else "all kept", drop=going)

    def plots(self, state: pl.DataFrame) -> list[Plot]:
        score = state.columns[1]
        top = state.filter(pl.col(score).cast(pl.Float64).is_finite()).head(_MOST_BARS)
        series = {
            fate: top.select(pl.when(pl.col("kept") == kept).then(score).otherwise(0)).to_series().to_list()
            for fate, kept in (("kept", True), ("removed", False))
        }
        return [Bars(f"{score[0].upper()}{score[1:]}", top["column"].to_list(), series)] if top.height else []


class ByTarget(Choosing):
    """Judges features by the target, on the training rows that have one."""

    keep: int | None = Field(None, ge=1, description="How many to keep. Without it, the step's own rule decides.")

    needs_classes: ClassVar[bool] = False

    def judge(self, table: Table, columns: list[str], target: Column) -> pl.DataFrame:
        raise NotImplementedError

    def fit(self, table: Table, columns: list[str]) -> Frame:
        schema, target = table.schema, table.schema.required_target(classes=self.needs_classes)
        if not target.is_label and not target.is_number:
            raise AssayError(f'the target "{plain(target.name)}" is {target.kind}, and this needs numbers or classes.')
        if self.columns is None and (others := [c.name for c in schema.features if c.name not in columns]):
            table.note(f"Kept unjudged, being neither numbers nor labels: {listing(others)}.")
        if not columns:
            return verdicts([], [], {"score": []})
        table = with_target(table, target)
        if not has_variety(table, target):
            raise AssayError(f'the target "{plain(target.name)}" has fewer than two values, so nothing can predict it.')
        if self.keep and self.keep > len(columns):
            table.note(f"`keep` is {self.keep}, but there are only {len(columns)} to choose from.")
        return self.judge(table, columns, target)

    def ranked(
        self, columns: list[str], evidence: Mapping[str, Sequence[float]], worthy: Sequence[bool]
    ) -> pl.DataFrame:
        """Verdicts, best first by the first evidence: `keep` columns stay, or the worthy ones, and at least one."""
        scores = next(iter(evidence.values()))
        order = sorted(range(len(columns)), key=lambda place: -scores[place])
        kept = order[: self.keep] if self.keep else [place for place in order if worthy[place]] or order[:1]
        return verdicts(columns, [columns[place] for place in kept], evidence)[order]


def with_target(table: Table, target: Column) -> Table:
    """The rows that have a usable target."""
    values = pl.col(target.name)
    if target.dtype.is_float():
        return table.where(values.is_finite())
    return table.where(values.is_not_null()) if table.missing([target.name])[target.name] else table


def has_variety(table: Table, column: Column) -> bool:
    """Whether a column has two different values, beyond rounding error."""
    if column.is_number:
        return table.moments([column.name])[column.name].std > 0
    return len(table.counts([column.name], 2)[column.name]) > 1
