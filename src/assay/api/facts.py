"""The rows under a cube. A column is parsed when a query first reads it, so that the others cost nothing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from assay.api.tables import parsed
from assay.core.schema import Column, Schema
from assay.engines.local import LocalTable
from assay.io import Loaded
from assay.profiling.hierarchies import find_hierarchies
from assay.recipe.sources import as_table

_TYPED_FORMATS = ("frame", "parquet")
_LOOKED_AT = 1_000


class Facts:
    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        self._ready: dict[str, tuple[pl.Series, Column]] = {}

    def typed(self, names: Sequence[str]) -> tuple[pl.DataFrame, Schema]:
        """These columns, with amounts, dates and missing markers read. Without any, a frame of the right height."""
        frame, schema = self.loaded.frame, self.loaded.schema
        new = [name for name in names if name not in self._ready]
        ready = {name: (frame[name], schema[name]) for name in new}
        if messy := self._in_notation(new):
            # A sentinel such as -999 is known partly by the other columns of numbers that share it.
            witnesses = [c.name for c in schema if c.is_number and any(schema[name].is_number for name in messy)]
            values, described = parsed(self._only(list(dict.fromkeys(messy + witnesses))))
            ready |= {name: (values[name], described[name]) for name in messy}
        self._ready |= ready
        values = pl.DataFrame([self._ready[name][0] for name in names]) if names else frame
        return values, schema.updated(self._ready[name][1] for name in names).only(values.columns)

    def column(self, name: str) -> Column:
        return self.typed([name])[1][name]

    @cached_property
    def hierarchies(self) -> list[list[str]]:
        """The chains of columns that the data show, coarsest first."""
        return find_hierarchies(self.loaded.frame, self.loaded.schema)

    def _in_notation(self, names: list[str]) -> list[str]:
        """A typed source is taken at its word, except for text that turns out to be amounts or dates."""
        if self.loaded.reading.format not in _TYPED_FORMATS:
            return names
        frame = self.loaded.frame
        some = {name: _some(frame[name]) for name in names if frame.schema[name] == pl.String}
        with_digits = [name for name, values in some.items() if values.str.contains(r"\d").any()]
        return [name for name in with_digits if self._changes_type(some[name])]

    def _changes_type(self, values: pl.Series) -> bool:
        from assay.advisor.propose import propose

        table = LocalTable.of(values.to_frame(), self.loaded.schema.only([values.name]), audit=False)
        table = replace(table, conventions=as_table(self._only([values.name])).conventions)
        return propose(table, None, "parse").table.schema[values.name].dtype != pl.String

    def _only(self, names: list[str]) -> Loaded:
        return replace(self.loaded, frame=self.loaded.frame[names], schema=self.loaded.schema.only(names))


def _some(values: pl.Series) -> pl.Series:
    known = values.drop_nulls()
    return known.gather_every(len(known) // _LOOKED_AT + 1)
