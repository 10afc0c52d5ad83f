"""Tables that are already in memory, of any library, as Polars frames that keep the conventions inside."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import guard, guarded
from assay.io.batch import Batch, column_names
from assay.io.cell_text import text_of, with_sure_points
from assay.io.limits import check_width
from assay.io.loaded import Data

_AS_IS = frozenset({pl.Int64, pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Null})
EXACT_DIGITS = 15
"""The significant digits of a decimal that a float always gives back."""
_ITEMS = {(): pl.String, (str,): pl.String, (bool,): pl.Boolean, (int,): pl.Int64, (float,): pl.Float64}
_LISTS = {frozenset(types): dtype for types, dtype in (_ITEMS | {(int, float): pl.Float64}).items()}


def read_frame(data: Data) -> Batch:
    """A Polars or pandas frame, an Arrow stream, a NumPy array, a dict of columns or a list of rows."""
    try:
        batch = _converted(data)
    except AssayError:
        raise
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise AssayError(f"this {type(data).__name__} cannot be read as a table ({cause}).") from None
    batch.format, batch.frame = "frame", guard(batch.frame)
    return conventional(batch)


def conventional(batch: Batch) -> Batch:
    """The batch with only the types that steps expect. Declared levels move from the type to `declared`."""
    frame, changed = batch.frame, []
    check_width(frame.width)
    for values, dtype in zip(frame.get_columns(), frame.dtypes, strict=True):
        if type(dtype) in _AS_IS:
            continue
        if isinstance(dtype, pl.Enum):
            batch.declared.setdefault(values.name, declared_levels(dtype.categories.to_list()))
        if dtype == pl.Object:
            changed.append(from_values(values.name, values.to_list(), batch))
        elif (usual := usual_type(values, dtype)) is not values:
            changed.append(usual)
            if dtype == pl.Decimal:
                batch.declared.setdefault(values.name, {"decimal": dtype})
    if changed:
        by_name = {values.name: values for values in (*frame.get_columns(), *changed)}
        batch.frame = pl.DataFrame(list(by_name.values()))
    return batch


def declared_levels(levels: Sequence[Any], *, ordered: bool = False) -> dict[str, Any]:
    """What a list of declared levels says about a column."""
    return {"levels": tuple(levels), "kind": "ordinal" if ordered else "binary" if len(levels) == 2 else "nominal"}


def usual_type(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The same values in a type that steps expect."""
    if dtype.is_float():
        values = values if dtype in (pl.Float64, pl.Float32) else values.cast(pl.Float32)
        total = values.sum()  # NaN if any value is, and much cheaper to ask for than `is_nan`.
        return values if total == total else values.fill_nan(None)
    if dtype in (pl.Categorical, pl.Enum):
        return values.cast(pl.String)
    if dtype.is_integer() or (isinstance(dtype, pl.Decimal) and not dtype.scale):
        whole = values.cast(pl.Int64, strict=False)
        return whole if whole.null_count() == values.null_count() else values.cast(pl.String)
    if dtype == pl.Decimal:
        text = values.cast(pl.String)
        exact = text.str.replace_all(r"\D", "").str.strip_chars("0").str.len_bytes().le(EXACT_DIGITS).all()
        return text.cast(pl.Float64) if exact else values
    return values


def _converted(data: Data) -> Batch:
    library = next((c.__module__ for c in type(data).__mro__ if c.__module__.startswith("pandas")), None)
    if isinstance(data, pl.DataFrame):
        return Batch(data)
    if isinstance(data, pl.LazyFrame):
        return Batch(data.collect())
    if isinstance(data, pl.Series):
        return _from_columns([data.name], [data])
    if library:
        return _from_pandas(data.to_frame() if data.ndim == 1 else data)
    if isinstance(data, Mapping):
        return _from_columns(list(data), list(data.values()))
    if hasattr(data, "__arrow_c_stream__"):
        return Batch(pl.DataFrame(data))
    if hasattr(data, "__array__"):
        return _from_array(data.__array__())
    if isinstance(data, list | tuple):
        return _from_rows(data)
    raise TypeError("give a path, a Polars or pandas frame, an array, a dict of columns or an Arrow stream")


