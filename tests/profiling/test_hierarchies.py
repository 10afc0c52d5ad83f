import numpy as np
import polars as pl

from assay.core.kinds import infer_schema
from assay.profiling.hierarchies import find_hierarchies


def places(rows):
    city = np.random.default_rng(0).integers(0, 60, rows)
    named = {"city": city, "code": city + 100, "country": city // 20, "state": city // 5, "size": city % 7}
    frame = pl.DataFrame({name: [f"{name} {value}" for value in values] for name, values in named.items()})
    return frame.with_columns(
        noise=pl.Series(np.random.default_rng(1).choice(list("abc"), rows)), order_id=pl.int_range(rows)
    )


def found(frame):
    return find_hierarchies(frame, infer_schema(frame))


def test_chains_run_from_coarse_to_fine():
    frame = places(500).with_columns(pl.when(pl.col("order_id") % 9 > 0).then("state"))
    assert found(frame) == [["country", "state", "city"], ["size", "city"]]


def test_one_row_outside_the_sample_refutes_a_dependency():
    frame = places(20_000).drop("size", "code")
    frame[1, "state"] = "state 11" if frame[1, "state"] == "state 0" else "state 0"
    assert found(frame) == [["country", "city"]]


def test_a_coincidence_is_no_hierarchy():
    assert found(pl.DataFrame({"name": [*"abcdefghijklmnop", "a"], "vip": ["no"] * 15 + ["yes", "no"]})) == []
    assert found(places(5).head(0)) == []
