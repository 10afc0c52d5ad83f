"""Columns of the result that say what another says: copies, and ages beside dates of birth."""

from datetime import date, timedelta
from itertools import combinations

import numpy as np
import polars as pl

from assay.core.errors import AssayError, located
from assay.core.names import plain
from assay.core.wording import count
from assay.integration.conforming import find
from assay.integration.forms import text_of
from assay.integration.plan import AgePlan, DropPlan, Plan
from assay.integration.settling import CONFLICTS, Settled
from assay.integration.sources import Field, Fields

_ENOUGH = 20
_MOST_CORRELATED = 60


def age_on(born: pl.Series, day: date) -> pl.Series:
    """
    >>> age_on(pl.Series([date(2000, 6, 1), date(2000, 6, 2)]), date(2020, 6, 1)).to_list()
    [20, 19]
    """
    to_come = born.dt.month().cast(pl.Int64) * 100 + born.dt.day() > day.month * 100 + day.day
    return day.year - born.dt.year().cast(pl.Int64) - to_come.cast(pl.Int64)


def propose_ages(fields: Fields) -> list[AgePlan]:
    """An age and a date of birth that agree on some day, which is found from them."""
    ages = [f for f in fields.values() if f.is_whole and f.words == {"age"} and f.unit in (None, "year")]
    births = [f for f in fields.values() if f.is_date and "birth" in f.words]
    if len(ages) != 1 or len(births) != 1:
        return []
    both = pl.DataFrame({"age": ages[0].values.cast(pl.Int64, strict=False), "born": births[0].values.cast(pl.Date)})
    both = both.drop_nulls().filter(pl.col("age").is_between(0, 130), pl.col("born").dt.year() < 9000)
    if both.height < 2:
        return []
    # Each row allows the year from one birthday to the next. The day is in the middle of what most rows allow.
    birthdays = (pl.col("born").dt.offset_by(pl.format("{}y", pl.col("age") + more)) for more in (0, 1))
    starts, ends = (both.select(days).to_series().sort().to_physical().to_numpy() for days in birthdays)
    allowed = np.searchsorted(starts, starts, "right") - np.searchsorted(ends, starts, "right")
    first, agreeing = int(starts[allowed.argmax()]), int(allowed.max())
    if agreeing < max(2, 0.75 * both.height):
        return []
    last = int(ends[ends > first][0]) - 1
    days = [date(1970, 1, 1) + timedelta(day) for day in (first, (first + last) // 2, last)]
    reason = f"{agreeing:,} of {count(both.height, 'age')} fit the date of birth from {days[0]} to {days[2]}."
    return [AgePlan(age=plain(ages[0].name), born=plain(births[0].name), as_of=days[1], reason=reason)]


def propose_drops(fields: Fields, ages: list[AgePlan], keep: set[str]) -> list[DropPlan]:
    """Drop what is surely a copy of an earlier column, and suggest dropping what follows from one."""
    drops = [
        DropPlan(column=age.age, same_as=age.born, reason="Every age follows from the date of birth.")
        for age in ages
        if _says_all(age_on(find(fields, age.born).values, age.as_of), find(fields, age.age).values)
    ]
    firsts: dict[tuple[object, ...], Field] = {}
    for field in fields.values():
        values = field.values
        if values.dtype.is_nested() or values.head(1_000).drop_nulls().n_unique() < 3:
            continue
        first = firsts.setdefault((values.dtype, field.unit, *values.head(50).to_list()), field)
        if first is not field and plain(field.name) not in keep and _says_all(first.values, values):
            reason = f"They are equal in all {count(len(values), 'row')}."
            sure = values.count() >= _ENOUGH
            drops.append(DropPlan(column=plain(field.name), same_as=plain(first.name), enabled=sure, reason=reason))
    numbers = [f for f in firsts.values() if f.is_number and plain(f.name) not in keep][:_MOST_CORRELATED]
    heads = {f.name: f.values.head(2_000).cast(pl.Float64).to_numpy() for f in numbers}
    for one, other in combinations(heads, 2):
        known = np.isfinite(heads[one]) & np.isfinite(heads[other])
        x, y = heads[one][known], heads[other][known]
        fresh = all(drop.column != plain(other) for drop in drops)
        if fresh and len(x) >= _ENOUGH and x.std() and y.std() and abs(r := np.corrcoef(x, y)[0, 1]) > 0.9999:
            reason = f'Its correlation with "{plain(one)}" is {r:.4f}.'
            drops.append(DropPlan(column=plain(other), enabled=False, reason=reason))
    return drops


def _says_all(one: pl.Series, other: pl.Series) -> bool:
    return bool((other.is_null() | text_of(one).eq_missing(text_of(other))).all())


def reconcile(result: Settled, fields: Fields, plan: Plan) -> list[str]:
    """Fill and check ages, and leave out what the plan drops. It gives a warning for each drop that no longer holds."""
    derived, warnings = {}, []
    for entry in plan.ages:
        with located("ages"):
            age, born = find(fields, entry.age), find(fields, entry.born)
            if not (age.is_number and born.is_date):
                raise AssayError(f'"{entry.age}" must hold numbers, and "{entry.born}" dates.')
        told, origin = result.values[age.name], f"from {entry.born}"
        derived[age.name, born.name] = worked_out = age_on(result.values[born.name], entry.as_of)
        worked_out = worked_out.set((worked_out < 0).fill_null(False), None)
        rows = pl.DataFrame({"value": worked_out, "kept": told, "kept_from": result.origins[age.name]})
        rows = rows.with_row_index("row", 1).filter(pl.col("value") != pl.col("kept"))
        rows = rows.with_columns(
            column=pl.lit(entry.age), source=pl.lit(origin), source_row=None, policy=pl.lit("stated")
        )
        result.conflicts.append(rows.select(CONFLICTS.names()).cast(CONFLICTS))
        result.origins[age.name] = result.origins[age.name].set(told.is_null() & worked_out.is_not_null(), origin)
        result.values[age.name] = told.fill_null(worked_out)
    values = dict(result.values)
    for drop in (drop for drop in plan.drop if drop.enabled):
        with located("drop"):
            name, twin = find(fields, drop.column).name, drop.same_as and find(fields, drop.same_as).name
        if twin and not _says_all(derived.get((name, twin), values[twin]), values[name]):
            warnings.append(f'"{drop.column}" stays, since it says more than "{drop.same_as}" in these files.')
        else:
            result.values.pop(name, None)
            result.origins.pop(name, None)
    return warnings
