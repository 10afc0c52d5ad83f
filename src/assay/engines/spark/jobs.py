"""The few shapes of Spark job that the engine is made of.

A table is a DataFrame with one row, a record, for each part: its number, and its rows as Parquet bytes. Spark stores
and moves these without looking inside, which costs a fraction of converting every cell to and from its own rows. Cells
cross over only for Spark's aggregates and shuffles, and for the user's own DataFrames.
"""

from __future__ import annotations

import base64
import gc
import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from io import BytesIO
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import polars as pl
from pydantic import ConfigDict, PlainSerializer, PlainValidator, TypeAdapter

import assay
from assay.core.errors import AssayError
from assay.engines.spark.adapter import Types, spark_schema, to_arrow
from assay.engines.spark.session import on_a_worker, spark_errors

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame

Answer = TypeVar("Answer")
Record = dict[str, Any]
PIECES: Types = {"part": pl.Int64(), "rows": pl.Binary()}
_ANSWERS: Types = {"part": pl.Int64(), "answer": pl.String()}
_ROWS_AT_ONCE = 100_000
MOST_ANSWERS = 256
"""With more parts than this, their summaries are first merged on the workers."""
MOST_ROWS = 5_000_000
"""Of one summary on the driver."""


def packed(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(content := BytesIO(), compression="lz4", statistics=False)
    return content.getvalue()


def unpacked(content: bytes, columns: Sequence[str] | None = None) -> pl.DataFrame:
    return pl.read_parquet(content) if columns is None else pl.scan_parquet(content).select(columns).collect()


Packed = Annotated[
    pl.DataFrame,
    PlainValidator(lambda text: unpacked(base64.b64decode(text))),
    PlainSerializer(lambda frame: base64.b64encode(packed(frame)).decode()),
]
"""A frame of any types, in JSON."""


class _Inline:
    """A `Shelf` that keeps frames in the JSON itself."""

    for_workers = True

    def put(self, frame: pl.DataFrame) -> str:
        return base64.b64encode(packed(frame)).decode()

    def get(self, name: str) -> pl.DataFrame:
        return unpacked(base64.b64decode(name))


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[annotation], config=ConfigDict(ser_json_inf_nan="strings"))


def as_json(value: Any, annotation: Any) -> str:
    """What workers tell the driver travels as plain data, in the types of `assay.core.stored`."""
    return _adapter(annotation).dump_json([value], context=_Inline()).decode()


def from_json(text: str, annotation: Any) -> Any:
    return _adapter(annotation).validate_json(text, context=_Inline())[0]


def mapped(
    frame: DataFrame, function: Callable[[Iterator[pa.RecordBatch]], Iterable[pl.DataFrame]], types: Types
) -> DataFrame:
    """`mapInArrow`: the function is called once a task, and gives frames of these types."""
    schema, versions = spark_schema(types), _versions()
    # Spark takes two equal plans for one, and would answer from its cache though the files have changed.
    token = uuid.uuid4().hex

    def run(batches: Iterator[pa.RecordBatch], _: str = token) -> Iterator[pa.RecordBatch]:
        with on_a_worker():
            if _versions() != versions:
                raise AssayError(f"a worker has {_versions()}, and the driver has {versions}. Give them the same.")
            _settle_in()
            for made in function(batches):
                for piece in made[list(types)].cast(pl.Schema(types)).iter_slices(_ROWS_AT_ONCE):
                    yield from to_arrow(piece).to_batches()

    return frame.mapInArrow(run, schema)


@cache
def _settle_in() -> None:
    """A worker collects garbage after every task. Sparing it the imported modules makes short tasks quicker."""
    gc.freeze()


def _versions() -> str:
    return f"assay {assay.__version__} with Polars {pl.__version__}"


def records(batches: Iterable[pa.RecordBatch]) -> Iterator[Record]:
    return (batch.slice(place, 1).to_pylist()[0] for batch in batches for place in range(batch.num_rows))


def as_frames(made: Iterable[Record], types: Types) -> Iterator[pl.DataFrame]:
    return (pl.DataFrame({name: [record.get(name)] for name in types}, types) for record in made)


def each(frame: DataFrame, function: Callable[[Record], Iterable[Record]], types: Types) -> DataFrame:
    """Any number of records for each record."""
    return mapped(frame, lambda got: as_frames((new for old in records(got) for new in function(old)), types), types)


def regrouped(
    frame: DataFrame,
    keys: Sequence[str],
    tasks: int,
    function: Callable[[list[Record]], Iterable[Record]],
    types: Types,
) -> DataFrame:
    """A shuffle. The function gets all records that share the first key, sorted by the others."""
    first = itemgetter(keys[0])

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pl.DataFrame]:
        return as_frames((new for _, group in groupby(records(batches), first) for new in function(list(group))), types)

    return mapped(frame.repartition(tasks, keys[0]).sortWithinPartitions(*keys), run, types)


def collected(frame: DataFrame) -> pl.DataFrame:
    """Run a job, and bring its small result to the driver."""
    with spark_errors():
        return pl.DataFrame(frame.toArrow())


def capped(frame: DataFrame) -> pl.DataFrame:
    """`collected` for groups, whose number is not known beforehand."""
    if (found := collected(frame.limit(MOST_ROWS + 1))).height > MOST_ROWS:
        raise AssayError(f"there are more than {MOST_ROWS:,} groups, too many for Spark's driver. Use coarser ones.")
    return found


def answers(
    frame: DataFrame,
    answer: Callable[[Record], Answer],
    annotation: Any,
    merge: Callable[[list[Answer]], Answer] | None = None,
    parts: int = 0,
) -> list[Answer]:
    """An answer for each record, in the order of their parts. Those of many `parts` come back partly merged."""

    def told(part: int, value: Answer) -> list[Record]:
        return [{"part": part, "answer": as_json(value, annotation)}]

    found = each(frame, lambda record: told(record["part"], answer(record)), _ANSWERS)
    if merge and parts > MOST_ANSWERS:
        size = math.isqrt(parts)
        found = regrouped(
            found.selectExpr(f"part DIV {size} AS run", "*"),
            ["run", "part"],
            size,
            lambda run: told(run[0]["part"], merge([from_json(each["answer"], annotation) for each in run])),
            _ANSWERS,
        )
    return [from_json(text, annotation) for text in collected(found).sort("part")["answer"]]
