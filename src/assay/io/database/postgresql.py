"""PostgreSQL.

The driver gives `numeric` as text, `money` as cents, arrays of arrays flattened, and types that it does not know as
their internal bytes. So every column that is not of a plain type is cast in SQL.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from assay.core.errors import AssayError, import_extra
from assay.io.cell_text import as_text
from assay.io.database.connection import Connection, Field, decimal_field, quoted, significant_digits
from assay.io.frames import EXACT_DIGITS

_LONGEST_NAME = 63
_AS_IS = {"bool", "int2", "int4", "int8", "float4", "float8", "text", "varchar", "bytea", "time"}
_DATES = {"date", "timestamp", "timestamptz"}
_LISTS = {"_bool", "_int2", "_int4", "_int8", "_float4", "_float8", "_text", "_varchar"}
_ITEMS: dict[type, str] = {pl.Boolean: "boolean", pl.Int64: "bigint", pl.Float64: "double precision", pl.String: "text"}
_TYPES = _ITEMS | {pl.Float32: "real", pl.Date: "date", pl.Time: "time", pl.Binary: "bytea"}
_SERVER = "extract(epoch FROM pg_postmaster_start_time())::text, current_database()::text"


class PostgreSQL(Connection):
    dialect = "postgres"

    def connect(self, writing: bool) -> Any:
        driver = import_extra("adbc_driver_postgresql.dbapi", "databases")
        self.adbc = driver.connect(self.address.uri, autocommit=True)
        self.run("SET client_encoding = 'UTF8'", "SET client_min_messages = error")
        if not writing:  # Scans start at the first row, so that rows have the same numbers every time.
            self.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", "SET LOCAL synchronize_seqscans = off")
        return self.adbc

    def tables(self) -> dict[str, str]:
        listed = self.rows(
            "SELECT nspname::text, relname::text, pg_table_is_visible(c.oid) FROM pg_class c "
            "JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f') "
            "AND nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1, 2"
        )
        short = {name: f"{quoted(schema)}.{quoted(name)}" for schema, name, visible in listed if visible}
        return short | {f"{schema}.{name}": f"{quoted(schema)}.{quoted(name)}" for schema, name, _ in listed}

    def fields(self, relation: str) -> tuple[list[Field], str]:
        with self.adbc.cursor() as cursor:
            columns = list(cursor.adbc_execute_schema(f"SELECT * FROM {relation} AS q"))
        if not columns:
            raise AssayError("the table has no columns.")
        source = f"{relation} AS q({', '.join(f'c{place}' for place in range(len(columns)))})"
        types = [(column.metadata[b"POSTGRESQL:type"].decode(), _declared(column)) for column in columns]
        asked = [_survey(f"c{place}", *type_) for place, type_ in enumerate(types)]
        found: Sequence[Any] = [None] * len(columns)
        if any(asked):
            self.run("SELECT setseed(0)::text")  # The survey and the reading see the same rows of a random sample.
            found = self.rows(f"SELECT {', '.join(sql or 'NULL' for sql in asked)} FROM {source}")[0]
        return [_field(c.name, f"c{place}", *types[place], found[place]) for place, c in enumerate(columns)], source

    def select(self, fields: Sequence[Field], source: str, size: int) -> Iterator[Any]:
        import pyarrow as pa

        self.run("SELECT setseed(0)::text")
        selected = ", ".join(f"{field.sql} AS c{place}" for place, field in enumerate(fields))
        with self.adbc.cursor() as cursor:
            cursor.adbc_statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(min(size, 4 << 20))})
            reader = cursor.execute(f"SELECT {selected} FROM {source}").fetch_record_batch()
            yield pa.RecordBatch.from_pylist([], reader.schema)
            yield from reader

    def identity(self, table: str) -> object | None:
        found = self.rows(f"SELECT {_SERVER}, to_regclass($1)::oid::bigint", _qualified(table))[0]
        return None if found[2] is None else found

    def tables_read(self, relation: str) -> set[object]:
        self.run(f"SELECT 1 FROM {relation} AS q LIMIT 0")  # Its transaction now holds a lock on each of them.
        return set(self.rows(f"SELECT {_SERVER}, relation::bigint FROM pg_locks WHERE pid = pg_backend_pid()"))

    def begin(self, table: str) -> str:
        name = _qualified(table)
        self.run("BEGIN")
        self.rows("SELECT pg_advisory_xact_lock(hashtext('assay'), hashtext($1))::text", _split(table)[1])
        return name

    def shortened(self, name: str, room: int = 0) -> str:
        return name.encode()[: _LONGEST_NAME - room].decode(errors="ignore")

    def name_key(self, name: str) -> str:
        return name

    def stored(self, values: pl.Series, short: bool) -> tuple[str, pl.Series]:
        dtype = values.dtype
        if isinstance(dtype, pl.Decimal):
            return f"numeric({dtype.precision}, {dtype.scale})", values
        if isinstance(dtype, pl.Datetime):
            return "timestamptz" if dtype.time_zone else "timestamp", values.dt.cast_time_unit("us")
        if dtype == pl.Duration:
            return "interval", values.dt.cast_time_unit("us")
        if dtype.is_integer():
            return "bigint", values.cast(pl.Int64)
        if isinstance(dtype, pl.List) and type(dtype.inner) in _ITEMS:
            return f"{_ITEMS[type(dtype.inner)]}[]", values
        return (_TYPES[type(dtype)], values) if type(dtype) in _TYPES else ("text", as_text(values))

    def insert(self, table: str, rows: Any) -> None:
        import pyarrow as pa

        schema, name = _split(table)
        times = [
            column.with_type(pa.time64("us")) if pa.types.is_time(column.type) else column for column in rows.schema
        ]
        with self.adbc.cursor() as cursor:
            cursor.adbc_ingest(name, rows.cast(pa.schema(times), safe=False), "append", db_schema_name=schema)


def _split(table: str) -> tuple[str | None, str]:
    schema, dot, name = table.partition(".")
    return (schema, name) if dot else (None, table)


def _qualified(table: str) -> str:
    if len(_split(table)[1].encode()) > _LONGEST_NAME:
        raise AssayError(f"a table's name has at most {_LONGEST_NAME} bytes. Choose a shorter one.")
    return ".".join(quoted(part) for part in _split(table) if part is not None)


def _declared(column: Any) -> pl.Decimal | None:
    """The type of a `numeric(precision, scale)`, which are packed into its modifier, if Polars has such a type."""
    precision, scale = divmod(int(column.metadata.get(b"POSTGRESQL:typmod", -1)) - 4, 1 << 16)
    return pl.Decimal(precision, scale) if max(1, scale) <= precision <= 38 else None


def _number(column: str) -> str:
    return f"NULLIF({column}::numeric, 'NaN')"


def _survey(column: str, type_: str, declared: pl.Decimal | None) -> str | None:
    """An aggregate for what only the values can tell."""
    if type_ in ("numeric", "money") and not (declared and (declared.precision or 38) <= EXACT_DIGITS):
        number = _number(column)
        whole, endless = f"max(length(trunc(abs({number}))::text))", f"max(({number}::text ~ 'Inf')::int)"
        return f"ARRAY[{whole}, max(scale({number})), {significant_digits(f'{number}::text')}, {endless}]"
    if type_ == "interval":  # A month is no fixed time.
        return f"bool_or(date_trunc('month', {column}) <> '0')"
    return f"max(array_ndims({column})) > 1" if type_ in _LISTS else None


def _field(name: str, column: str, type_: str, declared: pl.Decimal | None, found: Any) -> Field:
    if type_ in ("numeric", "money"):
        text = f"{_number(column)}::text"
        whole, scale, digits, endless = (number or 0 for number in found or [0] * 4)
        if endless or (whole + scale > 38 and not declared):
            return Field(name, text, lambda values: values.cast(pl.Float64 if digits <= EXACT_DIGITS else pl.String))
        dtype = declared or pl.Decimal(38, scale)
        return decimal_field(name, text, dtype, digits if dtype.scale else whole)
    if type_ == "interval" and not found:
        microseconds = Field(name, f"(extract(epoch FROM {column}) * 1000000)::bigint")
        return replace(microseconds, convert=lambda values: values.cast(pl.Duration("us")))
    if type_ in _DATES:  # The driver overflows on infinity, so it is brought to just outside the years that are kept.
        within = f"GREATEST(LEAST({column}, '10001-01-01'), '0002-01-01 BC')"
        return Field(name, f"CASE WHEN {column} IS NOT NULL THEN {within} END")
    return Field(name, column if type_ in _AS_IS or (type_ in _LISTS and not found) else f"{column}::text")
