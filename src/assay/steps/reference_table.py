"""The base of steps that look rows up in another table."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from pydantic import Field, field_serializer

from assay.core.cells import Typed
from assay.core.errors import AssayError
from assay.core.names import HIDDEN, plain
from assay.core.schema import Column, Schema
from assay.core.selectors import Names
from assay.core.step import Step
from assay.core.stored import Frame
from assay.core.table import Table
from assay.core.wording import count
from assay.io import ReadOptions, read
from assay.io.database.address import is_database, shown

_PLACE = f"{HIDDEN}place"


@dataclass(frozen=True)
class Reference:
    """The other table as it was read: its `keys`, in the order of the step's, and the other `columns` that are used."""

    frame: Frame
    keys: list[str]
    columns: list[Column]
    source: str

    def matches(self, rows: pl.DataFrame, key: list[str]) -> tuple[pl.Series, pl.Series]:
        """The place of each row, once for each of its matches, and the place of that match; null if it has none."""
        pairs = [_comparable(rows[ours], self.frame[theirs]) for ours, theirs in zip(key, self.keys, strict=True)]
        names = [str(place) for place in range(len(pairs))]
        left, right = (pl.DataFrame(dict(zip(names, side, strict=True))) for side in zip(*pairs, strict=True))
        found = left.with_row_index(HIDDEN).join(
            right.with_row_index(_PLACE), on=names, how="left", maintain_order="left_right"
        )
        return found[HIDDEN], found[_PLACE]


class ReferenceStep(Step):
    """Reads the other table when it is fitted and stores it, so that replay needs no other file."""

    table: str | list[dict[str, Typed | None]] = Field(description="A file, a database URL, or a list of records.")
    key: Names = Field(min_length=1, description="The columns whose values are looked up.")
    table_key: list[str] | str | None = Field(None, description="Their names in the other table, if they differ.")
    table_name: str | None = Field(None, description="The table of a database, or the sheet of a workbook.")
    refresh: bool = Field(False, description="Read the other table again at each replay, instead of the stored copy.")

    @field_serializer("table", mode="wrap")
    def _without_password(self, table: Any, usual: Any) -> Any:
        return shown(table) if is_database(table) else usual(table)

    def __repr_args__(self) -> Any:
        return ((name, shown(value) if is_database(value) else value) for name, value in super().__repr_args__())

    def select(self, schema: Schema) -> list[str]:
        return [schema.find(name) for name in self.key]

    def wanted(self, other: Schema, keys: list[str]) -> list[str]:
        """The columns of the other table that the step needs, beside its keys."""
        return []

    def fit(self, table: Table, columns: list[str]) -> Reference:
        loaded = read(self.table, ReadOptions(table=self.table_name, sheet=self.table_name))
        source = loaded.reading.source if isinstance(self.table, str) else "the listed records"
        if bad := loaded.malformed.height:
            table.note(f"{source}: left out {count(bad, 'malformed row')}, from line {loaded.malformed['line'][0]}.")
        other = Schema(loaded.schema, source)
        named = [self.table_key] if isinstance(self.table_key, str) else self.table_key or map(plain, self.key)
        keys = [other.find(name) for name in named]
        if len(set(keys)) != len(self.key):
            raise AssayError("`table_key` must name one column for each column of `key`.")
        wanted = self.wanted(other, keys)
        return Reference(loaded.frame[[*keys, *wanted]], keys, [other[name] for name in wanted], source)

    def adapt(self, state: Reference, table: Table, columns: list[str]) -> Reference:
        if not self.refresh:
            return state
        fresh = self.fit(table, columns)
        now = Schema(fresh.columns, fresh.source)
        return Reference(fresh.frame, fresh.keys, [now[column.name] for column in state.columns], fresh.source)

    def learned(self, state: Reference) -> pl.DataFrame:
        roles = ["key"] * len(state.keys) + ["added"] * len(state.columns)
        names = [*state.keys, *(column.name for column in state.columns)]
        about = {"table": state.source, "rows": state.frame.height}
        return pl.DataFrame({"column": list(map(plain, names)), "use": roles, **about})


def _comparable(ours: pl.Series, theirs: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Two key columns in one type, so that 7, 7.0 and "007" match. A value that cannot match becomes null."""
    if ours.dtype == theirs.dtype != pl.Null:
        return ours, theirs
    dtypes = [side.dtype for side in (ours, theirs)]
    if all(dtype.is_numeric() or dtype == pl.String for dtype in dtypes):
        whole = any(dtype.is_integer() for dtype in dtypes)
        return _as_number(ours, whole), _as_number(theirs, whole)
    if all(dtype in (pl.Date, pl.Datetime) for dtype in dtypes):
        return ours.cast(pl.Datetime("us")), theirs.cast(pl.Datetime("us"))
    if pl.Null in dtypes or pl.String in dtypes:
        return ours.cast(pl.String), theirs.cast(pl.String)
    if all(dtype.is_numeric() or dtype == pl.Boolean for dtype in dtypes):
        return ours.cast(pl.Float64), theirs.cast(pl.Float64)
    kinds = [str(dtype.base_type()).lower() for dtype in dtypes]
    raise AssayError(
        f'the key "{plain(ours.name)}" holds {kinds[0]} values here and {kinds[1]} values in the other table, '
        "so none can match. Check `key` and `table_key`."
    )


def _as_number(values: pl.Series, whole: bool) -> pl.Series:
    if values.dtype == pl.String:
        values = values.str.strip_chars()
        values = values.str.replace(r"\.0*$", "") if whole else values
    elif whole and not values.dtype.is_integer():
        values = values.set((values != values.floor()).fill_null(False), None)
    return values.cast(pl.Int128 if whole else pl.Float64, strict=False)
