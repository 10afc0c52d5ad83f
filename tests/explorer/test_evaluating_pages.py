"""Evaluate and Experiment, in a browser."""

import numpy as np
import polars as pl
import pytest
from clicking import cells, point_at, press, save, traces

import assay
from assay import steps

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::assay.core.errors.AssayWarning")]
LEAKY = assay.Recipe([steps.ImputeMean(by=["y"])], target="y")


@pytest.fixture
def noise(explorer, expect):
    """Pure noise under a recipe that fills gaps by class, so that the prepared table gives the class away."""
    chance = np.random.default_rng(0)
    values = np.where(chance.random(300) < 0.8, np.nan, chance.normal(size=300))
    pl.DataFrame({"x": values, "y": chance.choice(["a", "b"], 300)}).fill_nan(None).write_csv("noise.csv")
    LEAKY.save("leaky.yaml")
    assert assay.evaluate(assay.prepare("noise.csv", recipe=LEAKY).frame, target="y").accuracy > 0.8
    page = explorer("noise.csv")
    press(page, "Replace the recipe")
    page.get_by_text("Load one from a file…").click()
    page.get_by_role("button", name="leaky.yaml").click()
    expect(page.locator(".step .step-name")).to_have_text(["impute_mean"])
    return page


def test_evaluation_fits_the_recipe_in_each_split_and_a_confusion_cell_gives_its_rows(noise, expect):
    page, honest = noise, assay.evaluate("noise.csv", recipe=LEAKY)
    page.get_by_role("link", name="Evaluate").click()
    press(page, "Evaluate")
    expect(page.locator(".figures .value").first).to_have_text(f"{honest.accuracy:.4f}")
    assert honest.accuracy < 0.6
    assert traces(page, "ROC curve")[0]["y"] == honest.scores.roc["tpr"].to_list()
    point_at(page, page.locator(".heatmap-label").get_by_text(str(honest.confusion["a"]["b"]), exact=True), "a × b")
    rows = page.locator(".rows-panel")
    expect(rows).to_contain_text(f'{honest.confusion["a"]["b"]} rows: "a" predicted as "b"')
    assert {row[-1] for row in cells(rows)} == {"a"}


def test_an_experiment_is_leak_free_marks_significance_and_is_saved_for_the_command_line(noise, folder, expect, choose):
    pl.DataFrame({"x": np.arange(100) / 2, "y": ["a"] * 50 + ["b"] * 50}).write_csv("ladder.csv")
    (folder / "plans").mkdir()
    page = noise
    page.get_by_role("link", name="Experiment").click()
    press(page, "Add a data set")
    page.get_by_role("button", name="ladder.csv").click()
    expect(page.get_by_text("Its target")).to_be_visible()
    choose(page, "Models", "linear", "forest", "majority")
    press(page, "Run experiment")
    tree, majority, _ = cells(page.locator(".data-grid").first)
    assert (tree[0], tree[1]) == ("tree", f"{assay.evaluate('noise.csv', recipe=LEAKY).accuracy:.4f}")
    assert (majority[0], majority[2]) == ("majority", "0.5000 ▼")
    save(page, "Save as YAML", "plans/e.yaml")
    values = assay.experiment("plans/e.yaml").results.filter(model="tree")["value"]
    assert [f"{value:.4f}" for value in values] == tree[1:]
