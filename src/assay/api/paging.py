"""A frame of any size, sorted, filtered and seen a page at a time."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from assay.core.errors import AssayError
from assay.core.expressions import row_condition
from assay.core.names import HIDDEN, guarded
from assay.core.schema import Column, Schema, default_kind


@dataclass(frozen=True, eq=False)
class Pages:
    """Only positions are sorted and filtered, so the frame is never copied.

    >>> pages = Pages.of(pl.DataFrame({"x": [3, 1, 2]})).arranged(where="x > 1", by="x")
    >>> pages.positions(0, 10).to_list(), pages.rows(0, 10)["x"].to_list()
    ([2, 0], [2, 3])
    """

    frame: pl.DataFrame
    order: pl.Series | None = None

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Pages:
        return cls(frame.rename({name: guarded(name) for name in frame.columns if guarded(name) != name}))

    @cached_property
    def schema(self) -> Schema:
        shown = {name: dtype for name, dtype in self.frame.schema.items() if not name.startswith(HIDDEN)}
        return Schema(Column(name, dtype, default_kind(dtype)) for name, dtype in shown.items())

    @property
    def height(self) -> int:
        return self.frame.height if self.order is None else len(self.order)

    def arranged(
        self, *, where: str = "", by: str | None = None, descending: bool = False, among: pl.Series | None = None
    ) -> Pages:
        """The rows that `among` marks and the SQL condition holds for, sorted with gaps last and ties in order."""
        try:
            if where.strip():
                holds = self.frame.with_columns(row_condition(where, self.schema).alias(HIDDEN))[HIDDEN]
                among = holds if among is None else holds & among
            order = None if among is None else among.arg_true()
            if by is not None:
                values = self.frame[by] if order is None else self.frame[by].gather(order)
                ranks = pl.arg_sort_by("key", descending=descending, nulls_last=True, maintain_order=True)
                found = values.to_frame("key").select(ranks).to_series()
                order = found if order is None else order.gather(found)
        except pl.exceptions.PolarsError as error:
            raise AssayError(str(error).strip().splitlines()[0]) from error
        return Pages(self.frame, order)

    def positions(self, start: int, size: int) -> pl.Series:
        """Where the rows of a page stand in the frame."""
        if self.order is None:
            return pl.int_range(start, min(start + size, self.height), eager=True)
        return self.order.slice(start, size)

    def rows(self, start: int, size: int) -> pl.DataFrame:
        return self.frame.slice(start, size) if self.order is None else self.frame[self.positions(start, size)]
