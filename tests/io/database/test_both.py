"""What holds for SQLite and PostgreSQL alike."""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import assay
from assay import steps
from assay.core.errors import AssayError, AssayWarning

TYPED = pl.DataFrame(
    {
        "long": [2**63 - 1, -(2**63), None],
        "float": [0.1 + 0.2, float("inf"), None],
        "price": pl.Series([Decimal("19.90"), Decimal("-0.01"), None], dtype=pl.Decimal(10, 2)),
        "round": pl.Series([Decimal("19.00"), Decimal("0.00"), None], dtype=pl.Decimal(20, 2)),
        "exact": pl.Series([Decimal("12345678901234567890.123456"), Decimal("-0.5"), None], dtype=pl.Decimal(30, 6)),
        "serial": pl.Series([Decimal(10**25 + 1), Decimal(7), None], dtype=pl.Decimal(30, 0)),
        "flag": [True, False, None],
        "day": [date(2024, 2, 29), date(1850, 1, 1), None],
        "local": [datetime(2024, 1, 2, 3, 4, 5, 678901), datetime(1969, 12, 31), None],
        "midnight": [datetime(2024, 1, 2), datetime(1969, 12, 31), None],
        "zoned": [datetime(2024, 6, 1, 22, 30, tzinfo=UTC), datetime(2024, 1, 1, tzinfo=UTC), None],
        "clock": [time(23, 59, 59, 5), time(0), None],
        "text": ["007", "", None],
        "marker": ["NULL", 'Zoë\'s "x"\n', None],
        "bytes": [b"\0\xff", b"", None],
    }
)


@pytest.fixture
def people(database):
    rows = (
        f"({n}, {18 + n * 7 % 50}, {n * 37 % 900}.25, '{'abc'[n % 3]}', '{'yn'[n * 7 % 50 > 20]}')" for n in range(90)
    )
    database.sql(
        "CREATE TABLE people (id integer, age integer, pay decimal(8, 2), town text, y text);"
        f"INSERT INTO people VALUES {', '.join(rows)}, (90, NULL, NULL, 'a', 'y')"
    )
    return database


@pytest.mark.parametrize("rows", [3, 0])
def test_types_survive(database, rows):
    assay.convert(
        TYPED.head(rows).with_columns(pl.col("zoned").dt.convert_time_zone("Asia/Kolkata")), database.table("t")
    )
    back = assay.convert(database.table("t"))
    assert_frame_equal(*(frame.drop([] if rows else ["zoned", "bytes"]) for frame in (back, TYPED.head(rows))))


def test_other_programs_see_the_values(database):
    assay.convert(TYPED, database.url, table="t")
    asked = "SELECT long, exact, day, local FROM t WHERE flag AND price > 5 AND round < 100"
    assert database.sql(asked) == [
        "9223372036854775807|12345678901234567890.123456|2024-02-29|2024-01-02 03:04:05.678901"
    ]


def test_long_decimals_are_prepared_and_replayed(database):
    values = [Decimal(n * n) / 7 + 1 for n in range(60)]
    frame = pl.DataFrame({"x": pl.Series([*values, None], dtype=pl.Decimal(38, 16)), "y": [*"ab" * 30, "a"]})
    assay.convert(frame, database.table("t"))
    assert assay.prepare(database.table("t"), "clean.parquet").frame["x"].equals(frame["x"])
    model = assay.prepare(database.table("t"), "model.parquet", target="y").frame
    assert_frame_equal(assay.apply("model.assay", database.table("t")).frame, model)
    assert model["x"].null_count() == 0 and assay.profile(database.table("t"), report="profile.html").to_json()


def test_batches_give_the_same_table(database):
    frame = pl.DataFrame({"n": range(30_000)}).with_columns(late=pl.when(pl.col("n") > 29_000).then(pl.lit("x")))
    assay.convert(frame, database.table("t"))
    assert assay.convert(database.table("t"), database.table("copy"), memory_limit="1MB").rows == 30_000
    assert_frame_equal(assay.convert(database.table("copy")), frame)


def test_names_are_quoted(database):
    frame = pl.DataFrame(
        {name: [1] for name in ['a "b"', "select", "x); DROP TABLE t; --", "*", "Ünï.code", "?", "$1"]}
    )
    assay.convert(frame, database.url, table='my "T"; --')
    assert assay.convert(database.url, table='my "T"; --').to_dicts() == frame.to_dicts()


def test_names_that_the_database_would_confuse_are_told_apart(database):
    names = ["city_Paris", "city_paris", "é" * 40 + "1", "é" * 40 + "2"]
    with pytest.warns(AssayWarning, match="too long or too alike"):
        assay.convert({name: [place] for place, name in enumerate(names)}, database.table("t"))
    assert database.sql("SELECT * FROM t") == ["0|1|2|3"]


def test_a_query(people):
    found = assay.convert(people.url, query="select age, age, pay from people where id < 2 order by id desc; -- ;")
    assert found.rows() == [(25, 25, Decimal("37.25")), (18, 18, Decimal("0.25"))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "peple"}, 'Did you mean "people"'),
        ({"query": "SELECT agee FROM people"}, "agee"),
        ({"query": "DELETE FROM people"}, "one SELECT"),
        ({"query": "SELECT 1; DELETE FROM people"}, "one SELECT"),
        ({"query": "WITH gone AS (DELETE FROM people RETURNING *) SELECT * FROM gone"}, "DELETE|data-modifying"),
        ({"query": "SELECT 1", "table": "people"}, "not both"),
    ],
)
def test_bad_reads_are_refused_and_change_nothing(people, options, message):
    with pytest.raises(AssayError, match=message):
        assay.convert(people.url, **options)
    assert people.sql("SELECT count(*) FROM people") == ["91"]