def _from_columns(written: Sequence[Any], columns: Sequence[Any]) -> Batch:
    labels = ["_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in written]
    names, notes = column_names(labels)
    batch = Batch(pl.DataFrame(), notes=notes, headless=not any(labels))
    batch.frame = pl.DataFrame([_column(name, values, batch) for name, values in zip(names, columns, strict=True)])
    return batch


def _column(name: str, values: Any, batch: Batch) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "iloc"):
        return _from_pandas_column(name, values, batch)
    if hasattr(values, "dtype") and values.ndim:
        if values.dtype.kind in "mM" and not values.dtype.name.endswith(("[D]", "[ms]", "[us]", "[ns]")):
            values = values.astype(f"{values.dtype.kind}8[us]")
        return from_values(name, values.tolist(), batch) if values.dtype.kind == "O" else pl.Series(name, values)
    if isinstance(values, str) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        values = [values]
    return pl.Series(name, values) if hasattr(values, "to_pylist") else from_values(name, list(values), batch)


def from_values(name: str, values: list[Any], batch: Batch) -> pl.Series:
    """Python objects as a column. If they are of several types they become text, to be typed like a file's."""
    types = set(map(type, values)) - {type(None)}
    if any(kind.__module__ == "numpy" for kind in types):
        return from_values(name, [v.tolist() if type(v).__module__ == "numpy" else v for v in values], batch)
    if float in types and len(types) > 1:
        values = [None if type(value) is float and value != value else value for value in values]
        types = set(map(type, values)) - {type(None)}
    if types & {list, tuple, dict}:
        return _from_nested(name, values, types)
    numbers = types == {int, float} and all(abs(v) < 2**53 for v in values if type(v) is int)
    if numbers or len(types) <= 1:
        try:
            column = pl.Series(name, values, pl.Float64 if numbers else None)
            if column.dtype != pl.Object:
                return column
        except (TypeError, OverflowError, pl.exceptions.PolarsError):
            pass
    batch.text = [*batch.text, name]
    return with_sure_points(pl.Series(name, [text_of(value) for value in values], pl.String), values)


def _from_nested(name: str, values: list[Any], types: set[type]) -> pl.Series:
    """Lists of one kind of single value stay lists. Anything else becomes JSON text, which loses nothing."""
    items = [item for value in values for item in value or ()] if types <= {list, tuple} else [{}]
    inner = frozenset(map(type, items)) - {type(None)}
    if inner in _LISTS and not any(type(item) is int and abs(item) >= 2**53 for item in items):
        return pl.Series(name, values, pl.List(_LISTS[inner]), strict=False)
    return pl.Series(name, [text_of(value) for value in values], pl.String)


def _from_array(array: Any) -> Batch:
    if array.dtype.names:
        return _from_columns(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim not in (1, 2):
        raise ValueError(f"it has {array.ndim} dimensions")
    columns = [array] if array.ndim == 1 else list(array.T)
    return _from_columns([""] * len(columns), columns)


def _from_rows(rows: Sequence[Any]) -> Batch:
    if all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return _from_columns(names, [[row.get(name) for row in rows] for name in names])
    if any(isinstance(row, str) or not hasattr(row, "__len__") for row in rows):
        raise TypeError("each item of a list has to be a row")
    if len(set(map(len, rows))) > 1:
        raise ValueError("its rows differ in length")
    return _from_columns(getattr(rows[0], "_fields", [""] * len(rows[0])), list(zip(*rows, strict=True)))


def _from_pandas(frame: Any) -> Batch:
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [frame.index.get_level_values(name).to_series() for name in index]
    batch = _from_columns([*index, *frame.columns], [*columns, *(values for _, values in frame.items())])
    batch.headless = type(frame.columns).__name__ == "RangeIndex" and not index
    return batch


def _from_pandas_column(name: str, values: Any, batch: Batch) -> pl.Series:
    dtype = values.dtype
    if dtype.name == "category":
        levels = _from_pandas_column(name, dtype.categories.to_series(), Batch(batch.frame))
        levels = usual_type(levels, levels.dtype)
        batch.declared[guarded(name)] = declared_levels(levels.to_list(), ordered=bool(dtype.ordered))
        codes = pl.Series(values.cat.codes.to_numpy())
        return levels.gather(codes.set(codes < 0, None))
    if type(dtype).__module__.startswith("numpy") and dtype.kind != "O":
        return _column(name, values.to_numpy(), batch)
    if dtype.name == "object" or dtype.name.startswith(("period", "interval", "Sparse")):
        return from_values(name, values.astype(object).where(values.notna(), None).tolist(), batch)
    import pyarrow as pa

    return pl.Series(name, pa.array(values))
