import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference

import assay


def scored(truth, predicted, **options):
    return assay.metrics(pl.DataFrame({"y": truth, "p": predicted}), truth="y", predicted="p", **options)


def test_rates_and_cost_by_hand(cli, folder):
    (folder / "a.csv").write_text("y,p\n" + "sick,sick\n" * 3 + "sick,well\n" + "well,sick\n" * 2 + "well,well\n" * 4)
    words = ["metrics", "a.csv", "--truth", "y", "--predicted", "p", "--positive", "sick", "--cost", "sick:well=5"]
    found = json.loads(cli(*words, "--json").stdout)
    expected = {"accuracy": 0.7, "error": 0.3, "tpr": 0.75, "fnr": 0.25, "fpr": 1 / 3, "tnr": 2 / 3, "cost": 0.7}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["confusion"] == {"sick": {"sick": 3, "well": 1}, "well": {"sick": 2, "well": 4}}
    assert (found["baseline"]["accuracy"], found["baseline"]["cost"]) == (0.6, 0.6)
    assert "Mean cost 0.7000" in cli(*words, "--report", "r.html").stdout
    assert "Confusion" in (folder / "r.html").read_text()


def test_many_classes_agree_with_scikit_learn():
    chance = np.random.default_rng(0)
    truth = chance.integers(0, 4, 500)
    predicted = np.where(chance.random(500) < 0.5, truth, chance.integers(0, 3, 500)) % 3
    result = scored(truth, predicted)
    rates = reference.precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)
    assert (result.precision, result.recall, result.f1) == pytest.approx(rates[:3])
    assert result.kappa == pytest.approx(reference.cohen_kappa_score(truth, predicted))
    assert [list(r.values()) for r in result.confusion.values()] == reference.confusion_matrix(
        truth, predicted
    ).tolist()
    assert result.classes["f1"].to_list() == pytest.approx(reference.f1_score(truth, predicted, average=None))


def test_numbers_agree_with_scikit_learn():
    truth = np.random.default_rng(0).integers(1, 6, 200)
    predicted = truth * 0.7 + 0.85
    result = scored(truth, predicted)
    functions = (reference.root_mean_squared_error, reference.mean_absolute_error, reference.r2_score)
    assert (result.rmse, result.mae, result.r2) == pytest.approx([function(truth, predicted) for function in functions])
    assert result.baseline.rmse == pytest.approx(truth.std())
    assert all(low < getattr(result, name) < high for name, (low, high) in result.intervals.items())


def test_a_score_gives_the_roc_curve_and_least_cost_decisions():
    chance = np.random.default_rng(0)
    score = chance.random(1000)
    truth = chance.random(1000) < score
    table = pl.DataFrame({"y": truth, "p": score > 0.5, "s": score})
    result = assay.metrics(table, truth="y", predicted="p", score="s", cost="true:false=4")
    assert result.auc == pytest.approx(reference.roc_auc_score(truth, score))
    assert result.roc.row(-1)[2:] == (1, 1) and result.roc.height <= 200
    assert result.least_cost.cost == pytest.approx(np.where(score > 0.2, ~truth, 4 * truth).mean())
    ranks = assay.metrics(table.with_columns(s=pl.col("s") * 9), truth="y", predicted="p", score="s", cost="1:0=4")
    assert ranks.auc == result.auc and ranks.least_cost is None


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ([1, 0, 1, 0], [1.0, 0.0, 0.0, 0.0]),
        ([1, 0, 1, 0], ["1", "0.0", "0", "0"]),
        ([1, 0, 1, 0], [True, False, False, False]),
        (["yes", "no", "Yes ", "no"], [1, 0, 0, 0]),
        (["Sick", "Well", "Sick", "Well"], ["sick", "WELL", "well", "well "]),
        ([3, 1, 3, 2], [3.0, 1.0, 2.0, 2.0]),
    ],
)
def test_types_and_spellings_match(truth, predicted):
    assert scored(truth, predicted).accuracy == 0.75


@pytest.mark.parametrize("labels", [["T", "F", "N"], ["a", "A", "b", "c"], ["01", "1", "x"]])
def test_labels_that_only_look_alike_stay_apart(labels):
    result = scored(labels, labels[1:] + labels[:1])
    assert (len(result.confusion), result.accuracy) == (len(labels), 0)


def test_gaps_are_counted():
    with pytest.warns(assay.AssayWarning) as told:
        result = scored(["a", "b", None, "a", "b"], ["a", None, "a", "a", "b"])
    assert (result.accuracy, result.confusion["b"]["(missing)"]) == (0.75, 1)
    assert (result.to_json()["rows_without_truth"], result.to_json()["rows_without_prediction"]) == (1, 1)
    assert "counted as wrong" in str(told[1].message)
    with pytest.warns(assay.AssayWarning, match="left out"):
        assert scored([1.5, 2.5, 3.5], [2.5, None, 4.5]).mae == 1


def test_labels_may_hold_the_signs_of_a_cost():
    assert scored(["<=1:5", ">1:5"], [">1:5", ">1:5"], cost=["<=1:5:>1:5=3"]).cost == 1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "sik"}, 'Did you mean "sick"'),
        ({"cost": ["sick:wel=2"]}, 'Did you mean "well"'),
        ({"cost": ["sick=2"]}, "TRUE:PREDICTED=COST"),
        ({"cost": ["sick:well=much"]}, "not a number"),
        ({"task": "numbers"}, "does not hold numbers"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(assay.AssayError, match=message):
        scored(["sick", "well"], ["sick", "sick"], **options)


def test_probabilities_are_not_taken_for_classes():
    with pytest.raises(assay.AssayError, match="--score"):
        scored(["sick", "well"], [0.9, 0.2])
