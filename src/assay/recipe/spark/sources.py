"""Opens a source on Spark. One pass gathers each column's evidence, and a second types the rows and keeps them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import accumulate, groupby
from os import PathLike
from typing import TYPE_CHECKING

import polars as pl

from assay.core.errors import AssayError, located
from assay.core.names import HIDDEN, ROW
from assay.core.remote import Remote
from assay.core.wording import count
from assay.engines.spark.adapter import Types
from assay.engines.spark.delivery import Pieces
from assay.engines.spark.jobs import Packed, Record, as_json, each, from_json, packed, unpacked
from assay.engines.spark.kept import KEPT, Kept, kept_record
from assay.engines.spark.rows import Rows, Spread
from assay.engines.spark.session import session_on
from assay.engines.spark.table import SparkTable
from assay.io import Data, Expected, ReadOptions
from assay.io.batch import NO_MALFORMED, Batch, check_malformed, joined
from assay.io.database.address import source_address
from assay.io.parts import Outline, Tally, Typing, outline_of, shaped_like
from assay.io.reading import counted_on, source_name
from assay.io.sources import files_of
from assay.recipe.sources import Resources, Source, is_spark_frame
from assay.recipe.spark import feeds
from assay.recipe.spark.feeds import EVIDENCE, MOST_MALFORMED, Feed, Head, Survey

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

LINE = f"{HIDDEN}line"
"""Each row's line is kept with the source, for the list of rejects."""
Hidden = Callable[[pl.DataFrame], pl.DataFrame]
_SOURCE: Types = {**KEPT, "malformed": pl.Binary(), "head": pl.String()}


@dataclass(frozen=True)
class OnSpark(Outline):
    """Its `malformed` are only the first few. All are in the `malformed` column of the source's records."""

    source: Rows = field(kw_only=True)
    malformed_rows: int = 0

    @property
    def malformed_count(self) -> int:
        return self.malformed_rows

    @property
    def all_malformed(self) -> pl.DataFrame | Remote:
        if self.malformed_rows == self.malformed.height:
            return self.malformed
        frame, spread = self.records.where("malformed IS NOT NULL"), replace(self.source.spread, in_folder=False)
        return Pieces(frame.select("part", "malformed"), lambda got: unpacked(got["malformed"]), NO_MALFORMED, spread)

    @property
    def records(self) -> DataFrame:
        assert self.source.kept
        return self.source.kept.frame


def open_on_spark(
    data: Data,
    options: ReadOptions,
    expected: Expected | None,
    seed: int,
    resources: Resources,
    *,
    audit: bool = True,
    hidden: Hidden | None = None,
) -> Source:
    """`hidden` gives hidden columns for some rows, with `ROW`, as they are written in the source."""
    (feed, surveys), name = _fed(data, options, expected, resources.master), source_name(data)
    heads = [head.batch for survey in surveys for head in survey.heads]
    whole, shape = joined(heads), None
    if any(head.frame.schema != whole.frame.schema for head in heads):
        shape = partial(shaped_like, whole)
        surveys = feed.surveyed(expected, shape)
    typing = Typing.starting(whole, name, options, expected)
    for text in (text for survey in surveys for text in survey.evidence):
        typing.add(from_json(text, EVIDENCE))
    with located(name):
        typing.decided()
    kept, starts = _typed(feed, surveys, typing, shape, hidden)
    told = [from_json(text, tuple[Head, Packed]) for text in kept.also["head"]]
    _check_malformed(feed, surveys, [head for head, _ in told])
    typed = pl.concat([frame for _, frame in told], how="vertical_relaxed")
    secret = [column for column in typed.columns if column.startswith(HIDDEN)]
    outline = outline_of(_tally([head for head, _ in told]), typed.drop(secret), typing, name, options)

    types = {column.name: column.dtype for column in outline.schema} | dict(typed[secret].drop(LINE).schema)
    rows = Rows(types, Spread(starts, feed.tasks, resources.in_folder), audit, kept)
    table = SparkTable(rows, outline.schema, seed, outline.reading.conventions)
    if expected is None and hidden is None:
        table = table.described(table.with_kinds([n for n in table.schema.names if n not in outline.declared]).schema)
    layout = [*outline.reading.layout, f"read on Spark in {count(len(starts), 'part')}"]
    said = {each.name: getattr(outline, each.name) for each in fields(outline)}
    loaded = OnSpark(**said, source=rows, malformed_rows=sum(head.malformed_rows for head, _ in told))
    reading, malformed = replace(loaded.reading, layout=layout), loaded.malformed.head(MOST_MALFORMED)
    return Source(replace(loaded, schema=table.schema, reading=reading, malformed=malformed, log=kept.log), table)


