from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from assay.core.errors import AssayError
from assay.io import Expected, read

COLUMNS = {"a": [1, 2], "b": [0.5, float("nan")], "c": ["x", None]}


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        pa.table,
        lambda c: pa.table(c).to_reader(),
        lambda c: pd.DataFrame(c).convert_dtypes(),
        lambda c: pd.DataFrame(c, dtype=object),
        lambda c: pd.DataFrame(c, index=[7, 9]),
        lambda c: pd.DataFrame(c).set_index("a"),
        lambda c: pl.DataFrame(c).to_dicts(),
    ],
)
def test_any_library_gives_the_same_table(make):
    frame = read(make(COLUMNS)).frame
    assert frame.to_dict(as_series=False) == COLUMNS | {"b": [0.5, None]}
    assert frame.dtypes == [pl.Int64, pl.Float64, pl.String]


def test_declared_levels_move_to_the_schema():
    ordered = pd.DataFrame({"s": pd.Categorical(["low", None], ["low", "mid", "high"], ordered=True)})
    enum = pl.DataFrame({"s": pl.Series(["low", None], dtype=pl.Enum(["low", "mid", "high"]))})
    for data, kind in [(ordered, "ordinal"), (enum, "nominal")]:
        loaded = read(data)
        assert (loaded.frame["s"].to_list(), loaded.frame["s"].dtype) == (["low", None], pl.String)
        assert (loaded.schema["s"].levels, loaded.schema["s"].kind) == (("low", "mid", "high"), kind)


def test_numbers_cannot_wrap_or_lose_digits():
    data = {"u": np.array([0, 255], np.uint8), "big": np.array([1, 2**64 - 1], np.uint64), "m": [Decimal("1.10"), None]}
    frame = read(data).frame
    assert (frame["u"] - 1).to_list() == [-1, 254]
    assert frame.select("big", "m").rows() == [("1", 1.1), (str(2**64 - 1), None)]


def test_mixed_objects_and_odd_names():
    frame = read(pd.DataFrame([[1, "5", 1], ["x", 6, date(2024, 1, 31)]], columns=[7, "a", "a"])).frame
    assert frame.to_dict(as_series=False) == {"7": ["1", "x"], "a": [5, 6], "a_2": ["1", "2024-01-31"]}


def test_an_array_takes_the_fitted_names_in_order():
    old = read({"x": [1.0], "y": [2.0]})
    assert read(np.eye(2)).frame.columns == ["column_1", "column_2"]
    assert read(np.eye(2), expected=Expected(old.schema, old.reading)).frame.columns == ["x", "y"]


@pytest.mark.parametrize("data", [3, None, np.zeros((2, 2, 2)), [[1], [1, 2]], {"a": [1, 2, 3], "b": [1, 2]}])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(AssayError, match="cannot be read as a table"):
        read(data)
