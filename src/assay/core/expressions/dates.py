"""Dates in expressions: their parts, differences and shifts."""

from collections.abc import Callable, Collection

import polars as pl

from assay.core.errors import AssayError
from assay.core.expressions.terms import Term, alike
from assay.core.wording import listing, show

PARTS: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "year": lambda d: d.dt.year(),
    "quarter": lambda d: d.dt.quarter(),
    "month": lambda d: d.dt.month(),
    "week": lambda d: d.dt.week(),
    "day": lambda d: d.dt.day(),
    "dayofyear": lambda d: d.dt.ordinal_day(),
    "doy": lambda d: d.dt.ordinal_day(),
    "dayofweek": lambda d: d.dt.weekday() % 7,
    "dow": lambda d: d.dt.weekday() % 7,
    "isodow": lambda d: d.dt.weekday(),
    "hour": lambda d: d.dt.hour(),
    "minute": lambda d: d.dt.minute(),
    "second": lambda d: d.dt.second(),
}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_CODES = {
    "year": "y",
    "quarter": "q",
    "month": "mo",
    "week": "w",
    "day": "d",
    "hour": "h",
    "minute": "m",
    "second": "s",
}
_CLOCK = ("hour", "minute", "second")


def _unit(word: str, known: Collection[str] = _CODES) -> str:
    unit = word.lower().removesuffix("s")
    if unit not in known:
        raise AssayError(f"{show(word)} is not a unit here. Use one of {listing(known, 20, quote=False)}.")
    return unit


def _fine_enough(value: Term, unit: str) -> pl.Expr:
    value = value.date()
    return value.expr.cast(pl.Datetime("us")) if unit in _CLOCK and value.dtype == pl.Date else value.expr


def part(word: str, value: Term) -> pl.Expr:
    """One part of a date or time, as a whole number."""
    unit = _unit(word, PARTS)
    clock = value.dtype == pl.Time and unit in _CLOCK
    return PARTS[unit](value.expr if clock else _fine_enough(value, unit)).cast(pl.Int64)


def truncated(word: str, value: Term) -> pl.Expr:
    """The start of the year, month or other unit in which a date lies."""
    return _fine_enough(value, _unit(word)).dt.truncate(f"1{_CODES[_unit(word)]}")


def shifted(value: Term, amount: pl.Expr, word: str) -> pl.Expr:
    """A date moved by a whole number of units. A day that the new month lacks becomes its last."""
    return _fine_enough(value, _unit(word)).dt.offset_by(amount.cast(pl.String) + _CODES[_unit(word)])


def _pair(first: Term, second: Term) -> list[Term]:
    return alike([term if isinstance(term.constant, str) else term.date() for term in (first, second)])


def days_between(start: Term, end: Term) -> pl.Expr:
    """Whole days between dates, and days with their fraction if either has a time."""
    start, end = (term.date() for term in _pair(start, end))
    return (end.expr - start.expr).dt.total_days(fractional=start.dtype != pl.Date or end.dtype != pl.Date)


def boundaries_between(word: str, start: Term, end: Term) -> pl.Expr:
    """How many times a new year, month or other unit begins from one date to another."""
    unit = _unit(word)
    first, last = (truncated(unit, term) for term in _pair(start, end))
    if unit in _MONTHS:
        return (_month_number(last) - _month_number(first)) // _MONTHS[unit]
    if unit not in _CLOCK:  # A day on which the clocks change is still one day.
        first, last = first.dt.date(), last.dt.date()
    return (last - first).dt.total_seconds() // _SECONDS[unit]


def _month_number(value: pl.Expr) -> pl.Expr:
    return value.dt.year().cast(pl.Int64) * 12 + value.dt.month()


def years_between(start: Term, end: Term) -> pl.Expr:
    """Completed years, as for an age; negative if `end` comes first."""

    def number(term: Term) -> pl.Expr:
        return part("year", term) * 10_000 + part("month", term) * 100 + part("day", term)

    start, end = _pair(start, end)
    return (number(end) - number(start)).truncdiv(10_000)
