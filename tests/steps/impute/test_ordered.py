from datetime import date

import numpy as np
import pandas as pd
import pytest

from assay import AssayError, steps


@pytest.mark.parametrize(
    ("step", "twin"),
    [
        ("ImputePrevious", lambda values: values.ffill()),
        ("ImputeNext", lambda values: values.bfill()),
        ("ImputeInterpolate", lambda values: values.interpolate("index", limit_area="inside")),
    ],
)
def test_it_agrees_with_pandas_on_shuffled_groups(trained, step, twin):
    chance = np.random.default_rng(0)
    data = {"t": chance.permutation(900)[:300], "g": chance.integers(2, 6, 300), "x": chance.normal(size=300)}
    data["x"][chance.random(300) < 0.4] = np.nan
    wanted = pd.DataFrame(data).set_index("t").sort_index().groupby("g")["x"].transform(twin)[data["t"]]
    np.testing.assert_allclose(trained(getattr(steps, step)(order_by="t", by="g"), data).frame["x"], wanted)


def test_dates_give_the_distances_and_rows_without_one_take_no_part(trained):
    days = [date(2024, 3, 1), None, date(2024, 2, 26), None, date(2024, 2, 27)]
    frame = trained(steps.ImputeInterpolate(order_by="t"), {"t": days, "x": [8, 100, 0, None, None]}).frame
    assert frame["x"].to_list() == [8, 100, 0, None, 2]


def test_a_gap_between_two_values_of_one_moment_gets_their_mean(trained):
    frame = trained(steps.ImputeInterpolate(order_by="t"), {"t": [5, 5, 5], "x": [2, None, 4]}).frame
    assert frame["x"].to_list() == [2, 3, 4]


def test_the_target_cannot_give_the_groups(trained):
    with pytest.raises(AssayError, match="is the target"):
        trained(steps.ImputePrevious(by="y"), {"x": [1, None], "y": [*"ab"]}, "y")
