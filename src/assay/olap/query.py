"""One view of a cube, as a query on a lazy frame. Every total is worked out from the rows, never from other cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import polars as pl

from assay.core.errors import UsageError, located
from assay.core.expressions import aggregate_expression, columns_of, row_condition
from assay.core.names import HIDDEN, guarded, plain
from assay.core.schema import Schema
from assay.olap.axes import Axis

Totals = bool | Literal["all"]
"""True gives a subtotal for each leading run of dimensions, and a grand total; "all", one for every combination."""
Measure = tuple[str | None, str]
"""A name, unless the text has one, and an SQL aggregate."""
_MOST_COMBINED = 8


def key_of(place: int) -> str:
    return f"{HIDDEN}key{place}"


def total_of(place: int) -> str:
    """The column that is true where an axis is summed over. Its key is null there, as it is for the missing member."""
    return f"{HIDDEN}total{place}"


@dataclass(frozen=True)
class Query:
    by: tuple[Axis, ...] = ()
    measures: tuple[Measure, ...] = ()
    where: tuple[str, ...] = ()
    members: tuple[tuple[Axis, tuple[Any, ...]], ...] = ()
    """Slices and dices: for an axis, the keys to keep."""
    totals: Totals = False
    pivot: Axis | None = None

    @property
    def axes(self) -> list[Axis]:
        """The axes down the side, then the one across the top."""
        return [*(axis for axis in self.by if axis != self.pivot), *filter(None, [self.pivot])]

    def columns(self, schema: Schema) -> list[str]:
        """The columns that the query reads."""
        names = [axis.column for axis in [*self.axes, *(axis for axis, _ in self.members)]]
        for text in [*self.where, *(text for _, text in self.measures)]:
            with located(text):
                names += columns_of(text, schema)
        return list(dict.fromkeys(names))

    def aggregates(self, schema: Schema) -> list[pl.Expr]:
        """The measures, under their names."""
        named, taken = [], {axis.name for axis in self.axes}
        for given, text in self.measures or [("count", "count(*)")]:
            with located(text):
                alias, value = aggregate_expression(text, schema)
            if (name := guarded(given or alias or text.strip())) in taken:
                raise UsageError(f'two columns would be called "{plain(name)}". Name the measure with AS.')
            taken.add(name)
            named.append(value.alias(name))
        return named

    def conditions(self, schema: Schema) -> list[pl.Expr]:
        """What a row must meet to be in the view."""
        conditions = []
        for text in self.where:
            with located(text):
                conditions.append(row_condition(text, schema))
        return conditions + [axis.key(schema).is_in(list(keys), nulls_equal=True) for axis, keys in self.members]

    def keyed(self, rows: pl.LazyFrame, schema: Schema) -> pl.LazyFrame:
        """The rows in the view, with each axis's `key_of`. It works on any batch of rows."""
        for condition in self.conditions(schema):
            rows = rows.filter(condition)
        return rows.with_columns(axis.key(schema).alias(key_of(place)) for place, axis in enumerate(self.axes))

    def grouped(self, keyed: pl.LazyFrame, kept: Sequence[int], measures: list[pl.Expr]) -> pl.LazyFrame:
        """The cells of one grouping, in no order: the keys that it keeps, the measures, and each axis's `total_of`."""
        cells = keyed.group_by(map(key_of, kept)).agg(measures) if kept else keyed.select(measures)
        return cells.with_columns(pl.lit(place not in kept).alias(total_of(place)) for place in range(len(self.axes)))

    @property
    def groupings(self) -> list[Sequence[int]]:
        """For the cells, and then for each kind of total, the places of the axes that are not summed over."""
        every = range(len(self.axes))
        if not self.totals:
            return [every]
        if self.totals == "all":
            if len(every) > _MOST_COMBINED:
                raise UsageError(f"totals for every combination take at most {_MOST_COMBINED} dimensions.")
            return [kept for size in range(len(every), -1, -1) for kept in combinations(every, size)]
        side = len(every) - (self.pivot is not None)
        leading = [every[:size] for size in range(side, -1, -1)]
        return [*([*kept, side] for kept in leading if self.pivot), *leading]
