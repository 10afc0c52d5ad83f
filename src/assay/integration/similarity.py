"""The probability that two records are one entity, after Fellegi and Sunter (1969).

Each column multiplies the odds by how much likelier its agreement is between records of one entity (m) than by chance
(u). Chance is measured within each source, by value, so that a rare name counts for more than a common one. The m are
fitted by expectation maximization, starting from priors that carry a table of a few rows.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from assay.algorithms.matching import candidate_pairs, similarities
from assay.integration.forms import word_form
from assay.integration.names import is_lasting, words
from assay.integration.slips import COMMON, Slips

_EQUAL, _CLOSE, _DIFFERENT, _UNKNOWN = range(4)
_PRIOR = np.array([0.8, 0.14, 0.06])
_PRIOR_PAIRS = 20
_ROUNDS = 5
_ALL_PAIRS = 40_000
_TELLING = 0.01
"""A value that agrees by chance more often than this says little of who it is."""
_NEAR = 0.5
FOUND = pl.Schema({"left": pl.UInt32(), "right": pl.UInt32(), "certainty": pl.Float64(), "doubt": pl.String()})


class _Column:
    """One compared column on both sides."""

    def __init__(self, name: str, left: pl.Series, right: pl.Series) -> None:
        self.left, self.right = word_form(left).replace("", None), word_form(right).replace("", None)
        self.name, self.lasting, self.is_text = name, is_lasting(name), left.dtype == pl.String
        self.is_date = left.dtype.is_temporal()
        both = pl.concat([self.left, self.right]).rename("value")
        self.codes = both.rank("dense").fill_null(0).to_numpy().astype(np.int64)
        counts = [np.bincount(part, minlength=self.codes.max() + 1) for part in np.split(self.codes, [len(left)])]
        counts[0][0] = counts[1][0] = 0
        pairs = sum(int(side.sum()) * (int(side.sum()) - 1) for side in counts)
        # A few rows cannot show how rare a value is. Its length gives a guess, which a large table overrules.
        length = float(both.str.len_bytes().to_frame().select(pl.all().median().fill_null(1)).item())
        guess = 1e-4 if self.is_date else max(10 ** -(0.45 * length), 1e-7)
        self.chance = (sum(float((side * (side - 1.0)).sum()) for side in counts) + 1) / (pairs + 1 / guess)
        others = sum(np.maximum(side - 1, 0) for side in counts)
        self.chances = np.maximum(others / max(both.count(), 1), self.chance)
        tally = both.drop_nulls().str.split(" ").explode(empty_as_null=False).value_counts()
        self.common = dict(tally.filter(pl.col("count") >= COMMON).iter_rows())
        some = self.left.drop_nulls().unique(maintain_order=True).head(3_000).sort()
        some = some.gather(np.random.default_rng(0).permutation(len(some)))
        near = int(self._close(some.head(-1), some.tail(-1)).sum()) / max(len(some), 50)
        self.chance_close = min(max(near, 4 * self.chance), 0.5)

    @property
    def forbids(self) -> bool:
        """Whether a difference in it keeps two records from being matched unasked."""
        return self.lasting or words(self.name) == {"sex"}

    def equal(self, pairs: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """For each pair its level, if closeness is not looked for, and the chance of its value."""
        one, other = self.codes[pairs["left"].to_numpy()], self.codes[len(self.left) + pairs["right"].to_numpy()]
        return np.where((one == 0) | (other == 0), _UNKNOWN, np.where(one == other, _EQUAL, _DIFFERENT)), self.chances[
            one
        ]

    def levels(self, pairs: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """For each pair its level, and the chance of that level."""
        levels, chances = self.equal(pairs)
        differing = np.flatnonzero(levels == _DIFFERENT)
        close = self._close(self.left.gather(pairs["left"][differing]), self.right.gather(pairs["right"][differing]))
        levels[differing[close.to_numpy()]] = _CLOSE
        otherwise = max(1 - self.chance - self.chance_close, 0.1)
        return levels, np.choose(levels, [chances, self.chance_close, otherwise, 1.0])

    def _close(self, one: pl.Series, other: pl.Series) -> pl.Series:
        """Whether two texts that differ may be one, mistyped or shortened."""
        close = pl.repeat(False, len(one), eager=True)
        if self.is_date and self.lasting:
            parts = (one.str.slice(*part) == other.str.slice(*part) for part in ((0, 4), (5, 2), (8, 2)))
            swapped = one == other.str.replace(r"-(\d\d)-(\d\d)", "-$2-$1")
            return swapped | (pl.select(pl.sum_horizontal(parts)).to_series() >= 2)
        if not self.is_text or not len(near := (similarities(one, other) >= _NEAR * (not self.lasting)).arg_true()):
            return close
        explain = Slips(self.common, numbers_count=self.lasting).explain
        return close.scatter(near, list(map(explain, one.gather(near).to_list(), other.gather(near).to_list())))


def probable_pairs(left: Mapping[str, pl.Series], right: Mapping[str, pl.Series], among: int) -> pl.DataFrame:
    """Row numbers `left` and `right` with their `certainty`, and any `doubt` that forbids a match however certain.

    `among` is the number of entities that the left rows were taken from.
    """
    columns = [_Column(name, left[name], right[name]) for name in left]
    texts = [column for column in columns if column.is_text]
    if texts and not any(column.lasting for column in texts):  # Then the most telling text serves as the name.
        min(texts, key=lambda column: column.chance).lasting = True
    pairs = _candidates(columns)
    if pairs.is_empty():
        return pl.DataFrame(schema=FOUND)
    levels, chances = map(np.array, zip(*(column.levels(pairs) for column in columns), strict=True))
    sides = pairs["left"].to_numpy(), pairs["right"].to_numpy()
    rows = min(len(columns[0].left), len(columns[0].right))
    m, share = np.tile(_PRIOR, (len(columns), 1)), 0.5
    for _ in range(_ROUNDS):
        likely = np.take_along_axis(np.column_stack([m, np.ones(len(m))]), levels, axis=1)
        odds = np.exp(np.minimum(np.log(likely / chances).sum(axis=0), 200)) * share / (1 - share) / among
        # A record is at most one entity, so rivals share the probability.
        certainty = odds / (1 + np.maximum(*(np.bincount(side, odds)[side] for side in sides)))
        seen = np.array([np.bincount(level, certainty, 4)[:3] for level in levels]) + _PRIOR_PAIRS * _PRIOR
        m, share = seen / seen.sum(axis=1, keepdims=True), min((certainty.sum() + 2) / (rows + 4), 0.9)
    found = pairs.with_columns(certainty=certainty, doubt=_doubts(columns, levels, chances))
    something = ((levels <= _CLOSE) & (chances <= 5 * _TELLING)).any(axis=0)
    something |= (levels[[column.lasting for column in columns]] == _EQUAL).any(axis=0)
    forbidding = (levels[[column.forbids for column in columns]] == _DIFFERENT).sum(axis=0)
    strangers = (forbidding > 1) | ((forbidding == 1) & ((levels == _DIFFERENT).sum(axis=0) > 2))
    return found.filter(something & ~strangers & (certainty >= 0.1)).sort("right", "left")


def _candidates(columns: list[_Column]) -> pl.DataFrame:
    left, right = (pl.DataFrame({c.name: getattr(c, side) for c in columns}) for side in ("left", "right"))
    if left.height * right.height <= _ALL_PAIRS:
        numbers = left.select(left=pl.row_index()), right.select(right=pl.row_index())
        return numbers[0].join(numbers[1], how="cross", maintain_order="left_right")
    pairs = candidate_pairs(left, right, window=3).sort("right", "left")
    # Comparing text is the slow part, so of each record's candidates only those that share most go on to it.
    shared = sum(np.where(level == _EQUAL, -np.log(u), 0) for level, u in (c.equal(pairs) for c in columns))
    best = [pl.col("shared") >= 0.7 * pl.col("shared").max().over(side) for side in ("left", "right")]
    return pairs.with_columns(shared=shared).filter(*best).drop("shared")


def _doubts(columns: list[_Column], levels: np.ndarray, chances: np.ndarray) -> pl.Series:
    """The odds take columns as independent, and so overrate members of one household. These rules do not."""
    telling = ((levels == _EQUAL) & (chances <= _TELLING)).sum(axis=0)
    agreeing, differing = (levels <= _CLOSE).sum(axis=0), (levels == _DIFFERENT).sum(axis=0)
    close = ((levels == _CLOSE) & (chances <= _TELLING)).sum(axis=0)
    rules = [
        (level == _DIFFERENT, f'they differ in "{column.name}"')
        for column, level in zip(columns, levels, strict=True)
        if column.forbids
    ]
    # One with the same name and date of birth may have moved and changed all else.
    known = [
        (levels[[c.lasting and c.is_date == date for c in columns]] == _EQUAL).any(axis=0) for date in (True, False)
    ]
    much = (differing > agreeing) | ((differing > 2) & ~known[1]) | ((differing == agreeing) & (telling < 2))
    rules.append((much & ~(known[0] & known[1]), "they differ in too much"))
    exact = (levels == _EQUAL).sum(axis=0)
    rules.append(((telling == 0) & (close < 2) & (exact < 3), "nothing rare is exactly the same"))
    return pl.select(pl.coalesce(pl.when(pl.Series(where)).then(pl.lit(why)) for where, why in rules)).to_series()
