import json
import subprocess
import sys

import polars as pl
import pytest

import assay
from assay import steps
from assay.api.rule_model import load_model
from assay.core.errors import AssayError, AssayWarning, UsageError
from assay.io import read

ROWS = range(120)


@pytest.fixture
def table():
    spend, plan = [25 * n + 5 for n in ROWS], [("gold", "basic", "<b>free</b>")[n % 3] for n in ROWS]
    left = ["yes" if s > 2000 and p != "gold" else "no" for s, p in zip(spend, plan, strict=True)]
    return pl.DataFrame(
        {"customer_id": ROWS, "spend": spend, "plan": plan, "shoe": [n % 7 for n in ROWS], "left": left}
    )


def test_a_messy_file_is_cleaned_and_the_saved_model_cleans_new_ones(table, folder, cli):
    messy = table.with_columns(spend=pl.Series([f"${value:,}" for value in table["spend"]]))
    messy[0, "left"], messy[119, "left"] = None, "YES"
    messy.write_csv("old.csv", separator=";")
    found = json.loads(cli("rules", "old.csv", "--target", "Left", "--save", "m.json", "--json").stdout)
    assert [rule["text"] for rule in found["rules"]] == ["if spend > 2000 and plan != gold then yes", "otherwise no"]
    assert (found["training_accuracy"], found["rows"], found["rows_left_out"]) == (1, 119, {"without a target": 1})
    assert found["unused_columns"] == {"customer_id": "an id"}
    (folder / "new.csv").write_text('plan,spend,note\nbasic,"$2,500",a\nbasic,$12,b\n,"$2,500",c\n')
    assert cli("predict", "m.json", "new.csv", "-o", "out.csv").exit_code == 0
    out = pl.read_csv("out.csv")
    assert out.columns == ["plan", "spend", "note", "prediction", "confidence", "rule"]
    assert out["prediction"].to_list() == ["yes", "no", "no"]
    assert out.row(0)[1:] == ("$2,500", "a", "yes", pytest.approx(28 / 29), found["rules"][0]["text"])


@pytest.mark.parametrize("multiclass", ["ordered", "pairwise"])
def test_a_saved_model_is_the_same_model(table, folder, multiclass):
    table = table.with_columns(left=pl.col("left") == "yes").rename({"spend": "^spend$"})
    model = assay.rules(table, target="left", multiclass=multiclass, cost="true:false=2", save="m.json")
    loaded = load_model("m.json")
    assert (loaded.model, repr(loaded), loaded.to_sql()) == (model.model, repr(model), model.to_sql())
    assert loaded.predict(table)["prediction"].equals(table["left"], check_dtypes=True)


def test_predict_does_not_load_numba(table, folder):
    assay.rules(table, target="left", save="m.json")
    table.write_csv("t.csv")
    code = "import assay, sys; print(assay.predict('m.json', 't.csv').height, 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "120 False\n"


def test_predict_keeps_columns_with_its_names_and_reports_unseen_levels(table):
    model = assay.rules(table, target="left")
    with pytest.warns(AssayWarning) as warned:
        out = model.predict(pl.DataFrame({"spend": [2500], "plan": ["platinum"], "prediction": ["mine"]}))
    assert out.select("prediction", "prediction_2").row(0) == ("mine", "yes")
    assert ["platinum" in str(w.message) for w in warned] == [True, False]
    with pytest.raises(AssayError, match='lacks "plan"'):
        model.predict(pl.DataFrame({"spend": [2500]}))


def test_a_given_recipe_runs_first_and_every_row_still_gets_a_prediction(table):
    table[5, "spend"] = None
    recipe = assay.Recipe([steps.DropMissing(columns=["spend"]), steps.ScaleMinmax(columns=["spend"])], target="left")
    model = assay.rules(table, recipe=recipe)
    assert 0 < next(c.value for c in model.model.conditions if c.column == "spend") < 1
    assert model.to_json()["rows_left_out"] == {"dropped by the recipe": 1}
    assert model.predict(table)["prediction"].equals(table["left"])


def test_weights_from_a_column_or_from_arff_are_not_features_and_not_needed_later(folder):
    frame = pl.DataFrame(
        {"x": list("aaaabbbb") * 5, "y": list("ynnnnnnn") * 5, "n": [7.5, 1, 1, 1, 1, 1, 1, 1] * 5}, strict=False
    )
    lines = "".join(f"{x},{y},{{{n}}}\n" for x, y, n in frame.rows())
    (folder / "t.arff").write_text(f"@relation t\n@attribute x {{a,b}}\n@attribute y {{y,n}}\n@data\n{lines}")
    for model in (assay.rules(frame, target="y", weights="n"), assay.rules("t.arff", target="y")):
        assert model.predict(pl.DataFrame({"x": ["a", "b"]}))["prediction"].to_list() == ["y", "n"]
        assert model.training_accuracy == pytest.approx(11.5 / 14.5)


