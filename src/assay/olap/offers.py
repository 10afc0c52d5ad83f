"""What is worth offering as a dimension or a measure of a table, for someone who has not named any."""

from collections.abc import Sequence

import polars as pl

from assay.core.expressions.parsing import as_written
from assay.core.schema import Schema
from assay.olap.axes import Axis, calendar_of, is_dated

_FEW_MEMBERS = 50
_FEW_NUMBERS = 12
_MOST_IN_ONE = 0.9
"""A dimension with more of the rows in one member shows little."""
_SUMMARIES = ("avg", "sum", "median", "min", "max")


def dimensions_of(schema: Schema, rows: pl.DataFrame, chains: Sequence[Sequence[str]]) -> list[Axis]:
    """The best first: hierarchies, years, labels with few members, small counts; then finer levels and other labels."""
    flat = [column for column in schema if rows[column.name].count() and not column.dtype.is_nested()]
    sizes = {column.name: rows[column.name].unique_counts().sort(descending=True) for column in flat}
    distinct = {name: len(counts) for name, counts in sizes.items()}
    varied = [column for column in flat if distinct[column.name] > 1]
    labels = [column.name for column in sorted(varied, key=lambda c: c.role == "target") if column.is_label]
    few = [name for name in labels if distinct[name] <= _FEW_MEMBERS and sizes[name][0] <= _MOST_IN_ONE * rows.height]
    dated = [column for column in varied if is_dated(column)]
    counts = [c.name for c in varied if c.kind == "numeric" and distinct[c.name] <= _FEW_NUMBERS]
    axes = [
        *(Axis(name) for chain in chains for name in chain if name in few),
        *(Axis(column.name, "year") for column in dated),
        *map(Axis, [*few, *counts]),
        *(Axis(column.name, level) for column in dated for level in calendar_of(column)),
        *map(Axis, labels),
    ]
    return list(dict.fromkeys(axes))


def measures_of(schema: Schema) -> list[str]:
    """The count of rows, and the usual summaries of each column of numbers."""
    numbers = [c.name for c in schema if c.is_number and c.kind in ("numeric", "binary")]
    return ["count(*)", *(f"{summary}({as_written(name)})" for name in numbers for summary in _SUMMARIES)]
