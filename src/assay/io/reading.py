"""Reads any source: as one typed table, or as batches that are not yet typed."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path

import polars as pl

from assay.core.errors import AssayError, located
from assay.core.names import guard, guarded, loose, plain, unguard
from assay.core.wording import count, listing
from assay.io.batch import WHOLE, Batch, check_malformed, joined
from assay.io.database.address import Address, is_database, source_address
from assay.io.describing import described, drop_void, reading_of
from assay.io.early_numbers import settled
from assay.io.frames import read_frame
from assay.io.loaded import Data, Expected, Loaded, ReadOptions
from assay.io.sources import Stream, files_of, opened, partitions
from assay.io.values import type_columns

BATCH_BYTES = 32 << 20
Reader = Callable[[Stream, ReadOptions, Expected | None, int], Iterator[Batch]]
"""A format's reader. It gives at least one batch, which may have no rows."""

_MODULES = {"csv": "delimited", "json": "records", "jsonl": "records"}
_ARFF = re.compile(rb"(?i)(?:\s|%[^\n]*\n)*+@(?:relation|attribute)\s")
_JSON = re.compile(rb'\s*(?:\[\s*[{\[\]/]|\{\s*["}])')
_UNREADABLE = {b"%PDF": "a PDF", b"SQLite format 3": "a SQLite database, which is read by its own name and unpacked"}


def read(data: Data, options: ReadOptions | None = None, expected: Expected | None = None) -> Loaded:
    """Read a table. With `expected`, its columns get the names and types of a fitted recipe's input."""
    if isinstance(data, Loaded):
        if expected is None:
            return data
        data = unguard(data.frame)
    options = options or ReadOptions()
    parts, casts = settled(list(batches(data, options, expected, WHOLE)), expected)
    whole = joined(parts)
    drop_void(whole, lambda name: whole.frame[name].count() > 0, expected)
    rows = None if isinstance(whole.rows, int) and not whole.rows else whole.row_numbers
    reading = reading_of(whole, source_name(data), options)
    loaded = type_columns(whole.frame, reading, expected, whole.text, rows, casts)
    schema = described(loaded.schema, whole, expected)
    return replace(loaded, schema=schema, lines=whole.lines, malformed=whole.malformed, skipped=whole.skipped)


def source_name(data: Data) -> str:
    """What messages call a source."""
    if not isinstance(data, str | PathLike):
        return "the table"
    if is_database(data):
        return address.file.name if (address := Address.of(str(data))).file else address.name
    return "standard input" if data == "-" else Path(data).name or str(data)


def batches(
    data: Data, options: ReadOptions | None = None, expected: Expected | None = None, batch_bytes: int = BATCH_BYTES
) -> Iterator[Batch]:
    """The rows of a source in at least one batch, each from about `batch_bytes` of it.

    Delimited text, JSON Lines, Parquet and databases are read as the batches are asked for; other formats come whole.
    A later batch may have further columns. Too many malformed rows are an error at the end of their file.
    """
    if not isinstance(data, str | PathLike):
        yield matched(read_frame(data), expected)
        return
    if address := source_address(data):
        from assay.io.database.reading import read_database

        yield from (matched(b, expected) for b in read_database(address, options or ReadOptions(), batch_bytes))
        return
    files = files_of(data)

    def parts(path: Path | None) -> Iterator[Batch]:
        own = file_batches(path, options or ReadOptions(), expected, batch_bytes)
        return (in_source(batch, path, data, expected) for batch in own)

    yield from parts(files[0]) if len(files) == 1 else _like_files(files, parts)


def in_source(batch: Batch, path: Path | None, data: Data, expected: Expected | None) -> Batch:
    """A file's batch with the columns that its folders name, and under the names that are expected."""
    keys = partitions(path, data) if path else {}
    added = {guarded(key): pl.lit(value, pl.String) for key, value in keys.items() if guarded(key) not in batch.frame}
    if added and batch.frame.width:
        batch.frame, batch.text = batch.frame.with_columns(**added), [*batch.text, *added]
    return matched(batch, expected)


def file_batches(path: Path | None, options: ReadOptions, expected: Expected | None, size: int) -> Iterator[Batch]:
    with located(str(path or "standard input")), opened(path) as stream:
        format = format_of(stream)
        module = _MODULES.get(format, format)
        reader: Reader = getattr(import_module(f"assay.io.{module}"), f"read_{module}")
        first, malformed, rows = None, 0, 0
        for batch in reader(stream, options, expected, size):
            batch.format, batch.frame = batch.format or format, guard(batch.frame)
            batch.layout, stream.layout = [*stream.layout, *batch.layout], []
            malformed, rows = malformed + batch.malformed.height, rows + batch.rows_read - batch.empty_rows
            if first is None and malformed:
                first = batch.malformed.select("line", "reason").row(0)
            yield batch
        if first is not None:
            check_malformed(first, malformed, rows)


