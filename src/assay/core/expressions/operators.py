"""Arithmetic, pattern matching and casts."""

import operator
import re
from collections.abc import Callable
from typing import Any

import polars as pl

from assay.core.errors import AssayError
from assay.core.expressions import dates
from assay.core.expressions.terms import Term, checked, finite, narrowed
from assay.core.wording import show

Binary = Callable[[pl.Expr, pl.Expr], pl.Expr]


def _exactly(operation: Binary, left: Term, right: Term) -> pl.Expr:
    if left.is_whole and right.is_whole:
        return narrowed(operation(left.expr.cast(pl.Int128), right.expr.cast(pl.Int128)))
    return operation(left.number(), right.number())


def add(left: Term, right: Term) -> pl.Expr:
    if right.type == "a date" and left.type != "a date":
        left, right = right, left
    if left.type == right.type == "text":
        raise AssayError("+ adds numbers. Join text with ||, or parse the columns first with parse_number.")
    return _days_later(left, right, 1) if left.type == "a date" else _exactly(operator.add, left, right)


def subtract(left: Term, right: Term) -> pl.Expr:
    if left.type == "a date" and right.type == "a number":
        return _days_later(left, right, -1)
    if "a date" in (left.type, right.type):
        return dates.days_between(right, left)
    if left.type == right.type == "a time of day":
        return (left.expr - right.expr).dt.total_days(fractional=True)
    return _exactly(operator.sub, left, right)


def _days_later(date: Term, days: Term, sign: int) -> pl.Expr:
    if days.is_whole:
        return dates.shifted(date, days.whole() * sign, "day")
    return dates.shifted(date, (days.number() * (86_400 * sign)).round().cast(pl.Int64, strict=False), "second")


def multiply(left: Term, right: Term) -> pl.Expr:
    return _exactly(operator.mul, left, right)


def _row_by_row(operation: Callable[[pl.Series, pl.Series], pl.Series], left: Term, right: Term) -> pl.Expr:
    """Polars divides by a constant by multiplying with its reciprocal, so that 49 / 49 < 1. This spreads it first."""
    return finite(
        pl.map_batches(
            [left.number(), right.number()],
            lambda pair: operation(pair[0], pair[1] + pair[0] * 0.0),
            pl.Float64,
            is_elementwise=True,
        )
    )


def divide(left: Term, right: Term) -> pl.Expr:
    return _row_by_row(operator.truediv, left, right)


def quotient(left: Term, right: Term) -> pl.Expr:
    whole = left.is_whole and right.is_whole
    return _exactly(pl.Expr.truncdiv, left, right) if whole else divide(left, right).truncate()


def remainder(left: Term, right: Term) -> pl.Expr:
    """It takes the sign of `left`, as in SQL."""

    def signed(value: Any, divisor: Any) -> Any:
        return value.abs() % divisor.abs() * value.sign()

    if left.is_whole and right.is_whole:
        return _exactly(signed, left, right)
    return _row_by_row(signed, left, right)


def power(left: Term, right: Term) -> pl.Expr:
    return finite(left.number().pow(right.number()))


def regex(pattern: str) -> str:
    """The pattern, once Polars has accepted it. Its engine takes linear time on any pattern."""
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError as error:
        lines = [line for line in str(error).splitlines() if line.startswith("error: ")]
        cause = lines[0].removeprefix("error: ") if lines else "it is too large"
        raise AssayError(f"{show(pattern)} is not a regular expression that can be used: {cause}.") from None
    return pattern


def matches(value: Term, pattern: Term, frame: str = "{}") -> pl.Expr:
    """Whether the text holds a match. `frame` puts anchors or flags around the pattern."""
    return value.text().str.contains(regex(frame.format(regex(pattern.fixed(str)))))


def like(value: Term, pattern: Term, escape: str | None, *, any_case: bool) -> pl.Expr:
    pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", pattern.fixed(str), re.DOTALL)
    body = "".join({"%": ".*", "_": "."}.get(piece) or pl.escape_regex(piece[-1]) for piece in pieces)
    return value.text().str.contains(regex(f"(?s{'i' * any_case})^{body}$"))


def cast(value: Term, dtype: pl.DataType, *, strict: bool) -> pl.Expr:
    """A value as another type. One that does not fit is an error, or missing if not `strict`."""
    wanted = Term(value.expr, dtype, value.node).type
    if wanted == "text":
        return value.spelt()
    numbers = ("a number", "true or false")
    possible = value.type in ("text", "missing", wanted) or (value.type in numbers and wanted in numbers)
    if not possible and not (value.dtype == pl.Datetime and dtype == pl.Time):
        value.refuse(wanted)

    def convert(values: pl.Series) -> pl.Series:
        if values.dtype == pl.String:
            values = _read(values.str.strip_chars(), dtype)
        elif values.dtype == pl.Datetime:
            values = values.dt.replace_time_zone(None)
        if values.dtype.is_float():
            values = (
                values.fill_nan(None).round(mode="half_away_from_zero") if dtype == pl.Int64 else values.fill_nan(None)
            )
        return values.cast(dtype, strict=False)

    if strict:
        return checked(value.expr, convert, dtype, f"cannot be cast to {wanted}. TRY_CAST makes such values missing.")
    return value.expr.map_batches(convert, dtype, is_elementwise=True)


def _read(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype == pl.Boolean:
        return text.str.to_lowercase().replace_strict(
            {"true": True, "false": False, "1": True, "0": False}, default=None
        )
    if dtype == pl.Time:
        return text.str.replace(r"^(\d\d:\d\d)$", "${1}:00").str.to_time("%H:%M:%S%.f", strict=False)
    if dtype.is_temporal():
        iso = text.str.extract(r"^(\d{4}-.*)").str.replace("T", " ").str.replace(r"^(\S+)$", "${1} 00:00")
        return iso.str.replace(r"( \d\d:\d\d)$", "${1}:00").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
    numbers = text.cast(pl.Float64, strict=False)
    if dtype == pl.Int64:  # Long whole numbers keep every digit.
        return text.cast(dtype, strict=False).fill_null(
            numbers.round(mode="half_away_from_zero").cast(dtype, strict=False)
        )
    return numbers
