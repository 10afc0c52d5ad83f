"""Makes two sides comparable where either must change: whole names, months, and the order of dates."""

from dataclasses import replace
from typing import get_args

import polars as pl

from assay.core.names import plain, unique_name
from assay.core.notation.conventions import DateOrder
from assay.core.notation.days import looks_like_day
from assay.integration.conforming import converted, read_dates, with_made
from assay.integration.evidence import agreement, at, overlap
from assay.integration.merging import Merger
from assay.integration.names import is_lasting
from assay.integration.plan import ColumnPlan, SourcePlan
from assay.integration.sources import Field, Fields, Source


def join_names(merger: Merger, source: Source, plan: SourcePlan) -> None:
    """Where one side has a whole name and the other a first and a last name, make the whole name there too."""

    def whole(fields: Fields) -> Field | None:
        names = (f for f in fields.values() if f.is_text and "name" in f.words and not f.words & {"first", "last"})
        return next((f for f in names if f.words - {"customer", "employee", "contact", *f.subject} == {"name"}), None)

    def parts(fields: Fields) -> list[str]:
        found = [
            [f.name for f in fields.values() if f.is_text and f.words - {"name"} == {w}] for w in ("first", "last")
        ]
        return [plain(names[0]) for names in found] if all(found) else []

    theirs, ours = whole(merger.fields), whole(source.fields)
    if theirs and not ours and parts(source.fields):
        plan.joined = {plain(unique_name(theirs.name, source.fields)): parts(source.fields)}
    elif ours and not theirs and (part := next((p for p in merger.parts if parts(p.source.fields)), None)):
        name = plain(unique_name(ours.name, {*merger.fields, *part.source.fields}))
        part.plan.joined = {name: parts(part.source.fields)}
        part.plan.columns.append(ColumnPlan(column=name))
        merger.revise()


def settle_dates(
    merger: Merger, own: Fields, pairs: pl.DataFrame, orders: dict[str, DateOrder], used: set[str]
) -> Fields:
    """Read dates such as 03/04/2021 in the order in which they agree with the other side's. It gives ours, so read."""
    settled = {}
    for target in [f for name, f in merger.fields.items() if name not in used]:
        for ours in own.values():
            text, dates = (ours, target) if ours.is_text else (target, ours)
            if not (text.is_text and dates.is_date and target.likeness(ours)):
                continue
            sides = (pairs["right"], pairs["left"]) if text is ours else (pairs["left"], pairs["right"])
            if (order := _order(text, dates, *sides)) is None:
                continue
            if text is ours:
                orders[ours.name] = order
                settled[ours.name] = converted(ours, ColumnPlan(column="", date_order=order), None, ours.name)
                continue
            for part in merger.parts:
                for entry in part.plan.columns:
                    if entry.enabled and (entry.into or entry.column) == plain(target.name):
                        entry.date_order = order
            merger.revise()
    return settled


def _order(text: Field, dates: Field, rows: pl.Series, others: pl.Series) -> DateOrder | None:
    if not all(map(looks_like_day, text.values.drop_nulls().head(20))):
        return None
    fits: dict[DateOrder, float] = {}
    for order in get_args(DateOrder):
        read = Field(text.name, read_dates(text.values, order))
        if read.values.count() == text.values.count():
            fits[order] = agreement(at(read, rows), at(dates, others)).equal if len(rows) else overlap(read, dates)
    best, second = [*sorted(fits.values(), reverse=True), 0, 0][:2]
    enough = best >= 0.5 and best > second if len(rows) else best >= 0.3 and best >= 2 * second
    return max(fits, key=fits.__getitem__) if enough else None


def by_month(merger: Merger, source: Source, plan: SourcePlan, own: Fields) -> tuple[Fields, Fields]:
    """The two sides to choose a key from. If one is by month and the other by day, the days' months stand in."""
    sides = dict(merger.fields), dict(own)
    dated = [
        [f for f in side.values() if f.is_date and not is_lasting(f.name) and "updated" not in f.words]
        for side in sides
    ]
    if any(len(found) != 1 for found in dated):
        return sides
    dates = [found[0] for found in dated]
    monthly = [(f.values.dt.day() == 1).all() and (len(f.distinct) > 1 or "month" in f.words) for f in dates]
    if sum(monthly) != 1:
        return sides
    daily = monthly.index(False)
    days, months = dates[daily], dates[1 - daily]
    made = Field(unique_name("month", sides[daily]), days.values.cast(pl.Date).dt.month_start(), stands_for=months.name)
    giver = source if daily else merger.parts[0].source
    typed = days.name in giver.fields and giver.fields[days.name].is_date
    if not (typed and months.words <= {"month", "year", "period", "date"} and overlap(made, months) >= 0.5):
        return sides
    if daily:
        plan.months = {plain(made.name): plain(days.name)}
        own[made.name] = with_made(source, plan)[made.name]
    else:
        merger.parts[0].plan.months |= {plain(made.name): plain(days.name)}
        merger.parts[0].plan.columns.append(ColumnPlan(column=plain(made.name)))
        merger.revise()
        made = replace(merger.fields[made.name], stands_for=months.name)
    del sides[daily][days.name]
    sides[daily][made.name] = made
    return sides
