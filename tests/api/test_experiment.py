import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import assay
from assay.evaluation.trial import Trial

X = np.random.default_rng(0).normal(size=(90, 2))
TABLE = pl.DataFrame(X, ["a", "b"]).with_columns(y=np.where(X[:, 0] + X[:, 1] / 2 > 0, "up", "down"))
DESIGN = """
data:
  - t.csv
  - {name: amounts, file: t.csv, target: a}
target: y
recipes: [none, scaled.yaml]
models: [majority, bayes]
folds: 4
"""


@pytest.fixture
def study(folder):
    (study := folder / "study").mkdir()
    TABLE.write_csv(study / "t.csv")
    (study / "scaled.yaml").write_text("steps:\n  - step: scale_zscore\n")
    (study / "e.yaml").write_text(DESIGN)
    return study


def test_cells_are_evaluations_on_shared_splits_with_a_corrected_test():
    design = {"data": {"t": TABLE}, "target": "y", "recipes": "none", "models": ["majority", "tree"], "folds": 5}
    result = assay.experiment(design)
    alone = [assay.evaluate(TABLE, target="y", recipe=[], model=model, folds=5) for model in design["models"]]
    assert result.results["value"].to_list() == [one.accuracy for one in alone]
    gains = (alone[1].by_split["accuracy"] - alone[0].by_split["accuracy"]).to_numpy()
    t = gains.mean() / np.sqrt(gains.var(ddof=1) * (1 / 5 + 1 / 4))
    assert result.results["p"][1] == pytest.approx(2 * stats.t.sf(t, 4))
    assert result.standings.rows() == [("none", "tree", 1, 0, 0), ("none", "majority", 0, 0, 1)]


def test_the_command_writes_a_report_and_lower_errors_win(cli, study):
    found = json.loads(cli("experiment", "study/e.yaml", "--json").stdout)
    assert [row["score"] for row in found["results"]] == ["accuracy"] * 4 + ["rmse"] * 4
    assert found["standings"][0] == {"recipe": "none", "model": "bayes", "wins": 4, "ties": 2, "losses": 0}
    assert "Wins, ties and losses" in (study / "e.results/report.html").read_text()
    assert pl.read_csv(study / "e.results/results.csv").height == 8
    assert "0 run, 8 reused" in cli("experiment", "study/e.yaml").stdout


def test_it_resumes_after_an_interruption(study, monkeypatch):
    ran, real = [], Trial.of

    def counted(*arguments):
        ran.append(arguments[1])
        if len(ran) == 4:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(Trial, "of", counted)
    with pytest.raises(KeyboardInterrupt):
        assay.experiment(study / "e.yaml")
    resumed = assay.experiment(study / "e.yaml")
    assert (resumed.to_json()["reused"], len(ran)) == (3, 9)
    assert resumed.results.drop("seconds").equals(assay.experiment(study / "e.yaml", "anew").results.drop("seconds"))


def test_a_stale_or_damaged_result_is_never_reused(study):
    def reused(**options):
        return assay.experiment(study / "e.yaml", **options).to_json()["reused"]

    (study / "e.yaml").write_text(DESIGN.replace(", bayes", ""))
    assert (reused(), reused()) == (0, 4)
    next((study / "e.results/cells").iterdir()).write_text("{")
    assert reused() == 3
    (study / "scaled.yaml").write_text("steps:\n  - step: scale_minmax\n")
    assert (reused(), reused(seed=1)) == (2, 0)
    TABLE.with_columns(TABLE["b"].clone().scatter(50, 0)).write_csv(study / "t.csv")
    assert reused() == 0


def test_a_failed_cell_loses_nothing_else():
    recipes = {"fine": [], "broken": [{"step": "scale_zscore", "columns": ["gone"]}]}
    with pytest.warns(assay.AssayWarning, match='broken, tree failed: .*"gone"'):
        result = assay.experiment({"data": [TABLE], "target": "y", "recipes": recipes, "models": "tree", "folds": 2})
    assert result.results["value"].is_null().to_list() == [False, True] and "failed" in repr(result)


def test_recipes_that_ask_different_questions_are_not_compared():
    recipes = {"amounts": [], "sign": [{"step": "discretize_cuts", "columns": ["a"], "cuts": [0]}]}
    with pytest.warns(assay.AssayWarning, match="redefine the target"):
        result = assay.experiment({"data": [TABLE], "target": "a", "recipes": recipes, "models": "majority"})
    assert result.comparisons.is_empty()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bayes", "bays", 'Did you mean "bayes"'),
        ("folds: 4", "fold: 4", 'Did you mean "folds"'),
        ("folds: 4", "folds: 1", "at least 2 folds"),
        ("folds: 4", "format: 2", "Upgrade"),
        ("file: t.csv", "file: u.csv", "no such file"),
        ("scaled.yaml", "gone.yaml", "gone.yaml"),
        ("target: y\n", "", "needs a `target:`"),
        ("name: amounts, ", "", 'also called "t"'),
    ],
)
def test_a_design_is_checked_before_anything_runs(cli, study, old, new, message):
    (study / "e.yaml").write_text(DESIGN.replace(old, new))
    result = cli("experiment", "study/e.yaml")
    assert result.exit_code == 1 and message in result.stderr and not (study / "e.results").exists()
