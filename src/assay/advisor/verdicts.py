"""Whether a column of text holds numbers, dates or answers, and how sure that is."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice
from typing import Any

import polars as pl

from assay.core.notation.booleans import ANSWERS, CODINGS, to_booleans
from assay.core.notation.conventions import MARK_NAMES, ORDER_NAMES, Conventions, Mark, short_years
from assay.core.notation.dates import DateEvidence, DatePlan, settle_order, survey_dates, to_dates, with_form
from assay.core.notation.days import looks_like_day, read_day
from assay.core.notation.measures import looks_like_measure, survey_units, terms_of
from assay.core.notation.missing import is_marker, without_markers
from assay.core.notation.names import (
    named_like_birth,
    named_like_code,
    named_like_date,
    named_like_span,
    named_like_time,
)
from assay.core.notation.numbers import (
    NumberEvidence,
    NumberPlan,
    looks_like_amount,
    quantities,
    settle_mark,
    survey_numbers,
    to_numbers,
)
from assay.core.notation.texts import NARROW, as_text, tally
from assay.core.notation.units import is_currency, known_unit
from assay.core.table import Table
from assay.core.wording import listing
from assay.steps.parse.base import text_tallies

MOSTLY = 0.6
"""A column with fewer values that parse is one of labels."""
_PEEK = 50
_CLOCK = re.compile(r"\s*\d\d?:\d\d")
_PADDED = re.compile("0[0-9]")
_SURE_TIME = r"(?i)[0-9] ?[ap]\.?m?\.?\s*$|^\s*0[0-9][:.]|^\s*[0-9]+[:.][0-9]{2}[:.][0-9]{2}"


@dataclass(frozen=True)
class Verdict:
    """What a parse step would make of a column."""

    step: str
    what: str
    """A plural noun phrase, such as "amounts in $"."""
    texts: pl.DataFrame
    """`value`, `count`, and whether it is `parsed`; without markers."""
    doubt: str | None = None
    """A sentence on why the step can only be suggested."""
    parameters: dict[str, Any] = field(default_factory=dict)
    unit: str | None = None
    markers: dict[str, int] = field(default_factory=dict)

    @property
    def values(self) -> int:
        return int(self.texts["count"].sum())

    @property
    def parsed(self) -> int:
        return int((self.texts["count"] * self.texts["parsed"]).sum())

    @property
    def unparsed(self) -> list[str]:
        return self.texts["value"].filter(~self.texts["parsed"]).to_list()


def judge(table: Table, sample: pl.DataFrame, names: list[str]) -> dict[str, Verdict]:
    """The verdict on each of these columns that has one. A glance at the sample decides which get a full count."""
    guesses = {name: guess for name in names if (guess := _guess(sample[name]))}
    dated = [name for name in guesses if guesses[name] == "date"]
    tallies = {name: without_markers(texts) for name, texts in text_tallies(table, list(guesses), dated).items()}
    file = table.conventions
    numbers = {name: survey_numbers(tallies[name][0]) for name in guesses if guesses[name] == "number"}
    dates = {name: survey_dates(tallies[name][0], file.last_year) for name in dated}
    file = file.agreeing([found.vote for found in numbers.values()], [found.vote for found in dates.values()])
    verdicts = {}
    for name, (texts, markers) in tallies.items():
        if name in numbers:
            verdict = _numbers(name, texts, numbers[name], file)
        else:
            verdict = _dates(name, texts, dates[name], file) if name in dates else _answers(texts)
        if verdict and verdict.parsed >= MOSTLY * verdict.values > 0:
            verdicts[name] = replace(verdict, markers=markers)
    return verdicts


def may_be_values(labels: list[str]) -> bool:
    """Whether a column of just these labels in ASCII could get a verdict."""
    return any(map(str.isdigit, "".join(labels))) or _mixes_answers(labels)


def _mixes_answers(labels: Iterable[str]) -> bool:
    """Only a mix of codings is worth a step, and single letters alone may be other codes."""
    words = {text.strip().lower() for text in labels} & ANSWERS.keys()
    if len(words) < 2:
        return False
    codings = [coding for coding in CODINGS if not words.isdisjoint(coding)]
    sure = any(len(word) > 1 and word.isalpha() for word in words) or all(words.issuperset(c) for c in codings)
    return len(codings) > 1 and sure


def _guess(values: pl.Series) -> str | None:
    """What a few values suggest that the column may be. Most columns of labels are dismissed here, cheaply."""
    some = [text.translate(NARROW) for text in _glance(values)]
    words, enough = [text.strip().lower() for text in some], 0.4 * len(some)
    if sum(word in ANSWERS for word in words) > len(some) / 2 and any(w in ANSWERS and w.isalpha() for w in words):
        return "answer"
    if sum(any(map(str.isdigit, word)) for word in words) <= enough:
        return None
    bare = [word for word in words if word.replace(".", "", 1).isdigit()]
    others = Counter(word for word in words if word not in bare)
    written = sum(times for w, times in others.items() if looks_like_day(w) or _CLOCK.match(w) or read_day(w, 2000))
    if written >= 0.15 * len(some) or named_like_date(values.name):
        counts = survey_dates(tally(pl.Series(some)), 2000).counts
        if max(counts["dates"], counts["times"]) + counts["placeholder"] > enough:
            return "date"
    if len(bare) > enough and (named_like_code(values.name) or any(map(_PADDED.match, bare))):
        return None
    amounts = sum(times for text, times in Counter(some).items() if looks_like_amount(text) or looks_like_measure(text))
    return "number" if amounts > enough else None


def _glance(values: pl.Series) -> list[str]:
    """A few values that are not markers, from all over the column."""
    present = values.drop_nulls()
    some = [text for text in as_text(present.gather_every(1 + len(present) // _PEEK)) if not is_marker(text)]
    if len(some) >= min(len(present), _PEEK) / 5:
        return some
    return list(islice((text for text in present.unique(maintain_order=True) if not is_marker(text)), _PEEK))


def _answers(texts: pl.DataFrame) -> Verdict | None:
    if not _mixes_answers(texts["value"]):
        return None
    texts = texts.with_columns(parsed=to_booleans(texts["value"]).is_not_null())
    doubt = None if texts["parsed"].all() else "The others may be answers in their own right."
    return Verdict("parse_boolean", "yes or no in mixed codings", texts, doubt)


def _dates(name: str, texts: pl.DataFrame, evidence: DateEvidence, file: Conventions) -> Verdict | None:
    counts, order, values = evidence.counts, settle_order(evidence, file), texts["value"]
    if evidence.is_time:
        if named_like_span(name) or not (named_like_time(name) or values.str.contains(_SURE_TIME).any()):
            return None
        parsed = to_dates(values, DatePlan("any", pl.Time(), file.last_year)).is_not_null()
        return Verdict("parse_date", "times of day", texts.with_columns(parsed=parsed))
    seasons = counts["season"] == counts["dates"] and texts.height > 1  # 2006-07, 2007-08
    if (
        seasons
        or (named_like_code(name) and not named_like_date(name))
        or 2 * counts["far"] > counts["dates"] > counts["written"]
    ):
        return None

    def readable(*orders: Any) -> pl.Series:
        if counts["dates"] == counts["values"] and (len(orders) > 1 or evidence.fits(orders[0])):
            return pl.repeat(True, texts.height, eager=True)
        found = [to_dates(values, DatePlan(o, pl.Date(), file.last_year)).is_not_null().alias(o) for o in orders]
        return pl.DataFrame(found).select(pl.any_horizontal(pl.all())).to_series() | with_form(values, "placeholder")

    century = {"last_year": date.today().year} if counts["short"] and named_like_birth(name) else {}
    what = "dates" + (f", {ORDER_NAMES[order]}" if order and order != "any" else "")
    what += ", each in the only order that it can have" if order == "any" and counts["ordered"] else ""
    what += (
        f", with two-digit years read as {short_years(century.get('last_year', file.last_year))}"
        if counts["short"]
        else ""
    )
    what += ", some being Excel serials" if 0 < counts["serial"] < counts["dates"] else ""
    what += f", to the {evidence.precision}" if evidence.precision else ""
    parsed = readable(order) if order else readable(*ORDER_NAMES)
    verdict = Verdict("parse_date", what, texts.with_columns(parsed=parsed), parameters=century)
    if order is None:
        both = counts["dmy"] and counts["mdy"]
        cause = "Some are day first and some month first" if both else "They can be read in more than one order"
        doubt = f"{cause}, so they stay as typed. Check `order` and enable the step, or pass --date-order."
        likelier = "mdy" if counts["mdy"] > counts["dmy"] else "dmy"
        return replace(verdict, doubt=doubt, parameters={"order": likelier, **century})
    if 0 < counts["zoned"] < counts["dates"]:
        return replace(verdict, doubt="Only some have a time zone; the step would take the rest as UTC.")
    if not (counts["written"] or counts["digits"] or counts["month"]):
        return replace(verdict, doubt="They may be plain numbers, not years or Excel serials.")
    return verdict


def _numbers(name: str, texts: pl.DataFrame, evidence: NumberEvidence, file: Conventions) -> Verdict | None:
    counts, unit = evidence.counts, evidence.unit
    if unit != evidence.sure_unit or (unit is None and _codes(name, texts, evidence)):
        return None
    settled = settle_mark(evidence, file)
    mark: Mark = settled or ("," if file.delimiter == ";" else ".")
    all_parse = counts["numbers"] == counts["values"] and not counts["," if mark == "." else "."]
    if all_parse and list(evidence.by_unit) in ([], [unit]):
        texts = texts.with_columns(parsed=True)
    else:
        texts = texts.with_columns(parsed=to_numbers(texts["value"], NumberPlan(mark, unit, False)).is_not_null())
    what = "numbers" if unit is None else "percentages" if unit == "%" else f"amounts in {unit}"
    what += f" with {MARK_NAMES[mark]}" if settled == "," else ""
    verdict = Verdict("parse_number", what, texts, unit=unit)
    if not texts["parsed"].all() and (measures := _measures(texts, mark)) and measures.parsed > verdict.parsed:
        verdict = measures
    currencies = [symbol for symbol in evidence.by_unit if is_currency(symbol)]
    if len(currencies) > 1 and verdict.parsed < 0.95 * verdict.values:
        doubt = f"Two currencies never merge, so they stay as typed; the step would keep only those in {unit}."
        parsed = quantities(texts["value"], mark)["number"].is_not_null()
        return Verdict(
            "parse_number",
            f"amounts in {listing(currencies)}",
            texts.with_columns(parsed=parsed),
            doubt,
            {"unit": unit},
        )
    if settled is None:
        doubt = "The mark may be a decimal or a grouping mark, so they stay as typed. "
        doubt += "Check `decimal` and enable the step, or pass --decimal."
        return replace(verdict, doubt=doubt, parameters={"decimal": mark})
    if currencies and _lettered_codes(name, texts, evidence):
        return replace(verdict, doubt=f"The letters would be read as the currency {unit}, but they may start a code.")
    if counts["magnitude"] and not counts["sure magnitude"]:
        return replace(verdict, doubt="M and B would be read as millions and billions, but they may be part of a code.")
    if counts["percent"] and counts["bare share"] and not counts["bare"]:
        return replace(verdict, doubt="Those without % look like fractions, which would be on another scale.")
    return verdict


def _codes(name: str, texts: pl.DataFrame, evidence: NumberEvidence) -> bool:
    """Whether bare numbers are postal codes, phone numbers, ids or versions."""
    if evidence.code_like or named_like_code(name):
        return True
    counts = evidence.counts
    if counts["."] or counts[","] or evidence.open or counts["magnitude"] or counts["negative"]:
        return False
    lengths = texts["value"].filter(texts["value"].str.contains("^[0-9 ]+$")).str.len_bytes().unique()
    return len(lengths) == 1 and lengths[0] >= 5


def _lettered_codes(name: str, texts: pl.DataFrame, evidence: NumberEvidence) -> bool:
    """Whether values such as rs4988235 or CAD001 are codes. Amounts that are written so are mostly round."""
    values = texts["value"].filter(texts["parsed"]).str.strip_chars()
    if not values.str.contains("^[A-Za-z]+[0-9]+$").all():
        return False
    return evidence.code_like or named_like_code(name) or 2 * values.str.contains("(?:[05]|99)$").sum() < len(values)


def _measures(texts: pl.DataFrame, mark: Mark) -> Verdict | None:
    """Measures in several units of one dimension, which need no guess to convert."""
    if not any(survey_units(texts.filter(~pl.col("parsed")), mark)[0]):
        return None
    cells, _ = survey_units(texts, mark)
    known = [unit for word in cells if (unit := known_unit(word))]
    if not known or known[0].dimension == "money":
        return None
    units = [unit.symbol for unit in known if unit.dimension == known[0].dimension]
    terms = terms_of(texts["value"], mark)
    parsed = terms["number"].is_not_null() & terms["unit"].is_in(units if len(units) > 1 else [*units, ""])
    what = f"measures in {listing(units, 5, quote=False)}, which convert to {units[0]}"
    return Verdict("parse_unit", what, texts.with_columns(parsed=parsed.fill_null(False)), parameters={"to": units[0]})
