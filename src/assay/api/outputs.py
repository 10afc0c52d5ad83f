"""Gives a table to the user, and writes it, for the functions that have no run folder."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import polars as pl

from assay.api.result import Result
from assay.core.names import unguard
from assay.core.remote import Remote
from assay.core.schema import Schema
from assay.core.table import Table
from assay.core.wording import count
from assay.engines.local import LocalTable
from assay.io import Data, Loaded, ReadKeywords, ReadOptions, write_batches
from assay.io.database.address import Address
from assay.io.destination import Destination, beside, check_free, destination, writing_with
from assay.report.blocks import Block, Grid, Text

Output = str | PathLike[str] | None
Frame = pl.DataFrame | Any
"""A Polars frame or, on Spark, a Spark DataFrame."""
AnyTable = TypeVar("AnyTable", bound=Table)


def deliver(
    frame: pl.DataFrame, output: Output, data: Data, loaded: Loaded, schema: Schema | None = None
) -> pl.DataFrame:
    """Write a result if there is an output, with the input's malformed rows beside it, and give it to the user."""
    if output is not None:
        written, options = frame, loaded.reading.options
        if isinstance(destination(output, options), Address):
            schema = Schema(
                column for column in schema or loaded.schema if frame.schema.get(column.name) == column.dtype
            )
            written = with_decimals(LocalTable(frame, schema)).frame
        write_table([written], output, data, loaded.all_malformed, schema, options)
    return unguard(frame)


def write_table(
    frames: Iterable[pl.DataFrame],
    output: str | PathLike[str],
    data: Data,
    malformed: pl.DataFrame | Remote,
    schema: Schema | None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
) -> Destination:
    place = destination(output, options)
    account = [beside(place, ".rejects.csv")] if isinstance(malformed, Remote) or malformed.height else []
    for target in (place, *account):
        check_free(target, data, options)
    with writing_with(frames, place, schema, *account) as temporaries:
        for temporary in temporaries:
            write_batches(malformed if isinstance(malformed, Remote) else [malformed], temporary)
    return place


def check_table_output(output: Output, data: Data, read: ReadKeywords | None = None) -> None:
    """Refuse, best before any work, an output of no known format or one that would replace the input."""
    if output is not None:
        options = ReadOptions(table=(read or {}).get("table"), query=(read or {}).get("query"))
        check_free(destination(output, options), data, options)


def names_folder(output: Output) -> bool:
    return isinstance(output, str) and output.endswith(("/", os.sep))


def is_in_the_way(place: Path, output: Output) -> bool:
    """Whether an output is a folder that may not be replaced. One of parts may, by another."""
    return place.is_dir() and not (names_folder(output) and all(p.match("part-[0-9]*") for p in place.iterdir()))


def with_decimals(table: AnyTable) -> AnyTable:
    """Columns that were decimals in the source as such again, unless a value no longer fits their type."""
    marked = {c.name: c for c in table.schema if c.decimal and c.dtype != pl.Decimal}
    casts = {n: pl.col(n).cast(pl.String).cast(c.decimal or c.dtype, strict=False) for n, c in marked.items()}
    if not casts:
        return table
    back = {name: values.cast(pl.String).cast(marked[name].dtype) for name, values in casts.items()}
    lost = table.matching({name: values.ne_missing(pl.col(name)) for name, values in back.items()})
    return cast(AnyTable, table.derive({name: values for name, values in casts.items() if not lost[name]}))


@dataclass(repr=False)
class Written(Result):
    """A table that was written, and is too large to return."""

    output: Path | str
    rows: int
    columns: list[str]

    def brief(self) -> list[Block]:
        return [wrote(self.rows, len(self.columns), self.output)]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(repr=False)
class Top(Result):
    """The first rows of a table that stays on Spark."""

    data: pl.DataFrame
    rows: int

    @classmethod
    def of(cls, frame: Any) -> "Top":
        from assay.engines.spark.jobs import collected
        from assay.engines.spark.session import spark_errors

        with spark_errors():
            return cls(collected(frame.limit(20)), frame.count())

    def brief(self) -> list[Block]:
        return [Grid(self.data, most=20), Text(f"{count(self.rows, 'row')} in all. Write them with -o.")]

    def to_json(self) -> dict[str, Any]:
        return {"rows": self.rows, "columns": self.data.columns, "data": self.data}


def wrote(rows: int, columns: int, output: object) -> Text:
    return Text(f"{count(rows, 'row')} × {count(columns, 'column')} to {output}", "good", "Wrote")


def deliver_table(
    table: Table, output: Output, data: Data, malformed: pl.DataFrame | Remote, options: ReadOptions
) -> Frame | Written:
    """`deliver` for a table that may be streamed, or on Spark."""
    schema, table = table.schema, with_decimals(table)
    if output is not None:
        place = write_table(table.batches(), output, data, malformed, schema, options)
        if not isinstance(table, LocalTable):
            return Written(place if isinstance(place, Path) else str(place), table.height, table.schema.names)
    return frames.native() if isinstance(frames := table.batches(), Remote) else unguard(pl.concat(frames))
