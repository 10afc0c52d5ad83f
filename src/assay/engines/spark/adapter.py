"""Between Polars' columns and Spark's.

Spark binds a worker's output by position, reads dots in names as fields, and lacks several of Arrow's types. So columns
cross as `c0`, `c1`, ... in a type that Spark has.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import plain

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql.types import StructType

Types = Mapping[str, pl.DataType]
_SIGNED: dict[Any, pl.DataType] = {
    pl.UInt8: pl.Int16(),
    pl.UInt16: pl.Int32(),
    pl.UInt32: pl.Int64(),
    pl.UInt64: pl.Decimal(20, 0),
    pl.Int128: pl.Decimal(38, 0),
}


def slots(count: int) -> list[str]:
    return [f"c{place}" for place in range(count)]


def carrier(dtype: Any, *, exact: bool) -> pl.DataType:
    """The type in which a column crosses. If `exact`, it comes back unchanged, and times cross as whole numbers."""
    match dtype:
        case pl.List() | pl.Array():
            return pl.List(carrier(dtype.inner, exact=exact))
        case pl.Struct():
            return pl.Struct({field.name: carrier(field.dtype, exact=exact) for field in dtype.fields})
        case _ if exact and dtype.is_temporal():
            return pl.Int64()
        case pl.Datetime():
            return pl.Datetime("us", dtype.time_zone and "UTC")
        case pl.Duration():
            return pl.Duration("us")
    if dtype in (pl.Null, pl.Time, pl.Categorical, pl.Enum):
        return pl.String()
    return _SIGNED.get(dtype.base_type(), dtype)


def carried(values: pl.Series, *, exact: bool) -> pl.Series:
    """A column in its `carrier`. A time of day is text to Spark's users."""
    if values.dtype == pl.Time and not exact:
        return values.dt.to_string("%T%.f")
    crossing = values.cast(carrier(values.dtype, exact=exact))
    if getattr(values.dtype, "time_unit", None) == "ns" and not crossing.cast(values.dtype).equals(values):
        raise AssayError(
            f'column "{plain(values.name)}" has nanoseconds, which a Spark DataFrame cannot hold. '
            "Write the table to a file instead."
        )
    return crossing


def crossing(frame: pl.DataFrame, *, exact: bool) -> pl.DataFrame:
    """A frame as it crosses."""
    return pl.DataFrame([carried(c, exact=exact).alias(n) for c, n in zip(frame, slots(frame.width), strict=True)])


def restored(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The reverse of `carried`, where that was exact."""
    return pl.Series(values.name, dtype=pl.Null).clear(len(values)) if dtype == pl.Null else values.cast(dtype)


def to_arrow(frame: pl.DataFrame) -> pa.Table:
    """A frame whose types Spark has, in the very Arrow types that it expects: those with 32-bit offsets."""
    import pyarrow as pa

    def small(dtype: pa.DataType) -> pa.DataType:
        if pa.types.is_large_list(dtype):
            return pa.list_(pa.field("element", small(dtype.value_type)))
        if pa.types.is_struct(dtype):
            return pa.struct([(field.name, small(field.type)) for field in dtype])
        return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}.get(dtype, dtype)

    table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    return table.cast(pa.schema([(field.name, small(field.type)) for field in table.schema]))


def spark_schema(types: Types) -> StructType:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(to_arrow(pl.DataFrame(schema=types)).schema, prefer_timestamp_ntz=True)
