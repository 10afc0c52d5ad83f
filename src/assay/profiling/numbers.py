"""Single numbers that look mistyped: a stray minus sign, or a decimal point in the wrong place."""

import math
from dataclasses import dataclass

import polars as pl

from assay.core.findings import Finding
from assay.core.names import HIDDEN, plain
from assay.core.table import Table
from assay.core.wording import count, listing, show

_LOOKED_AT = 5_000
_SHARES = (0.05, 0.1, 0.5)
_FAR = 4.5
"""A value this many times the median, or as many times smaller, may be a power of ten out."""
_MOST_SHIFTED = 50
_NEAR = f"{HIDDEN}near"


@dataclass(frozen=True)
class Spread:
    """A column's extremes in all rows, and from a sample its share of negative values and quantiles of the positive."""

    name: str
    negative_share: float
    least: float
    most: float
    low: float
    tenth: float
    median: float
    high: float


def spreads(table: Table, sample: pl.DataFrame, names: list[str]) -> list[Spread]:
    """Of those of the columns that have at least eight positive values."""
    if not names:
        return []
    least, most = (table.groups([], {name: (end, name) for name in names}).row(0, named=True) for end in ("min", "max"))
    found = []
    for column in sample.select(names).gather_every(1 + sample.height // _LOOKED_AT):
        values = column.filter(column > 0).sort()
        if (size := len(values)) >= 8:
            places = [math.ceil(share * (size - 1)) for share in _SHARES] + [math.floor(0.95 * (size - 1))]
            negative = (column < 0).sum() / column.count()
            figures = (negative, least[column.name], most[column.name], *values.gather(places))
            found.append(Spread(column.name, *map(float, figures)))
    return found


def find_negatives(table: Table, spread: Spread) -> Finding | None:
    """A few negative values as large as the positive ones. Small ones are just the tail of a column that crosses 0."""
    if spread.least >= 0 or spread.negative_share > 0.12:
        return None
    name = spread.name
    rows = table.matching({"negative": pl.col(name) < 0, "all": pl.col(name).is_not_null()})
    if rows["negative"] > max(0.02 * rows["all"], 1):
        return None
    negative = table.where(pl.col(name) < 0)
    if -next(iter(negative.quantiles([name], [0.5])[name]), 0) < spread.tenth:
        return None
    message = (
        f"{plain(name)} is negative in only {rows['negative']:,} of {count(rows['all'], 'row')}: "
        f"{listing(negative.counts([name], 3)[name]['value'])}."
    )
    return Finding("negatives", (name,), message, rows["negative"], "believability")


def find_shifted_points(table: Table, spread: Spread) -> tuple[Finding, dict[float, float]] | None:
    """Values far from a tight column that a power of ten would put among the others, each with that correction."""
    name, low, high = spread.name, spread.median / _FAR, spread.median * _FAR
    if spread.high > 3.5 * spread.low or spread.high == spread.low or (low <= spread.least and spread.most <= high):
        return None
    value = pl.col(name)
    far = table.where((value > high) | ((value > 0) & (value < low)))
    if not 0 < far.height <= max(0.02 * table.height, 1):
        return None
    odd = far.counts([name], _MOST_SHIFTED + 1)[name]
    if odd.height > _MOST_SHIFTED:
        return None
    near = table.derive({_NEAR: pl.when(value.is_between(low, high)).then(value)}).moments([_NEAR])[_NEAR]
    mended = {}
    for wrong, rows in odd.iter_rows():
        apart = wrong >= 3 * near.max or wrong <= near.min / 3  # The end of a long tail is not apart from the rest.
        apart = apart and abs(wrong - near.mean) >= 3.5 * near.std
        pointed = wrong > high or wrong != round(wrong)  # A small whole number has no point to misplace.
        if apart and pointed and math.isfinite(wrong) and rows <= 3 and set(f"{wrong:g}") - set("9."):
            right = float(f"{wrong / 10 ** round(math.log10(wrong / spread.median)):.12g}")
            if max(near.min, 0.8 * spread.low) <= right <= min(near.max, 1.1 * spread.high):
                mended[wrong] = right
    if len(mended) < 0.8 * odd.height:
        return None
    cells = odd.filter(pl.col("value").is_in(list(mended)))["count"].sum()
    changes = listing((f"{show(wrong)} may be {show(right)}" for wrong, right in mended.items()), quote=False)
    message = (
        f"{plain(name)} is mostly {show(spread.low)} to {show(spread.high)}, and {count(int(cells), 'value')} "
        f"would fit with the decimal point moved: {changes}."
    )
    return Finding("decimal_point", (name,), message, int(cells), "accuracy"), mended
