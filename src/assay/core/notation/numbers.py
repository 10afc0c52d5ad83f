"""Numbers written as text: the evidence that a column gives, the notation that follows, and the conversion."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from assay.core.notation.affixes import FIELDS, read_affix
from assay.core.notation.conventions import Conventions, Mark
from assay.core.notation.texts import EXACT, described, narrowed, per_distinct
from assay.core.notation.units import is_currency, known_unit, unit_key

_SPACERS = "'’ "
_DIGITS = rf"[0-9](?:[0-9.,{_SPACERS}]*[0-9])?(?:[eE][-+]?[0-9]+)?"
_LAKHS = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_VALID = {
    mark: rf"^(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{group}][0-9]{{3}})+|(?:[{_SPACERS}][0-9]{{3}})+){more})"
    rf"(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?$"
    for mark, group, more in ((".", ",", _LAKHS), (",", ".", ""))
}
_INFINITY = "9e+99999"
_ACCOUNTING_ZERO = r"^([$€£¥₹]) *-$|^- *([$€£¥₹])$"
"""A spreadsheet's accounting format shows 0 so, and a gap as nothing."""
_POINT_MONEY = ("$", "£", "¥", "₹")
_MARKS: tuple[Mark, ...] = (".", ",")


@dataclass(frozen=True)
class NumberEvidence:
    """Counts of cells. Those of different batches add up."""

    counts: Counter[str] = field(default_factory=Counter)
    """`values`, the `numbers` among them, and the cells with each trait that `survey_numbers` names."""
    units: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: NumberEvidence) -> NumberEvidence:
        return NumberEvidence(self.counts + other.counts, self.units + other.units)

    @property
    def mark(self) -> Mark | None:
        """The decimal mark of nearly all the values that can be read only one way."""
        return next((m for m in _MARKS if self.counts[m] > 0.9 * (self.counts["."] + self.counts[","])), None)

    @property
    def open(self) -> int:
        """The number of values like `1.234`, whose size depends on the mark."""
        return self.counts["open."] + self.counts["open,"]

    @property
    def by_unit(self) -> dict[str, int]:
        """The cells in each unit, under its most frequent spelling, the most frequent first."""
        names: dict[str, str] = {}
        merged: Counter[str] = Counter()
        for unit, cells in sorted(self.units.items(), key=lambda item: (-item[1], item[0])):
            merged[names.setdefault(unit_key(unit), unit)] += cells
        if self.counts["magnitude"] or any(map(is_currency, merged)):
            del merged["m"]  # Beside 300k or $5, it stands for a million.
        return dict(merged.most_common())

    @property
    def vote(self) -> Mark | None:
        """The mark, if the column is enough of a number column to speak for its file."""
        return self.mark if self.counts["numbers"] >= 0.95 * self.counts["values"] else None

    @property
    def unit(self) -> str | None:
        """The most frequent unit. An unknown word counts only if most of the numbers have it."""
        most = self.counts["numbers"] / 2
        return next((unit for unit, cells in self.by_unit.items() if cells > most or known_unit(unit)), None)

    @property
    def sure_unit(self) -> str | None:
        """`unit`, unless it may be part of a code."""
        unit = self.unit
        return unit if unit and self.by_unit[unit] > self.counts["unsure unit"] else None

    @property
    def code_like(self) -> bool:
        """Whether reading the values as numbers would lose something: `007`, `+44`, `12E3`, or digits of a long id."""
        counts = self.counts
        measured = counts["fraction."] + counts["fraction,"] + counts["signed exponent"]
        dialled = counts["plus"] and not (counts["negative"] or measured or self.units)
        long = counts["huge"] or (counts["long"] and (measured or counts["exponent"]))
        return bool(counts["padded"] or dialled or long or (counts["exponent"] and not measured))

    def whole(self, mark: Mark, *, as_written: bool = True) -> bool:
        """Whether 64-bit integers hold every value. As written, `12.0` is not whole."""
        fractions = self.counts[f"uneven{mark}"] or (as_written and self.counts[f"fraction{mark}"])
        return not (fractions or self.counts["huge"] or self.counts["beyond"])


