"""A flow of each released format still runs."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import assay
from assay.flow.document import FORMAT


@pytest.mark.filterwarnings("ignore::assay.AssayWarning")
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_flow_runs(folder, version):
    shutil.copy(Path(__file__).with_name(f"flow-{version}") / "flow.yaml", folder)
    people = pl.DataFrame({"id": range(40), "age": [20.5, 25.5, 30.5, 70.5] * 10, "kind": [*["young"] * 3, "old"] * 10})
    people.write_csv("people.csv", separator=";", decimal_comma=True)
    pl.DataFrame({"id": range(40), "fee": [1, 2] * 20}).write_csv("fees.csv")
    Path("recipe.yaml").write_text("steps: [{step: scale_minmax, columns: [age]}]")
    assay.Recipe.of("recipe.yaml").fit(people).save("fitted.assay")

    result = assay.run("flow.yaml")

    assert len(result.ran) == 21
    assert pl.read_csv("out/sums.csv").rows() == [("old", 20), ("young", 40)]
    assert (result["some"].height, result["new"].height) == (10, 10)
    assert (result["held"]["accuracy"], result["cv"]["accuracy"]) == (1, 0.75)
    assert result["scaled"]["age"].max() == 1
    assert result["groups"]["size"].to_list() == [10]
