"""What the values of each column show about its type. The evidence of different batches adds up."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

import polars as pl

from assay.core.notation.booleans import ANSWERS
from assay.core.notation.dates import DateEvidence, survey_dates
from assay.core.notation.days import looks_like_day
from assay.core.notation.missing import ANYWHERE, always_missing, is_marker, without_markers
from assay.core.notation.names import named_like_code
from assay.core.notation.numbers import NumberEvidence, survey_numbers
from assay.core.notation.texts import tally
from assay.io.values.casts import Cast, cast_columns, form_of, holds_integers

_PEEK = 24
_PLAIN = re.compile(
    r"^\s*[-+]?(?:(?:(?:0|[1-9][0-9]{0,18})(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))\s*$"
)
_AMOUNT = re.compile(r"\D{0,5}[0-9][0-9 ]*[.,][0-9., ]+\D{0,8}")
_WITNESSED = 1_000
"""A column that stays text speaks for its file's notation with this many values."""
_MOST_WITNESSES = 20
"""Columns of amounts stay text, but this many are asked for the file's decimal mark."""


@dataclass(frozen=True)
class Evidence:
    """Of one column of text."""

    numbers: NumberEvidence = field(default_factory=NumberEvidence)
    dates: DateEvidence = field(default_factory=DateEvidence)
    markers: frozenset[str] = frozenset()
    """The missing markers that it holds. Those that may be labels are looked for only among numbers and dates."""
    answers: frozenset[str] = frozenset()
    """The spellings of yes and no among its first values."""

    def __add__(self, other: Evidence) -> Evidence:
        both = (self.markers | other.markers, self.answers | other.answers)
        return Evidence(self.numbers + other.numbers, self.dates + other.dates, *both)

    @property
    def values(self) -> int:
        """It is 0 only if the column holds nothing but markers."""
        return self.numbers.counts["values"]


def gather(
    frame: pl.DataFrame,
    names: Collection[str],
    wanted: Mapping[str, pl.DataType],
    last_year: int,
    made: Mapping[str, Cast] | None = None,
) -> tuple[dict[str, Evidence], dict[str, Cast]]:
    """The evidence of some columns, and the casts that were made on the way, which `convert` can reuse.

    The columns are text, or numbers where numbers are `wanted` or a cast was `made` before. `wanted` holds the types
    of a fit, on replay.
    """
    made = made or {}
    found = {name: _of_cast(cast, wanted.get(name)) for name, cast in made.items()}
    found |= {name: _of_numbers(frame[name]) for name in names if name not in made and frame[name].dtype.is_numeric()}
    peeks = {name: _peek(frame[name]) for name in names if name not in found}
    casts = quick_casts(frame, {name: first for name, (first, _) in peeks.items()}, wanted)
    labels, witnesses = [], 0
    for name, (first, markers) in peeks.items():
        values, dtype = frame[name], wanted.get(name)
        if name in casts:
            found[name] = _of_cast(casts[name], dtype)
        elif not first:
            found[name] = Evidence(markers=markers)
        elif dtype is not None and (dtype.is_numeric() or dtype.is_temporal()):
            found[name] = _surveyed(values, _kind(dtype), last_year)
        elif dtype is None and all(map(_PLAIN.fullmatch, first)) and _all_plain(values):
            found[name] = _surveyed(values, "numbers", last_year)
        elif all(map(looks_like_day, first)):
            found[name] = _surveyed(values.drop_nulls().head(_WITNESSED), "dates", last_year)
            if dtype is None and found[name].dates.counts["dates"] == found[name].values:
                found[name] = _surveyed(values, "dates", last_year)
            else:
                labels.append(name)
        else:
            found[name] = _of_labels(first)
            if witnesses < _MOST_WITNESSES and any(map(_AMOUNT.fullmatch, first)):
                numbers = _surveyed(values.drop_nulls().head(_WITNESSED), "numbers", last_year).numbers
                del numbers.counts["plain"]
                found[name], witnesses = replace(found[name], numbers=numbers), witnesses + 1
            labels.append(name)
        if dtype is None and found[name].numbers.counts["fraction."] and _trailing_zeros(values):
            found[name] += Evidence(NumberEvidence(Counter(padded=1)))
    if labels:
        few = frame.select(_possible_markers(pl.col(name)).implode() for name in labels)
        # As one column: to filter the lists of each takes time and memory that grow with the square of their number.
        held = pl.concat(few.get_columns()).list.filter(always_missing(pl.element()))
        for name, markers in zip(labels, held.to_list(), strict=True):
            found[name] += Evidence(markers=frozenset(markers))
    return {name: found[name] for name in names}, {**made, **casts}


