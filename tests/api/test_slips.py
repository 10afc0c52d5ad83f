"""What a newcomer gets wrong, or has in a file, gives the right result or says what to do."""

import polars as pl
import pytest

import assay

pytestmark = pytest.mark.usefixtures("folder")
TABLE = pl.DataFrame({"age": range(20, 60), "left": ["yes"] * 10 + ["no"] * 30})


@pytest.mark.parametrize("given", ["clean.csv", "clean.assay/recipe.yaml"])
def test_apply_names_the_run_folder_that_was_meant(given):
    assay.prepare(TABLE, "clean.csv", no_report=True)
    with pytest.raises(assay.AssayError, match=r"wrote \(clean\.assay\)"):
        assay.apply(given, TABLE)


def test_apply_sends_a_rule_model_to_predict():
    assay.rules(TABLE, target="left", method="oner", save="m.json")
    with pytest.raises(assay.AssayError, match="assay predict"):
        assay.apply("m.json", TABLE)


def test_subgroups_count_every_spelling_of_the_class():
    spelt = TABLE.with_columns(left=pl.Series(["yes"] * 8 + ["Yes", "YES "] + ["no"] * 30))
    assert assay.subgroups(spelt, target="left").equals(assay.subgroups(TABLE, target="left"))


@pytest.mark.parametrize("job", [assay.subgroups, assay.evaluate])
def test_a_class_that_may_be_a_gap_is_named(job):
    with pytest.warns(assay.AssayWarning, match='"NA" counts as a class'):
        job(TABLE.with_columns(left=pl.Series(["yes", "no", "no", "NA"] * 10)), target="left")
