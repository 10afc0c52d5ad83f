"""`parse_date`."""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import Field, field_validator

from assay.core.effects import Batch, Output, Transform, Watch
from assay.core.errors import AssayError
from assay.core.names import plain
from assay.core.notation.conventions import Conventions, DateOrder, short_years
from assay.core.notation.dates import (
    DateEvidence,
    DatePlan,
    replayed_plan,
    settle_order,
    survey_dates,
    to_dates,
    with_form,
)
from assay.core.notation.formats import by_format, format_dtype, format_order, format_precision
from assay.core.notation.texts import as_text
from assay.core.selectors import Accepts
from assay.core.table import Table
from assay.steps.parse.base import ParseStep, is_text, texts_of


@dataclass(frozen=True)
class Dates:
    plan: DatePlan | None
    """None if the column holds dates already."""
    precision: Literal["year", "month"] | None = None
    shown: DateOrder | None = None
    """The order that the training values proved."""
    format: str | None = None
    written: str | None = None
    """Reading typed the column otherwise than the step says. This format gives back its text."""
    watched: bool = False
    """Only some of its dates lack a day."""


class ParseDate(ParseStep):
    """Reads dates and times in mixed spellings, Excel serials and partial dates. Dates in the year 9999 are blanked."""

    order: DateOrder | None = Field(None, description="How to read 03/04/2021. By default the values show it.")
    format: str | None = Field(
        None, description="A strftime pattern, such as %d%m%y, for a spelling that is not known."
    )
    last_year: int | None = Field(
        None, ge=1099, le=9998, description="The latest year that two digits stand for. By default, ten years from now."
    )

    accepts = Accepts("text, numbers or dates", lambda c: is_text(c) or c.is_number or c.kind == "date", is_text)
    example: ClassVar[dict[str, Any]] = {"columns": ["paid"], "order": "dmy"}

    @field_validator("format")
    @classmethod
    def _usable(cls, format: str | None) -> str | None:
        if format is not None and not re.search("%[-_0]?[YyFDsHIRTc+]", format):
            raise ValueError("it must be a strftime pattern with a year or an hour, such as %d/%m/%Y")
        return format

    @property
    def _order(self) -> DateOrder | None:
        return self.order or (format_order(self.format) if self.format else None)

    def fit(self, table: Table, columns: list[str]) -> dict[str, Dates]:
        state = {name: self._typed(name, table) for name in columns if table.schema[name].dtype.is_temporal()}
        texts = texts_of(table, [name for name in columns if name not in state], dates=True)
        evidence, file = _surveyed(texts, replace(table.conventions, last_year=self._last_year(table)))
        for name, found in evidence.items():
            counts = found.counts
            parsed = max(counts["dates"], counts["times"]) + counts["placeholder"]
            if self.format:
                parsed = _matching(texts[name], self.format, file.last_year)
            elif not isinstance(self.columns, list):
                parsed = max(counts["written"], counts["times"])
            if self.takes(name, parsed, counts["values"], table):
                state[name] = self._fitted(name, found, file)
            if name in state and (counts["short"] or "%y" in (self.format or "")):
                table.note(f"Two-digit years are read as {short_years(file.last_year)}.")
            if name in state and 0 < counts["zoned"] < counts["dates"]:
                table.note(f'Times without a zone are taken as UTC in "{plain(name)}".')
        return state

    def _last_year(self, table: Table) -> int:
        return self.last_year or table.conventions.last_year

    def _typed(self, name: str, table: Table) -> Dates:
        file, column = table.conventions, table.schema[name]
        read = file.orders.get(name)
        if (read and self._order not in (None, read)) or (name in file.short and self.last_year):
            plan = DatePlan(self._order or read or "any", column.dtype, self._last_year(table))
            return Dates(plan, written=_as_read(name, file))
        return Dates(None, column.precision)

    def _fitted(self, name: str, evidence: DateEvidence, file: Conventions) -> Dates:
        order = self._order or ("any" if self.format else settle_order(evidence, file))
        if order is None:
            raise AssayError(
                f'column "{plain(name)}": its dates can be read in more than one order. '
                "Set `order` to dmy, mdy or ymd, or pass --date-order."
            )
        if self.format:
            plan = DatePlan(order, format_dtype(self.format), file.last_year)
            return Dates(plan, format_precision(self.format), evidence.order, self.format)
        plan = DatePlan(order, evidence.dtype(), file.last_year)
        return Dates(plan, evidence.precision, evidence.order, watched=_mixed(evidence, evidence.precision))

    def adapt(self, state: dict[str, Dates], table: Table, columns: list[str]) -> dict[str, Dates]:
        plans = {name: plan for name in columns if name in state and (plan := state[name].plan)}
        adapted = dict(state)
        for name in [name for name in plans if state[name].written]:
            adapted[name] = state[name] if _as_read(name, table.conventions) == state[name].written else Dates(None)
            del plans[name]
        last_year = next((plan.last_year for plan in plans.values()), table.conventions.last_year)
        texts = texts_of(table, plans, dates=True)
        evidence, file = _surveyed(texts, replace(table.conventions, last_year=last_year))
        for name, found in evidence.items():
            old, plan = state[name], plans[name]
            # Only an option, or a proof that training did not have, outweighs the recipe.
            insists = not self._order or (not file.order_given and found.order in (None, old.shown, self._order))
            if old.format and insists and name not in file.typed and _matching(texts[name], old.format, last_year):
                continue
            said = replace(file, order=self._order, order_given=True) if insists and self._order else file
            plan = replayed_plan(name, found, said, plan.order, plan.dtype)
            adapted[name] = replace(old, plan=plan, format=None, watched=_mixed(found, old.precision))
        return adapted

    def apply(self, state: dict[str, Dates], batch: Batch) -> Transform:
        outputs, watch = [], []
        for name in filter(state.__contains__, batch.columns):
            dates, values = state[name], batch.frame[name]
            if dates.plan:
                zone = "%:z" if getattr(values.dtype, "time_zone", None) else ""
                clock = f" %T%.f{zone}" if values.dtype == pl.Datetime else ""
                text = values.dt.to_string(dates.written + clock) if dates.written else as_text(values)
                values = (
                    by_format(text, dates.format, dates.plan.last_year) if dates.format else to_dates(text, dates.plan)
                )
                if dates.watched:
                    watch.append(
                        Watch(
                            name,
                            with_form(text, "month", "year"),
                            "partial",
                            "without a day, placed at the start of the period",
                        )
                    )
            if values.dtype != pl.Time:
                values = values.set(~values.dt.year().is_between(2, 9998).fill_null(True), None)
            outputs.append(Output(name, values, {"precision": dates.precision}))
        blanked = "not a date or time in its column's notation"
        return Transform("the date or time that the text stands for", outputs, blanked=blanked, watch=watch)

    def learned(self, state: dict[str, Dates]) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "column": name,
                "read as": dates.format or (dates.plan.order if dates.plan else "typed already"),
                "two-digit years": short_years(dates.plan.last_year) if dates.plan else "",
                "precision": dates.precision or "",
            }
            for name, dates in state.items()
        )


def _surveyed(texts: dict[str, pl.DataFrame], file: Conventions) -> tuple[dict[str, DateEvidence], Conventions]:
    evidence = {name: survey_dates(counts, file.last_year) for name, counts in texts.items()}
    return evidence, file.agreeing(orders=[found.vote for found in evidence.values()])


def _matching(counts: pl.DataFrame, format: str, last_year: int) -> int:
    return int(counts["count"].filter(by_format(counts["value"], format, last_year).is_not_null()).sum())


def _mixed(evidence: DateEvidence, precision: str | None) -> bool:
    """Whether some dates lack a day, and the column's precision does not describe them all."""
    return evidence.precision is not None and evidence.counts[precision or ""] < evidence.counts["dates"]


def _as_read(name: str, file: Conventions) -> str:
    """A format that spells a typed column's dates with the doubts that their text had."""
    fields = {"d": "%d", "m": "%m", "y": "%y" if name in file.short else "%Y"}
    order = file.orders.get(name)
    return "/".join(fields[letter] for letter in order) if order else f"%d %b {fields['y']}"