def quick_casts(
    frame: pl.DataFrame, first: Mapping[str, list[str]], wanted: Mapping[str, pl.DataType]
) -> dict[str, Cast]:
    """The lossless casts of the columns whose `first` values promise one, of a type that suits what is wanted."""
    forms = {}
    for name, values in first.items():
        dtype = wanted.get(name)
        form = form_of(values) if dtype != pl.String else None
        if form and (dtype is None or dtype == form.dtype or (dtype.is_numeric() and form.dtype.is_numeric())):
            forms[name] = form
    return cast_columns(frame, forms)


def first_values(values: pl.Series) -> list[str]:
    """A few values from the top of a column that are not missing markers."""
    return _peek(values)[0]


def _peek(values: pl.Series) -> tuple[list[str], frozenset[str]]:
    """`first_values`; and if there is none, the markers that make up the column."""
    if first := [text for text in values.head(_PEEK).to_list() if text is not None and not is_marker(text)]:
        return first, frozenset()
    if values.null_count() == len(values):
        return [], frozenset()
    present = values.drop_nulls()
    for texts in (present.head(_PEEK), present.unique(maintain_order=True)):
        if first := list(islice((text for text in texts if not is_marker(text)), _PEEK)):
            break
    return first, frozenset(() if first else texts)


def _kind(dtype: pl.DataType) -> str:
    return "dates" if dtype.is_temporal() else "numbers"


def _of(
    values: int, markers: Collection[str] = (), numbers: Counter[str] | None = None, dates: Counter[str] | None = None
) -> Evidence:
    other = Counter(values=values)
    return Evidence(NumberEvidence(numbers or other), DateEvidence(dates or other), frozenset(markers))


def _of_cast(cast: Cast, wanted: pl.DataType | None) -> Evidence:
    counts = cast.counts(uneven_matters=wanted is not None and wanted.is_integer())
    return _of(counts["values"], cast.markers, **{_kind(cast.form.dtype): counts})


def _possible_markers(text: pl.Expr) -> pl.Expr:
    # Trimming every cell would take twice as long as these tests, which leave few. White space sorts before "!".
    return text.filter(text.is_in(list(ANYWHERE)) | (text < "!") | text.str.ends_with(" ")).unique()


def _of_labels(first: list[str]) -> Evidence:
    return replace(_of(1), answers=frozenset(first if all(word.lower() in ANSWERS for word in first) else ()))


def _all_plain(values: pl.Series) -> bool:
    """A quick test that spares the survey of a long column of codes, or of numbers with a word among them."""
    others = values.filter(~values.str.contains(_PLAIN.pattern))
    return all(map(is_marker, others.head(_PEEK))) and all(map(is_marker, others.unique()))


def _of_numbers(values: pl.Series) -> Evidence:
    present = len(values) - values.null_count()
    traits = ["values", "numbers", "plain", *(() if holds_integers(values) else ["uneven."])]
    return _of(present, numbers=Counter(dict.fromkeys(traits, present)))


def _surveyed(values: pl.Series, kind: str, last_year: int) -> Evidence:
    counts, markers = without_markers(tally(values))
    rest = _of(int(counts["count"].sum()), markers)
    if kind == "dates":
        return Evidence(rest.numbers, survey_dates(counts, last_year), rest.markers)
    return Evidence(survey_numbers(counts), rest.dates, rest.markers)


def _trailing_zeros(values: pl.Series) -> bool:
    """Whether it holds codes like version 1.10, which is not 1.1."""
    return named_like_code(values.name) and values.str.contains(r"\.[0-9]+0\s*$").any()
