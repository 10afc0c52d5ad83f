"""`sample`: one pass over files or an endless pipe."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Unpack

import polars as pl

from assay.api.inputs import warn_of_malformed
from assay.api.outputs import Frame, Output, Written, check_table_output, deliver_table
from assay.api.resources import resources_for
from assay.core.errors import AssayError
from assay.core.names import ROW, unguard
from assay.core.progress import task
from assay.io import Data, ReadKeywords, ReadOptions, batches
from assay.io.batch import Batch
from assay.io.parts import Tally
from assay.io.reading import source_name
from assay.recipe.sources import Engine, Resources, in_parts, repeatable
from assay.sampling.methods import Design, sampled

_BATCH_BYTES = 8 << 20
_LIMIT_WHEN_WRITTEN = 400_000_000
"""A sample that is written is streamed beyond this memory limit, even if more is free."""


def sample(
    data: Data,
    output: Output = None,
    *,
    fraction: float | None = None,
    size: int | None = None,
    key: str | Sequence[str] = (),
    stratify: str | Sequence[str] = (),
    memory_limit: int | str | None = None,
    engine: Engine | None = None,
    master: str | None = None,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Frame | Written | None:
    """Take a sample of a `fraction` or a `size`, in source order. With `key`, all rows of a key are in it or none.

    With the output "-", rows go to standard output as CSV as soon as they are chosen, and nothing is returned.

    >>> import polars as pl
    >>> sample(pl.DataFrame({"kind": ["a"] * 80 + ["b"] * 20}), size=5, stratify="kind")["kind"].to_list()
    ['a', 'a', 'a', 'a', 'b']
    """
    keys, strata = ([names] if isinstance(names, str) else list(names) for names in (key, stratify))
    design, options = Design(fraction, size, keys, strata, seed), ReadOptions(**read)
    check_table_output(None if output == "-" else output, data, read)
    resources = resources_for(data, None if output == "-" else output, memory_limit, engine, master)
    if resources.on_spark(data):
        return _on_spark(data, output, options, design, resources)
    name, tally = source_name(data), Tally(lines=False)
    incoming = _until_stopped(
        tally.counting(batches(data, options, None, min(_BATCH_BYTES, resources.batch_bytes))), data
    )
    first = next(incoming)
    chosen = sampled(_numbered(first, incoming), design.among(first.frame, name))
    if output == "-":
        _print(chosen, first.frame.columns)
        warn_of_malformed(name, tally.head.malformed)
        return None
    # The first batch is typed along with the sample, so that a small sample shows the file's notation no less surely.
    witness = replace(first, rows=-first.row_numbers)
    kept = repeatable(
        (replace(first, frame=f.drop(ROW), rows=f[ROW], lines=0, text=tally.head.text) for f in chosen), resources
    )
    if output is not None:
        resources = replace(resources, memory_limit=min(resources.limit, _LIMIT_WHEN_WRITTEN))
    table = in_parts(lambda: chain([witness], kept()), name, options, None, seed, resources).table.where(
        pl.col(ROW) > 0
    )
    warn_of_malformed(name, tally.head.malformed)
    return deliver_table(table, output, data, tally.head.malformed, options)


def _on_spark(
    data: Data, output: Output, options: ReadOptions, design: Design, resources: Resources
) -> Frame | Written | None:
    from assay.api.on_spark import sample_of

    loaded, table = sample_of(data, options, design, resources)
    warn_of_malformed(loaded.reading.source, loaded.malformed, loaded.malformed_count)
    if output != "-":
        return deliver_table(table, output, data, loaded.all_malformed, options)
    _print(table.batches(), table.schema.names)
    return None


def _until_stopped(incoming: Iterator[Batch], data: Data) -> Iterator[Batch]:
    """Ctrl-C is how an endless pipe ends, so there it finishes the sample."""
    yield next(incoming)
    try:
        yield from incoming
    except KeyboardInterrupt:
        if not (isinstance(data, str) and data == "-"):
            raise


def _numbered(first: Batch, rest: Iterator[Batch]) -> Iterator[pl.DataFrame]:
    with task("Sampling") as advance:
        batch: Batch | None = first
        while batch is not None:
            yield batch.frame.with_columns(batch.row_numbers.cast(pl.Int64).alias(ROW))
            advance(batch.frame.height)
            batch = next(rest, None)


def _print(frames: Iterable[pl.DataFrame], columns: list[str]) -> None:
    for index, frame in enumerate(frames):
        if frame.width > len(columns) + 1:
            raise AssayError("a new column turned up after the header was printed. Write the sample to a file with -o.")
        whole = pl.concat([pl.DataFrame(schema=dict.fromkeys(columns, pl.Null)), frame], how="diagonal_relaxed")
        sys.stdout.write(unguard(whole).write_csv(include_header=index == 0))
        sys.stdout.flush()
