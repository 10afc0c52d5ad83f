from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest

import assay
from assay.core.errors import AssayError, AssayWarning

pytestmark = pytest.mark.postgres
UUID = "0d7bd38d-82ff-4d16-bb2b-0167a25ffc9c"
VALUES = {
    "12.5::money": Decimal("12.50"),
    "1.0 / 3": Decimal("0.33333333333333333333"),
    "'NaN'::numeric": None,
    "'Infinity'::numeric": float("inf"),
    "1e40 + 1": "1" + "0" * 39 + "1",
    "'2024-06-01 12:00+02'::timestamptz": datetime(2024, 6, 1, 10, tzinfo=UTC),
    "'9999-12-31'::date": date(9999, 12, 31),
    "NULL::date": None,
    "'1 day 2 hours'::interval": timedelta(hours=26),
    "'1 month'::interval": "1 mon",
    f"'{UUID}'::uuid": UUID,
    "'{\"a\": 1}'::jsonb": '{"a": 1}',
    "'10:00+02'::timetz": "10:00:00+02",
    "'a'::char(3)": "a",
    "'sad'::mood": "sad",
    "ARRAY['a', NULL]": ["a", None],
    "ARRAY[[1, 2], [3, 4]]": "{{1,2},{3,4}}",
    "7::smallint": 7,
}


def test_its_own_types(postgres):
    postgres.sql("CREATE TYPE mood AS ENUM ('sad')")
    query = f"SELECT {', '.join(VALUES)}"
    assert dict(zip(VALUES, assay.convert(postgres.url, query=query).row(0), strict=True)) == VALUES
    assay.convert(postgres.url, postgres.table("copy"), query=query)
    assert assay.convert(postgres.table("copy")).row(0) == tuple(VALUES.values())


def test_infinite_dates_are_missing_with_a_warning(postgres):
    with pytest.warns(AssayWarning, match="infinity"):
        found = assay.convert(postgres.url, query="SELECT 'infinity'::date, '-infinity'::timestamptz")
    assert found.rows() == [(None, None)]


def test_schemas(postgres):
    postgres.sql('CREATE SCHEMA "Sales"')
    assay.convert({"x": [1]}, postgres.table("Sales.t"))
    assay.convert({"x": [2]}, postgres.table("t"))
    assert postgres.sql('SELECT * FROM "Sales".t, public.t') == ["1|2"]
    assert [assay.convert(postgres.table(name)).item() for name in ("Sales.t", "t", "public.t")] == [1, 2, 2]


def test_a_query_cannot_write_through_a_function(postgres):
    postgres.sql("CREATE SEQUENCE s")
    with pytest.raises(AssayError, match="read-only"):
        assay.convert(postgres.url, query="SELECT nextval('s')")


def test_an_error_late_in_a_query_gives_no_table(postgres):
    with pytest.raises(AssayError, match="division by zero"):
        assay.convert(postgres.url, query="SELECT 1 / (900000 - n) FROM generate_series(1, 999999) AS n")


def test_a_table_with_a_view_on_it_stays(postgres):
    postgres.sql("CREATE TABLE t AS SELECT 1 AS x; CREATE VIEW v AS SELECT * FROM t")
    with pytest.raises(AssayError, match="view v depends on table t"):
        assay.convert({"x": [2]}, postgres.table("t", replace=True))
    assert postgres.sql("SELECT * FROM v") == ["1"]


def test_a_late_value_that_it_cannot_store_leaves_no_table(postgres):
    with pytest.raises(AssayError, match="Nothing was replaced"):
        assay.convert(pl.DataFrame({"x": ["a"] * 150_000 + ["\0"]}), postgres.table("t"))
    assert postgres.sql("SELECT to_regclass('t') IS NULL") == ["t"]


def test_passwords(postgres, cli, monkeypatch):
    from assay.io.database.address import shown

    for url in (postgres.url.replace("hunter2", "hunter2x"), f"{postgres.url}x", f"{postgres.url}?sslmod=x"):
        done = cli("convert", url, "--query", "SELECT 1")
        assert done.exit_code == 1 and "hunter2" not in done.output and "127.0.0.1" in done.output
    assert "PGPASSWORD" in cli("convert", shown(postgres.url), "--query", "SELECT 1").output
    monkeypatch.setenv("PGPASSWORD", postgres.url.split(":", 2)[2].rpartition("@")[0])
    assert assay.convert(shown(postgres.url), query="SELECT 1").item() == 1