def test_the_command_prints_sql_and_writes_a_table_and_a_report(table, folder, cli):
    table.with_columns(left=pl.col("plan").str.contains("<b>").cast(int)).write_csv("t.csv")
    result = cli("rules", "t.csv", "--target", "left", "--sql", "--report", "r.html", "-o", "rules.csv")
    assert result.stdout == "CASE\n  WHEN \"plan\" = '<b>free</b>' THEN 1\n  ELSE 0\nEND\n"
    assert pl.read_csv("rules.csv").rows() == [(1, "plan = <b>free</b>", 1, 40, 1), (2, "otherwise", 0, 80, 1)]
    page = (folder / "r.html").read_text("utf-8")
    assert "Rows that each rule decides" in page
    assert "<b>free" not in page


def test_refusals(table, folder):
    table.write_csv("t.csv")
    with pytest.raises(AssayError, match='rules predict classes, and the target "spend" holds numeric'):
        assay.rules(table, target="spend")
    with pytest.raises(UsageError, match="need a target"):
        assay.rules(table)
    with pytest.raises(AssayError, match='no class "yse"'):
        assay.rules(table, target="left", cost="yse:no=2")
    with pytest.raises(AssayError, match="would replace the input"):
        assay.rules("t.csv", target="left").save("t.csv")
    with pytest.raises(UsageError, match="the same file"):
        assay.rules("t.csv", "m.json", target="left", save="./m.json")
    assay.rules(table, target="left", save="m.json")
    with pytest.raises(AssayError, match="would replace the input"):
        assay.predict("m.json", "t.csv", "m.json")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda document: document.pop("kind"), "not a rule model"),
        (lambda document: document.update(format=2), "Upgrade"),
        (lambda document: document["model"]["lists"][0]["rules"].pop(), "damaged"),
        (lambda document: document["model"]["lists"][0]["rules"][0].update(prediction="perhaps"), "damaged"),
        (
            lambda document: document["model"]["lists"][0]["rules"][0]["conditions"][0].update(operator="; --"),
            "damaged",
        ),
        (lambda document: document["model"]["lists"][0]["rules"][0]["conditions"][0].update(value="text"), "damaged"),
        (lambda document: document["model"]["lists"][0]["rules"][0]["conditions"][0].update(column="gone"), "gone"),
    ],
)
def test_a_damaged_model_is_refused(table, folder, damage, message):
    assay.rules(table, target="left", save="m.json")
    damage(document := json.loads((folder / "m.json").read_text()))
    (folder / "m.json").write_text(json.dumps(document))
    with pytest.raises(AssayError, match=message):
        load_model("m.json")


@pytest.mark.shared
@pytest.mark.parametrize("name", ["vote", "soybean", "hypothyroid", "diabetes"])
def test_as_few_rules_as_jrip(shared_data, name):
    reference = json.loads((shared_data / "weka" / "reference.json").read_text())[name]["jrip"]
    frame = assay.convert(shared_data / "weka" / f"{name}.arff")
    model = assay.rules(frame, target=frame.columns[-1])
    assert len(model.rules) <= 1.25 * reference["rules"]
    assert model.training_accuracy >= reference["accuracy"] - 0.01


@pytest.mark.parametrize("multiclass", ["ordered", "pairwise"])
def test_the_rows_of_each_rule_are_those_of_its_coverage_and_precision(table, multiclass):
    sizes = [
        None if n == 5 else "odd" if n % 11 == 0 else ("low", "middle", "high")[n // 40] for n in table["customer_id"]
    ]
    table = table.with_columns(size=pl.Series(sizes), weight=(pl.col("customer_id") != 7).cast(pl.Int64))
    model = assay.rules(table, target="size", multiclass=multiclass, weights="weight")
    assert len(model.rules) > 2
    for number, rule in enumerate(model.rules, 1):
        rows = model.rows_of(number)
        assert rows.height == rule.coverage
        assert (rows["size"] == rule.prediction).mean() == pytest.approx(rule.precision)
        assert (rows["row"] == rows["customer_id"] + 1).all()
    with pytest.raises(UsageError, match="numbered from 1"):
        model.rows_of(0)


def test_a_table_that_is_already_read_keeps_its_name_and_what_it_declares(folder):
    lines = [f"{n % 4},{'ab'[n % 4 == 2]}" for n in range(40)]
    (folder / "t.arff").write_text(
        "@relation t\n@attribute x {0,1,2,3}\n@attribute y {a,b}\n@data\n" + "\n".join(lines)
    )
    loaded = read("t.arff")
    model = assay.rules(loaded, target="y")
    assert (model.fitted.reading.source, model.to_json()) == ("t.arff", assay.rules("t.arff", target="y").to_json())
    assert model.predict(loaded)["prediction"].equals(loaded.frame["y"], check_names=False)
