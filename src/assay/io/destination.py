"""Where a table goes: a file or a database's table, together with the account that lies beside it."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path

import polars as pl

from assay.core.schema import Schema
from assay.io.atomic import replacing_all
from assay.io.database.address import Address, output_address
from assay.io.loaded import Data, ReadOptions
from assay.io.sources import COMPRESSIONS, check_output
from assay.io.writing import check_writable, write_batches

Destination = Path | Address


def destination(output: str | PathLike[str] | Address, options: ReadOptions) -> Destination:
    """What an output stands for. A database that names no table gets the one of `--table`."""
    return output if isinstance(output, Address) else output_address(output, options.table) or Path(output)


def beside(place: Destination, ending: str) -> Path:
    """A file or folder that belongs to an output.

    >>> beside(Path("sales.2024.csv.gz"), ".assay").name
    'sales.2024.assay'
    """
    if isinstance(place, Address):
        return place.beside(ending)
    return place.with_name((place.with_suffix("") if place.suffix.lower() in COMPRESSIONS else place).stem + ending)


def check_free(place: Destination, data: Data, options: ReadOptions) -> None:
    """Refuse, best before any work, an output that cannot be written, or that would replace what it must not."""
    if isinstance(place, Address):
        from assay.io.database.writing import check_table

        check_table(place, data, options)
    else:
        check_writable(place)
        check_output(place, [data])


@contextmanager
def writing_with(
    frames: Iterable[pl.DataFrame], place: Destination, schema: Schema | None, *account: Path
) -> Iterator[list[Path]]:
    """Write a table, and give temporary paths for its `account`. On success they all take their places together."""
    if isinstance(place, Path):
        # Runs take turns by their last target: a run folder, which outputs of several formats share, or the table.
        shared = any(path.suffix == ".assay" for path in account)
        with replacing_all(*((place, *account) if shared else (*account, place))) as temporaries:
            write_batches(frames, temporaries[0 if shared else -1], schema)
            yield temporaries[1:] if shared else temporaries[:-1]
        return
    from assay.io.database.writing import writing_table

    if not account:
        with writing_table(place, frames, schema) as commit:
            yield []
            commit()
        return
    with ExitStack() as transaction, replacing_all(*account, commit=lambda: commit()) as temporaries:
        commit = transaction.enter_context(writing_table(place, frames, schema))
        yield temporaries
