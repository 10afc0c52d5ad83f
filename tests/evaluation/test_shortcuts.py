"""Splits share work and skip some. The results must be those of doing everything in each split."""

import random
from datetime import date

import numpy as np
import polars as pl
import pytest

import assay
from assay.advisor.propose import propose
from assay.core.kinds import infer_schema
from assay.engines.local import LocalTable
from assay.mining.rules.coding import features_of

VOCABULARIES = [
    ["red", "green", "dark blue"],
    ["a", "b", "y", "n", "t"],
    ["yes", "no", "y", "n"],
    ["yes", "no"],
    ["London"] * 30 + ["Bristol"] * 30 + ["Lodnon", "london", " Bristol"],
    ["London"] * 60 + ["Bristol"] * 60 + ["Lodnon"],
    ["kind 1", "kind 2", "kind 3"],
    ["$5", "$7", "$12"],
    ["north", "south", "N/A", None],
    ["R&amp;D", "sales"],
    ["007", "012", "100"] * 40 + ["7"],
]


def table_of(seed, rows=240):
    chance = random.Random(seed)
    columns = {f"c{n}": chance.choices(words, k=rows) for n, words in enumerate(chance.sample(VOCABULARIES, 3))}
    columns["x"] = [chance.choice([None, *[round(chance.gauss(0, 3), 1)] * 9]) for _ in range(rows)]
    firsts = [values[0] for values in columns.values()]
    hits = [sum(map(lambda a, b: a == b, row, firsts)) for row in zip(*columns.values(), strict=True)]
    return pl.DataFrame(columns | {"y": ["high" if hit + chance.random() > 1.8 else "low" for hit in hits]})


@pytest.mark.parametrize("seed", range(12))
def test_each_split_predicts_what_rules_learned_from_its_rows_alone_do(seed):
    frame = table_of(seed)
    found = assay.evaluate(frame, target="y", model="ripper", folds=3).predictions
    for (_,), tested in found.group_by("split"):
        places = (tested["row"] - 1).to_list()
        model = assay.rules(frame.filter(~pl.int_range(pl.len()).is_in(places)), target="y")
        assert model.predict(frame[places].drop("y"))["prediction"].to_list() == tested["predicted"].to_list()


@pytest.mark.parametrize("seed", range(25))
def test_the_advisor_proposes_the_same_without_its_list_of_plain_labels(seed, monkeypatch):
    table = LocalTable.of(table_of(seed))
    quick = propose(table, "y", "clean")
    monkeypatch.setattr("assay.advisor.draft._FEW_LABELS", 0)
    slow = propose(table, "y", "clean")
    assert not slow.plain_labels and (quick.steps, quick.findings) == (slow.steps, slow.findings)


def test_a_spelling_that_only_a_test_row_has_is_matched():
    frame = pl.DataFrame(
        {"city": ["York", "Bath", "Bath"] * 20 + ["YORK"], "y": ["north", "south", "south"] * 20 + ["north"]}
    )
    assert assay.evaluate(frame, target="y", model="ripper", folds=4).accuracy == 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["oner", "tree"])
@pytest.mark.parametrize("exceptions", [None, 0, 1, 2])
def test_a_leak_is_reported_only_if_every_split_shows_it(model, exceptions):
    """In one group, x is wrong for some rows. It tells the target only in the split that tests that group."""
    rows = [(n % 3, n % 7, 5 * (n % 2 != (n % 3 == exceptions and n < 60)), "ab"[n % 2]) for n in range(120)]
    frame = pl.DataFrame(rows, ["g", "z", "x", "y"], orient="row").with_columns(pl.col("x") + pl.col("z") / 10)
    found = assay.evaluate(frame, target="y", model=model, group="g", folds=3)
    assert any("leaks the answer" in text for text in found.trial.warnings) == (exceptions is None)


@pytest.mark.parametrize("seed", range(5))
def test_the_ranks_of_some_rows_follow_from_those_of_all(seed):
    chance = np.random.default_rng(seed)
    numbers = pl.Series(chance.integers(0, 30, 50))
    columns = {"whole": numbers, "signed": numbers - 9, "real": numbers / 7, "text": numbers.cast(pl.String)}
    frame = pl.DataFrame(columns).with_columns(day=pl.lit(date(2020, 1, 1)) + pl.duration(days=numbers))
    frame = frame.with_columns(pl.when(pl.col("whole") > 3).then(pl.exclude("whole")))
    rows, schema = chance.integers(0, 50, 20), list(infer_schema(frame))
    for whole, part in zip(features_of(frame, schema, map), features_of(frame[rows], schema, map), strict=True):
        cells = frame[rows][part.name].to_list()
        values = sorted(set(cells) - {None})
        for feature in (part, whole.among(rows)):
            assert feature.values.to_list() == values
            assert feature.ranks.tolist() == [-1 if cell is None else values.index(cell) for cell in cells]
