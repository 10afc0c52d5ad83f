"""Sentinels: what is certain, what is only suggested, and what is neither."""

from datetime import date, timedelta
from random import Random

import polars as pl
import pytest

from assay.engines.local import LocalTable
from assay.profiling.sentinels import find_sentinels


def found(**columns):
    table = LocalTable.of(pl.DataFrame(columns, strict=False))
    return {s.column: (s.values, s.strong) for s in find_sentinels(table, list(columns))}


def spread(low, high, rows=200, seed=0):
    chance = Random(seed)
    return [round(chance.triangular(low, high), 1) for _ in range(rows)]


def test_one_far_value_shared_by_many_columns():
    columns = {"t": spread(-2, 44), "rh": spread(9, 88), "nox": spread(2, 1400)}
    marked = {name: values + [-200] * 20 for name, values in columns.items()}
    marked |= {"mostly": spread(7, 1100, 10) + [-200] * 210, "only": [-200] * 220}
    clean = {"signed": [*spread(-199, 300, 219), -200]}
    assert found(**marked, **clean) == dict.fromkeys(marked, ((-200,), True))


def test_shared_nines():
    columns = {name: [*range(1, 6)] * 10 + [99, 98] for name in "abc"}
    assert found(**columns, age=[*range(47, 98), 99]) == dict.fromkeys("abc", ((99, 98), True))


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ([*range(1, 11), -999], ((-999,), True)),
        ([*range(1, 11), -9999, -999], ((-9999, -999), True)),
        ([*spread(-20, 30), -999.9], ((-999.9,), True)),
        ([*spread(-20, 30), 9.96921e36], ((9.96921e36,), True)),
        ([*spread(0, 50_000), -999], ((-999,), False)),
        ([*range(22), *[999] * 500], ((999,), False)),
        ([*spread(10, 40), -200, -200], ((-200,), False)),
        ([*range(13), -1, -1], ((-1,), False)),
        ([*spread(18, 50), 0, 0], ((0,), False)),
    ],
)
def test_one_column(values, wanted):
    assert found(x=values) == {"x": wanted}


@pytest.mark.parametrize(
    "values",
    [
        [*range(1, 91), *[99] * 50],
        [*spread(0, 41_000), *[99_999] * 30],
        [*spread(5, 500), *[500.0] * 40],
        [*range(10)] * 9,
        [*spread(0, 100), *[0] * 300],
        [-1, 0, 1] * 20,
        [0, 999] * 20,
        [*spread(-1, 1), -1],
        [*spread(0, 10), 5000],
        [999] * 5,
        [None],
    ],
)
def test_no_sentinel(values):
    assert found(x=values) == {}


def test_a_shared_floor_of_clipped_measures_is_no_sentinel():
    assert found(**{f"c{n}": [max(v, -100) for v in spread(-130, -20, seed=n)] for n in range(6)}) == {}


def test_dates():
    days = [date(2020, 1, 1) + timedelta(n) for n in range(100)]
    assert found(a=[*days, date(9999, 12, 31)], b=[*days, date(1900, 1, 1)], c=[*days, date(1950, 3, 2)]) == {
        "a": ((date(9999, 12, 31),), True),
        "b": ((date(1900, 1, 1),), False),
    }
