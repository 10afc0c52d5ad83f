"""Reads a table or a query, in batches, from one snapshot of the database."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import polars as pl

from assay.core.errors import AssayError, warn
from assay.core.names import guard
from assay.io.batch import Batch, column_names
from assay.io.database.address import Address
from assay.io.database.connection import Field, connected, database_errors
from assay.io.frames import usual_type
from assay.io.limits import check_width
from assay.io.loaded import ReadOptions


def read_database(address: Address, options: ReadOptions, size: int) -> Iterator[Batch]:
    with connected(address) as connection, database_errors(address):
        relation, called = connection.relation(address.table or options.table, options.query)
        fields, source = connection.fields(relation)
        check_width(len(fields))
        names, notes = column_names([field.name for field in fields])
        rows = 0
        with closing(connection.select(fields, source, size)) as pieces:  # type: ignore[type-var]
            for table in _gathered(pieces, size):
                columns = (_column(*pair).alias(name) for name, *pair in zip(names, fields, table.columns, strict=True))
                yield Batch(
                    guard(pl.DataFrame(list(columns))),
                    text=[name for name, field in zip(names, fields, strict=True) if field.untyped],
                    declared={n: {"decimal": f.decimal} for n, f in zip(names, fields, strict=True) if f.decimal},
                    rows=rows,
                    layout=[] if rows else [called],
                    notes=[] if rows else notes,
                    format="sqlite" if address.file else "postgresql",
                )
                rows += table.num_rows


def _gathered(pieces: Iterator[Any], size: int) -> Iterator[Any]:
    """The driver's small batches, as at least one table of about `size` bytes."""
    import pyarrow as pa

    held, length = list[Any](), 0
    for piece in pieces:
        if length >= size:
            yield pa.Table.from_batches(held)
            held, length = [], 0
        held.append(piece)
        length += piece.get_total_buffer_size()
    yield pa.Table.from_batches(held)


def _column(field: Field, array: Any) -> pl.Series:
    import pyarrow as pa

    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        raise AssayError(
            f'column "{field.name}" holds a value that is not valid {array.type}. Cast it in --query.'
        ) from None
    values = field.convert(pl.Series(field.name, array.combine_chunks()))
    if values.dtype in (pl.Date, pl.Datetime) and (outside := ~values.dt.year().is_between(1, 9999)).any():
        warn(f'column "{field.name}": infinity, and dates outside the years 1 to 9999, were read as missing.')
        values = values.set(outside.fill_null(False), None)
    return values if field.decimal else usual_type(values, values.dtype)
