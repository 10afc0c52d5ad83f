"""Each node gives what its function gives."""

import inspect
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay.api.basket_input import BasketKeywords
from assay.flow.nodes import NODES

pytestmark = pytest.mark.filterwarnings("ignore::assay.AssayWarning")


@pytest.mark.parametrize("name", sorted(set(NODES) - {"source", "load", "output"}))
def test_options_are_the_functions_own(name):
    parameters = inspect.signature(getattr(assay, name)).parameters
    for option, field in NODES[name].model_fields.items():
        assert field.description
        assert option in parameters or option in BasketKeywords.__annotations__
        default = parameters[option].default if option in parameters else None
        if field.default and not field.is_required() and default is not inspect.Parameter.empty:
            assert field.default == default


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sample", {"size": 10, "stratify": "town", "seed": 3}),
        ("cube", {"by": "town", "measure": "avg(age) AS age", "totals": True}),
        ("itemsets", {"min_support": 0.2, "kind": "closed"}),
        ("associations", {"min_count": 10, "consequent": "kind", "top": 4}),
        ("subgroups", {"target": "kind", "value": "old", "top": 3}),
        ("project", {"colour": "kind"}),
        ("prepare", {"target": "kind"}),
    ],
)
def test_a_table_is_the_functions(flow, name, options):
    expected = getattr(assay, name)("people.csv", **options)
    found = flow(f"it: {json.dumps({'node': name, 'from': 'raw', **options})}")["it"]
    assert_frame_equal(found, getattr(expected, "frame", expected))


def test_every_kind_of_output(flow):
    result = flow("""
        clean: {node: prepare, from: raw, target: kind, goal: clean}
        look: {node: profile, from: clean}
        model: {node: rules, from: clean}
        cv: {node: evaluate, from: clean, model: oner, folds: 3}
        a: {node: output, from: clean, file: out/clean.xlsx}
        b: {node: output, from: clean, file: out/recipe.yaml}
        c: {node: output, from: clean, file: out/fitted.assay}
        d: {node: output, from: model, file: out/model.json}
        e: {node: output, from: model, file: out/model.sql}
        f: {node: output, from: model, file: out/rules.csv}
        g: {node: output, from: cv, file: out/scores.json}
        h: {node: output, from: cv, file: out/cv.html}
        i: {node: output, from: look, file: out/profile.html}
        j: {node: output, from: raw, file: out/raw.jsonl}
    """)
    assert_frame_equal(assay.convert("out/clean.xlsx"), result["clean"])
    assert_frame_equal(assay.convert("out/raw.jsonl"), result["raw"])
    assert assay.Recipe.of("out/recipe.yaml").target == "kind"
    assert_frame_equal(assay.load("out/fitted.assay").apply("people.csv").frame, result["clean"])
    model = assay.rules("people.csv", target="kind")
    assert_frame_equal(assay.predict("out/model.json", "people.csv"), model.predict("people.csv"))
    assert Path("out/model.sql").read_text().strip() == model.to_sql()
    assert pl.read_csv("out/rules.csv").height == len(model.rules)
    assert json.loads(Path("out/scores.json").read_text()) == result["cv"]
    assert "Confusion" in Path("out/cv.html").read_text()
    assert "data-figure" in Path("out/profile.html").read_text()


def test_kinds_and_notation_pass_from_node_to_node(flow):
    rows = "".join(f"0{n % 9 + 1}/0{n % 8 + 1}/2021,{n % 12}\n" for n in range(60))
    Path("days.csv").write_text(f"day,code\n{rows}soon,1\n")
    result = flow("""
        days: {node: source, file: days.csv, date_order: mdy}
        parts: {node: split, from: days}
        coded: {node: prepare, from: parts.train, recipe: [{step: set_kind, columns: [code], kind: nominal}]}
        some: {node: sample, from: coded, fraction: 1}
        done: {node: prepare, from: some, recipe: [{step: parse_date, columns: [day]}, {step: scale_minmax}]}
    """)
    assert result["done"]["code"].max() == 11
    expected = result["parts.train"]["day"].str.to_date("%m/%d/%Y", strict=False)
    assert result["done"]["day"].to_list() == expected.to_list()


def test_a_table_beyond_the_memory_limit_is_streamed(flow):
    steps = "recipe: [{step: impute_median}]"
    result = flow(f"""
        some: {{node: sample, from: raw, fraction: 1}}
        small: {{node: prepare, from: some, {steps}, memory_limit: 1kB}}
        large: {{node: prepare, from: some, {steps}}}
    """)
    assert "streamed" in str(result.blocks("small"))
    assert_frame_equal(result["small"], result["large"])


def test_saved_recipes_and_models_are_loaded(flow):
    fitted = assay.prepare("people.csv", "fit.parquet", target="kind", no_report=True)
    model = assay.rules("people.csv", target="kind", save="model.json")
    result = flow("""
        recipe: {node: load, file: fit.assay}
        model: {node: load, file: model.json}
        applied: {node: apply, from: raw, using: recipe}
        guesses: {node: predict, from: raw, using: model}
    """)
    assert_frame_equal(result["applied"], fitted.fitted.apply("people.csv").frame)
    assert_frame_equal(result["guesses"], model.predict("people.csv"))
    assert "fitted on a file called people.csv" in repr(result)


def test_databases_are_compared_by_what_they_hold(folder):
    def sql(statement):
        with closing(sqlite3.connect("sub/shop.db")) as connection, connection:
            return connection.execute(statement).fetchall()

    Path("sub").mkdir()
    sql("CREATE TABLE sales AS SELECT 'N' AS region, 5 AS amount")
    Path("sub/f.yaml").write_text("""nodes:
      sales: {node: source, file: "sqlite:///shop.db", table: sales}
      sums: {node: cube, from: sales, by: region, measure: sum(amount) AS total}
      out: {node: output, from: sums, file: "sqlite:///shop.db?table=sums&replace=true"}
    """)
    assert assay.run("sub/f.yaml").ran == ["sales", "sums", "out"]
    assert assay.run("sub/f.yaml").ran == ["sales"]
    sql("DELETE FROM sums")
    assert assay.run("sub/f.yaml").ran == ["sales", "out"]
    sql("INSERT INTO sales VALUES ('N', 2)")
    assay.run("sub/f.yaml")
    assert sql("SELECT * FROM sums") == [("N", 7)]
    Path("sub/f.yaml").write_text(Path("sub/f.yaml").read_text().replace("table=sums", "table=SALES"))
    with pytest.raises(assay.AssayError, match="would replace the input"):
        assay.run("sub/f.yaml")


def test_integration_names_its_sources_after_their_nodes(flow):
    Path("a.csv").write_text("id,name,town\n" + "".join(f"{n},p{n},t{n % 3}\n" for n in range(30)))
    Path("b.csv").write_text("ID;fee\n" + "".join(f"{n};{n},5\n" for n in range(30)))
    nodes = """
        crm: {node: source, file: a.csv}
        billing: {node: source, file: b.csv}
        merged: {node: integrate, from: [crm, billing], %s}
    """
    result = flow(nodes % "key: id" + "    plan: {node: output, from: merged, file: plan.yaml}")
    assert_frame_equal(result["merged"], assay.integrate(["a.csv", "b.csv"], key="id").frame)
    assert result["merged.provenance"]["fee"].unique().to_list() == ["billing"]
    first = result["merged"]
    assert_frame_equal(flow(nodes % "plan: plan.yaml")["merged"], first)
    with Path("plan.yaml").open("a") as plan:
        plan.write("drop: [{column: town}]\n")
    assert "town" not in assay.run("f.yaml")["merged"].columns
