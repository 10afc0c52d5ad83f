import numpy as np
import polars as pl
import pytest

import assay

ROWS = 300
chance = np.random.default_rng(0)
SIGNAL = chance.normal(size=ROWS)
FRAME = pl.DataFrame(
    {
        "code": [f"K-{n:04}" for n in chance.permutation(ROWS)],
        "order_id": range(ROWS),
        "signal": SIGNAL,
        "town": chance.choice([f"town {n}" for n in range(100)], ROWS),
        "same": 7,
        "y": np.where(SIGNAL + chance.normal(size=ROWS) > 0, "yes", "no"),
    }
)


def found(result, kind):
    return {(name, f.status) for f in result.findings if f.kind == kind for name in f.columns}


def test_ids_and_constants_leave_a_model_table_unless_kept():
    assert not {"code", "order_id", "same"} & set(assay.prepare(FRAME, target="y").frame.columns)
    assert assay.prepare(FRAME, target="y", keep=["code"]).frame["code"].equals(FRAME["code"])
    assert assay.prepare(FRAME, target="y", goal="clean").frame.equals(FRAME)


def test_a_copy_of_the_target_is_removed_and_other_give_aways_are_pointed_out():
    yes = pl.col("y") == "yes"
    frame = FRAME.with_columns(copy=yes.cast(int), refund=pl.when(yes).then(pl.col("signal").abs())).sort("y")
    result = assay.prepare(frame, target="y")
    assert found(result, "leak") == {("copy", "applied"), ("refund", "suggested")}
    assert "copy" not in result.frame.columns and "refund" in result.frame.columns


def test_a_function_of_a_numeric_target_is_pointed_out():
    frame = FRAME.with_columns(taxed=pl.col("signal").exp())
    assert found(assay.profile(frame, target="signal"), "leak") == {("taxed", "suggested")}


@pytest.mark.parametrize("goal", ["clean", "model"])
def test_by_default_no_row_goes_and_the_target_stays(goal):
    frame = pl.concat([FRAME, FRAME.head(2)]).drop("code", "order_id")
    frame = frame.with_columns(pl.col("y").shift(3).alias("y"), frame["signal"].clone().scatter(9, 1e4))
    frame = pl.concat([frame, frame.tail(1)])
    result = assay.prepare(frame, target="y", goal=goal)
    assert result.frame["y"].equals(frame["y"])
    assert result.changes.filter(column="signal").is_empty()
    assert {"dedupe", "drop_missing", "outliers_iqr"} <= {step.step for step in result.recipe.steps if not step.enabled}
    assert all(step.reason for step in result.recipe.steps)
