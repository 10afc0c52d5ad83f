"""Field types that let learned state be stored as plain data.

A step's state is any type that pydantic can write as JSON: numbers, text, lists, dicts and dataclasses of them, plus
`Value`, `Frame` and `Array` from here. Large frames and arrays go to files beside the JSON when a `Shelf` is given.
"""

from __future__ import annotations

import math
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import polars as pl
from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

if TYPE_CHECKING:
    from numpy.typing import NDArray

INLINE_CELLS = 2_000

_SIMPLE_NAMES = "Null Boolean String Binary Date Time Float32 Float64 Int8 Int16 Int32 Int64 Int128"
_SIMPLE = {name: getattr(pl, name) for name in f"{_SIMPLE_NAMES} UInt8 UInt16 UInt32 UInt64".split()}


class Shelf(Protocol):
    """Holds large frames beside a JSON document. Pass it as pydantic's `context`."""

    def put(self, frame: pl.DataFrame) -> str: ...

    def get(self, name: str) -> pl.DataFrame: ...


def dump_dtype(dtype: pl.DataType) -> Any:
    """A Polars type as JSON: its name, or a list of its name and arguments."""
    match dtype:
        case pl.Datetime():
            return ["Datetime", dtype.time_unit, dtype.time_zone]
        case pl.Duration():
            return ["Duration", dtype.time_unit]
        case pl.Decimal():
            return ["Decimal", dtype.precision, dtype.scale]
        case pl.List() | pl.Array():
            return ["List", dump_dtype(dtype.inner)]  # type: ignore[arg-type]
        case pl.Struct():
            return ["Struct", {field.name: dump_dtype(field.dtype) for field in dtype.fields}]  # type: ignore[arg-type]
    return str(dtype) if str(dtype) in _SIMPLE else "Binary"


def load_dtype(stored: Any) -> pl.DataType:
    """The reverse of `dump_dtype`."""
    match stored:
        case pl.DataType():
            return stored
        case ["Datetime", unit, zone]:
            return pl.Datetime(unit, zone)
        case ["Duration", unit]:
            return pl.Duration(unit)
        case ["Decimal", precision, scale]:
            return pl.Decimal(precision, scale)
        case ["List", inner]:
            return pl.List(load_dtype(inner))
        case ["Struct", dict(fields)]:
            return pl.Struct({name: load_dtype(inner) for name, inner in fields.items()})
        case str() if stored in _SIMPLE:
            return _SIMPLE[stored]()  # type: ignore[no-any-return]
    raise ValueError(f"unknown column type {stored!r}")


def _dump_value(value: Any) -> Any:
    match value:
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case datetime() | date() | time():
            return {type(value).__name__: value.isoformat()}
        case timedelta():
            return {"microseconds": value // timedelta(microseconds=1)}
        case Decimal():
            return {"decimal": str(value)}
        case list() | tuple():
            return [_dump_value(item) for item in value]
    return value


def _load_value(stored: Any) -> Any:
    match stored:
        case {"float": str(text)}:
            return float(text)
        case {"datetime": str(text)}:
            return datetime.fromisoformat(text)
        case {"date": str(text)}:
            return date.fromisoformat(text)
        case {"time": str(text)}:
            return time.fromisoformat(text)
        case {"microseconds": int(number)}:
            return timedelta(microseconds=number)
        case {"decimal": str(text)}:
            return Decimal(text)
        case list():
            return [_load_value(item) for item in stored]
        case dict():
            raise ValueError("expected a single value")
    return stored


def _dump_frame(frame: pl.DataFrame, info: SerializationInfo) -> Any:
    shelf: Shelf | None = info.context
    if shelf is not None and frame.height * frame.width > INLINE_CELLS:
        return {"file": shelf.put(frame)}

    def values(column: pl.Series) -> Any:
        # Python's own times stop at microseconds, so these are kept as counts of their unit.
        counted = column.dtype in (pl.Datetime, pl.Duration, pl.Time)
        return _dump_value((column.to_physical() if counted else column).to_list())

    return {"columns": [{"name": c.name, "type": dump_dtype(c.dtype), "values": values(c)} for c in frame]}


def _load_frame(stored: Any, info: ValidationInfo) -> pl.DataFrame:
    match stored:
        case pl.DataFrame():
            return stored
        case {"file": str(name)} if info.context is not None:
            shelf: Shelf = info.context
            return shelf.get(name)
        case {"columns": list(columns)}:
            try:
                return pl.DataFrame(
                    [pl.Series(c["name"], _load_value(c["values"]), load_dtype(c["type"])) for c in columns]
                )
            except (KeyError, TypeError, pl.exceptions.PolarsError) as error:
                raise ValueError(f"not a stored table: {error}") from None
    raise ValueError("not a stored table")


def _dump_array(array: NDArray[Any], info: SerializationInfo) -> Any:
    return {"shape": list(array.shape), **_dump_frame(pl.DataFrame({"flat": array.reshape(-1)}), info)}


def _dump_in_training(array: NDArray[Any] | None, info: SerializationInfo) -> Any:
    return _dump_array(array, info) if array is not None and getattr(info.context, "for_workers", False) else None


def _load_array(stored: Any, info: ValidationInfo) -> Any:
    if not isinstance(stored, dict):
        return stored
    return _load_frame(stored, info).to_series().to_numpy(writable=True).reshape(stored.get("shape", -1))


DType = Annotated[pl.DataType, PlainValidator(load_dtype), PlainSerializer(dump_dtype)]
Value = Annotated[Any, PlainValidator(_load_value), PlainSerializer(_dump_value)]
"""One cell of any type, dates and decimals included."""
Frame = Annotated[pl.DataFrame, PlainValidator(_load_frame), PlainSerializer(_dump_frame)]
if TYPE_CHECKING:
    Array = NDArray[Any]
    TrainingArray = NDArray[Any]
else:  # NumPy is slow to import, and most jobs do not need it.
    Array = Annotated[Any, PlainValidator(_load_array), PlainSerializer(_dump_array)]
    TrainingArray = Annotated[Any, PlainValidator(_load_array), PlainSerializer(_dump_in_training)]
    """One that only training needs. It is sent to a cluster's workers, but is stored as None."""