@dataclass(frozen=True)
class NumberPlan:
    """How to read a column. A value with another mark, or in another unit, does not parse."""

    decimal: Mark
    unit: str | None
    whole: bool
    magnitudes: bool = True


def survey_numbers(counts: pl.DataFrame) -> NumberEvidence:
    """The evidence in a tally (`value`, `count`) of text that holds no missing markers."""
    digits, power, sign = pl.col("digits"), pl.col("power"), pl.col("sign")
    point, comma = pl.col("."), pl.col(",")
    parts = _parts(counts["value"]).with_columns(counts["count"], **{mark: _size(mark) for mark in _MARKS})
    parts = parts.with_columns(size=pl.coalesce(point, comma)).filter(pl.col("size").is_not_null())
    size, marked = pl.col("size"), digits.str.contains("[.,]")
    exponent, whole_digits = digits.str.contains("[eE]"), digits.str.replace_all(r"[.,][0-9]*$|[^0-9]", "")
    traits = {
        "numbers": pl.lit(True),
        ".": comma.is_null(),
        ",": point.is_null(),
        "open.": point < comma,
        "open,": point > comma,
        "plain": pl.col("plain") & digits.str.contains(r"^[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?$"),
        "padded": digits.str.contains("^0[0-9]"),
        "plus": sign == "+",
        "negative": sign == "-",
        "exponent": exponent,
        "signed exponent": digits.str.contains("[eE][-+]"),
        "beyond": exponent & (size >= EXACT),
        "magnitude": power > 0,
        "sure magnitude": (power > 0) & (marked | (power == 3) | (pl.col("unit") != "") | (pl.col("tail") > 2)),
        "unsure unit": ~pl.col("sure"),
        "bare share": (pl.col("unit") == "") & (size > 0) & (size < 1),
        "bare": (pl.col("unit") == "") & (size > 1),
        "percent": (pl.col("unit") == "%") & (size > 1),
    }
    for mark in _MARKS:
        read = pl.col(mark)
        traits[f"fraction{mark}"] = digits.str.contains(mark, literal=True) & (power == 0) & read.is_not_null()
        traits[f"uneven{mark}"] = read != read.floor()
    found = Counter(_cells(parts, traits))
    if (large := parts.filter(size >= EXACT)).height:
        overflows = (size.is_infinite() & (digits != _INFINITY)) | (~exponent & (size >= 2.0**63 - 1024) & (power > 0))
        huge = ~exponent & whole_digits.cast(pl.Int64, strict=False).is_null()
        found.update(_cells(large, {"long": ~exponent & (power == 0), "huge": huge | overflows}))
    found["values"] = int(counts["count"].sum())
    units = parts.filter(pl.col("unit") != "").group_by("unit").agg(pl.col("count").sum())
    return NumberEvidence(+found, Counter(dict(units.iter_rows())))


def _cells(parts: pl.DataFrame, traits: dict[str, pl.Expr]) -> dict[str, int]:
    return parts.select(**{name: (pl.col("count") * has).sum() for name, has in traits.items()}).row(0, named=True)


def settle_mark(evidence: NumberEvidence, file: Conventions, stored: Mark | None = None) -> Mark | None:
    """A column's decimal mark, or None if it stays open.

    The user's word comes first, then the column's own values, the file's other columns, the mark that was `stored`
    at fit, and what is usual with such a currency or delimiter.
    """
    if not evidence.open:
        likelier: Mark = "," if evidence.counts[","] > evidence.counts["."] else "."
        return evidence.mark or (file.decimal if file.decimal_given else None) or likelier
    if file.decimal_given:
        return file.decimal
    if evidence.counts["."] or evidence.counts[","]:
        return evidence.mark or stored
    if file.decimal == "," == file.delimiter and not evidence.counts["open,"]:
        return stored  # Quoted commas elsewhere in such a file may as well be lists.
    if file.decimal or stored:
        return file.decimal or stored
    doubted = file.delimiter == ";" or (file.delimiter not in (None, ",") and evidence.counts["open,"] > 0)
    return None if doubted and evidence.unit not in _POINT_MONEY else "."