def test_the_only_table_need_not_be_named(people):
    assert assay.convert(people.url).height == assay.convert(people.url, table="PEOPLE").height == 91
    people.sql("CREATE TABLE other (x integer)")
    with pytest.raises(AssayError, match=r'--table: "other".*"people"'):
        assay.convert(people.url)


def test_a_table_is_replaced_only_when_asked(people):
    with pytest.raises(AssayError, match=r"exists.*replace=true"):
        assay.convert({"x": [1]}, people.table("people"))
    assert people.sql("SELECT count(*) FROM people") == ["91"]
    assay.convert({"x": [1]}, people.table("people", replace=True))
    assert people.sql("SELECT * FROM people") == ["1"]


@pytest.mark.parametrize("read", [{"table": "people"}, {"table": "adults"}, {"query": "SELECT age FROM adults"}])
def test_the_input_is_never_replaced(people, read):
    people.sql("CREATE INDEX by_age ON people (age); CREATE VIEW adults AS SELECT age FROM people WHERE age > 20")
    spelt_otherwise = people.url.replace("///", "///./").replace("postgresql", "postgres")
    with pytest.raises(AssayError, match="would replace the input"):
        assay.prepare(spelt_otherwise, people.table("people", replace=True), **read)
    people.sql("CREATE TABLE other (x integer)")
    assay.convert(people.url, people.table("other", replace=True), **read)


def test_prepare_and_apply_between_tables(people, cli):
    recipe = [steps.ImputeMedian(columns=["age"])]
    result = assay.prepare(people.url, people.table("clean"), table="people", recipe=recipe)
    assert result.folder.name.endswith(".clean.assay") and (result.folder / "report.html").exists()
    assert cli("apply", result.folder, people.table("people"), "-o", people.table("again")).exit_code == 0
    for table in ("clean", "again"):
        back = assay.convert(people.table(table))
        assert back["age"].null_count() == 0 and back.schema["pay"] == pl.Decimal(8, 2)


@pytest.mark.parametrize(
    "words",
    [
        "prepare --target y",
        "convert",
        "sample --size 5",
        "cube --by town --measure sum(pay)",
        "rules --target y --save model.json --report r.html",
        "itemsets --min-count 9 --report r.html",
        "associations --min-support 0.1 --min-confidence 0.5",
        "subgroups --target y --report r.html",
        "evaluate --target y --model majority --folds 2 --report r.html",
        "project --method pca --report r.html",
    ],
)
def test_every_command_reads_and_writes_and_shows_no_password(people, cli, folder, words):
    command, *options = words.split()
    for more in ([], ["--json"]):
        done = cli(command, people.url, "--table", "people", "-o", people.table("out", replace=True), *options, *more)
        assert done.exit_code == 0 and "hunter2" not in done.output, done.output
    assert json.loads(done.stdout) and int(people.sql("SELECT count(*) FROM out")[0]) > 0
    assert not [p for p in folder.rglob("*") if "hunter2" in str(p) or (p.is_file() and b"hunter2" in p.read_bytes())]


def test_predict_profile_and_split(people, cli):
    assay.rules(people.table("people"), target="y", save="model.json")
    assay.predict("model.json", people.table("people"), people.table("scored"))
    assert people.sql("SELECT count(*) FROM scored WHERE prediction = y AND id < 90") == ["90"]
    assert "91 rows" in cli("profile", people.table("people")).stdout
    assert cli("split", people.table("people"), "-o", "parts").exit_code == 0
    refused = cli("split", people.table("people"), "-o", people.table("parts"))
    assert refused.exit_code == 2 and "hunter2" not in refused.output


def test_malformed_rows_are_saved_beside_the_table(database, folder):
    Path("in.csv").write_text("a,b\n1,2\n3,4,5\n" + "6,7\n" * 9)
    with pytest.warns(AssayWarning, match="malformed"):
        assay.convert("in.csv", database.url, table="t")
    assert [pl.read_csv(path)["line"].to_list() for path in folder.glob("shop*.t.rejects.csv")] == [[3]]


def test_join_and_check_reference(people, folder):
    other = {"table": people.url, "table_name": "people", "key": "id"}
    recipe = [steps.CheckReference(**other), steps.Join(**other, columns="age"), steps.Join(**other, enabled=False)]
    result = assay.prepare({"id": [1, 500, 2]}, "out.csv", recipe=recipe)
    assert result.frame["id", "age"].rows() == [(1, 25), (500, None), (2, 32)]
    assert result.frame["id_unknown"].to_list() == [0, 1, 0]
    assert assay.apply("out.assay", {"id": [0]}).frame["id", "age"].rows() == [(0, 18)]
    assert not [path for path in folder.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_integrate(people, cli, folder):
    people.sql("CREATE TABLE cars AS SELECT id, age * 100 AS miles FROM people")
    done = cli("integrate", people.table("people"), people.table("cars"), "--key", "id", "-o", people.table("merged"))
    assert done.exit_code == 0 and "hunter2" not in done.output
    assert people.sql("SELECT count(*) FROM merged WHERE miles > 0 AND town IS NOT NULL") == ["90"]
    assert not [path for path in folder.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
