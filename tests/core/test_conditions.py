import math
import sqlite3
from datetime import date, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.core.conditions import Condition, Rule, merged, sql_name, threshold_between
from assay.recipe.storage import dump, undump

PARIS = ZoneInfo("Europe/Paris")
NAME = 'it\'s "x" {0}'
NOON = datetime(2020, 1, 1, 12)


@pytest.mark.parametrize(
    ("values", "operator", "bounds", "covered"),
    [
        (["o'clock", "b", None], "=", ["o'clock"], [0]),
        (["o'clock", "b", None], "!=", ["o'clock"], [1]),
        ([True, False, None], "=", [False], [1]),
        ([1, 2, 3, None], "<=", [2], [0, 1]),
        ([1, 2, 3, None], ">", [2], [2]),
        ([1.0, 2.0, 3.0, None], "between", [1.0, 2.0], [1]),
        ([2**60, 2**60 + 1], ">", [2**60], [1]),
        ([1.0, math.inf], "=", [math.inf], [1]),
        (pl.Series([0.1, 0.05], dtype=pl.Float32), "<=", [0.1], [1]),
        ([1, None], "missing", [], [1]),
        ([1, None], "present", [], [0]),
        ([date(2020, 1, 1), date(2020, 1, 2), None], "<=", [date(2020, 1, 1)], [0]),
        ([NOON.replace(hour=9), NOON, NOON.replace(hour=13)], "<=", [NOON], [0, 1]),
        ([NOON.replace(hour=h, tzinfo=PARIS) for h in (12, 13)], ">", [NOON.replace(tzinfo=PARIS)], [1]),
        ([time(9), time(17)], ">", [time(12)], [1]),
    ],
)
def test_polars_and_sqlite_cover_the_same_rows_after_storage(values, operator, bounds, covered):
    rule = undump(dump(Rule((Condition(NAME, operator, *bounds),)), Rule), Rule)
    frame = pl.DataFrame({NAME: values})
    assert frame.select(rule.expr()).to_series().to_list() == [row in covered for row in range(frame.height)]
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t ({sql_name(NAME)})")
    cells = [[cell.isoformat() if isinstance(cell, date | time) else cell] for cell in frame[NAME]]
    database.executemany("INSERT INTO t VALUES (?)", cells)
    assert [row - 1 for (row,) in database.execute(f"SELECT rowid FROM t WHERE {rule.sql()}")] == covered
    database.close()


def test_a_rule_without_conditions_covers_every_row():
    assert pl.DataFrame({"x": [1, None]}).select(Rule(()).expr()).to_series().to_list() == [True, True]
    assert str(Rule((), "no")) == "otherwise no"


def test_bounds_on_one_column_merge_in_place():
    conditions = [Condition("x", ">", 1), Condition("c", "=", "a"), Condition("x", ">", 3), Condition("y", "<=", 2)]
    assert Rule(merged(conditions)).description == "x > 3 and c = a and y <= 2"


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1.9, 3.0, 2.0),
        (0.1, 0.2, 0.1),
        (-0.35, -0.31, -0.33),
        (-3.0, 8.5, 0.0),
        (-1, 0, -1),
        (99, 100, 99),
        (95, 120, 100),
        (2**60, 2**60 + 1, 2**60),
        (0.3, 0.30000000000000004, 0.3),
        (12.5, math.inf, 20.0),
        (-math.inf, -10.0, -20.0),
        (-math.inf, 0.0, -1.0),
        (Decimal("1.25"), Decimal("1.75"), 1.5),
        (date(2019, 11, 3), date(2020, 1, 2), date(2019, 12, 31)),
        (date(2020, 1, 1), date(2020, 1, 2), date(2020, 1, 1)),
        (datetime(2020, 5, 3, 22, 10), datetime(2020, 5, 4, 1, 7), datetime(2020, 5, 4)),
        (time(8, 41), time(9, 2), time(9)),
    ],
)
def test_thresholds_by_hand(low, high, expected):
    found = threshold_between(low, high)
    assert (found, type(found)) == (expected, type(expected))


@given(st.lists(st.integers(-3000, 3000), min_size=2, max_size=2, unique=True))
def test_no_shorter_threshold_exists(ends):
    def digits(number):
        return len(str(abs(number)).strip("0"))

    low, high = sorted(ends)
    found = threshold_between(low / 100, high / 100)
    assert low / 100 <= found < high / 100
    assert digits(round(found * 100)) == min(map(digits, range(low, high)))