def format_of(stream: Stream) -> str:
    """The format by the content, since names lie. The extension settles only what the first bytes leave open."""
    if stream.head.startswith(b"PAR1") and (b"\0" in stream.head or stream.suffix == ".parquet"):
        return "parquet"
    if stream.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    for magic, what in _UNREADABLE.items():
        if stream.head.startswith(magic):
            raise AssayError(f"this is {what}, not a table file.")
    start = stream.head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if _ARFF.match(start) or (stream.suffix == ".arff" and start.lstrip().startswith(b"%")):
        return "arff"
    if _JSON.match(start) or (stream.suffix in (".json", ".jsonl", ".ndjson") and re.search(rb"(?m)^\s*[\[{]", start)):
        return "json"
    if re.match(rb"(?i)\s*<(?:!doctype|html|\?xml|table)", start):
        raise AssayError("this is a web page or XML, not a table file. Export the table as CSV or xlsx.")
    return "csv"


def _like_files(files: list[Path | None], parts: Callable[[Path | None], Iterator[Batch]]) -> Iterator[Batch]:
    """The files one after another, with the first one's names. Rows are counted on, and lines start anew."""
    names: list[str] = []
    rows = 0
    for path in files:
        before = rows
        if path is not None and not path.stat().st_size and (names or path != files[-1]):
            continue
        for index, batch in enumerate(parts(path)):
            if not names:
                names, batch.layout = own_names(batch), [count(len(files), "file"), *batch.layout]
            rows += batch.rows_read
            yield counted_on(like_first(batch, names, path, files[0], top=index == 0), before)


def own_names(batch: Batch) -> list[str]:
    return [column for column in batch.frame.columns if column not in batch.unnamed or batch.headless]


def like_first(batch: Batch, names: list[str], path: Path | None, first: Path | None, *, top: bool) -> Batch:
    """A batch of one of several files, with the first file's `names`. `top` says that it starts its file."""
    own, name = own_names(batch), source_name(path)
    renames = _loose_matches(own, names)
    odd = sorted({renames.get(column, column) for column in own} ^ set(names))
    if odd and top and batch.format != "jsonl":
        if len(odd) > len(names) / 2:
            raise AssayError(
                f"{path}: its columns are not those of {first} (they differ in {listing(odd)}). "
                "Name only like files, with a pattern such as folder/sales*.csv."
            )
        batch.notes.append(f"Its columns differ from those of the first file in {listing(odd)}.")
    return replace(
        _renamed(batch, renames),
        malformed=batch.malformed.with_columns(pl.col("reason") + f" (in {name})"),
        skipped=[(line, f"{name}: {text}") for line, text in batch.skipped],
        notes=[f"{name}: {note}" for note in batch.notes],
    )


def counted_on(batch: Batch, before: int) -> Batch:
    """The batch as it is numbered when so many more rows come before it. Its lines stay."""
    lines = batch.lines - before if isinstance(batch.lines, int) else batch.lines
    return replace(
        batch, rows=batch.rows + before, lines=lines, malformed=batch.malformed.with_columns(pl.col("row") + before)
    )


def matched(batch: Batch, expected: Expected | None) -> Batch:
    """The batch with the names of the fitted input: by position if it has none, else across case and spacing."""
    if expected is None or (names := batch.frame.columns) == (wanted := expected.schema.names):
        return batch
    if batch.headless and not set(names) >= set(wanted):
        for choice in (wanted, [column.name for column in expected.schema if column.role != "target"]):
            if len(choice) == len(names):
                batch.notes += ["It has no header, so its columns were taken in the order of the training file."]
                return _renamed(batch, dict(zip(names, choice, strict=True)))
    renames = _loose_matches(names, wanted)
    if renames:
        batch.notes += [f"Matched by case and spacing: {listing(map(plain, renames))}."]
    return _renamed(batch, renames)


def _loose_matches(names: list[str], wanted: list[str]) -> dict[str, str]:
    spare, sought = set(names) - set(wanted), set(wanted) - set(names)
    by_key, uses = {loose(name): name for name in sought}, Counter(map(loose, [*spare, *sought]))
    return {n: by_key[key] for n in names if n in spare and (key := loose(n)) in by_key and uses[key] == 2}


def _renamed(batch: Batch, names: dict[str, str]) -> Batch:
    if not names:
        return batch
    return replace(
        batch,
        frame=batch.frame.rename(names),
        text=[names.get(name, name) for name in batch.text],
        declared={names.get(name, name): said for name, said in batch.declared.items()},
        unnamed=[name for name in batch.unnamed if name not in names],
    )
