"""From the cells of a query to the table that people read: sorted, labelled and perhaps pivoted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import HIDDEN, unguard, unique_name
from assay.core.schema import Schema
from assay.olap.axes import Axis
from assay.olap.query import Query, key_of, total_of

TOTAL, MISSING = "Total", "(missing)"
MOST_ACROSS = 1_000
_CELL = f"{HIDDEN}cell"
Placed = Sequence[tuple[int, Axis]]


@dataclass(frozen=True)
class Layout:
    """A view's table, and what each of its cells stands for."""

    frame: pl.DataFrame
    side: Placed
    left: pl.DataFrame
    """For each row, the keys of the `side` axes."""
    across: Placed = ()
    top: pl.DataFrame | None = None
    """For each column of values, the key of the axis `across`."""

    @cached_property
    def depths(self) -> pl.Series:
        """For each row, how many of the `side` axes it has a member of. A total has fewer than all."""
        return self.left.with_columns(
            pl.sum_horizontal(0, *(~pl.col(total_of(at)) for at, _ in self.side)).alias(_CELL)
        )[_CELL]

    def members(self, row: int | None, column: int) -> dict[str, Any]:
        """The member of each dimension that a cell lies in, unless it is a total of it. Row None is the heading."""
        found = {} if row is None else _members_at(self.left, row, self.side[: column + 1])
        if self.top is not None and column >= len(self.side):
            found |= _members_at(self.top, column - len(self.side), self.across)
        return found


def laid_out(query: Query, cells: pl.DataFrame, schema: Schema) -> Layout:
    """Sorted by dimension, with the missing member after the others, and a total after that."""
    axes = list(enumerate(query.axes))
    measures = [name for name in cells.columns if not name.startswith(HIDDEN)]
    cells = _sorted(cells, axes, schema)
    if query.pivot is None:
        return Layout(
            unguard(pl.DataFrame([*_members(cells, axes, bool(query.totals)), *cells[measures]])), axes, cells
        )
    side, across = axes[:-1], axes[-1:]
    top = _sorted(cells[_marks(across)].unique(), across, schema)
    if top.height > MOST_ACROSS:
        raise AssayError(
            f'"{query.pivot}" has {top.height:,} members, and a pivot takes at most {MOST_ACROSS:,}. '
            "Pivot on a coarser level, or narrow it with --where."
        )
    left = cells[_marks(side)].unique(maintain_order=True) if side else pl.DataFrame({HIDDEN: [0]})
    columns = {values.name: values for values in _members(left, side, bool(query.totals))}
    # A cell with no rows holds what its measure gives for none: 0 for a count, and a gap for a sum or a mean.
    nothing = pl.DataFrame(schema={column.name: column.dtype for column in schema}).select(query.aggregates(schema))
    values = pl.concat([cells[measures], nothing], how="vertical_relaxed")
    row, column = _places(cells, left, side), _places(cells, top, across)
    for place, member in enumerate(_as_text(_members(top, across, bool(query.totals))[0])):
        here = column == place
        found = pl.repeat(cells.height, left.height, eager=True).scatter(row.filter(here), here.arg_true())
        for measure in values[found]:
            title = MISSING if member is None else member
            name = unique_name(title if len(measures) == 1 else f"{title}_{measure.name}", columns)
            columns[name] = measure.alias(name)
    of_column = top[[place for place in range(top.height) for _ in measures]] if top.height else top
    return Layout(unguard(pl.DataFrame(list(columns.values()))), side, left, across, of_column)


def _members_at(keys: pl.DataFrame, line: int, axes: Placed) -> dict[str, Any]:
    kept = [(place, axis) for place, axis in axes if not keys[total_of(place)][line]]
    return {str(axis): keys[line].select(axis.member(pl.col(key_of(place)))).item() for place, axis in kept}


def _marks(axes: Placed) -> list[str]:
    return [name for place, _ in axes for name in (total_of(place), key_of(place))]


def _sorted(cells: pl.DataFrame, axes: Placed, schema: Schema) -> pl.DataFrame:
    order = []
    for at, axis in axes:
        order += [pl.col(total_of(at))] * cells[total_of(at)].any() + axis.order(pl.col(key_of(at)), schema)
    return cells.sort(order, nulls_last=True) if order else cells


def _places(cells: pl.DataFrame, among: pl.DataFrame, axes: Placed) -> pl.Series:
    if not axes:
        return pl.zeros(cells.height, pl.UInt32, eager=True)
    numbered = among.with_row_index(_CELL)
    return cells.join(numbered, _marks(axes), "left", nulls_equal=True, maintain_order="left")[_CELL]


def _members(cells: pl.DataFrame, axes: Placed, totals: bool) -> list[pl.Series]:
    """The axes' columns. With totals they are text, and a total has a label that no member has."""
    columns, taken = [], set[str]()
    for place, axis in axes:
        members = cells.select(axis.member(pl.col(key_of(place)))).to_series()
        if totals:
            members, label = _as_text(members), TOTAL
            while (members == label).any():
                label = f"({label})"
            members = members.set(cells[total_of(place)], label)
        columns.append(members.alias(unique_name(axis.name, taken)))
        taken.add(columns[-1].name)
    return columns


def _as_text(members: pl.Series) -> pl.Series:
    if members.dtype.is_float():
        return members.cast(pl.String).str.strip_suffix(".0")
    if members.dtype.is_temporal():
        return members.dt.to_string("iso").str.replace(r"\.0+($|[+-])", "$1")
    return members.cast(pl.String)
