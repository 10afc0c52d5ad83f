import json
import warnings

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import assay
from assay.algorithms import threads
from assay.evaluation.learners import ALL_MODELS
from assay.recipe.fitted import Fitted

CHANCE = np.random.default_rng(0)
X = CHANCE.normal(size=(150, 3)) * [1, 1, 100]
AMOUNT = 50 + 10 * X[:, 0] + 5 * X[:, 1] + CHANCE.normal(size=150)
FEATURES = pl.DataFrame(X, ["a", "b", "c"])
CLASSES = FEATURES.with_columns(y=np.where(X[:, 0] + CHANCE.normal(size=150) / 2 > 0.3, "yes", "no"))
NUMBERS = FEATURES.with_columns(y=AMOUNT)


def evaluate(table, steps=(), **options):
    return assay.evaluate(table, **{"target": "y", "recipe": steps, "model": "linear", "folds": 3} | options)


def folds_of(result):
    fold = result.predictions["split"].to_numpy()
    return [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in np.unique(fold)]


def test_a_recipe_and_model_agree_with_the_same_pipeline_in_scikit_learn():
    result, truth = evaluate(CLASSES, [{"step": "scale_minmax"}], model="knn"), CLASSES["y"].to_numpy()
    pipeline = make_pipeline(MinMaxScaler(), KNeighborsClassifier())
    predicted = cross_val_predict(pipeline, X, truth, cv=folds_of(result))
    assert result.predictions["predicted"].to_list() == predicted.tolist()
    assert result.accuracy == pytest.approx(reference.accuracy_score(truth, predicted))
    assert result.f1 == pytest.approx(reference.f1_score(truth, predicted, pos_label="yes"))
    assert result.auc == pytest.approx(
        cross_val_score(pipeline, X, truth, cv=folds_of(result), scoring="roc_auc").mean()
    )


def test_the_roc_area_of_many_classes_agrees_with_scikit_learn():
    truth = np.digitize(AMOUNT + X[:, 2] / 20, [45, 55])
    result, pipeline = evaluate(FEATURES.with_columns(y=truth)), make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_score(pipeline, X, truth, cv=folds_of(result), scoring="roc_auc_ovr").mean()
    assert result.auc == pytest.approx(expected)
    assert "taken as classes" in result.notes[0]
    assert evaluate(FEATURES.with_columns(y=truth), task="numbers").r2 > 0.5


@pytest.mark.parametrize("model", ALL_MODELS[1:])
def test_every_model_beats_the_baseline_on_labels_and_gaps(model):
    table = CLASSES.with_columns(
        b=pl.when(pl.col("c") > -100).then("b"), c=pl.when(pl.col("c") > 0).then(pl.lit("up")).otherwise(pl.lit("down"))
    )
    result = evaluate(table, None, model=model)
    assert result.accuracy > result.baseline.accuracy + 0.05 and result.predictions.height == 150


@pytest.mark.parametrize(
    ("options", "splits", "predictions"),
    [
        ({"method": "holdout"}, 1, 10),
        ({"method": "holdout", "test_share": 0.2, "no_stratify": True}, 1, 6),
        ({"method": "subsample"}, 10, 100),
        ({"method": "cv", "repeats": 2}, 20, 60),
        ({"method": "loo"}, 30, 30),
        ({"method": "cv", "folds": 4, "time": "c"}, 4, 24),
    ],
)
def test_methods(options, splits, predictions):
    found = evaluate(CLASSES.head(30), model="bayes", **{"folds": None} | options).to_json()
    assert (found["splits"], found["predictions"]) == (splits, predictions)
    assert sum(sum(row.values()) for row in found["confusion"].values()) == predictions
    assert found["intervals"]["accuracy"][0] < found["accuracy"] <= found["intervals"]["accuracy"][1]


def test_the_bootstrap_blends_left_out_and_training_scores():
    result = evaluate(CLASSES, method="bootstrap", folds=None, repeats=4)
    left_out = (result.predictions["truth"] == result.predictions["predicted"]).mean()
    apparent = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, CLASSES["y"]).score(X, CLASSES["y"])
    assert result.accuracy == pytest.approx(0.632 * left_out + 0.368 * apparent)


def test_repeats_do_not_narrow_an_interval():
    once, often = (np.ptp(evaluate(CLASSES, model="majority", repeats=n).intervals["accuracy"]) for n in (1, 5))
    assert often == pytest.approx(once)


