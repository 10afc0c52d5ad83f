"""No score rests on rows that were learned from, and no model gets rows that were prepared twice."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay

pytestmark = pytest.mark.filterwarnings("ignore::assay.AssayWarning")
FIT = "fit: {node: prepare, from: raw, target: kind, recipe: [{step: impute_mean}, {step: scale_zscore}]}\n"
PARTS = "parts: {node: split, from: raw, target: kind}\n"


def test_noise_scores_at_chance_after_a_recipe_that_reads_the_target(flow):
    chance = np.random.default_rng(1)
    values = {f"x{n}": np.where(chance.random(300) < 0.5, np.nan, chance.normal(size=300)) for n in range(4)}
    pl.DataFrame({**values, "y": chance.choice(["a", "b"], 300)}).fill_nan(None).write_csv("noise.csv")
    result = flow("""
        noise: {node: source, file: noise.csv}
        filled: {node: prepare, from: noise, target: y, recipe: [{step: impute_mean, by: [y]}]}
        scaled: {node: prepare, from: filled, recipe: [{step: scale_zscore}]}
        cv: {node: evaluate, from: scaled, model: tree, folds: 5}
    """)
    assert assay.evaluate(result["scaled"], target="y", model="tree", folds=5).accuracy > 0.8
    assert result["cv"]["accuracy"] < 0.6


@pytest.mark.parametrize("recipe", [None, "r.yaml"])
def test_evaluation_is_that_of_the_raw_rows_with_the_recipe(flow, recipe):
    Path("r.yaml").write_text("steps: [{step: impute_median}, {step: discretize_mdl}]")
    result = flow(f"""
        fit: {{node: prepare, from: raw, target: kind, recipe: {recipe or "null"}}}
        cv: {{node: evaluate, from: fit, model: oner, folds: 4}}
    """)
    expected = assay.evaluate("people.csv", target="kind", recipe=recipe, model="oner", folds=4)
    assert_frame_equal(result["cv.predictions"], expected.predictions)


def test_a_recipe_that_only_chooses_rows_runs_beforehand(flow):
    result = flow("""
        ones: {node: prepare, from: raw, recipe: [{step: filter, rule: "town = 'a'"}]}
        cv: {node: evaluate, from: ones, target: kind, model: majority, folds: 2}
    """)
    assert result["cv"]["rows"] == 40


def test_a_holdout_by_hand_equals_the_holdout_of_evaluate(flow):
    result = flow(
        PARTS
        + FIT.replace("from: raw", "from: parts.train")
        + "new: {node: apply, from: parts.test, using: fit}\n"
        + "model: {node: rules, from: fit}\n"
        + "guesses: {node: predict, from: new, using: model}\n"
        + "direct: {node: predict, from: parts.test, using: model}\n"
        + "scores: {node: metrics, from: guesses, truth: kind}\n"
        + "on_test: {node: evaluate, from: new, target: kind, model: majority, folds: 2}"
    )
    expected = assay.evaluate(
        "people.csv", target="kind", recipe=result["fit.recipe"].recipe, model="ripper", method="holdout"
    )
    assert result["guesses"]["prediction"].to_list() == expected.predictions["predicted"].to_list()
    assert result["scores"]["accuracy"] == expected.accuracy > 0.7
    assert_frame_equal(result["guesses"], result["direct"])


@pytest.mark.parametrize(
    "nodes",
    [
        FIT + "x: {node: split, from: fit}",
        FIT + "s: {node: sample, from: fit, size: 50}\nx: {node: evaluate, from: s, target: kind}",
        FIT + "m: {node: integrate, from: [fit, raw]}\nx: {node: evaluate, from: m, target: kind}",
        FIT + "a: {node: apply, from: raw, using: fit}\nx: {node: evaluate, from: a, target: kind}",
        FIT + "d: {node: prepare, from: fit, recipe: [{step: dedupe}]}\nx: {node: evaluate, from: d, target: kind}",
        FIT + PARTS + "m: {node: rules, from: fit}\np: {node: predict, from: parts.test, using: m}\n"
        "x: {node: metrics, from: p, truth: kind}",
        PARTS + "m: {node: rules, from: parts.train, target: kind}\nsame: {node: source, file: ./people.csv}\n"
        "p: {node: predict, from: same, using: m}\nx: {node: metrics, from: p, truth: kind}",
        PARTS + "other: {node: split, from: raw, seed: 1}\nm: {node: rules, from: parts.train, target: kind}\n"
        "p: {node: predict, from: other.test, using: m}\nx: {node: metrics, from: p, truth: kind}",
        "c: {node: cube, from: raw, by: town}\nm: {node: integrate, from: [raw, c]}\n"
        "x: {node: evaluate, from: m, target: kind}",
    ],
)
def test_a_leak_is_refused(refusal, nodes):
    message = refusal(nodes)
    assert message.startswith('f.yaml: node "x"')
    assert "would leak" in message


def test_the_advisor_cannot_be_refitted_with_another_recipe(refusal):
    nodes = "clean: {node: prepare, from: raw}\n" + FIT.replace("from: raw", "from: clean")
    assert "cannot be refitted" in refusal(nodes + "x: {node: evaluate, from: fit}")


def test_rules_hold_every_recipe_before_them(flow):
    nodes = "clean: {node: prepare, from: raw}\n" + FIT.replace("from: raw", "from: clean")
    model = flow(nodes + "model: {node: rules, from: fit}")["model"]
    assert model.predict(pl.DataFrame({"age": [20, 75], "spend": 50.0, "town": "a"}))["prediction"].to_list() == [
        "young",
        "old",
    ]


def test_a_model_gets_rows_that_were_prepared_as_its_own_were(refusal):
    sampled = FIT + "s: {node: sample, from: fit, size: 50}\n"
    nodes = sampled + "m: {node: rules, from: s, target: kind}\np: {node: predict, from: raw, using: m}"
    assert 'takes rows that went through "fit"' in refusal(nodes)
    nodes = sampled + "m: {node: rules, from: fit}\np: {node: predict, from: s, using: m}"
    assert 'went through "fit", and "m" takes them without' in refusal(nodes)
