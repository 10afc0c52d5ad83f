"""SQLite, where any column may hold any type.

The driver takes each column's type from the first rows. It fails on a later row of another type, and rounds numbers
that share a column with text to seven digits. So all values are surveyed first, and cast to one type in SQL.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from assay.core.errors import AssayError, import_extra
from assay.io.cell_text import as_text, from_text
from assay.io.database.address import SQLITE_MAGIC
from assay.io.database.connection import Connection, Field, decimal_field, quoted, significant_digits
from assay.io.frames import EXACT_DIGITS

_WAIT_SECONDS = 600
_ROWS_AT_ONCE = 4096
_SURVEYED_AT_ONCE = 300
_BLANKS = {"INTEGER": "0", "REAL": "0.0", "TEXT": "''", "BLOB": "x''"}
_DECLARED = {pl.Boolean: "BOOLEAN", pl.Date: "DATE", pl.Time: "TIME", pl.Datetime: "TIMESTAMP", pl.Binary: "BLOB"}


class SQLite(Connection):
    dialect = "sqlite"

    def connect(self, writing: bool) -> Any:
        driver = import_extra("adbc_driver_sqlite.dbapi", "databases")
        self.file = Path(self.address.file or "").absolute()
        self._stamp: int | None = None
        mode = "mode=rwc" if writing else self._reading_mode()
        if writing:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        try:
            self.adbc = driver.connect(f"{self.file.as_uri()}?{mode}", autocommit=True)
        except import_extra("adbc_driver_manager", "databases").Error:  # It blames any such failure on memory.
            raise AssayError("the file cannot be opened. Check its permissions, and those of its folder.") from None
        self.run(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}", *([] if writing else ["BEGIN"]))
        return self.adbc

    def _reading_mode(self) -> str:
        if not self.file.is_file():
            rooted = Path("/", self.address.file or "").is_file()
            raise AssayError("no such file." + " An absolute path takes four slashes: sqlite:////." * rooted)
        with self.file.open("rb") as file:
            header = file.read(19)
        if Path(f"{self.file.resolve()}-journal").exists():
            return "mode=rw"  # A writer may have been killed, and no one can read until SQLite has undone its work.
        if header and not header.startswith(SQLITE_MAGIC):
            raise AssayError("this is not a SQLite database, or it is encrypted.")
        if header[18:] == b"\2" and not Path(f"{self.file.resolve()}-wal").exists():
            self._stamp = self.file.stat().st_mtime_ns
            return "immutable=1"  # Even a reader would leave a write-ahead log and its index behind.
        return "mode=ro"

    def tables(self) -> dict[str, str]:
        listed = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        return {name: f"main.{quoted(name)}" for (name,) in self.rows(f"{listed} ORDER BY name")}

    def fields(self, relation: str) -> tuple[list[Field], str]:
        self.run(f"CREATE TEMP VIEW assay_source AS SELECT * FROM {relation}")
        columns = self.rows("SELECT name, upper(type) FROM pragma_table_info('assay_source', 'temp')")
        source, stored = "temp.assay_source", self.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")
        if relation not in (f"main.{quoted(name)}" for (name,) in stored):  # A second run might give other rows.
            names = ", ".join(quoted(name) for name, _ in columns)
            self.run(f"CREATE TEMP TABLE assay_rows ({names})", f"INSERT INTO temp.assay_rows SELECT * FROM {source}")
            source = "temp.assay_rows"
        found = list[Any]()
        for start in range(0, len(columns), _SURVEYED_AT_ONCE):
            asked = (_survey(quoted(name), declared) for name, declared in columns[start : start + _SURVEYED_AT_ONCE])
            found += self.rows(f"SELECT {', '.join(asked)} FROM {source}")[0]
        answers = zip(columns, found[::2], found[1::2], strict=True)
        return [_field(name, declared, held or "", extra) for (name, declared), held, extra in answers], source

    def select(self, fields: Sequence[Field], source: str, size: int) -> Iterator[Any]:
        # A first row of blanks gives the driver the types, which it cannot tell from a run of nulls.
        blanks = ", ".join(_BLANKS[field.sql[:-1].rpartition(" ")[2]] for field in fields)
        with self.adbc.cursor() as cursor:
            cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": str(_ROWS_AT_ONCE)})
            cursor.execute(f"SELECT {blanks} UNION ALL SELECT {', '.join(f.sql for f in fields)} FROM {source}")
            for place, batch in enumerate(cursor.fetch_record_batch()):
                yield batch if place else batch.slice(1)
        if self._stamp not in (None, self.file.stat().st_mtime_ns):
            raise AssayError("another program changed it while it was being read. Try again.")

    def identity(self, table: str) -> object | None:
        found = self.rows("SELECT rootpage FROM sqlite_schema WHERE name = ? COLLATE NOCASE", table)
        return self._identity(found[0][0]) if found else None

    def _identity(self, page: int) -> object:
        return self.file.stat().st_dev, self.file.stat().st_ino, page

    def tables_read(self, relation: str) -> set[object]:
        pages = {step[3] for step in self._program(relation) if step[1] in ("OpenRead", "ReopenIdx")}
        owners = "SELECT a.rootpage, b.rootpage FROM sqlite_schema a JOIN sqlite_schema b ON a.tbl_name = b.name"
        return {self._identity(table) for page, table in self.rows(owners) if page in pages}

    def _program(self, relation: str) -> list[tuple[Any, ...]]:
        with self.adbc.cursor() as cursor:  # In one batch, since its columns change type.
            cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": "100000"})
            return list(cursor.execute(f"EXPLAIN SELECT * FROM {relation}").fetchall())

    def begin(self, table: str) -> str:
        self.run("BEGIN IMMEDIATE")
        return quoted(table)

    def shortened(self, name: str, room: int = 0) -> str:
        return name

    def name_key(self, name: str) -> str:
        return name.encode().lower().decode()  # It folds the case of ASCII letters only.

    def stored(self, values: pl.Series, short: bool) -> tuple[str, pl.Series]:
        dtype = values.dtype
        if isinstance(dtype, pl.Decimal):
            size, text = f"({dtype.precision}, {dtype.scale})", values.cast(pl.String)
            if short or (dtype.precision or 38) <= EXACT_DIGITS:
                return f"DECIMAL{size}", text.cast(pl.Float64 if dtype.scale else pl.Int64)
            return f"DECIMAL_TEXT{size}", text  # Without TEXT in its name, SQLite would round it to a float.
        if dtype.is_numeric():
            return ("REAL", values.cast(pl.Float64)) if dtype.is_float() else ("INTEGER", values.cast(pl.Int64))
        if dtype == pl.Datetime:  # With a space, it compares rightly with what SQLite's own functions give.
            return "TIMESTAMP", as_text(values).str.replace("T", " ", literal=True)
        return _DECLARED.get(type(dtype), "TEXT"), values if dtype in (pl.Boolean, pl.Binary) else as_text(values)

    def insert(self, table: str, rows: Any) -> None:
        with self.adbc.cursor() as cursor:
            cursor.executemany(f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * rows.num_columns)})", rows)


def _survey(column: str, declared: str) -> str:
    """Two aggregates: the storage classes in a column, and what else `_field` needs for its declared type."""
    if declared.startswith("BOOL"):
        extra = f"max({column} NOT IN (0, 1))"
    elif declared == "TIME":
        extra = f"max({column} NOT GLOB '[0-2][0-9]:*' OR time({column}) IS NOT substr({column}, 1, 8)"
        extra += f" OR substr({column}, 9) GLOB '*[^.0-9]*' OR {column} GLOB '24*') FILTER (WHERE {column} IS NOT NULL)"
    elif declared.startswith("DECIMAL_TEXT") and (dtype := _decimal(declared)):
        point = f"instr({column} || '.', '.')"
        odd = f"ltrim({column}, '-') NOT GLOB '[0-9]*' OR substr({column}, 2) GLOB '*[^.0-9]*' OR {column} GLOB '*.*.*'"
        odd += f" OR length({column}) - {point} > {dtype.scale}"
        odd += f" OR {point} - 1 - ({column} GLOB '[-0]*') - ({column} GLOB '-0*') > {dtype.precision} - {dtype.scale}"
        digits = significant_digits(column) if dtype.scale else f"max(length(ltrim({column}, '-')))"
        extra = f"CASE WHEN max({odd}) THEN -1 ELSE {digits} END"
    elif re.search("CHAR|CLOB|TEXT", declared):
        extra = "NULL"
    else:
        extra = f"max({column} NOT BETWEEN -{2**53} AND {2**53} AND typeof({column}) = 'integer')"
    return f"group_concat(DISTINCT typeof({column})), {extra}"


def _decimal(declared: str) -> pl.Decimal | None:
    size = re.fullmatch(r"(?:DECIMAL|NUMERIC)\w* *\( *(\d+) *(?:, *(\d+) *)?\)", declared)
    if size and max(1, int(size[2] or 0)) <= int(size[1]) <= 38:
        return pl.Decimal(int(size[1]), int(size[2] or 0))
    return None


def _field(name: str, declared: str, classes: str, extra: int | None) -> Field:
    held, column, decimal = set(classes.split(",")) - {"", "null"}, quoted(name), _decimal(declared)

    def cast(to: str, **how: Any) -> Field:
        return Field(name, f"CAST({column} AS {to})", **how)

    if declared.startswith("BOOL") and held <= {"integer"} and not extra:
        return cast("INTEGER", convert=lambda values: values.cast(pl.Boolean))
    if declared == "TIME" and held <= {"text"} and not extra:
        return cast("TEXT", convert=partial(from_text, name="time"))
    if declared.startswith("DECIMAL_TEXT") and decimal and held <= {"text"} and extra != -1:
        return decimal_field(name, cast("TEXT").sql, decimal, extra or 0)
    if not held:  # By the rules of affinity, if it declares a type at all.
        kinds = {"INT": pl.Int64, "CHAR|CLOB|TEXT": pl.String, "REAL|FLOA|DOUB|DEC|NUM": pl.Float64, "^DATE$": pl.Date}
        kinds |= {"DATETIME|TIMESTAMP": pl.Datetime}
        dtype = next((dtype for words, dtype in kinds.items() if re.search(words, declared)), pl.Null)
        return cast("INTEGER", convert=lambda values: pl.Series(dtype=dtype).clear(len(values)), decimal=decimal)
    if held == {"integer"} and (extra or not (decimal and decimal.scale)):
        return cast("INTEGER", decimal=decimal)
    if held <= {"integer", "real"}:
        return cast("TEXT") if extra else cast("REAL", decimal=decimal)
    if held == {"blob"}:
        return cast("BLOB")
    if "blob" in held:
        column = f"CASE typeof({column}) WHEN 'blob' THEN lower(hex({column})) ELSE {column} END"
    return cast("TEXT", untyped=held != {"text"} or re.search("DATE|TIMESTAMP", declared) is not None)
