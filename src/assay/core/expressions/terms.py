"""Compiled parts of an expression, with their types and the rules for mixing them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NoReturn

import polars as pl

from assay.core.cells import try_cell
from assay.core.errors import AssayError
from assay.core.expressions.parsing import Node, written
from assay.core.schema import Column
from assay.core.wording import listing, show

Type = Literal["a number", "text", "true or false", "a date", "a time of day", "missing", "a nested value"]

_ADVICE: dict[tuple[Type, Type], str] = {
    ("text", "a number"): " Parse the column first with parse_number, or use CAST(... AS DOUBLE).",
    ("text", "a date"): " Parse the column first with parse_date.",
    ("a number", "text"): " Put a constant in single quotes, or parse the text first with parse_number.",
    ("a number", "a date"): " Write a date in quotes, like '2024-01-31', or take a part of it, like year(...).",
    ("a date", "a number"): " Subtract another date from it, or take a part of it, like year(...).",
    ("a number", "true or false"): " Compare it with something, like x > 0.",
    ("text", "true or false"): " Compare it with something, like x = 'yes'.",
}


@dataclass(frozen=True, eq=False)
class Term:
    """A value for each row. `constant` is set for a literal, and `column` for a column on its own."""

    expr: pl.Expr
    dtype: pl.DataType
    node: Node
    constant: Any = None
    column: Column | None = None

    @property
    def type(self) -> Type:
        if self.dtype.is_numeric():
            return "a number"
        if self.dtype in (pl.Date, pl.Datetime):
            return "a date"
        simple: dict[Any, Type] = {
            pl.String: "text",
            pl.Boolean: "true or false",
            pl.Time: "a time of day",
            pl.Null: "missing",
        }
        return simple.get(self.dtype.base_type(), "a nested value")

    @property
    def is_whole(self) -> bool:
        return self.dtype.is_integer() or self.dtype == pl.Boolean

    @property
    def levels(self) -> tuple[Any, ...] | None:
        """The levels of an ordinal column, which are ordered as declared and not by their spelling."""
        ordered = self.column and self.column.kind == "ordinal" and self.dtype == pl.String
        return self.column.levels if self.column and ordered else None

    def refuse(self, wanted: Type) -> NoReturn:
        advice = _ADVICE.get((self.type, wanted), "")
        raise AssayError(f"{written(self.node)} is {self.type}, where {wanted} is needed.{advice}")

    def number(self) -> pl.Expr:
        """As a float. True is 1."""
        if self.type not in ("a number", "true or false", "missing"):
            self.refuse("a number")
        return self.expr.cast(pl.Float64)

    def whole(self) -> pl.Expr:
        """As an Int64, for a count or a position."""
        return self.expr.cast(pl.Int64) if self.is_whole else self.number().round().cast(pl.Int64, strict=False)

    def text(self) -> pl.Expr:
        if self.type not in ("text", "missing"):
            self.refuse("text")
        return self.expr.cast(pl.String)

    def spelt(self) -> pl.Expr:
        """As text, whatever it is."""
        return self.text() if self.type == "a nested value" else self.expr.cast(pl.String)

    def condition(self) -> pl.Expr:
        indicator = self.column and self.column.kind == "binary" and self.dtype.is_integer()
        if self.type not in ("true or false", "missing") and not indicator:
            self.refuse("true or false")
        return self.expr.cast(pl.Boolean)

    def date(self) -> Term:
        """As a date or a date with a time. Text in quotes is read as ISO 8601."""
        if self.type == "missing":
            return Term(self.expr.cast(pl.Date), pl.Date(), self.node)
        term = self.read_as(pl.Date()) if isinstance(self.constant, str) else self
        return term if term.type == "a date" else self.refuse("a date")

    def fixed(self, kind: Callable[[Any], Any]) -> Any:
        """The value of an argument that must be a literal `str` or `int`."""
        if type(self.constant) is not kind:
            wanted = "text in single quotes" if kind is str else "a whole number"
            raise AssayError(f"{written(self.node)} must be a constant here: {wanted}.")
        return self.constant

    def read_as(self, dtype: pl.DataType) -> Term:
        """Text in quotes, as a value of another type."""
        value = try_cell(self.constant, dtype)
        if value is None and dtype == pl.Date:
            value = try_cell(self.constant, pl.Datetime())
        if value is None:
            wanted = replace(self, dtype=dtype).type
            spelling = {"a date": " Write it like '2024-01-31' or '2024-01-31 14:30'."}.get(wanted, "")
            raise AssayError(f"{written(self.node)} is not {wanted}.{spelling}")
        return literal(value, self.node)


def literal(value: Any, node: Node) -> Term:
    """A constant."""
    if type(value) is int and not -(2**63) <= value < 2**63:
        value = float(str(value))
    dtype = pl.Series([value]).dtype
    # An untyped float takes the precision of a Float32 column that it meets, so that x = 0.1 holds there too.
    return Term(pl.lit(value) if isinstance(value, float) else pl.lit(value, dtype), dtype, node, value)


def alike(terms: Sequence[Term]) -> list[Term]:
    """Terms that are compared or chosen between, brought to one type. Quoted text takes the type of the others."""
    known = [term for term in terms if term.type != "missing"]
    if not known:
        return [replace(term, expr=term.expr.cast(pl.Float64), dtype=pl.Float64()) for term in terms]
    lead = min(known, key=lambda term: (isinstance(term.constant, str), term.constant is not None))
    terms = [t.read_as(lead.dtype) if isinstance(t.constant, str) and lead.type != "text" else t for t in terms]
    for term in terms:
        if term.type not in (lead.type, "missing") and {term.type, lead.type} != {"a number", "true or false"}:
            term.refuse(lead.type)
    dtypes = [term.dtype for term in terms if term.type != "missing"]
    common = lead.dtype
    if any(dtype.is_numeric() for dtype in dtypes):
        # Polars widens numbers itself, and without copying a column for the sake of a constant.
        common = pl.Float64() if any(dtype.is_float() for dtype in dtypes) else pl.Int64()
        return [term if term.type == "a number" else _converted(term, common) for term in terms]
    if moments := [dtype for dtype in dtypes if isinstance(dtype, pl.Datetime)]:
        common = pl.Datetime("us", next((dtype.time_zone for dtype in moments if dtype.time_zone), None))
    return [_converted(term, common) for term in terms]


def _converted(term: Term, dtype: pl.DataType) -> Term:
    expr = term.expr
    if isinstance(dtype, pl.Datetime) and dtype.time_zone and not getattr(term.dtype, "time_zone", None):
        # A value without a zone is read on the clock of the one that has a zone.
        expr = expr.cast(pl.Datetime("us")).dt.replace_time_zone(
            dtype.time_zone, ambiguous="earliest", non_existent="null"
        )
    return term if term.dtype == dtype else replace(term, expr=expr.cast(dtype), dtype=dtype)


def in_order(terms: Sequence[Term]) -> list[pl.Expr]:
    """Terms that are compared by size. The levels of an ordinal column become their ranks."""
    terms = alike(terms)
    levels = next((term.levels for term in terms if term.levels), None)
    if levels is None:
        return [term.expr for term in terms]
    for term in terms:
        if term.constant is not None and term.constant not in levels:
            raise AssayError(f"{written(term.node)} is not among the ordered levels {listing(levels, 10)}.")
    return [term.expr.replace_strict(levels, range(len(levels)), default=None) for term in terms]


def finite(number: pl.Expr) -> pl.Expr:
    """Missing where a calculation has no answer."""
    return number.replace([math.nan, math.inf, -math.inf], None)


class _CellError(AssayError):
    def __str__(self) -> str:  # Polars appends its own account of the expression.
        return super().__str__().splitlines()[0]


def checked(values: pl.Expr, convert: Callable[[pl.Series], pl.Series], dtype: pl.DataType, complaint: str) -> pl.Expr:
    """Converted values, or an error that shows the first which `convert` leaves missing."""
    return values.map_batches(partial(_losing_nothing, convert, complaint), dtype, is_elementwise=True)


def _losing_nothing(convert: Callable[[pl.Series], pl.Series], complaint: str, values: pl.Series) -> pl.Series:
    converted = convert(values)
    if converted.null_count() > values.null_count():
        raise _CellError(f"{show(values.filter(converted.is_null()).drop_nulls()[0])} {complaint}")
    return converted


def narrowed(wide: pl.Expr) -> pl.Expr:
    """Whole numbers that were worked out in 128 bits, so that they cannot wrap, back in 64."""
    complaint = "is too large for a whole number. Calculate with decimals, as in 1.0 * a * b or sum(1.0 * a)."
    return checked(wide, lambda values: values.cast(pl.Int64, strict=False), pl.Int64(), complaint)