def _fed(data: Data, options: ReadOptions, expected: Expected | None, master: str | None) -> tuple[Feed, list[Survey]]:
    if is_spark_frame(data):
        if ".connect." in type(data).__module__ or data.isStreaming:
            raise AssayError(
                "Spark Connect and streaming DataFrames are not supported. Run under spark-submit, on a batch."
            )
        feed, surveys = feeds.of_frame(data, expected)
        return (feed, surveys) if surveys else feeds.of_memory(data.sparkSession, data.limit(0).toArrow(), expected)
    if not isinstance(data, str | PathLike):
        return feeds.of_memory(session_on(master), data, expected)
    if "://" in str(data) or source_address(data):
        raise AssayError(
            "Spark's workers open plain paths only. In Python, read a database or a URL with spark.read, "
            "and give that DataFrame."
        )
    if not all(path and path.is_file() for path in files_of(data)):
        raise AssayError("Spark's workers cannot read a pipe. Save it to a file, or leave out --engine spark.")
    return feeds.of_files(session_on(master), data, options, expected)


def _typed(
    feed: Feed, surveys: list[Survey], typing: Typing, shape: Callable[[Batch], Batch] | None, hidden: Hidden | None
) -> tuple[Kept, pl.Series]:
    """The source's records, and the first source row of each part."""
    before = list(accumulate((head.rows_read for survey in surveys for head in survey.heads), initial=0))
    firsts = accumulate((len(survey.heads) for survey in surveys), initial=0)
    first_part, read = dict(zip((survey.record for survey in surveys), firsts, strict=False)), feed.read

    def parts(record: Record) -> Iterator[Record]:
        first = first_part[record["part"]]
        for part, own in enumerate(read(record).batches, first):
            batch = counted_on(own, before[first])
            shaped = batch if shape is None else shape(batch)
            with located(typing.reading.source):
                frame, log = typing.converted(shaped)
            numbers = [batch.row_numbers.cast(pl.Int64).alias(ROW), batch.line_numbers.cast(pl.Int64).alias(LINE)]
            frame = frame.with_columns(*numbers, *(hidden(shaped.frame.with_columns(numbers)) if hidden else ()))
            yield kept_record(part, frame, [log]) | {
                "malformed": packed(batch.malformed) if batch.malformed.height else None,
                "head": as_json((Head.of(batch), frame.clear()), tuple[Head, Packed]),
            }

    return Kept(each(feed.records, parts, _SOURCE), also=["head"]), pl.Series(before[:-1], dtype=pl.Int64) + 1


def _tally(heads: Sequence[Head]) -> Tally:
    tally, whole = Tally(lines=False), joined([head.batch for head in heads])
    list(tally.counting([whole]))
    tally.rows = sum(head.rows_read for head in heads) - whole.rows_read
    tally.filled = {name for head in heads for name in head.filled}
    return tally


def _check_malformed(feed: Feed, surveys: list[Survey], heads: list[Head]) -> None:
    """A file that was cut into pieces is judged as a whole."""
    files = [feed.files[survey.record] for survey in surveys for _ in survey.heads] if feed.files else []
    for path, pairs in groupby(zip(files, heads, strict=False), lambda pair: pair[0]):
        own = [head for _, head in pairs]
        if first := next(
            (head.malformed.select("line", "reason").row(0) for head in own if head.malformed is not None), None
        ):
            rows = sum(head.rows_read - head.said["empty_rows"] for head in own)
            with located(str(path)):
                check_malformed(first, sum(head.malformed_rows for head in own), rows)
