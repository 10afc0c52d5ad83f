"""Dates and times written as text: the evidence that a column gives, the notation that follows, and the conversion."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.notation.clock import CLOCK, read_clocks
from assay.core.notation.conventions import Conventions, DateOrder
from assay.core.notation.days import FIELDS, SECOND, read_day
from assay.core.notation.texts import described, narrowed, per_distinct
from assay.core.stored import DType

Order = DateOrder | Literal["any"]
"""With `any`, each value is read in the only way that it can be."""
ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_DAY = 86_400 * SECOND
_PER_UNIT = {"ms": 10**6, "us": 10**3, "ns": 1}


@dataclass(frozen=True)
class DateEvidence:
    """Counts of cells. Those of different batches add up."""

    counts: Counter[str] = field(default_factory=Counter)
    """`values`, the `dates` and `times` among them, and the cells with each trait that `survey_dates` names."""
    firsts: frozenset[int] = frozenset()
    """The first numbers of values like `21-03-04`."""
    lasts: frozenset[int] = frozenset()

    def __add__(self, other: DateEvidence) -> DateEvidence:
        return DateEvidence(self.counts + other.counts, self.firsts | other.firsts, self.lasts | other.lasts)

    @property
    def maybe_year_first(self) -> bool:
        """Whether every value can start with a short year, and the last number varies as a day does."""
        return self.counts["fits ymd"] == self.counts["ordered"] > 0 and len(self.lasts) > 2 * len(self.firsts)

    @property
    def order(self) -> DateOrder | None:
        """The order of nearly all the values that can be read only one way."""
        counts = self.counts
        if counts["ymd"] and counts["fits ymd"] >= 0.95 * counts["ordered"]:
            return "ymd"
        proofs = counts["dmy"] + counts["mdy"]
        return None if self.maybe_year_first else next((o for o in ORDERS[:2] if counts[o] > 0.9 * proofs), None)

    @property
    def vote(self) -> DateOrder | None:
        """The order, if the column is enough of a date column to speak for its file."""
        return self.order if self.counts["dates"] >= 0.95 * self.counts["values"] else None

    def fits(self, order: Order) -> bool:
        """Whether every date can be read in this order."""
        counts = self.counts
        if order == "ymd":
            return counts["fits ymd"] == counts["ordered"]
        return not (counts["open"] if order == "any" else counts["ymd"] + counts["mdy" if order == "dmy" else "dmy"])

    @property
    def is_time(self) -> bool:
        return self.counts["times"] > self.counts["dates"]

    @property
    def precision(self) -> Literal["year", "month"] | None:
        """That of the coarsest value."""
        return "year" if self.counts["year"] else "month" if self.counts["month"] else None

    def dtype(self, *, keep_midnight: bool = False) -> pl.DataType:
        """The type that holds every value."""
        counts = self.counts
        if self.is_time:
            return pl.Time()
        if not (counts["timed" if keep_midnight else "past midnight"] or counts["zoned"]):
            return pl.Date()
        return pl.Datetime("ns" if counts["nanos"] and not counts["far"] else "us", "UTC" if counts["zoned"] else None)


@dataclass(frozen=True)
class DatePlan:
    """How to read a column. A value in another order does not parse."""

    order: Order
    dtype: DType
    last_year: int
    """The end of the hundred years in which a two-digit year falls."""


def survey_dates(counts: pl.DataFrame, last_year: int) -> DateEvidence:
    """The evidence in a tally (`value`, `count`) of text that holds no missing markers."""
    fixed, dmy, mdy, ymd, form, clock = map(pl.col, ("fixed", "dmy", "mdy", "ymd", "form", "clock"))
    parts = _parts(counts["value"], last_year).with_columns(counts["count"], day=pl.coalesce(fixed, dmy, mdy, ymd))
    day, dated = pl.col("day"), pl.col("day").is_not_null()
    traits = {
        "dates": dated,
        "times": pl.col("time").is_not_null(),
        "ordered": dated & fixed.is_null(),
        "dmy": dmy.is_not_null() & mdy.is_null(),
        "mdy": mdy.is_not_null() & dmy.is_null(),
        "ymd": ymd.is_not_null() & dmy.is_null() & mdy.is_null(),
        "open": dmy != mdy,
        "fits ymd": ymd.is_not_null(),
        "short": pl.col("short"),
        "timed": dated & clock.is_not_null(),
        "past midnight": dated & (clock > 0),
        "nanos": clock % 1000 != 0,
        "far": ~day.dt.year().is_between(1678, 2261),
        "zoned": dated & pl.col("offset").is_not_null(),
        "season": (form == "month") & ((day.dt.year() + 1) % 100 == day.dt.month()),
    } | {name: form == name for name in ("written", "digits", "serial", "month", "year", "placeholder")}
    found = parts.select(**{name: (pl.col("count") * has).sum() for name, has in traits.items()}).row(0, named=True)
    short = parts["ymd"].drop_nulls().unique()
    return DateEvidence(
        +Counter(found | {"values": counts["count"].sum()}), frozenset(short.dt.year()), frozenset(short.dt.day())
    )


def settle_order(evidence: DateEvidence, file: Conventions, stored: Order | None = None) -> Order | None:
    """A column's order, or None if it stays open.

    The user's word comes first, then the column's own values, the file's other columns, and the order `stored` at fit.
    """
    counts = evidence.counts
    if evidence.is_time or not counts["ordered"]:
        return "any"
    # Year first says nothing of values that end with a year.
    known = [order for order in (file.order, stored) if order != "any" and (order != "ymd" or counts["fits ymd"])]
    if file.order_given and file.order in known:
        return file.order
    if evidence.order:
        return evidence.order
    if not (counts["open"] or evidence.maybe_year_first):
        return "any"
    disproved = {"dmy": counts["mdy"], "mdy": counts["dmy"]}
    return next((order for order in known if order and not disproved.get(order)), None)


def replayed_plan(
    name: str, evidence: DateEvidence, file: Conventions, stored: Order | None, fitted: pl.DataType
) -> DatePlan:
    """The plan for a new file's column, which has to be read somehow. Dates widen if the file has times of day."""
    order = settle_order(evidence, file, stored)
    if order is None and evidence.counts["dmy"] and evidence.counts["mdy"]:
        order = stored or "any"
    if order is None:
        raise AssayError(
            f'column "{plain(name)}": its dates can be read in more than one order, and the training file does not '
            "settle it. Pass --date-order dmy, mdy or ymd."
        )
    widened = fitted == pl.Date and evidence.counts["past midnight"]
    return DatePlan(order, pl.Datetime("us") if widened else fitted, file.last_year)


