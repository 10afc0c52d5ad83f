"""From the evidence of a whole file to the type and the notation of each column."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import polars as pl

from assay.core.errors import UsageError
from assay.core.notation.booleans import ANSWERS, spellings
from assay.core.notation.conventions import MARK_NAMES, ORDER_NAMES, Conventions, Mark, short_years
from assay.core.notation.dates import DatePlan, replayed_plan, settle_order
from assay.core.notation.missing import ANYWHERE
from assay.core.notation.numbers import NumberPlan, replayed_mark, settle_mark
from assay.core.wording import listing
from assay.io.loaded import Expected, Reading
from assay.io.values.evidence import Evidence


@dataclass(frozen=True)
class Plan:
    """How a column gets its type. Its `markers` become missing unannounced; any other loss is logged."""

    dtype: pl.DataType
    notation: NumberPlan | DatePlan | None = None
    markers: frozenset[str] = frozenset()


def starting_conventions(
    frame: pl.DataFrame, reading: Reading, expected: Expected | None, text: Collection[str]
) -> Conventions:
    """What is known from the options and the source's own types, before any value is seen."""
    decimal, order = reading.options.decimal, reading.options.date_order
    if decimal not in (None, ".", ","):
        raise UsageError(f'the decimal mark is "." or ",", not "{decimal}".')
    if order not in (None, *ORDER_NAMES):
        raise UsageError(f'the date order is dmy, mdy or ymd, not "{order}".')
    mark: Mark | None = None if decimal is None else "," if decimal == "," else "."
    found = Conventions(mark, mark is not None, order, order is not None, reading.delimiter, untyped=bool(text))
    if expected is None:
        return found
    untyped = set(text)
    typed = [name for name, dtype in frame.schema.items() if dtype != pl.String and name not in untyped]
    return replace(found, typed=typed, last_year=expected.reading.conventions.last_year)


def decide(
    evidence: Mapping[str, Evidence], reading: Reading, expected: Expected | None
) -> tuple[dict[str, Plan], Reading]:
    """The plan of each column, and `reading` with each guess noted. `reading.conventions` is the starting point."""
    file = reading.conventions.agreeing(
        [e.numbers.vote for e in evidence.values()], [e.dates.vote for e in evidence.values()]
    )
    plans = {}
    for name, found in evidence.items():
        fitted = expected.schema[name].dtype if expected and name in expected.schema else pl.Null()
        if expected and fitted != pl.Null:
            plans[name] = _as_fitted(name, found, file, fitted, expected.reading.conventions)
        else:
            plans[name] = _lossless(found, file)
    file = _with_guesses(file, evidence, plans)
    return plans, replace(reading, conventions=file, notes=[*reading.notes, *_notes(file, evidence, plans)])


def _text(evidence: Evidence) -> Plan:
    return Plan(pl.String(), markers=frozenset(text for text in evidence.markers if text.strip() in ANYWHERE))


def _lossless(evidence: Evidence, file: Conventions) -> Plan:
    numbers, dates, text = evidence.numbers, evidence.dates, _text(evidence)
    if not evidence.values:
        return Plan(pl.Null(), markers=text.markers) if text.markers == evidence.markers else text
    if numbers.counts["plain"] == evidence.values and not numbers.code_like and (mark := settle_mark(numbers, file)):
        other = "," if mark == "." else "."
        if not (numbers.counts[other] or numbers.counts[f"open{other}"]):
            whole = numbers.whole(mark) and not numbers.counts["exponent"]
            return Plan(pl.Int64() if whole else pl.Float64(), NumberPlan(mark, None, whole), evidence.markers)
    counts, order = dates.counts, settle_order(dates, file)
    if counts["dates"] == counts["written"] == counts["values"] and order and not dates.is_time:
        # Mixed spellings, and zones on only some values, are left to parse_date, which says what it assumes.
        alike = counts["ordered"] in (0, counts["dates"]) and counts["zoned"] in (0, counts["dates"])
        if alike and dates.fits(order):
            dtype = dates.dtype(keep_midnight=True)
            return Plan(dtype, DatePlan(order, dtype, file.last_year), evidence.markers)
    return text


def _as_fitted(name: str, evidence: Evidence, file: Conventions, fitted: pl.DataType, old: Conventions) -> Plan:
    if fitted.is_temporal():
        dates = replayed_plan(name, evidence.dates, file, old.orders.get(name) or old.order, fitted)
        return Plan(dates.dtype, dates, evidence.markers)
    if not fitted.is_numeric():
        return Plan(fitted, markers=evidence.markers) if fitted == pl.Boolean else _text(evidence)
    numbers, counts = evidence.numbers, evidence.numbers.counts
    stored = file.inherited(old.marks.get(name) or old.decimal, old.delimiter)
    mark = replayed_mark(numbers, file, stored, whole=fitted.is_integer())
    whole = fitted.is_integer() and numbers.whole(mark, as_written=False)
    magnitudes = counts["sure magnitude"] > 0 or counts["magnitude"] > counts["numbers"] / 2
    plan = NumberPlan(mark, numbers.sure_unit, whole, magnitudes)
    return Plan(fitted if whole or not fitted.is_integer() else pl.Float64(), plan, evidence.markers)


def _with_guesses(file: Conventions, evidence: Mapping[str, Evidence], plans: Mapping[str, Plan]) -> Conventions:
    marks, orders, answers = {}, {}, {}
    for name, plan in plans.items():
        found, notation = evidence[name], plan.notation
        if isinstance(notation, NumberPlan) and (found.numbers.open or found.numbers.mark):
            marks[name] = notation.decimal
        elif isinstance(notation, DatePlan) and notation.order != "any":
            orders[name] = notation.order
        elif 0 < len(spelt := {ANSWERS[word.lower()]: word for word in found.answers}) == len(found.answers):
            answers[name] = spellings(spelt)
    short = [name for name, plan in plans.items() if plan.notation and evidence[name].dates.counts["short"]]
    return replace(file, marks=marks, orders=orders, short=short, answers=answers)


def _notes(file: Conventions, evidence: Mapping[str, Evidence], plans: Mapping[str, Plan]) -> list[str]:
    guesses: dict[str, list[str]] = defaultdict(list)
    for name, plan in plans.items():
        numbers, dates, notation = evidence[name].numbers, evidence[name].dates, plan.notation
        made = []
        if shown := sorted({text.strip() for text in plan.markers} - {""}):
            made.append(f"Read {listing(shown)} as missing")
        if isinstance(notation, NumberPlan):
            grouped = numbers.counts["open," if notation.decimal == "." else "open."]
            doubted = numbers.open and not numbers.mark and file.delimiter == ";"
            if name in file.marks and (notation.decimal == "," or grouped or doubted):
                made.append(f"Read numbers with {MARK_NAMES[notation.decimal]}")
            made += [f"Read amounts in {notation.unit} as plain numbers"] if notation.unit else []
        if isinstance(notation, DatePlan):
            made += [f"Read dates {ORDER_NAMES[file.orders[name]]}"] if name in file.orders else []
            made += [f"Read two-digit years as {short_years(file.last_year)}"] if name in file.short else []
            made += (
                ["Converted times with zones to UTC"]
                if dates.counts["zoned"] and plan.dtype == pl.Datetime("us", "UTC")
                else []
            )
        for guess in made:
            guesses[guess].append(name)
    return [f"{guess} in {listing(names)}." for guess, names in guesses.items()]