def test_costs_give_cheaper_decisions():
    result = evaluate(CLASSES, cost={"yes": {"no": 10}})
    missed, alarms = result.confusion["yes"]["no"], result.confusion["no"]["yes"]
    assert result.cost == pytest.approx((10 * missed + alarms) / 150)
    assert result.least_cost.cost < result.cost and result.least_cost.tpr > result.tpr
    assert result.baseline.cost == pytest.approx((CLASSES["y"] == "no").mean())


def test_results_do_not_depend_on_the_number_of_threads(monkeypatch):
    def predictions(cores):
        monkeypatch.setattr(threads, "cores", lambda: cores)
        return evaluate(NUMBERS, model="tree").predictions

    assert predictions(1).equals(predictions(3))


def test_test_rows_reach_the_recipe_without_their_target(monkeypatch):
    seen, replay = [], Fitted.replay

    def watched(self, table, *more, **options):
        seen.append(table.collect()[0])
        return replay(self, table, *more, **options)

    monkeypatch.setattr(Fitted, "replay", watched)
    evaluate(CLASSES, [{"step": "scale_zscore"}])
    assert sum(frame.height for frame in seen) == 150 and not any("y" in frame.columns for frame in seen)


def test_no_test_row_is_dropped():
    steps = [
        {"step": "filter", "rule": "y < 60"},
        {"step": "outliers_zscore", "threshold": 1.5, "action": "drop"},
        {"step": "check", "rule": "y > a", "action": "drop"},
        {"step": "sample_random", "fraction": 0.8},
    ]
    result = evaluate(NUMBERS, steps)
    assert result.predictions["truth"].to_list() == AMOUNT.tolist() and result.r2 > 0.95


def test_rows_without_a_target_are_counted_and_left_out():
    with pytest.warns(assay.AssayWarning, match="Left out 5 rows"):
        result = evaluate(CLASSES.with_columns(CLASSES["y"].clone().scatter(range(5), None)))
    assert result.predictions["row"].to_list() == list(range(6, 151))


def test_a_recipe_that_leaves_labels_is_finished_by_the_advisor():
    result = evaluate(
        CLASSES.select("y", sign=pl.when(pl.col("a") > 0.3).then(pl.lit("up")).otherwise(pl.lit("down"))).with_columns(
            FEATURES["b"]
        )
    )
    assert result.accuracy > 0.75 and "the advisor finished it with encode" in result.notes[0]


def test_a_gap_in_a_single_row_does_not_stop_the_fold_that_tests_it():
    assert evaluate(NUMBERS.with_columns(NUMBERS["c"].clone().scatter(0, None))).r2 > 0.95


@pytest.mark.parametrize("steps", [[], [{"step": "parse_number", "columns": ["y"]}]])
def test_a_target_in_text_notation_is_parsed(steps):
    whole = NUMBERS.with_columns((pl.col("y") * 100).round())
    written = whole.with_columns(y=pl.Series([f"${value:,.0f}" for value in whole["y"]]))
    assert evaluate(written, steps).rmse == pytest.approx(evaluate(whole).rmse)


@pytest.mark.parametrize("labels", [("0", "1"), ("$5", "$10"), ("1", "other"), (False, True), (0.5, 1.5)])
def test_classes_keep_their_spelling(labels):
    table = CLASSES.with_columns(pl.col("y").replace_strict(["no", "yes"], labels))
    result = evaluate(table, None, model="ripper")
    assert set(result.predictions["predicted"]) == set(labels) and result.accuracy > 0.75


def test_a_rescaled_target_is_scored_in_its_own_units():
    scaled = evaluate(NUMBERS, [{"step": "scale_zscore", "columns": ["a", "y"]}])
    assert scaled.rmse == pytest.approx(evaluate(NUMBERS).rmse)
    growth = NUMBERS.with_columns((pl.col("y") / 20).exp())
    logged = evaluate(growth, [{"step": "transform", "function": "log", "columns": ["y"]}])
    assert logged.predictions["truth"].equals(growth["y"]) and logged.mae < evaluate(growth).mae / 2


def test_a_recoded_target_is_recoded_for_test_rows_too():
    table = CLASSES.with_columns(y=pl.when(pl.col("b") > 1, y="yes").then(pl.lit("sure")).otherwise("y"))
    result = evaluate(table, [{"step": "recode", "columns": ["y"], "mapping": {"sure": "yes"}}])
    assert result.confusion == evaluate(CLASSES).confusion
    binned = evaluate(NUMBERS, [{"step": "discretize_cuts", "columns": ["y"], "cuts": [50], "labels": ["lo", "hi"]}])
    assert list(binned.confusion) == ["lo", "hi"] and binned.accuracy > 0.9


