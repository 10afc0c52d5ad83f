"""sample."""

import sys
from typing import Annotated, Any

from typer import Option

import assay
from assay.cli.app import command
from assay.cli.options import Engine, File, Master, MemoryLimit, Output, Seed


@command
def sample(
    file: File,
    output: Output = None,
    fraction: Annotated[float | None, Option(metavar="F", help="The share of rows, or of keys, to take.")] = None,
    size: Annotated[int | None, Option(metavar="N", help="The number of rows to take; with --key, at most.")] = None,
    key: Annotated[list[str] | None, Option(metavar="COL", help="Take all rows of a key or none.")] = None,
    stratify: Annotated[list[str] | None, Option(metavar="COL", help="Give each value its share of the rows.")] = None,
    memory_limit: MemoryLimit = None,
    engine: Engine = None,
    master: Master = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Take a sample in one pass and constant memory. With -o -, or between two pipes, rows are printed as CSV."""
    if file == "-" and output is None and not sys.stdout.isatty() and "--json" not in sys.argv:
        output = "-"
    return assay.sample(
        file,
        output,
        memory_limit=memory_limit,
        engine=engine,
        master=master,
        seed=seed,
        fraction=fraction,
        size=size,
        key=key or (),
        stratify=stratify or (),
        **read,
    )
