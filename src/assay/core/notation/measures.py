"""Measures in mixed units, those in two parts such as 5'7" included."""

import re
from collections import Counter
from collections.abc import Mapping

import polars as pl

from assay.core.notation.conventions import Mark
from assay.core.notation.numbers import quantities
from assay.core.notation.texts import described, per_distinct
from assay.core.notation.units import known_unit

Scale = tuple[float, float]
"""A factor and an offset."""
_TWO_PARTS = re.compile(r"(\d{1,9}) ?([^\d\s,-]{1,8})[ ,-]{0,2}(\d{1,9}(?:[.,]\d{1,9})?) ?([^\d\s]{0,8})", re.ASCII)
_SECOND_PARTS = {("ft", ""): "in", ("stone", ""): "lb", ("h", ""): "min", ("h", "m"): "min", ("m", ""): "cm"}
_PARTS = pl.Schema({"number": pl.Float64(), "unit": pl.String(), "more": pl.Float64(), "more_unit": pl.String()})


def survey_units(counts: pl.DataFrame, mark: Mark) -> tuple[Counter[str], set[str]]:
    """In a tally of text: the cells in each unit, "" being none, and the units of second parts."""
    terms = terms_of(counts["value"], mark).with_columns(counts["count"]).drop_nulls("number")
    cells = terms.group_by("unit").agg(pl.col("count").sum()).sort("count", "unit", descending=[True, False])
    return Counter(dict(cells.iter_rows())), set(terms["more_unit"].drop_nulls().unique())


def to_measures(text: pl.Series, mark: Mark, scales: Mapping[str, Scale]) -> pl.Series:
    """Each measure in one unit; missing where it does not parse, or where `scales` lacks its unit.

    >>> to_measures(pl.Series(["5'7\\"", "2 m"]), ".", {"ft": (12, 0), "in": (1, 0)}).to_list()
    [67.0, None]
    """

    def looked_up(unit: str, part: int) -> pl.Expr:
        numbers = {name: float(scale[part]) for name, scale in scales.items()}
        return pl.col(unit).replace_strict(numbers, default=None, return_dtype=pl.Float64)

    more = pl.when(pl.col("more").is_null()).then(0.0).otherwise(pl.col("more") * looked_up("more_unit", 0))
    value = rescaled(pl.col("number"), looked_up("unit", 0), looked_up("unit", 1) + more)
    return per_distinct(text, lambda distinct: terms_of(distinct, mark).select(value).to_series())


def rescaled(number: pl.Expr, factor: pl.Expr, offset: pl.Expr) -> pl.Expr:
    """A number in another unit, without the noise that makes 70 inches 1.7779999999999998 metres."""
    value = number * factor + offset
    tidy = pl.when(offset == 0).then(value.round_sig_figs(14)).otherwise(value.round(10))
    return pl.when((factor == 1) & (offset == 0)).then(number).otherwise(tidy)


def terms_of(text: pl.Series, mark: Mark) -> pl.DataFrame:
    """The `number` and `unit` of each text, and for a measure in two parts, `more` and `more_unit`."""
    simple = quantities(text, mark)
    double = described(text.set(simple["number"].is_not_null(), None), _two_parts, _PARTS)
    return double.with_columns(pl.coalesce(name, pl.lit(simple[name])) for name in ("number", "unit"))


def looks_like_measure(text: str) -> bool:
    """Whether one value is a measure in two parts."""
    return _two_parts(text) is not None


def _two_parts(text: str) -> tuple[float, str, float, str] | None:
    if not (found := _TWO_PARTS.fullmatch(text.strip())) or not (first := known_unit(found[2])):
        return None
    second = known_unit(_SECOND_PARTS.get((first.symbol, found[4]), found[4]))
    if not second or second == first or second.dimension != first.dimension or first.dimension == "money":
        return None
    return float(found[1]), first.symbol, float(found[3].replace(",", ".")), second.symbol
