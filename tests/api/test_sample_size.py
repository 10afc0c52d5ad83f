import polars as pl
from polars.testing import assert_frame_equal

import assay
from assay.api import sample
from assay.api.outputs import Written


def test_a_large_sample_is_written_without_being_held(folder, monkeypatch):
    pl.DataFrame({"order_id": range(50_000), "user": [n % 997 for n in range(50_000)]}).write_csv("in.csv")
    held = assay.sample("in.csv", key="user", fraction=0.5)
    monkeypatch.setattr(sample, "_LIMIT_WHEN_WRITTEN", 1_000_000)
    assert isinstance(assay.sample("in.csv", "out.csv", key="user", fraction=0.5), Written)
    assert_frame_equal(pl.read_csv("out.csv"), held)
    assert set(held["user"].value_counts()["count"]) == {50, 51}
