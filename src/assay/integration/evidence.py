"""What the values of two columns say about their being one."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import polars as pl

from assay.algorithms.matching import similarities
from assay.integration.conforming import in_one_type
from assay.integration.forms import same_form, word_form
from assay.integration.sources import Field, Fields

MOST_PAIRS = 2_000
NO_PAIRS = pl.DataFrame(schema={"left": pl.UInt32, "right": pl.UInt32})
_MOST_VALUES = 5_000
_GLANCE = 80
_NEAR = 0.7


@dataclass(frozen=True)
class Agreement:
    """How two columns compare on matched rows that have both."""

    pairs: int
    equal: float = 0
    """The share of the pairs."""
    near: float = 0
    """Equal, or nearly so."""
    chance: float = 1
    """The share that would be equal between rows that are not matched."""

    @property
    def luck(self) -> float:
        """A bound on the probability that unrelated columns agree so well (Chernoff's)."""
        share, chance = self.equal, max(self.chance, 1e-6)
        if share <= chance:
            return 1.0
        each = (chance / share) ** share * (((1 - chance) / (1 - share)) ** (1 - share) if share < 1 else 1)
        return float(each**self.pairs)

    def __str__(self) -> str:
        return f"{round(self.equal * self.pairs):,} of {self.pairs:,} matched rows agree"


def at(field: Field, rows: pl.Series) -> Field:
    return replace(field, values=field.values.gather(rows))


def filled(one: Field, other: Field) -> tuple[pl.Series, pl.Series]:
    """The values of two aligned columns in the rows that have both."""
    both = one.values.is_not_null() & other.values.is_not_null()
    return one.values.filter(both), other.values.filter(both)


def agreement(one: Field, other: Field) -> Agreement:
    """Of two aligned columns. Converted numbers may differ by their rounding."""
    a, b = in_one_type(list(filled(one, other)))
    if a.is_empty():
        return Agreement(0)
    forms = same_form(a), same_form(b)
    equal = near = forms[0] == forms[1]
    if a.dtype.is_numeric():
        gap = (a.cast(pl.Float64) - b.cast(pl.Float64)).abs()
        equal |= gap <= (one.rounding + other.rounding if one.slack or other.slack else 0)
        numbers = pl.DataFrame({"a": a, "b": b}).cast(pl.Float64)
        spread = numbers.select(pl.min_horizontal(pl.all().quantile(0.9) - pl.all().quantile(0.1))).item()
        near = equal | (gap <= 0.1 * spread)
    elif a.dtype == pl.String:
        near = equal | (similarities(word_form(a), word_form(b)) >= _NEAR).fill_null(False)
    tallies = [form.rename("value").value_counts() for form in forms]
    same = tallies[0].join(tallies[1], on="value").select(pl.col("count").cast(pl.Int64).dot("count_right")).item()
    chance = ((same or 0) - int((forms[0] == forms[1]).sum()) + 1) / (len(a) * (len(a) - 1) + 1)
    return Agreement(len(a), int(equal.sum()) / len(a), int(near.sum()) / len(a), chance)


class Glance:
    """A column's first few matched rows as plain values, to dismiss most pairs of columns cheaply."""

    def __init__(self, field: Field, rows: pl.Series) -> None:
        values = field.values.gather(rows.head(_GLANCE))
        self.forms = same_form(values).to_list()
        self.numbers = values.cast(pl.Float64).to_list() if field.is_number else None

    def may_be(self, other: "Glance") -> bool:
        """Whether the two are mostly equal, or in step as two codings or two scales are."""
        rows = [at for at, pair in enumerate(zip(self.forms, other.forms, strict=True)) if None not in pair]
        if len(rows) < 3:
            return not self.forms
        both = Counter((self.forms[at], other.forms[at]) for at in rows)
        if len(both) == 1:  # Nearly constant columns are worth a closer look only if they are equal.
            return len(set(next(iter(both)))) == 1
        levels = max(len({pair[side] for pair in both}) for side in (0, 1))
        (_, usual), *rest = both.most_common()
        # The most usual pair is left out, since two columns that are mostly zero agree on that.
        others, equal = len(rows) - usual, sum(cells for (a, b), cells in rest if a == b)
        best = dict(pair for pair, _ in reversed(both.most_common()))
        coded = levels < 0.7 * len(rows) and len(set(best.values())) == levels
        if equal >= 0.7 * others or (coded and sum(cells for (a, b), cells in rest if best[a] == b) >= 0.8 * others):
            return True
        if not (self.numbers and other.numbers):
            return False
        x, y = self.numbers, other.numbers
        steps = [(x[a] - x[b]) * (y[a] - y[b]) > 0 for a, b in pairwise(rows) if x[a] != x[b] or y[a] != y[b]]
        return sum(steps) >= 0.85 * len(steps)


def overlap(one: Field, other: Field) -> float:
    """The share of the smaller set of values that is in the larger."""
    few, many = sorted((one.distinct, other.distinct), key=len)
    return float(few.is_in(many.implode()).sum() / max(len(few), 1))


def word_overlap(one: Field, other: Field) -> float:
    """`overlap` of the words in two short columns of text, where too few whole values may be spelt alike."""
    if max(len(one.values), len(other.values)) > MOST_PAIRS:
        return 0
    words = (word_form(field.values).str.split(" ").explode(empty_as_null=True) for field in (one, other))
    return overlap(*(Field("", found) for found in words))


def overlapping(left: Fields, right: Fields) -> set[tuple[str, str]]:
    """The pairs of columns that share enough text, dates or whole numbers to be worth a closer look."""

    def values(fields: Fields, most: int | None) -> pl.DataFrame:
        coded = [f for f in fields.values() if (f.is_text or f.is_date or f.is_whole) and len(f.distinct) >= 2]
        lists = [f.distinct.slice(0, most).to_frame("value").with_columns(name=pl.lit(f.name)) for f in coded]
        return pl.concat([pl.DataFrame(schema={"value": pl.String, "name": pl.String}), *lists])

    shared = values(left, None).join(values(right, _MOST_VALUES), on="value").group_by("name", "name_right").len()
    return {(one, other) for one, other, found in shared.iter_rows() if found >= 2}


def is_dense(field: Field) -> bool:
    """Whether it holds whole numbers so close together that any other such column would share them."""
    numbers = field.distinct.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    return len(numbers) > len(field.distinct) / 2 and bool(
        numbers.max() < 1_000 or numbers.max() - numbers.min() < 20 * len(numbers)
    )
