"""Writes a table in one transaction."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import polars as pl

from assay.core.errors import AssayError, warn
from assay.core.names import HIDDEN, plain
from assay.core.schema import Schema
from assay.core.wording import listing
from assay.io.atomic import InDoubt
from assay.io.database.address import Address, source_address
from assay.io.database.connection import Connection, connected, database_errors, quoted
from assay.io.loaded import Data, ReadOptions

_ROWS_AT_ONCE = 100_000
_UNTOUCHED = " Nothing was replaced."


def check_table(address: Address, data: Data, options: ReadOptions) -> None:
    """Refuse, before any work, a table that exists and is not to be replaced, or that the input draws on."""
    if address.file and not address.file.exists():
        return
    with connected(address) as connection, database_errors(address):
        existing = _existing(connection, address)
    if existing and (source := source_address(data)):
        with connected(source) as connection, database_errors(source):
            read = connection.tables_read(connection.relation(source.table or options.table, options.query)[0])
        if existing in read:
            raise AssayError(f"writing {address} would replace the input. Choose another table for the output.")


def _existing(connection: Connection, address: Address) -> object | None:
    existing = connection.identity(str(address.table))
    if existing and not address.replace:
        url = f"sqlite:///{address.file}" if address.file else address.name
        raise AssayError(
            f'table "{address.table}" exists. Choose another name, or replace it with '
            f"-o '{url}?table={address.table}&replace=true'."
        )
    return existing


@contextmanager
def writing_table(
    address: Address, frames: Iterable[pl.DataFrame], schema: Schema | None
) -> Iterator[Callable[[], None]]:
    """Fill the table, and give the function that commits it. If that is not called, the database stays as it was."""
    made = address.file if address.file and not address.file.exists() else None
    try:
        with connected(address, writing=True) as connection:
            with database_errors(address, _UNTOUCHED):
                _fill(connection, address, frames, schema)
            yield lambda: _commit(connection, address)
    except BaseException:
        _tidy(made)
        raise


def _fill(connection: Connection, address: Address, frames: Iterable[pl.DataFrame], schema: Schema | None) -> None:
    table, names = connection.begin(str(address.table)), list[str]()
    if _existing(connection, address):
        connection.run(f"DROP TABLE {table}")
    short = {plain(column.name) for column in schema or () if column.dtype in (pl.Float64, pl.Int64)}
    for frame in frames:
        for piece in frame.iter_slices(_ROWS_AT_ONCE) if frame.height else [frame]:
            own = [values for values in piece if not values.name.startswith(HIDDEN)]
            if not own:
                raise AssayError("the result has no columns, and a table needs one.")
            types, columns = zip(*(connection.stored(c, plain(c.name) in short) for c in own), strict=True)
            if not names:
                names = _names(connection, [plain(values.name) for values in own])
                declared = (f"{quoted(name)} {type_}" for name, type_ in zip(names, types, strict=True))
                connection.run(f"CREATE TABLE {table} ({', '.join(declared)})")
            if piece.height:
                numbered = pl.DataFrame({str(place): values for place, values in enumerate(columns)})
                rows = numbered.to_arrow(compat_level=pl.CompatLevel.oldest())
                connection.insert(str(address.table), rows.rename_columns(names))


def _names(connection: Connection, wanted: list[str]) -> list[str]:
    """Names that the database keeps whole and can tell apart."""
    names, taken = [], set[str]()
    reserved = {connection.name_key(name) for name in wanted}
    for name in wanted:
        chosen, numbers = connection.shortened(name) or "column", count(2)
        while (key := connection.name_key(chosen)) in taken or (chosen != name and key in reserved):
            ending = f"_{next(numbers)}"
            chosen = connection.shortened(name, len(ending)) + ending
        names.append(chosen)
        taken.add(key)
    if changed := [new for old, new in zip(wanted, names, strict=True) if old != new]:
        warn(f"{connection.address}: names too long or too alike for the database were written as {listing(changed)}.")
    return names


def _commit(connection: Connection, address: Address) -> None:
    try:
        with database_errors(address, _UNTOUCHED if address.file else ""):
            connection.run("COMMIT")
    except AssayError as error:
        if address.file:
            raise
        raise InDoubt(f"{error} The table is whole, but may be the old or the new one. Run this again.") from None


def _tidy(made: Path | None) -> None:
    """Remove a SQLite file that a failed write made, if no one else has put anything in it."""
    if made and made.is_file() and not made.stat().st_size and not Path(f"{made}-journal").exists():
        made.unlink()
