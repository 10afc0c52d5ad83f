import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from assay.core.stored import Array, Frame, Value
from assay.recipe.storage import FolderShelf, dump, undump

VALUES = [
    True,
    2**62,
    0.1,
    float("inf"),
    "é",
    date(2020, 2, 29),
    datetime(2020, 1, 1, 3, tzinfo=UTC),
    time(1, 2),
    timedelta(1),
    Decimal("1.50"),
]


def round_trip(value, annotation, shelf=None):
    return undump(json.loads(json.dumps(dump(value, annotation, shelf), allow_nan=False)), annotation, shelf)


@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_a_value_keeps_its_type(value):
    assert repr(round_trip(value, Value)) == repr(value)


@pytest.mark.parametrize("rows", [0, 2, 1000])
def test_frames_and_arrays_come_back_inline_or_from_a_shelf(rows, tmp_path):
    frame = pl.DataFrame({str(place): [value, None] * 500 for place, value in enumerate(VALUES)}).head(rows)
    array = np.arange(rows * 6, dtype=np.float32).reshape(rows, 2, 3)
    for shelf in (None, FolderShelf(tmp_path)):
        assert_frame_equal(round_trip(frame, Frame, shelf), frame, check_exact=True)
        np.testing.assert_array_equal(round_trip(array, Array, shelf), array, strict=True)
    assert (tmp_path / "arrays").exists() == (rows == 1000)
