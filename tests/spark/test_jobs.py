"""The public functions and commands on Spark give what they give in memory."""

import gzip
import json
import subprocess
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay.core.errors import AssayError, AssayWarning
from assay.steps.example_table import TARGET, example_table

SPARK = {"engine": "spark"}
RECIPE = [
    {"step": "parse_number", "columns": ["price"]},
    {"step": "dedupe", "columns": ["age", "city", "size"]},
    {"step": "check", "rule": "age < 66", "action": "drop"},
    {"step": "impute_median"},
    {"step": "outliers_iqr", "action": "cap"},
    {"step": "encode_onehot", "columns": ["region"]},
]


@pytest.fixture
def messy(folder, spark):
    """A title, semicolons, Windows-1252, line breaks in values, and empty and malformed rows."""
    table = example_table(200).with_columns(note=pl.col("note").str.replace_all(" ", "\n") + "é")
    top, bottom = table[:90].write_csv(separator=";"), table[90:].write_csv(separator=";", include_header=False)
    Path("in.csv").write_bytes(f"An export\n{top}\n{'x;' * 30}\n{bottom}".encode("cp1252"))
    return "in.csv"


def same_run(ours, theirs):
    assert_frame_equal(*(assay.convert(f"{name}.parquet") for name in (ours, theirs)), rel_tol=1e-9, abs_tol=1e-9)
    changes = (pl.read_parquet(f"{name}.assay/changes.parquet").drop("new") for name in (ours, theirs))
    assert_frame_equal(*changes, check_row_order=False)
    found, wanted = (json.loads(Path(f"{name}.assay/run.json").read_text()) for name in (ours, theirs))
    for key in ("rows", "columns", "changed_cells", "rejected_rows", "first_rejects"):
        assert found[key] == wanted[key]
    for key in ("rows_read", "empty_rows", "notes", "conventions"):
        assert found["reading"][key] == wanted["reading"][key]


def test_a_recipe_fitted_on_either_engine_applies_on_the_other(messy, cli):
    Path("r.yaml").write_text(json.dumps({"steps": RECIPE}))
    done = cli("prepare", messy, "--recipe", "r.yaml", "-o", "there.parquet", "--engine", "spark", "--no-report")
    assert done.exit_code == 0 and "on Spark" in done.stdout, done.stderr
    assay.prepare(messy, "here.parquet", recipe="r.yaml", no_report=True)
    same_run("there", "here")
    assert Path("there.assay/rejects.csv").read_text() == Path("here.assay/rejects.csv").read_text()

    Path("new").mkdir()
    new = example_table(150, seed=1).with_columns(pl.col("age").cast(pl.String).replace("30", "thirty"))
    new[:100].write_csv("new/1.csv")
    Path("new/2.csv.gz").write_bytes(gzip.compress(new[100:].rename({"age": "AGE"}).write_csv().encode()))
    assay.apply("there.assay", "new", "a.parquet", no_report=True)
    result = assay.apply("here.assay", "new", "b.parquet/", no_report=True, **SPARK)
    assert len(list(Path("b.parquet").iterdir())) > 2 and Path("b.assay/rejects.csv").is_dir()
    same_run("b", "a")
    assert result.set_aside and repr(assay.explain("b.assay", column="age")) == repr(
        assay.explain("a.assay", column="age")
    ).replace("a.assay", "b.assay")
    assert not list(Path().rglob(".*"))


def test_automatic_preparation_with_its_report(folder, spark):
    example_table(300)[["age", "price", "city", TARGET]].write_csv("in.csv")
    there, here = (
        assay.prepare("in.csv", "there.parquet", target=TARGET, **SPARK),
        assay.prepare("in.csv", "here.parquet", target=TARGET),
    )
    assert there.recipe.spec() == here.recipe.spec() and there.fitted.input == here.fitted.input
    same_run("there", "here")
    assert "Before and after" in Path("there.assay/report.html").read_text()


def test_profile(folder, spark):
    example_table(300)[["income", "region"]].write_ndjson("in.jsonl")
    there, here = assay.profile("in.jsonl", **SPARK), assay.profile("in.jsonl")
    assert_frame_equal(there.columns, here.columns, rel_tol=1e-9)
    assert (there.findings, there.repeated_rows) == (here.findings, here.repeated_rows)


def test_a_spark_frame_gives_one_back_with_its_names_and_types(spark, fetch):
    from pyspark.sql import DataFrame

    moment, local = datetime(2024, 3, 31, 1, 30, tzinfo=UTC), datetime(2024, 3, 31, 2, 30)
    rows = [
        (n, None if n == 2 else n / 2, date(2024, 1, n), moment, local, Decimal("1e20") + n, [n], None)
        for n in range(1, 6)
    ]
    types = "`*` int, `a.b` double, day date, at timestamp, wall timestamp_ntz, "
    types += "exact decimal(30,2), list array<long>, `no``ne` string"
    frame = spark.createDataFrame(rows, types)
    recipe = [{"step": "impute_mean", "columns": ["a.b"]}, {"step": "check", "rule": '"*" < 5', "action": "drop"}]
    result = assay.prepare(frame, recipe=recipe)
    assert isinstance(result.frame, DataFrame)
    assert result.frame.dtypes == [("*", "bigint"), *frame.dtypes[1:]]
    wanted = frame.toArrow().to_pylist()[:4]
    wanted[1]["a.b"] = 1.625
    assert result.frame.toArrow().to_pylist() == wanted
    assert fetch(result.changes).select("row", "column", "new").rows() == [(2, "a.b", "1.625")]
    assert [(row["row"], row["*"]) for row in result.rejects.collect()] == [(5, 5)]
    assert result.fitted.apply(frame.where("false")).frame.collect() == []


