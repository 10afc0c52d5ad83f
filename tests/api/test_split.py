import polars as pl
import pytest

import assay

TABLE = pl.DataFrame({"x": range(30), "y": ["a", "b", "b"] * 10, "who": [n // 3 for n in range(30)]})


def test_a_holdout_tests_a_third_of_each_class(cli, folder):
    TABLE.write_csv("t.csv")
    assert cli("split", "t.csv", "--target", "y", "-o", "out").exit_code == 0
    train, test = pl.read_csv("out/train.csv"), pl.read_csv("out/test.csv")
    assert test.height == 10 and test["y"].to_list().count("a") in (3, 4)
    assert pl.concat([train, test]).sort("x").equals(TABLE)


@pytest.mark.parametrize("options", [{"method": "cv", "folds": 3}, {"method": "bootstrap", "repeats": 2}])
def test_the_splits_are_those_of_evaluate(options):
    predictions = assay.evaluate(TABLE, target="y", model="majority", seed=4, **options).predictions
    for number, (_, test) in enumerate(assay.split(TABLE, target="y", seed=4, **options), 1):
        assert (test["x"] + 1).to_list() == predictions.filter(split=number)["row"].to_list()


def test_groups_are_kept_together_across_spellings():
    table = TABLE.with_columns(who=pl.format("{}{}", pl.Series(["p", "P", " p"] * 10), "who"))
    for train, test in assay.split(table, folds=5, group="who"):
        assert test.height == 6 and not set(train["x"] // 3) & set(test["x"] // 3)


def test_dates_are_ordered_as_dates_not_as_text():
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 1, 1) + pl.duration(days=29 * 9), "9d", eager=True)
    train, test = assay.split(TABLE.with_columns(day=days.dt.strftime("%d/%m/%Y")).reverse(), time="day")[0]
    assert (train["x"].max(), test["x"].min()) == (19, 20)


def test_rows_without_a_target_are_kept_apart(folder):
    with pytest.warns(assay.AssayWarning, match="2 rows without"):
        assay.split(TABLE.with_columns(y=pl.when(pl.col("x") > 1).then("y")), "out", target="y", format="csv")
    assert pl.read_csv("out/no_target.csv")["x"].to_list() == [0, 1]


def test_a_rerun_replaces_its_own_files_and_no_others(folder):
    assay.split(TABLE, "out", folds=3)
    (folder / "out/notes.txt").write_text("mine")
    assay.split(TABLE, "out")
    names = {path.name for path in (folder / "out").iterdir()}
    assert names == {"train.parquet", "test.parquet", "splits.json", "notes.txt"}
    with pytest.raises(assay.AssayError, match="input"):
        assay.split("out/train.parquet", "out")
    (folder / "out/test.csv").write_text("mine")
    with pytest.raises(assay.AssayError, match="did not write it"):
        assay.split(TABLE, "out", format="csv")
    assert (folder / "out/test.csv").read_text() == "mine" and (folder / "out/train.parquet").exists()


@pytest.mark.parametrize(
    "words", [["--folds", 1], ["--test-share", 30], ["--time", "x", "--group", "who"], ["--group", "y"]]
)
def test_bad_usage(cli, words):
    TABLE.write_csv("t.csv")
    assert cli("split", "t.csv", "--target", "y", *words).exit_code == 2
