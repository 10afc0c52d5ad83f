"""Whole columns as arrays, for steps that must sort a column's values to learn from them."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import polars as pl

from assay.algorithms.threads import in_parallel
from assay.core.errors import located
from assay.core.names import plain
from assay.core.progress import task
from assay.core.stored import Array
from assay.core.table import Table
from assay.steps.levels import position

Learned = TypeVar("Learned")
MOST_ROWS = 4_000_000
"""Up to this many rows the answer is exact; beyond, it comes from a sample."""
_COLUMNS_AT_ONCE = 4
_SMALL = 20_000


def class_levels(table: Table) -> pl.Series:
    """The classes of the target, sorted."""
    name = table.schema.required_target(classes=True).name
    return table.counts([name], 10_000)[name]["value"].sort()


def learn_each(
    table: Table, columns: Sequence[str], learn: Callable[[Array, Array], Learned], levels: pl.Series | None = None
) -> dict[str, Learned]:
    """`learn(values, classes)` of each column. A gap is NaN; a class is its place in `levels`, or -1."""
    import numpy as np

    target = [] if levels is None else [table.schema.required_target().name]
    at_once = max(_COLUMNS_AT_ONCE, MOST_ROWS * _COLUMNS_AT_ONCE // max(table.height, 1))
    found: dict[str, Learned] = {}

    def learned(column: pl.Series) -> Learned:
        with located(f'column "{plain(column.name)}"'):
            return learn(column.cast(pl.Float64).to_numpy(), classes)

    with task("Learning from columns", len(columns)) as advance:
        for start in range(0, len(columns), at_once):
            names = list(columns[start : start + at_once])
            rows = table.sample(MOST_ROWS, [*names, *target])
            classes = np.zeros(rows.height, np.int32)
            if levels is not None:
                classes = rows.select(position(table.schema[target[0]], levels).fill_null(-1)).to_series().to_numpy()
            answers = (map if rows.height < _SMALL else in_parallel)(learned, rows[names].get_columns())
            for name, answer in zip(names, answers, strict=True):
                found[name] = answer
                advance()
    return found