def to_dates(text: pl.Series, plan: DatePlan) -> pl.Series:
    """The dates or times that the texts stand for; missing where one does not parse.

    A value with a zone keeps its instant if the plan's type has a zone, and otherwise its time on the clock.

    >>> to_dates(pl.Series(["15/03/21", "2022-03-04", "03/15/21"]), DatePlan("dmy", pl.Date(), 2035)).to_list()
    [datetime.date(2021, 3, 15), datetime.date(2022, 3, 4), None]
    """
    return per_distinct(text, lambda distinct: _parts(distinct, plan.last_year).select(_value(plan)).to_series())


def with_form(text: pl.Series, *forms: str) -> pl.Series:
    """Whether each text is written in one of these forms of a `Day`."""
    return per_distinct(text, lambda distinct: _parts(distinct, 2000)["form"].is_in(forms)).fill_null(False)


def _value(plan: DatePlan) -> pl.Expr:
    if plan.dtype == pl.Time:
        return pl.col("time").cast(pl.Time)
    only = pl.when((pl.col("dmy") != pl.col("mdy")).fill_null(False).not_()).then(pl.coalesce(ORDERS))
    day = pl.coalesce("fixed", only if plan.order == "any" else plan.order)
    if not isinstance(plan.dtype, pl.Datetime):
        return day
    unit, zone = plan.dtype.time_unit, plan.dtype.time_zone
    if unit == "ns":
        day = pl.when(day.dt.year().is_between(1678, 2261)).then(day)
    ticks = day.cast(pl.Int64) * (_DAY // _PER_UNIT[unit]) + pl.col("clock").fill_null(0) // _PER_UNIT[unit]
    if zone is None:
        return ticks.cast(pl.Datetime(unit))
    instant = (ticks - pl.col("offset") // _PER_UNIT[unit]).cast(pl.Datetime(unit, "UTC")).dt.convert_time_zone(zone)
    local = ticks.cast(pl.Datetime(unit)).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return pl.coalesce(instant, local)


def _parts(text: pl.Series, last_year: int) -> pl.DataFrame:
    """The fields of each text's `Day`, its `clock` and `offset`, and its `time` if that is all that it holds.

    Timestamps hardly repeat, but their days and their times do, so the two are read apart.
    """
    text = narrowed(text)
    clocks = text.str.extract(CLOCK, 0) if text.str.contains(":", literal=True).any() else text.clear(len(text))
    rest = text.str.replace(CLOCK, " ") if clocks.null_count() < len(text) else text
    parts = described(rest, lambda day: read_day(day, last_year), FIELDS).hstack(read_clocks(clocks))
    form, clock, nanos = pl.col("form"), pl.col("clock"), pl.col("nanos")
    has_clock = pl.lit(clocks.is_not_null())
    takes_clock = (form == "written") | (nanos.is_null() & form.is_in(["digits", "absent", "placeholder"]))
    valid = ~has_clock | (clock.is_not_null() & takes_clock)
    dotted = pl.lit(text.str.contains(r"^\s*[0-9]{1,2}\.[0-9]{2}\.[0-9]{2}\s*$"))
    alone = ((form == "absent") | dotted) & pl.col("offset").is_null()
    return parts.select(
        *(pl.when(valid).then(name) for name in ("fixed", *ORDERS, "form", "short", "offset")),
        clock=pl.when(valid & ~dotted).then(pl.coalesce(clock, nanos)),
        time=pl.when(valid & alone).then(pl.coalesce(clock, nanos)),
    )
