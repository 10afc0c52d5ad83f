"""Reading and writing for the functions that have no run folder."""

from os import PathLike
from pathlib import Path

import polars as pl

from assay.advisor.propose import propose
from assay.core.errors import warn
from assay.core.names import ROW, unguard
from assay.core.schema import Schema
from assay.core.wording import count
from assay.io import Data, Expected, Loaded, ReadKeywords, ReadOptions, check_writable, read, write
from assay.io.atomic import replacing_all
from assay.io.sources import check_output
from assay.recipe.fitted import as_table

Output = str | PathLike[str] | None


def read_table(data: Data, options: ReadKeywords, expected: Expected | None = None) -> Loaded:
    """Read a table, and name its malformed rows in a warning."""
    loaded = read(data, ReadOptions(**options), expected)
    if loaded.malformed.height:
        first = loaded.malformed.head(10).select("line", "reason").iter_rows()
        lines = "; ".join(f"line {line}: {reason}" for line, reason in first)
        warn(f"{loaded.reading.source}: set aside {count(loaded.malformed.height, 'malformed row')} ({lines}).")
    return loaded


def parsed(loaded: Loaded, target: str | None = None, seed: int = 0) -> tuple[pl.DataFrame, Schema]:
    """The table with amounts, dates and missing markers parsed, but no value mended. Blanked cells get a warning."""
    frame, log = (table := propose(as_table(loaded, seed), target, "parse").table).collect()
    for notice in log.notices:
        warn(f'{loaded.reading.source}: column "{notice.column}": {notice}.')
    return frame.drop(ROW), table.schema


def deliver(
    frame: pl.DataFrame, output: Output, data: Data, loaded: Loaded, schema: Schema | None = None
) -> pl.DataFrame:
    """Write a result if there is an output, with the input's malformed rows beside it, and give it to the user."""
    if output is not None:
        path = Path(output)
        targets = [path, path.with_name(f"{stem(path)}.rejects.csv")][: 2 if loaded.malformed.height else 1]
        for target in targets:
            check_writable(target)
            check_output(target, [data])
        with replacing_all(*targets) as temporaries:
            write(frame, temporaries[0], schema)
            for temporary in temporaries[1:]:
                write(loaded.malformed, temporary)
    return unguard(frame)


def stem(path: Path) -> str:
    """A file's name without its format and compression.

    >>> stem(Path("sales.2024.csv.gz"))
    'sales.2024'
    """
    return (path.with_suffix("") if path.suffix.lower() in (".gz", ".zst") else path).stem
