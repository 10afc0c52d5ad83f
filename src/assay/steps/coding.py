"""Rows as a matrix of numbers, for steps that learn from several columns at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.core.schema import Schema
from assay.core.stored import Array, Frame
from assay.core.table import Table
from assay.steps.levels import UNSEEN, position
from assay.steps.scale.linear import Line

FARTHEST = 1e12


@dataclass(frozen=True)
class Coded:
    """One column. A number is coded by its `line`, as standard deviations from the median; a label by its place."""

    name: str
    line: Line | None = None
    levels: Frame | None = None

    @property
    def classes(self) -> int:
        """The number of levels; 0 for a number."""
        return 0 if self.levels is None else self.levels.height

    def of(self, schema: Schema) -> pl.Expr:
        if self.levels is not None:
            return position(schema[self.name], self.levels["level"]).replace(UNSEEN, None)
        assert self.line is not None
        return self.line.of(self.name)


def coding(table: Table, columns: Sequence[str], most_levels: int = 0) -> list[Coded]:
    """The columns that have values. Labels keep their most frequent levels, sorted; with none, all are numbers."""
    schema = table.schema
    labels = [name for name in columns if most_levels and (schema[name].is_label or not schema[name].is_number)]
    numbers = [name for name in columns if name not in labels]
    medians = table.quantiles(numbers, [0.5])
    coded = {n: Coded(n, Line(medians[n][0], m.std)) for n, m in table.moments(numbers).items() if m.count}
    for name, counts in table.counts(labels, most_levels).items():
        if counts.height:
            coded[name] = Coded(name, levels=counts["value"].sort().to_frame("level"))
    return [coded[name] for name in columns if name in coded]


def matrix(coded: Sequence[Coded], frame: pl.DataFrame, schema: Schema) -> Array:
    """Rows × columns, with NaN for a gap or an unknown level. Sizes are capped, so that squares stay finite."""
    import numpy as np

    if not coded or not frame.height:
        return np.empty((frame.height, len(coded)))
    values = frame.select(column.of(schema).cast(pl.Float64) for column in coded).to_numpy(writable=True)
    return np.clip(values, -FARTHEST, FARTHEST, out=values)
