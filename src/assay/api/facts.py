"""The rows under a cube. A column is parsed when a query first reads it, so that the others cost nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from assay.api.inputs import parsed_table
from assay.core.errors import UsageError
from assay.core.names import HIDDEN, ROW
from assay.core.schema import Column, Schema
from assay.core.table import Table
from assay.engines.local import LocalTable
from assay.io.loaded import PREPARED
from assay.olap.axes import Axis
from assay.olap.engines import cells_in_memory, cells_in_parts
from assay.olap.offers import dimensions_of
from assay.olap.query import Query
from assay.profiling.hierarchies import find_hierarchies
from assay.recipe.runner import step_errors
from assay.recipe.sources import Source

_TYPED_FORMATS = ("frame", "parquet")
_LOOKED_AT = 1_000
_COUNTED = 20_000
_PLACE = f"{HIDDEN}place"
_SEARCHED = 200_000
"""Rows of a streamed table in which hierarchies are found."""


class Facts:
    def __init__(self, source: Source) -> None:
        self.loaded, self.table = source
        self._ready: dict[str, tuple[pl.Series, Column]] = {}
        self._streamed: dict[frozenset[str], Table] = {}

    def cells(self, query: Query) -> tuple[pl.DataFrame, Schema]:
        """A query's cells, and the schema of the columns that it read."""
        table = self._typed(query.columns(self.table.schema))
        with step_errors("cube"):
            if isinstance(table, LocalTable):
                return cells_in_memory(query, table), table.schema
            if self.table.on_spark:
                from assay.olap.spark import cells_on_spark

                return cells_on_spark(query, table), table.schema
            return cells_in_parts(query, table), table.schema

    def rows(self, query: Query) -> pl.DataFrame:
        """The source's rows that a query takes, with `ROW`."""
        if self.table.on_spark:
            raise UsageError("on Spark, a cube gives only its cells. Filter the DataFrame itself for the rows.")
        typed = self._typed(query.columns(self.table.schema))
        with step_errors("cube"):
            taken = [
                whole[query.keyed(part.with_row_index(_PLACE).lazy(), typed.schema).collect()[_PLACE]]
                for whole, part in zip(self.table.batches(), typed.batches(), strict=True)
            ]
        return pl.concat(taken)

    @property
    def schema(self) -> Schema:
        """Every column as it is after parsing."""
        return self._typed(self.table.schema.names).schema

    @cached_property
    def dimensions(self) -> list[Axis]:
        """The axes that are worth offering, the best first."""
        table = self._typed(self.table.schema.names)
        return dimensions_of(table.schema, table.sample(_COUNTED), self.hierarchies)

    def column(self, name: str) -> Column:
        """A column as it is after parsing."""
        return self._typed([name]).schema[name]

    @cached_property
    def hierarchies(self) -> list[list[str]]:
        """The chains of columns that the data show, coarsest first."""
        rows = self.table.frame if isinstance(self.table, LocalTable) else self.table.sample(_SEARCHED)
        return find_hierarchies(rows, self.table.schema)

    def _typed(self, names: Sequence[str]) -> Table:
        """A table of these columns, with amounts, dates and missing markers read."""
        table = self.table
        if not isinstance(table, LocalTable):
            if (key := frozenset(names)) not in self._streamed:
                self._streamed[key] = self._parsed(self._in_notation(names), names)
            return self._streamed[key]
        new = [name for name in names if name not in self._ready]
        self._ready |= {name: (table.frame[name], table.schema[name]) for name in new}
        if messy := self._in_notation(new):
            after = self._parsed(messy, messy)
            self._ready |= {name: (after.collect()[0][name], after.schema[name]) for name in messy}
        frame = pl.DataFrame([*(self._ready[name][0] for name in names), table.frame[ROW]])
        return replace(table, frame=frame, schema=Schema((self._ready[n][1] for n in names), table.schema.source))

    def _parsed(self, messy: Sequence[str], wanted: Sequence[str]) -> Table:
        """The `wanted` columns, with those that are `messy` parsed."""
        schema = self.table.schema
        # A sentinel such as -999 is known partly by the other columns of numbers that share it.
        witnesses = [c.name for c in schema if c.is_number] if any(schema[n].is_number for n in messy) else []
        bystanders = [schema[name].but(role="extra") for name in wanted if name not in messy]
        table = self.table.described(schema.only([*wanted, *witnesses]).updated(bystanders))
        table = parsed_table(table, about=messy) if messy else table
        return table.described(table.schema.only(wanted))

    def _in_notation(self, names: Sequence[str]) -> list[str]:
        """A typed source is taken at its word, except for text that turns out to be amounts or dates."""
        if self.loaded.reading.format == PREPARED:
            return []
        if self.loaded.reading.format not in _TYPED_FORMATS:
            return list(names)
        return [name for name in names if self.table.schema[name].dtype == pl.String and self._changes_type(name)]

    def _changes_type(self, name: str) -> bool:
        table = self.table
        known = (table.frame if isinstance(table, LocalTable) else table.sample(_SEARCHED, [name]))[name].drop_nulls()
        some = known.gather_every(len(known) // _LOOKED_AT + 1)
        if not some.str.contains(r"\d").any():
            return False
        from assay.advisor.propose import propose

        sample = replace(LocalTable.of(some.to_frame(), table.schema.only([name])), conventions=table.conventions)
        return propose(sample, None, "parse").table.schema[name].dtype != pl.String
