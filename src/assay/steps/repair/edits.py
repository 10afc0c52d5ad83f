"""Changes that the user spells out."""

from typing import Annotated, Any, ClassVar, Self

import polars as pl
from pydantic import BeforeValidator, Field

from assay.core.cells import Typed, cells, try_cell
from assay.core.effects import Batch, Repair, Watch
from assay.core.errors import AssayError, warn
from assay.core.expressions import columns_of, row_condition
from assay.core.names import ROW, plain
from assay.core.schema import Schema
from assay.core.selectors import LABELS, SCALARS
from assay.core.step import Step
from assay.core.table import Table
from assay.core.wording import count, listing, show
from assay.steps.repair.base import as_texts


def _with_text_keys(mapping: Any) -> Any:
    return dict(zip(as_texts(list(mapping)), mapping.values(), strict=True)) if isinstance(mapping, dict) else mapping


ByText = Annotated[dict[str, Typed | None], BeforeValidator(_with_text_keys)]


class Recode(Step):
    """Replaces values as listed, all at once. Others stay. A column becomes text if it cannot hold a new value."""

    mapping: ByText = Field(min_length=1, description="From each old value to the new one; null blanks it.")

    family = "repair"
    accepts = LABELS
    columnwise = True
    example: ClassVar[dict[str, Any]] = {"columns": ["city"], "mapping": {"Ardne": "Arden"}}

    def _pairs(self, dtype: pl.DataType) -> dict[str, Typed | None]:
        """The part of the mapping whose old values a column of this type can hold."""
        return {old: new for old, new in self.mapping.items() if try_cell(old, dtype) is not None}

    def fit(self, table: Table, columns: list[str]) -> None:
        tests = {
            old: pl.any_horizontal(False, *(_equals(name, old, table.schema) for name in columns))
            for old in self.mapping
        }
        if absent := [old for old, rows in table.matching(tests).items() if not rows]:
            table.note(f"Not in the training rows: {listing(absent)}.")
        texts = [name for name in columns if table.schema[name].dtype == pl.String]
        if texts and all(type(new) in (int, float) for new in self.mapping.values()):
            table.note(f"Still text: {listing(texts)}. For numbers, follow with parse_number.")

    def apply(self, state: None, batch: Batch) -> Repair:
        values = {}
        for name in batch.columns:
            dtype = batch.schema[name].dtype
            if dtype != pl.Null and (pairs := self._pairs(dtype)):
                old = cells(list(pairs), name, dtype)
                if old.n_unique() < len(old):
                    raise AssayError(f'`mapping` lists one value of column "{plain(name)}" twice. Remove one.')
                fits = all(new is None or try_cell(new, dtype) is not None for new in pairs.values())
                new = cells(list(pairs.values()), name, dtype if fits else pl.String())
                rest = pl.col(name).cast(new.dtype)
                values[name] = pl.col(name).cast(old.dtype).replace_strict(old, new, default=rest)
        return Repair(values, "recoded as the recipe lists")


def _equals(name: str, value: Typed | None, schema: Schema) -> pl.Expr:
    """Whether a cell is this value, or this gap."""
    if value is None:
        return pl.col(name).is_null()
    cell = None if schema[name].dtype == pl.Null else try_cell(value, schema[name].dtype)
    return pl.lit(False) if cell is None else pl.col(name).eq_missing(cell)


class SetCell(Step):
    """Sets one cell by hand. It is found by its row's key or content and its old value, never by a row number."""

    where: ByText | str = Field(description="Values of columns that identify the row, or a SQL condition.")
    old: Typed | None = Field(None, description="What the cell holds now; null for a gap. Anything else is left.")
    new: Typed | None = Field(None, description="What it is to hold; null blanks it.")

    family = "repair"
    accepts = SCALARS
    takes_empty = True
    example: ClassVar[dict[str, Any]] = {
        "columns": ["city"],
        "where": {"customer_id": 9},
        "old": "Ardne",
        "new": "Arden",
    }

    @classmethod
    def for_row(cls, table: Table, row: int, column: str, new: Typed | None) -> Self:
        """The edit of a cell in this source row, to be put in the recipe at the point where the data is `table`.

        It goes by an id if one identifies the row, and otherwise by the row's other cells.
        """
        schema, name = table.schema, table.schema.find(column)
        found = table.where(pl.col(ROW) == row).sample(1)
        if found.is_empty():
            raise AssayError(f"{schema.source} has no row {row:,}.")
        held = found.row(0, named=True)
        others = [c for c in schema if c.name != name and c.role != "target" and c.kind != "other"]
        ids = [c.name for c in others if c.role == "id" and held[c.name] is not None]
        rows = table.matching({key: _equals(key, held[key], schema) for key in ids})
        keys = [key for key in ids if rows[key] == 1][:1] or [c.name for c in others]
        where = {plain(key): held[key] for key in keys}
        return cls(columns=[name], where=where, old=held[name], new=new, reason="Set by hand.")

    def select(self, schema: Schema) -> list[str]:
        if not isinstance(self.columns, list) or len(self.columns) != 1:
            raise AssayError("name the cell's column under `columns`, and no other.")
        keys = columns_of(self.where, schema) if isinstance(self.where, str) else map(schema.find, self.where)
        return list(dict.fromkeys([*super().select(schema), *keys]))

    def _row(self, schema: Schema) -> pl.Expr:
        if isinstance(self.where, str):
            return row_condition(self.where, schema).fill_null(False)
        return pl.all_horizontal(True, *(_equals(schema.find(key), value, schema) for key, value in self.where.items()))

    def fit(self, table: Table, columns: list[str]) -> list[str]:
        name, row = columns[0], self._row(table.schema)
        old, new = (row & _equals(name, value, table.schema) for value in (self.old, self.new))
        rows = table.matching({"row": row, "old": old, "new": new})
        edit = f"The edit of {plain(name)} from {show(self.old)} to {show(self.new)}"
        if rows["old"] > 1:
            table.note(f"{edit} fits {count(rows['old'], 'row')}, and is made in each.")
        elif rows["new"] and not rows["old"]:
            table.note(f"{edit} is no longer needed.")
        elif not rows["old"]:
            cause = "the cell now holds something else" if rows["row"] else "no row fits `where`"
            table.note(message := f"{edit} no longer matches, and was not made: {cause}.")
            warn(f"set_cell: {message}")
        return columns

    def apply(self, state: list[str], batch: Batch) -> Repair:
        if batch.columns != state:  # It goes by the target, or sets it, and this file has none.
            return Repair({}, "")
        name, schema = state[0], batch.schema
        row, old = self._row(schema), _equals(name, self.old, schema)
        new = cells([self.new], name, schema[name].dtype)
        stale = row & ~old & ~_equals(name, self.new, schema)
        watch = Watch(name, stale, "stale_edit", f"not set by hand, being no longer {show(self.old)}")
        value = pl.when(row & old).then(pl.lit(new).first()).otherwise(name)
        return Repair({name: value}, self.reason or "set by hand", [] if batch.training else [watch])

    def learned(self, state: list[str]) -> pl.DataFrame:
        return pl.DataFrame()