def replayed_mark(evidence: NumberEvidence, file: Conventions, stored: Mark | None, *, whole: bool) -> Mark:
    """The mark of a new file's column, which has to be read somehow. `whole`: at fit it held bare whole numbers."""
    seen: Mark = "," if evidence.counts["open,"] > evidence.counts["open."] else "."
    if whole and settle_mark(evidence, file) is None:  # Then 1.234 is a thousand and more.
        return "." if seen == "," else ","
    return settle_mark(evidence, file, stored) or seen


def to_numbers(text: pl.Series, plan: NumberPlan) -> pl.Series:
    """The numbers that the texts stand for; missing where one does not parse.

    >>> to_numbers(pl.Series(["$1,200.50", "($3)", "2.5K", "€4"]), NumberPlan(".", "$", False)).to_list()
    [1200.5, -3.0, 2500.0, None]
    """
    fits = pl.col("key").is_in(["", unit_key(plan.unit or "")]) & (plan.magnitudes | (pl.col("power") == 0))
    value = _signed(_size(plan.decimal))
    if plan.whole:
        exact = _signed(_written(plan.decimal).cast(pl.Int64, strict=False))
        value = pl.coalesce(exact, pl.when(value == value.floor()).then(value).cast(pl.Int64, strict=False))

    def parse(distinct: pl.Series) -> pl.Series:
        parts = _parts(distinct)
        if plan.unit is None or is_currency(plan.unit):
            million = pl.col("key") == "m"
            parts = parts.with_columns(power=pl.col("power") + 6 * million, key=pl.col("key").replace("m", ""))
        return parts.select(pl.when(fits).then(value)).to_series()

    return per_distinct(text, parse)


def looks_like_amount(text: str) -> bool:
    """A quick test of one value: one run of digits, with nothing around it that suggests a code."""
    affix = read_affix(re.sub(_DIGITS, "0", text.strip(), count=1))
    return affix is not None and affix.sure


def quantities(text: pl.Series, mark: Mark) -> pl.DataFrame:
    """The `number` and the `unit` of each text, whatever the unit is; it is empty if there is none."""
    return _parts(text).select("unit", number=_signed(_size(mark)))


def _parts(text: pl.Series) -> pl.DataFrame:
    """The fields of each text's `Affix`, and its `digits`. A column has few affixes, so Python can read them."""
    text = narrowed(text).str.strip_chars().str.replace(r"^([-+]?)(?i:inf|infinity)$", f"${{1}}{_INFINITY}")
    text = text.str.replace(_ACCOUNTING_ZERO, "${1}0${2}")
    parts = described(text.str.replace(_DIGITS, "0"), read_affix, FIELDS).with_columns(digits=text)
    digits, lead = pl.col("digits"), pl.col("lead")
    inner = digits.str.slice(lead, digits.str.len_chars() - lead - pl.col("tail"))
    return parts.with_columns(
        digits=pl.when(pl.col("point") == "").then(inner).otherwise("0" + pl.col("point") + inner)
    )


def _written(mark: Mark) -> pl.Expr:
    """The digits as Polars casts them. A magnitude becomes an exponent, so that 8.7M is exact."""
    digits, power = pl.col("digits"), pl.col("power")
    swaps = dict.fromkeys(_SPACERS, "") | ({",": ""} if mark == "." else {".": "", ",": "."})
    exponent = power.replace_strict({0: "", 3: "e3", 6: "e6", 9: "e9", 12: "e12"}, default=None, return_dtype=pl.String)
    return pl.when(digits.str.contains(_VALID[mark])).then(digits.str.replace_many(swaps) + exponent)


def _size(mark: Mark) -> pl.Expr:
    return _written(mark).cast(pl.Float64, strict=False)


def _signed(size: pl.Expr) -> pl.Expr:
    return pl.when(pl.col("sign") == "-").then(0 - size).otherwise(size)
