"""Converts one batch by plans that are already decided."""

from collections.abc import Collection, Mapping

import polars as pl

from assay.core.errors import AssayError
from assay.core.log import Log, Notice, changed_cells
from assay.core.names import plain
from assay.core.notation.booleans import to_booleans
from assay.core.notation.dates import DatePlan, to_dates
from assay.core.notation.missing import marks_missing
from assay.core.notation.numbers import NumberPlan, to_numbers
from assay.core.notation.texts import as_text
from assay.io.loaded import Expected
from assay.io.values.casts import Cast
from assay.io.values.evidence import first_values, quick_casts
from assay.io.values.plans import Plan

STEP = "read"


def wanted_types(expected: Expected | None) -> dict[str, pl.DataType]:
    """The types that a fit fixed. A column that had no values then is typed afresh."""
    return {column.name: column.dtype for column in expected.schema if column.dtype != pl.Null} if expected else {}


def to_be_typed(
    frame: pl.DataFrame, text: Collection[str], expected: Expected | None
) -> tuple[pl.DataFrame, list[str]]:
    """The columns that need a plan, and the frame in which they are text, or numbers that stay numbers."""
    wanted, names, changed = wanted_types(expected), [], []
    old = expected.reading.conventions if expected else None
    for values in frame:
        name, dtype = values.name, wanted.get(values.name)
        if dtype is None or dtype == values.dtype:
            # What was read as missing in the training file is missing in a typed source too.
            names += [name] if name in text or (dtype == pl.String and old and old.untyped) else []
        elif values.null_count() == len(values):
            changed.append(pl.Series(name, dtype=dtype).clear(len(values)))
        elif not (_scalar(dtype) and _scalar(values.dtype)):
            changed.append(_cast(values, dtype))
        else:
            names.append(name)
            if values.dtype == pl.Boolean and dtype == pl.String and old and name in old.answers:
                changed.append(pl.Series(name, old.answers[name]).gather(values.cast(pl.UInt8)))
            elif values.dtype == pl.Boolean and dtype.is_numeric():
                changed.append(values.cast(pl.Int64))
            elif not (dtype.is_numeric() and values.dtype.is_numeric()):
                changed.append(as_text(values))
    return frame.with_columns(changed), names


def convert(
    frame: pl.DataFrame,
    plans: Mapping[str, Plan],
    rows: pl.Series | None = None,
    casts: Mapping[str, Cast] | None = None,
) -> tuple[pl.DataFrame, Log]:
    """A frame from `to_be_typed` with its types, and the cells that did not parse. `rows` are its source rows."""
    if casts is None:
        parsed = {name: plan.dtype for name, plan in plans.items() if plan.notation and frame[name].dtype == pl.String}
        casts = quick_casts(frame, {name: first_values(frame[name]) for name in parsed}, parsed)
    typed, log = [], Log()
    for name, plan in plans.items():
        values, cast = frame[name], casts.get(name)
        if plan.dtype == pl.Null:
            typed.append(pl.Series(name, dtype=pl.Null).clear(len(values)))
        elif plan.dtype == pl.String:
            typed += [values.set(values.is_in(list(plan.markers)).fill_null(False), None)] if plan.markers else []
        elif cast and _agrees(cast, plan):
            typed.append(_narrowed(cast.values, plan.dtype))
        else:
            typed.append(_narrowed(_parsed(values, plan), plan.dtype))
            if typed[-1].null_count() > values.null_count():
                log += _blanked(values, typed[-1], rows)
    return frame.with_columns(typed), log


def _scalar(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Time)


def _cast(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    try:
        return values.cast(dtype)
    except pl.exceptions.PolarsError:
        raise AssayError(
            f'column "{plain(values.name)}" held {dtype} values in training, and here it holds {values.dtype} values. '
            "Give it the same type, or fit a recipe on this file."
        ) from None


def _agrees(cast: Cast, plan: Plan) -> bool:
    if isinstance(plan.notation, NumberPlan):
        return cast.form.dtype == pl.Int64 or cast.form.mark == plan.notation.decimal
    return cast.form.dtype == plan.dtype


def _parsed(values: pl.Series, plan: Plan) -> pl.Series:
    if values.dtype != pl.String:
        return values
    if isinstance(plan.notation, DatePlan):
        return to_dates(values, plan.notation)
    return to_numbers(values, plan.notation) if plan.notation else to_booleans(values)


def _narrowed(values: pl.Series, dtype: pl.DataType) -> pl.Series:
    """In the planned type, unless that is a narrow one in which some value would not fit."""
    if values.dtype == dtype:
        return values
    narrow = values.cast(dtype, strict=False)
    rounded = dtype.is_decimal() and (narrow.cast(pl.Float64) != values.cast(pl.Float64)).any()
    if narrow.null_count() == values.null_count() and not rounded:
        return narrow
    return values.cast(pl.Int64 if dtype.is_integer() else pl.Float64, strict=False)


def _blanked(old: pl.Series, new: pl.Series, rows: pl.Series | None) -> Log:
    places = (new.is_null() & old.is_not_null()).arg_true()
    places = places.filter(pl.select(~marks_missing(pl.lit(as_text(old.gather(places))))).to_series())
    if places.is_empty():
        return Log()
    kind = "number" if new.dtype.is_numeric() else "yes or no" if new.dtype == pl.Boolean else "date or time"
    reason, lost = f"not a {kind}, as the column was in training", old.gather(places)
    source_rows = places.cast(pl.Int64) + 1 if rows is None else rows.gather(places).cast(pl.Int64)
    changes = changed_cells(source_rows, lost, new.gather(places), STEP, reason, plain(old.name))
    return Log([changes], notices=[Notice.of(STEP, "blanked", f"blanked ({reason})", lost)])
