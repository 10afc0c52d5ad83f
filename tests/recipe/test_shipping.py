"""A step that was sent to a worker does there what it does here."""

import pytest
from polars.testing import assert_frame_equal

import assay
from assay import steps
from assay.core.names import RANK
from assay.io import read
from assay.recipe.fitter import Fitter
from assay.recipe.runner import Runner
from assay.recipe.sources import as_table
from assay.recipe.spark.shipping import restored, shipped
from assay.recipe.storage import to_document
from assay.steps.example_table import TARGET, example_table

TABLE = example_table(120).rename({"city": "*"})


@pytest.mark.parametrize(
    "step", [steps.EncodeTarget(columns=["*"]), steps.Balance(by=["*"])], ids=lambda step: step.step
)
def test_with_the_state_that_only_training_needs(step):
    fitter = Fitter(as_table(read(TABLE)), TARGET)
    fitter.add(step)
    (fitted,) = fitter.fitted
    runner = Runner(fitted, fitter.source.schema, "train", 0, [RANK])
    found, _ = restored(*shipped(runner))(fitted.step.training_view(fitter.source).frame, audit=True)
    assert_frame_equal(found, fitter.table.frame)


def test_that_state_is_not_stored():
    fitted = assay.Recipe([steps.EncodeTarget(columns=["size"])], TARGET).fit(TABLE)
    assert to_document(fitted)["steps"][0]["state"]["columns"]["size"]["held_out"] is None