@pytest.mark.parametrize(
    "step",
    [
        {"step": "derive", "name": "leak", "expression": "y * 2"},
        {"step": "aggregate", "by": ["y"], "measures": {"n": "count(*)"}},
    ],
)
def test_a_feature_made_from_the_target_is_refused(step):
    with pytest.raises(assay.AssayError, match="target"):
        evaluate(NUMBERS, [step])


def visits():
    chance, who = np.random.default_rng(1), np.repeat(np.arange(50), 4)
    traits = chance.normal(size=(50, 3))[who] + chance.normal(size=(200, 3)) / 100
    return pl.DataFrame(traits, ["a", "b", "c"]).with_columns(y=chance.permutation(50)[who] % 2, patient_id=who)


def test_an_entity_on_both_sides_is_warned_of_and_groups_remove_its_gain():
    with pytest.warns(assay.AssayWarning, match='--group "patient_id"'):
        assert evaluate(visits(), model="tree", folds=10).accuracy > 0.7
    with warnings.catch_warnings():
        warnings.simplefilter("error", assay.AssayWarning)
        grouped = evaluate(visits(), model="knn", group="patient_id")
    low, high = grouped.intervals["accuracy"]
    assert low < 0.5 < high and high - low > 0.2


def test_an_entity_is_found_without_a_telling_name():
    table = visits().with_columns(tag=pl.format("k{}", "patient_id")).drop("patient_id")
    with pytest.warns(assay.AssayWarning, match='--group "tag"'):
        evaluate(table, model="majority")


def test_a_column_that_gives_the_target_away_is_warned_of():
    with pytest.warns(assay.AssayWarning, match='"closed" .* leaks the answer'):
        assert evaluate(CLASSES.with_columns(closed=pl.col("y") == "yes"), None, model="ripper").accuracy == 1


def test_repeated_rows_are_warned_of():
    with pytest.warns(assay.AssayWarning, match="Repeated rows straddle"):
        evaluate(pl.concat([CLASSES, CLASSES.head(20)]).with_row_index("id"), model="majority")


@pytest.mark.parametrize("steps", [None, []])
def test_the_group_column_is_no_feature(steps):
    table = FEATURES.with_columns(ward=np.arange(150) // 3, y=np.arange(150) / 10)
    assert evaluate(table, steps, group="ward").r2 < 0.1


def test_ablation_shows_which_step_matters():
    steps = [{"step": "scale_zscore"}, {"step": "impute_mean"}, {"step": "scale_robust", "enabled": False}]
    result = evaluate(CLASSES, steps, model="knn", folds=10, ablate=True)
    scale, impute = result.ablation.rows(named=True)
    assert scale["without"] == evaluate(CLASSES, model="knn", folds=10).accuracy and scale["verdict"] == "helps"
    assert (impute["gain"], impute["verdict"]) == (0, "no clear effect")


def test_ablation_of_the_advisor_takes_steps_out_by_name():
    result = evaluate(CLASSES, None, model="knn", ablate=True)
    assert result.ablation["step"].to_list() == list(result.to_json()["steps"])
    assert result.ablation["gain"].max() > 0.1


def test_the_command(cli, folder):
    NUMBERS.write_csv("t.csv")
    words = ["evaluate", "t.csv", "--target", "y", "--folds", 3]
    found = json.loads(cli(*words, "--model", "linear", "--json", "--report", "r.html", "-o", "p.csv").stdout)
    written = pl.read_csv("p.csv")
    assert found["rmse"] == pytest.approx(reference.root_mean_squared_error(written["truth"], written["predicted"]))
    assert found["baseline"]["r2"] <= 0 and "Predicted against true" in (folder / "r.html").read_text()
    refused = cli(*words, "--model", "ripper")
    assert refused.exit_code == 1 and "holds amounts" in refused.stderr
    assert cli(*words, "--report", "t.csv").exit_code == 1


def test_each_cell_of_the_confusion_matrix_gives_its_rows():
    kinds = [None if n == 3 else "a" if n < 30 or n % 7 == 0 else "b" for n in range(60)]
    result = assay.evaluate(pl.DataFrame({"x": range(60), "kind": kinds}), target="kind", model="oner", folds=3)
    assert result.confusion["a"]["b"]
    for truth, counts in result.confusion.items():
        for predicted, count in counts.items():
            rows = result.confused(truth, predicted)
            assert rows["kind"].to_list() == [truth] * count
            assert (rows["row"] == rows["x"] + 1).all()
