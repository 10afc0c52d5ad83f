"""Reading and writing for the functions that have no run folder."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import polars as pl

from assay.api.result import Result
from assay.core.errors import warn
from assay.core.names import ROW, unguard
from assay.core.schema import Schema
from assay.core.table import Table
from assay.core.wording import count
from assay.engines.local import LocalTable
from assay.io import Data, Expected, Loaded, ReadKeywords, ReadOptions, read, write
from assay.io.database.address import Address
from assay.io.destination import Destination, beside, check_free, destination, writing_with
from assay.io.loaded import PREPARED
from assay.recipe.fitter import Fitter
from assay.recipe.sources import as_table
from assay.report.blocks import Block, Text

Output = str | PathLike[str] | None
AnyTable = TypeVar("AnyTable", bound=Table)


def read_table(data: Data, options: ReadKeywords, expected: Expected | None = None) -> Loaded:
    """Read a table, and name its malformed rows in a warning."""
    loaded = read(data, ReadOptions(**options), expected)
    warn_of_malformed(loaded.reading.source, loaded.malformed)
    return loaded


def warn_of_malformed(source: str, malformed: pl.DataFrame) -> None:
    if malformed.height:
        first = malformed.head(10).select("line", "reason").iter_rows()
        lines = "; ".join(f"line {line}: {reason}" for line, reason in first)
        warn(f"{source}: set aside {count(malformed.height, 'malformed row')} ({lines}).")


def parsed(
    loaded: Loaded, target: str | None = None, seed: int = 0, about: Collection[str] | None = None
) -> tuple[pl.DataFrame, Schema]:
    """The table with amounts, dates and missing markers parsed, but no value mended.

    Cells that this blanks get a warning, if they are in the columns that it is `about`.
    """
    table: Table = as_table(loaded, seed)
    table = Fitter(table, target).table if loaded.reading.format == PREPARED else parsed_table(table, target, about)
    return table.collect()[0].drop(ROW), table.schema


def parsed_table(table: Table, target: str | None = None, about: Collection[str] | None = None) -> Table:
    """`parsed` on any engine."""
    from assay.advisor.propose import propose

    draft = propose(table, target, "parse")
    marked = [(f.columns, f.message) for f in draft.findings if f.status == "applied" and f.step == "mark_missing"]
    blanked = [((n.column,), f'column "{n.column}": {n}.') for n in draft.table.log.notices]
    for columns, message in [*marked, *blanked]:
        if about is None or set(columns) & set(about):
            warn(f"{table.schema.source}: {message}")
    return draft.table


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
        write_table([written], output, data, loaded.malformed, schema, options)
    return unguard(frame)


def write_table(
    frames: Iterable[pl.DataFrame],
    output: str | PathLike[str],
    data: Data,
    malformed: pl.DataFrame,
    schema: Schema | None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
) -> Destination:
    place = destination(output, options)
    account = [beside(place, ".rejects.csv")] if malformed.height else []
    for target in (place, *account):
        check_free(target, data, options)
    with writing_with(frames, place, schema, *account) as temporaries:
        for temporary in temporaries:
            write(malformed, temporary)
    return place


def check_table_output(output: Output, data: Data, read: ReadKeywords | None = None) -> None:
    """Refuse, best before any work, an output of no known format or one that would replace the input."""
    if output is not None:
        options = ReadOptions(table=(read or {}).get("table"), query=(read or {}).get("query"))
        check_free(destination(output, options), data, options)


def scratch_for(output: Output) -> Path | None:
    """Scratch data goes on the output's disk, which has room for such a table; the system's folder may be in memory."""
    if output is None:
        return None
    near = beside(destination(output, ReadOptions(table="scratch")), ".assay")
    return next(folder for folder in near.absolute().parents if folder.is_dir())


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


def wrote(rows: int, columns: int, output: object) -> Text:
    return Text(f"{count(rows, 'row')} × {count(columns, 'column')} to {output}", "good", "Wrote")


def deliver_table(
    table: Table, output: Output, data: Data, malformed: pl.DataFrame, options: ReadOptions
) -> pl.DataFrame | Written:
    """`deliver` for a table that may be streamed."""
    schema, table = table.schema, with_decimals(table)
    if output is not None:
        place = write_table(table.batches(), output, data, malformed, schema, options)
        if not isinstance(table, LocalTable):
            return Written(place if isinstance(place, Path) else str(place), table.height, table.schema.names)
    return unguard(table.collect()[0])
