"""Reading and writing for the functions that have no run folder."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from assay.api.result import Result
from assay.core.errors import warn
from assay.core.names import ROW, unguard
from assay.core.schema import Schema
from assay.core.table import Table
from assay.core.wording import count
from assay.engines.local import LocalTable
from assay.io import Data, Expected, Loaded, ReadKeywords, ReadOptions, check_writable, read, write, write_batches
from assay.io.atomic import replacing_all
from assay.io.sources import check_output
from assay.recipe.sources import as_table
from assay.report.blocks import Block, Text

Output = str | PathLike[str] | None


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
    table = parsed_table(as_table(loaded, seed), target, about)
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
        write_table([frame], Path(output), data, loaded.malformed, schema)
    return unguard(frame)


def write_table(
    frames: Iterable[pl.DataFrame], path: Path, data: Data, malformed: pl.DataFrame, schema: Schema | None
) -> None:
    targets = [path.with_name(f"{stem(path)}.rejects.csv"), path][0 if malformed.height else 1 :]
    for target in targets:
        check_table_output(target, data)
    with replacing_all(*targets) as temporaries:
        write_batches(frames, temporaries[-1], schema)
        for temporary in temporaries[:-1]:
            write(malformed, temporary)


def check_table_output(output: Output, data: Data) -> None:
    """Refuse, best before any work, an output of no known format or one that would replace the input."""
    if output is not None:
        check_writable(Path(output))
        check_output(Path(output), [data])


def scratch_for(output: Output) -> Path | None:
    """Scratch data goes on the output's disk, which has room for such a table; the system's folder may be in memory."""
    return None if output is None else next(folder for folder in Path(output).absolute().parents if folder.is_dir())


def stem(path: Path) -> str:
    """A file's name without its format and compression.

    >>> stem(Path("sales.2024.csv.gz"))
    'sales.2024'
    """
    return (path.with_suffix("") if path.suffix.lower() in (".gz", ".zst") else path).stem


@dataclass(repr=False)
class Written(Result):
    """A table that was written, and is too large to return."""

    output: Path
    rows: int
    columns: list[str]

    def brief(self) -> list[Block]:
        return [wrote(self.rows, len(self.columns), self.output)]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def wrote(rows: int, columns: int, output: object) -> Text:
    return Text(f"{count(rows, 'row')} × {count(columns, 'column')} to {output}", "good", "Wrote")


def deliver_table(table: Table, output: Output, data: Data, malformed: pl.DataFrame) -> pl.DataFrame | Written:
    """`deliver` for a table that may be streamed."""
    if output is not None:
        write_table(table.batches(), Path(output), data, malformed, table.schema)
        if not isinstance(table, LocalTable):
            return Written(Path(output), table.height, table.schema.names)
    return unguard(table.collect()[0])