def test_types_that_spark_lacks(spark, fetch):
    table = pl.DataFrame({"clock": [time(9, 30), None], "none": None})
    found = assay.prepare(table, recipe=[], **SPARK).frame
    assert fetch(found).rows() == [("09:30:00", None), (None, None)]


@pytest.mark.filterwarnings("ignore:.*malformed")
def test_cube(folder, spark, fetch):
    table = example_table(200)[["joined", "region", "income"]]
    view = {"by": ["joined:year"], "pivot": "region", "totals": True, "where": "income > 20000"}
    view["measure"] = ["sum(income) / count(*) AS mean", "median(income)"]
    found = assay.cube(spark.createDataFrame(table.to_arrow()), **view)
    assert_frame_equal(fetch(found), assay.cube(table, **view), rel_tol=1e-9)


@pytest.mark.parametrize(
    "design",
    [
        {"fraction": 0.3, "key": "Customer_ID"},
        {"size": 37},
        {"size": 90, "key": "age"},
        {"fraction": 0.3, "stratify": "region"},
        {"size": 25, "stratify": ["region", TARGET]},
    ],
    ids=str,
)
def test_a_sample_has_the_same_rows(folder, spark, fetch, design):
    example_table(200)[["customer_id", "age", "city", "region", TARGET]].write_csv("in.csv")
    found = fetch(assay.sample("in.csv", seed=3, **design, **SPARK))
    assert found.height and found.rows() == assay.sample("in.csv", seed=3, **design).rows()


def test_predict(messy, cli):
    assay.rules(example_table(300), target=TARGET, save="m.json")
    with pytest.warns(AssayWarning):
        assay.predict("m.json", messy, "here.csv")
    done = cli("predict", "m.json", messy, "-o", "there.csv", "--engine", "spark")
    assert done.exit_code == 0 and "1 malformed row" in done.stderr
    assert Path("there.csv").read_text() == Path("here.csv").read_text()
    assert Path("there.rejects.csv").read_text() == Path("here.rejects.csv").read_text()


def test_the_command_line_shows_the_top_of_a_table(folder, spark, cli):
    pl.DataFrame({"n": range(100)}).write_csv("in.csv")
    shown = json.loads(cli("sample", "in.csv", "--fraction", 1, "--engine", "spark", "--json").stdout)
    assert (shown["rows"], shown["data"]) == (100, [{"n": n} for n in range(20)])


def test_a_fault_on_a_worker_is_one_message_and_nothing_is_replaced(folder, spark, cli):
    Path("in.csv").write_text("key,x\n" + "a,1\nb,2\n" * 20)
    Path("out.csv").write_text("earlier")
    join = {"step": "join", "key": ["key"], "table": [{"key": "a", "y": 1}, {"key": "a", "y": 2}]}
    Path("r.yaml").write_text(json.dumps({"steps": [join]}))
    there, here = (
        cli("prepare", "in.csv", "--recipe", "r.yaml", "-o", "out.csv", "--engine", e) for e in ("spark", "local")
    )
    assert (there.exit_code, there.stderr) == (1, here.stderr)
    assert Path("out.csv").read_text() == "earlier"


def test_too_many_malformed_rows_are_refused_as_in_memory(folder, spark):
    Path("in.csv").write_text("a,b\n" + "10,20\n" * 1_500 + ("10,20\n" * 20 + "1,2,3\n") * 40)
    with pytest.raises(AssayError, match=r"line 1522: 3 fields where the table has 2\. In all, 40 of 2,340 rows"):
        assay.profile("in.csv", **SPARK)


def test_only_a_few_malformed_rows_reach_the_driver(folder, spark):
    Path("in.csv").write_text("a,b\n" + ("1,2\n" * 120 + "1,2,3\n") * 60)
    with pytest.warns(AssayWarning, match="60 malformed rows"):
        assay.sample("in.csv", "out.csv", fraction=0.1, **SPARK)
    assert pl.read_csv("out.rejects.csv")["line"].to_list() == [122 + 121 * n for n in range(60)]


def test_the_command_starts_a_quiet_spark_of_its_own(folder):
    Path("in.csv").write_text("x;y\n1,5;a\n;b\n2,5;a\n")
    Path("r.yaml").write_text("steps: [{step: impute_mean}]")
    words = ["prepare", "in.csv", "--recipe", "r.yaml", "-o", "out.csv", "--no-report", "--json"]
    words += ["--engine", "spark", "--master", "local[1]"]
    done = subprocess.run([sys.executable, "-m", "assay", *words], capture_output=True, text=True, timeout=300)
    assert json.loads(done.stdout)["changed_cells"] == 1, done.stderr
    assert [line for line in done.stderr.splitlines() if "incubator" not in line] == []  # That one is Java's own.
    assert Path("out.csv").read_text() == "x,y\n1.5,a\n2.0,b\n2.5,a\n"
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.assay", "out.csv", "r.yaml"]
