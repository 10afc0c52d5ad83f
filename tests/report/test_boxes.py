import numpy as np
import polars as pl
import pytest

from assay.engines.local import LocalTable
from assay.report.boxes import box_blocks

PARTS = ("lowerfence", "q1", "median", "q3", "upperfence")


def test_a_box_by_hand():
    frame = pl.DataFrame({"x": [1, 2, 3, 4, 100, None, 7, None], "kind": ["<b>"] * 6 + [None, "z"]})
    _, tiles = box_blocks(LocalTable.of(frame), ["x"], "kind")
    figure = tiles.blocks[0].figure
    box, far, lone, _ = figure["data"]
    assert [box[part][0] for part in PARTS] == [1, 2, 3, 4, 4]
    assert (far["x"], far["customdata"]) == ([100], [5])
    assert figure["layout"]["yaxis"]["ticktext"] == ["&lt;b&gt;", "z", "(missing)"]
    assert (lone["y"], lone["median"]) == ([2], [7])


def test_boxes_of_a_large_table_are_exact_and_draw_the_farthest_outliers():
    values = np.random.default_rng(0).standard_cauchy(100_000)
    note, tiles = box_blocks(LocalTable.of(pl.DataFrame({"x": values})), ["x"])
    box, far = tiles.blocks[0].figure["data"]
    assert [box[part][0] for part in PARTS[1:4]] == pytest.approx(np.quantile(values, [0.25, 0.5, 0.75]))
    assert sorted(far["x"]) == [*np.sort(values)[:50], *np.sort(values)[-50:]]
    assert "the farthest 50" in note.text
