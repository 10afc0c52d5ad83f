"""Puts a source's columns in the names, units and codes of the result, as its plan says."""

from dataclasses import replace

import polars as pl

from assay.core.errors import AssayError, did_you_mean, located
from assay.core.names import guarded, loose, plain, unique_name
from assay.core.notation.booleans import to_booleans
from assay.core.notation.conventions import DateOrder, default_last_year
from assay.core.notation.dates import DatePlan, survey_dates, to_dates
from assay.core.notation.measures import rescaled
from assay.core.notation.texts import tally
from assay.core.notation.units import conversion, is_currency, unit_key
from assay.core.wording import listing
from assay.integration.forms import key_form, text_of
from assay.integration.names import is_id, unit_in
from assay.integration.plan import ColumnPlan, SourcePlan
from assay.integration.sources import NUMBERED, Field, Fields, Source


def find(fields: Fields, name: str) -> Field:
    """The column that a user means: the exact one, or the only one that differs in case or spacing."""
    alike = [field for field in fields.values() if loose(field.name) == loose(name)]
    if guarded(name) in fields or len(alike) == 1:
        return fields.get(guarded(name)) or alike[0]
    raise AssayError(f'there is no column "{name}".{did_you_mean(name, map(plain, fields))}')


def with_made(source: Source, plan: SourcePlan) -> Fields:
    """The source's columns, and those that the plan makes of them."""
    fields = dict(source.fields)
    for name, parts in plan.joined.items():
        pieces = [find(source.fields, part) for part in parts]
        if not pieces:
            raise AssayError(f'the joined column "{name}" is made of nothing. List its parts.')
        text = pl.select(pl.concat_str([text_of(p.values) for p in pieces], separator=" ", ignore_nulls=True))
        fields[guarded(name)] = Field(guarded(name), text.to_series().replace("", None), None, pieces[0].subject)
    for name, days in plan.months.items():
        if not (dates := find(source.fields, days)).is_date:
            raise AssayError(f'"{days}" was not read as dates, so it has no months. Check it, or pass --date-order.')
        fields[guarded(name)] = Field(guarded(name), dates.values.cast(pl.Date).dt.month_start())
    return fields


def conformed(source: Source, plan: SourcePlan, targets: Fields) -> dict[str, tuple[Field, ColumnPlan]]:
    """Each column with its entry, by its name in the result. `targets` are the columns of the sources before it."""
    fields = with_made(source, plan)
    entries = {find(fields, entry.column).name: entry for entry in plan.columns if entry.enabled}
    wanted = [guarded(entry.into) for entry in entries.values() if entry.into]
    if twice := [name for name in wanted if wanted.count(name) > 1]:
        raise AssayError(f'two columns go into "{plain(twice[0])}". Disable one, or give it another `into`.')
    result: dict[str, tuple[Field, ColumnPlan]] = {}
    for name, field in fields.items():
        entry = entries.get(name) or ColumnPlan(column=plain(name))
        taken = {*targets, *wanted, *result}
        clash = name in taken or any(loose(name) == loose(other) for other in targets)
        mark = f" ({field.unit})" if is_currency(field.unit) and not unit_in(name) else f"_{plan.name}"
        apart = unique_name(name + mark, {*taken, *fields}) if clash else name
        into = guarded(entry.into) if entry.into else apart
        with located(f'column "{plain(name)}"'):
            result[into] = converted(field, entry, targets.get(into), into), entry
    return result


