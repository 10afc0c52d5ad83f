import polars as pl
from polars.testing import assert_frame_equal

import assay


def test_a_streamed_step_goes_by_declared_levels_and_not_their_spelling(folder):
    levels = ["low", "middle", "high"]
    rows = range(30_000)
    pl.DataFrame({"grade": [levels[n % 3] for n in rows], "x": [None if n % 7 < 3 else n for n in rows]}).write_csv(
        "a.csv"
    )
    recipe = [
        {"step": "set_kind", "columns": ["grade"], "kind": "ordinal", "levels": levels},
        {"step": "impute_previous", "columns": ["x"], "order_by": ["grade"]},
    ]
    streamed = assay.prepare("a.csv", recipe=recipe, memory_limit="200kB")
    assert "streamed" in repr(streamed)
    assert streamed.frame["x"][1] == 29_994  # The first middle row follows the last low one that has a value.
    assert_frame_equal(streamed.frame, assay.prepare("a.csv", recipe=recipe).frame)
