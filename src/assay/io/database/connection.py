"""What reading and writing ask of a database, and its errors in the user's terms."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl

from assay.core.confinement import permitted, refuse_if_confined
from assay.core.errors import AssayError, UsageError, did_you_mean, import_extra, located
from assay.core.wording import listing
from assay.io.database.address import Address, without_passwords
from assay.io.frames import EXACT_DIGITS

_NOISE = r"^[A-Z_]+: |\[(?:libpq|SQLite|sqlite)\] |Failed to \w+(?: query| statement)?: |ERROR: +|\[PGRES\w+\]:"


def quoted(name: str) -> str:
    """An identifier, in both dialects."""
    if "\0" in name:
        raise AssayError(f"the name {name!r} holds a zero byte, which no database takes. Rename it.")
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Field:
    """How one column is read."""

    name: str
    sql: str
    convert: Callable[[pl.Series], pl.Series] = lambda values: values
    untyped: bool = False
    """Whether it comes as text that is to be typed like a file's."""
    decimal: pl.Decimal | None = None


def significant_digits(text: str) -> str:
    """SQL for the most digits that any value needs."""
    return f"max(length(rtrim(ltrim(replace({text}, '.', ''), '-0'), '0')))"


def decimal_field(name: str, sql: str, dtype: pl.Decimal, digits: int) -> Field:
    """Decimals that come as text, in the type that steps expect and that holds each of their `digits`."""
    if dtype.scale:
        usual: pl.DataType = pl.Float64() if digits <= EXACT_DIGITS else dtype
    else:
        usual = pl.Int64() if digits <= 18 else pl.String()
    return Field(name, sql, lambda values: values.cast(usual), decimal=dtype)


class Connection(ABC):
    """One connection, on which transactions are begun by hand. Closing it rolls back what is not committed."""

    def __init__(self, address: Address, *, writing: bool) -> None:
        self.address = address
        self.adbc = self.connect(writing)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self.adbc.cursor() as cursor:
            return list(cursor.execute(sql, parameters or None).fetchall())

    def run(self, *statements: str) -> None:
        for statement in statements:
            self.rows(statement)

    def close(self) -> None:
        self.adbc.close()

    def relation(self, table: str | None, query: str | None) -> tuple[str, str]:
        """What to select from, and what to call it. A database's only table need not be named."""
        if query is not None:
            if table is not None:
                raise UsageError("give --table or --query, not both. An output's URL can end in ?table=NAME instead.")
            return f"({_one_statement(query, self.dialect)}\n)", "a query"
        tables = self.tables()
        if table is None and len(own := set(tables.values())) != 1:
            names = listing(list({sql: name for name, sql in reversed(tables.items())}.values())[::-1], 20)
            raise AssayError(f"choose one of its tables with --table: {names}." if own else "it has no tables.")
        alike = [name for name in tables if table is None or name.casefold() == table.casefold()]
        if table not in tables and len({tables[name] for name in alike}) != 1:
            hint = did_you_mean(str(table), tables) or f" It has {listing(list(tables), 10)}." * bool(tables)
            raise AssayError(f'there is no table "{table}".{hint}')
        name = table if table is not None and table in tables else alike[0]
        return tables[name], f'table "{name}"'

    dialect: str

    @abstractmethod
    def connect(self, writing: bool) -> Any:
        """An ADBC connection. Unless it is for `writing`, it is in a transaction that can change nothing."""

    @abstractmethod
    def tables(self) -> dict[str, str]:
        """The quoted name of each table and view, under each name that a user may give it."""

    @abstractmethod
    def fields(self, relation: str) -> tuple[list[Field], str]:
        """How to read each column, in one type for all its rows, and what their SQL selects from."""

    @abstractmethod
    def select(self, fields: Sequence[Field], source: str, size: int) -> Iterator[Any]:
        """Arrow batches of at most about `size` bytes; at least one."""

    @abstractmethod
    def identity(self, table: str) -> object | None:
        """What tells a table from every other, however the database was reached; None if there is no such table."""

    @abstractmethod
    def tables_read(self, relation: str) -> set[object]:
        """The `identity` of every table that a table, view or query draws on."""

    @abstractmethod
    def begin(self, table: str) -> str:
        """Begin to write, once other writers of the table have finished, and give its quoted name."""

    @abstractmethod
    def shortened(self, name: str, room: int = 0) -> str:
        """As much of a column's name as the database keeps, less `room` bytes."""

    @abstractmethod
    def name_key(self, name: str) -> str:
        """What is equal for two names that the database takes for one."""

    @abstractmethod
    def stored(self, values: pl.Series, short: bool) -> tuple[str, pl.Series]:
        """A column's SQL type, and the values as the driver takes them. `short` decimals fit ordinary numbers."""

    @abstractmethod
    def insert(self, table: str, rows: Any) -> None:
        """Add an Arrow table to a table that has just been made."""


def _one_statement(query: str, dialect: str) -> str:
    """The query without the semicolon and comments at its end, so that it can stand in brackets."""
    import sqlglot

    try:
        tokens = sqlglot.tokenize(query, dialect)
    except sqlglot.TokenError:
        raise AssayError("the query has a quote or a comment that is never closed.") from None
    while tokens and tokens[-1].token_type == sqlglot.TokenType.SEMICOLON:
        tokens.pop()
    several = any(token.token_type == sqlglot.TokenType.SEMICOLON for token in tokens)
    if not tokens or several or tokens[0].text.upper() not in ("SELECT", "WITH", "VALUES", "TABLE", "("):
        raise AssayError("the query must be one SELECT statement.")
    return query[: tokens[-1].end + 1]


@contextmanager
def database_errors(address: Address, outcome: str = "") -> Iterator[None]:
    """Give the driver's errors as one line that names the database. `outcome` is a sentence to end with."""
    manager = import_extra("adbc_driver_manager", "databases")
    import pyarrow as pa

    with located(address.name):
        try:
            yield
        except (manager.Error, pa.ArrowException, OSError) as error:
            cause = re.split(r"\n(?:LINE \d|Query was|query:|\tThis probably)|\.? SQLSTATE", str(error))[0]
            cause = without_passwords(" ".join(re.sub(_NOISE, "", cause).split())).rstrip(". ")
            if "no password supplied" in cause or "password authentication failed" in cause:
                cause += ". Give the password in PGPASSWORD, in ~/.pgpass or in the URL"
            raise AssayError(f"{cause or 'the connection was lost'}{'.' * (cause[-1:] != '?')}{outcome}") from None


@contextmanager
def connected(address: Address, *, writing: bool = False) -> Iterator[Connection]:
    if address.file:
        permitted(address.file)
    else:
        refuse_if_confined(address.name)
    from assay.io.database.postgresql import PostgreSQL
    from assay.io.database.sqlite import SQLite

    with database_errors(address):
        connection = (SQLite if address.file else PostgreSQL)(address, writing=writing)
    with closing(connection):
        yield connection