def converted(field: Field, entry: ColumnPlan, target: Field | None, name: str) -> Field:
    """One column in the terms of its target."""
    written = None if field.unit == unit_in(field.name) else field.unit
    values, unit, slack = field.values, written or entry.unit or field.unit, 0.0
    if written and entry.unit and entry.factor is not None and unit_key(written) != unit_key(entry.unit):
        raise AssayError(f"it is in {written}, and its `factor` is for {entry.unit}. Change both in the plan.")
    if entry.date_order and field.is_text:
        values = read_dates(values, entry.date_order)
        if len(unread := field.values.filter(values.is_null()).drop_nulls()):
            raise AssayError(f"{listing(unread)} cannot be read as {entry.date_order}. Change `date_order`.")
    if target and target.values.dtype.is_integer() and values.dtype.is_float() and is_id(name) and field.is_whole:
        values = _typed_like(text_of(values), target)  # pandas holds whole numbers with gaps as floats.
    if entry.codes:
        values = _typed_like(text_of(values).replace(entry.codes), target)
    if entry.prefix is not None and target:
        values = respelt(values, entry.prefix, target)
    if scale := _scale(unit, entry, target):
        if not values.dtype.is_numeric() and values.count():
            raise AssayError("it does not hold numbers, so it cannot be converted. Remove `factor` and `unit`.")
        values = pl.select(rescaled(pl.lit(values.cast(pl.Float64)), *map(pl.lit, scale))).to_series()
        unit, slack = target.unit if target else None, field.rounding * abs(scale[0])
    if values is field.values and name == field.name and unit == field.unit:
        return field
    return replace(field, name=name, values=values, unit=unit, slack=slack)


def _scale(unit: str | None, entry: ColumnPlan, target: Field | None) -> tuple[float, float] | None:
    if entry.factor is not None or entry.offset:
        return 1.0 if entry.factor is None else entry.factor, entry.offset
    if not (unit and target and target.unit):
        return None
    if (scale := convertible(unit, target.unit)) is None:
        fix = "Give the rate as `factor`" if is_currency(unit) and is_currency(target.unit) else "Give a `factor`"
        raise AssayError(f'it is in {unit}, and "{plain(target.name)}" is in {target.unit}. {fix}, or remove `into`.')
    return None if scale == (1, 0) else scale


def convertible(unit: str, to: str) -> tuple[float, float] | None:
    try:
        return conversion(unit, to)
    except AssayError:  # A word that is no unit of measure, such as "patients".
        return None


def read_dates(text: pl.Series, order: DateOrder) -> pl.Series:
    last_year = default_last_year()
    return to_dates(text, DatePlan(order, survey_dates(tally(text), last_year).dtype(), last_year))


def respelt(values: pl.Series, prefix: str, target: Field) -> pl.Series:
    """Values that are this prefix and a number, spelt as the target spells its numbers. Others stay as they are."""
    if (spelling := target.numbering) is None:
        return values
    text = text_of(values)
    parts = text.str.extract_groups(NUMBERED).struct.unnest()
    ours = key_form(parts["1"]).eq_missing(key_form(pl.Series([prefix]))) & ~parts["1"].str.contains(r"^-$")
    number = parts["2"].cast(pl.Int64, strict=False).cast(pl.String).str.zfill(spelling[1])
    new = pl.select(pl.when(ours & number.is_not_null()).then(spelling[0] + number).otherwise(text)).to_series()
    return _typed_like(new, target)


def _typed_like(text: pl.Series, target: Field | None) -> pl.Series:
    """Text in the type of its target, if none of it is lost so."""
    if target is None or not (target.is_number or target.values.dtype == pl.Boolean):
        return text
    typed = text.cast(target.values.dtype, strict=False) if target.is_number else to_booleans(text)
    return typed if typed.count() == text.count() else text


def in_one_type(columns: list[pl.Series]) -> list[pl.Series]:
    """Columns in the narrowest type that holds them all, which at worst is text."""
    types = {column.dtype for column in columns if column.count()} or {columns[0].dtype}
    zones = {getattr(dtype, "time_zone", None) for dtype in types}
    common: pl.DataType
    if len(types) == 1:
        (common,) = types
    elif all(dtype.is_integer() for dtype in types):
        common = pl.Int128() if types & {pl.UInt64(), pl.Int128()} else pl.Int64()
    elif all(dtype.is_numeric() for dtype in types):
        # By way of text, so that a 32-bit 0.1 stays 0.1.
        exact = all((c.cast(pl.Float64).abs() < 2**53).all() for c in columns if c.dtype.is_integer())
        return [text_of(c).cast(pl.Float64 if exact else pl.String) for c in columns]
    elif all(dtype in (pl.Date, pl.Datetime) for dtype in types) and (zones == {None} or None not in zones):
        common = pl.Datetime("us", None if None in zones else "UTC")
    else:
        return list(map(text_of, columns))
    return [c.cast(common) if c.count() else pl.Series(c.name, [None] * len(c), common) for c in columns]
