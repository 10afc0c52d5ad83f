"""Conditions and rules: plain data that print, and that compile to Polars and to SQL."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any, Literal

import polars as pl

from assay.core.names import plain
from assay.core.stored import Value

Operator = Literal["=", "!=", "<=", ">", "between", "missing", "present"]
Dialect = Literal["sqlite", "standard"]
"""SQLite has no types for truth values and dates, so they are written differently there."""


@dataclass(frozen=True)
class Condition:
    """A test of one column. A missing value fails every test but `missing`.

    >>> print(Condition("age", "between", 30, 45), "|", Condition("plan", "!=", "gold").sql())
    30 < age <= 45 | "plan" <> 'gold'
    """

    column: str
    operator: Operator
    value: Value = None
    upper: Value = None
    """`between` means `value < column <= upper`."""

    def __post_init__(self) -> None:
        needed = {"missing": 0, "present": 0, "between": 2}.get(self.operator, 1)
        if any(value is None or isinstance(value, list) for value in (self.value, self.upper)[:needed]):
            raise ValueError(f'the condition "{self.operator}" on {plain(self.column)} lacks a value')

    def __str__(self) -> str:
        name = plain(self.column)
        if self.operator in ("missing", "present"):
            return f"{name} is {self.operator}"
        if self.operator == "between":
            return f"{value_text(self.value)} < {name} <= {value_text(self.upper)}"
        return f"{name} {self.operator} {value_text(self.value)}"

    def expr(self) -> pl.Expr:
        """True or false for each row, and never null."""
        column = pl.col(self.column)
        if self.operator in ("missing", "present"):
            return column.is_null() if self.operator == "missing" else column.is_not_null()
        if isinstance(self.value, float):  # Or Polars would round the value to the column's own type.
            column = column.cast(pl.Float64)
        elif isinstance(self.value, datetime) and self.value.tzinfo:
            column = column.dt.convert_time_zone("UTC")
        value = _literal(self.value)
        match self.operator:
            case "=":
                test = column == value
            case "!=":
                test = column != value
            case "<=":
                test = column <= value
            case ">":
                test = column > value
            case _:
                test = (column > value) & (column <= _literal(self.upper))
        return test.fill_null(False)

    def sql(self, dialect: Dialect = "sqlite") -> str:
        """A test for `WHERE` or `WHEN`, which read its null for a missing value as false."""
        name = sql_name(self.column)
        if self.operator in ("missing", "present"):
            return f"{name} IS {'NULL' if self.operator == 'missing' else 'NOT NULL'}"
        # SQLite keeps dates as text in several spellings, which compare rightly only as numbers.
        side = "julianday({})" if dialect == "sqlite" and isinstance(self.value, date | time) else "{}"
        tests = [(">", self.value), ("<=", self.upper)] if self.operator == "between" else [(self.operator, self.value)]
        return " AND ".join(
            f"{side.format(name)} {sign.replace('!=', '<>')} {side.format(sql_value(value, dialect))}"
            for sign, value in tests
        )


@dataclass(frozen=True)
class Rule:
    """Conditions that must all hold, and what then follows. With no condition it covers every row.

    >>> print(Rule((Condition("age", ">", 30), Condition("plan", "missing")), "yes"))
    if age > 30 and plan is missing then yes
    """

    conditions: tuple[Condition, ...]
    prediction: Value = None

    @property
    def description(self) -> str:
        """The conditions alone."""
        return " and ".join(map(str, self.conditions)) or "all rows"

    def __str__(self) -> str:
        if self.prediction is None:
            return self.description
        return f"{f'if {self.description} then' if self.conditions else 'otherwise'} {value_text(self.prediction)}"

    def expr(self) -> pl.Expr:
        """Whether each row is covered."""
        return pl.all_horizontal([condition.expr() for condition in self.conditions] or pl.repeat(True, pl.len()))

    def sql(self, dialect: Dialect = "sqlite") -> str:
        return " AND ".join(condition.sql(dialect) for condition in self.conditions) or "1 = 1"


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The same conjunction with each column's `<=` and `>` as one condition, at the place of the first.

    >>> print(*merged([Condition("x", "<=", 9), Condition("x", ">", 2), Condition("x", "<=", 5)]))
    2 < x <= 5
    """
    conditions = list(conditions)

    def joined(condition: Condition) -> Condition:
        if condition.operator not in ("<=", ">"):
            return condition
        own = [other for other in conditions if other.column == condition.column]
        low = max((other.value for other in own if other.operator == ">"), default=None)
        high = min((other.value for other in own if other.operator == "<="), default=None)
        if low is None or high is None:
            return Condition(condition.column, condition.operator, high if low is None else low)
        return Condition(condition.column, "between", low, high)

    return tuple(dict.fromkeys(map(joined, conditions)))


def threshold_between(low: Any, high: Any) -> Any:
    """The shortest value `t` with `low <= t < high`, and of those the nearest to the middle.

    Whole numbers give a whole number and other numbers a float. Dates prefer the end of a year or a month, and times a
    round hour, minute or second.

    >>> threshold_between(0.4137, 0.4562), threshold_between(1870, 2350), threshold_between(7, 8)
    (0.43, 2000, 7)
    >>> print(threshold_between(date(2020, 3, 14), date(2020, 4, 9)))
    2020-03-31
    """
    if isinstance(low, datetime):
        return _round_moment(low, high)
    if isinstance(low, time):
        return _round_moment(datetime.combine(date.min, low), datetime.combine(date.min, high)).time()
    if isinstance(low, date):
        middle = low + (high - low) // 2
        for start in ({"month": 1, "day": 1}, {"day": 1}):
            for later in (middle, high):
                if low < (first := later.replace(**start)):
                    return first - timedelta(days=1)
        return middle
    return _short_number(low, high) if isinstance(low, int) else float(_short_number(float(low), float(high)))


_ROUNDINGS = [[Context(digits, way) for way in (ROUND_FLOOR, ROUND_CEILING)] for digits in range(1, 40)]


def _short_number(low: float, high: float) -> float:
    if low <= 0 < high:
        return 0
    if (low, high) == (-math.inf, 0):
        return -1
    kind, finite = type(low), [Decimal(str(end)) for end in (low, high) if math.isfinite(end)]
    middle = sum(finite) / Decimal(len(finite))
    for down, up in _ROUNDINGS:
        near = (down.plus(middle), up.plus(middle), down.next_minus(middle))
        if fitting := [t for t in near if low <= kind(t) < high]:
            return kind(min(fitting, key=lambda t: abs(t - middle)))
    return low


def _round_moment(low: datetime, high: datetime) -> datetime:
    middle = low + (high - low) / 2
    parts = {"month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0, "microsecond": 0}
    for kept in range(len(parts)):
        zeroed: dict[str, Any] = dict(list(parts.items())[kept:])
        for later in (middle, high):
            # Only times in UTC compare rightly in the hour that the end of summer time repeats.
            if _absolute(low) <= _absolute(rounded := later.replace(**zeroed)) < _absolute(high):
                return rounded
    return low


def _absolute(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment


def _literal(value: Any) -> pl.Expr:
    return pl.lit(_absolute(value) if isinstance(value, datetime) else value)


def value_text(value: object) -> str:
    """A value in a rule, in full. Text is quoted only where it could be misread.

    >>> [value_text(value) for value in ("gold", "black and white", 2.0, 1e-7, True)]
    ['gold', '"black and white"', '2', '1e-07', 'true']
    """
    if isinstance(value, str):
        clear = value and value == value.strip() and value.isprintable() and value[0] != '"'
        return (
            value if clear and " and " not in value and " then " not in value else json.dumps(value, ensure_ascii=False)
        )
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def sql_name(column: str) -> str:
    """A column's name, quoted."""
    return '"' + plain(column).replace('"', '""') + '"'


def sql_value(value: object, dialect: Dialect = "sqlite") -> str:
    """A value as a literal.

    >>> sql_value("it's"), sql_value(True), sql_value(date(2024, 2, 29), "standard")
    ("'it''s'", '1', "DATE '2024-02-29'")
    """
    if isinstance(value, bool):
        return str(int(value)) if dialect == "sqlite" else str(value).upper()
    if isinstance(value, float) and math.isinf(value):
        return f"{'-' * (value < 0)}9e999" if dialect == "sqlite" else f"CAST('{value}' AS DOUBLE PRECISION)"
    if isinstance(value, int | float | Decimal):
        return value_text(value)
    text = "'" + str(value).replace("'", "''") + "'"
    if dialect == "standard" and isinstance(value, datetime):
        return f"TIMESTAMP {'WITH TIME ZONE ' * bool(value.tzinfo)}{text}"
    if dialect == "standard" and isinstance(value, date | time):
        return f"{type(value).__name__.upper()} {text}"
    return text
