"""Finds similar rows, within one table or between two, in time that grows with the rows and not with their pairs.

Blocking is the multi-pass sorted neighbourhood of Hernández and Stolfo (1995): rows are sorted by each telling column
in turn, and only those that land close together are compared.
"""

from collections.abc import Mapping, Sequence

import polars as pl

WINDOW = 4
_MOST_PASSES = 4
_ONE_GAP = 0.5
"""The similarity of a value and a gap, which neither agree nor disagree."""


def comparable(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its text in small letters, and with punctuation and spacing made single spaces."""
    text = pl.col(pl.String).str.to_lowercase().str.replace_all(r"""[\s.,;:'"()/_]+""", " ")
    return frame.with_columns(text.str.strip_chars())


def candidate_pairs(left: pl.DataFrame, right: pl.DataFrame | None = None, window: int = WINDOW) -> pl.DataFrame:
    """Row numbers `left` and `right` worth comparing. Within one table, `left` is the earlier row.

    Two tables have the same columns and types. Text is also sorted from its end, for slips in its first letters.
    """
    rows = left if right is None else pl.concat([left, right], how="vertical_relaxed")
    distinct = rows.select(pl.all().n_unique()).row(0, named=True)
    telling = sorted(distinct, key=lambda name: -distinct[name])[: 2 * _MOST_PASSES]
    ranks = rows.select(pl.col(telling).rank("dense"))
    passes = [pl.DataFrame(schema={"left": pl.UInt32, "right": pl.UInt32})]
    for place, name in enumerate(telling[:_MOST_PASSES]):
        ties = [*telling[place + 1 :], *telling[:place]]
        leads = [ranks[name]] + ([rows[name].str.reverse()] if rows[name].dtype == pl.String and place < 2 else [])
        for lead in leads:
            order = ranks.select(pl.arg_sort_by(lead, *ties, maintain_order=True)).to_series().cast(pl.UInt32)
            for step in range(1, min(window + 1, len(order))):
                near = pl.DataFrame({"a": order[:-step], "b": order[step:]})
                passes.append(near.select(left=pl.min_horizontal("a", "b"), right=pl.max_horizontal("a", "b")))
    pairs = pl.concat(passes)
    if right is not None:
        across = pairs.filter(pl.col("left") < left.height, pl.col("right") >= left.height)
        pairs = across.with_columns(pl.col("right") - left.height)
    return pairs.unique()


def similarities(one: pl.Series, other: pl.Series) -> pl.Series:
    """From 0 to 1 for each pair of values; null where both are missing.

    Text scores the share of its characters that the two have in common, in order. Other values are equal or not.
    """
    equal = one == other
    scores = equal.cast(pl.Float64).fill_null(_ONE_GAP).set(one.is_null() & other.is_null(), None)
    if one.dtype == pl.String and len(differing := (~equal).arg_true()):
        from rapidfuzz.distance import Indel

        found = map(Indel.normalized_similarity, one.gather(differing).to_list(), other.gather(differing).to_list())
        scores = scores.scatter(differing, pl.Series(list(found), dtype=pl.Float64))
    return scores


def scored(
    pairs: pl.DataFrame,
    left: pl.DataFrame,
    right: pl.DataFrame,
    least: float,
    weights: Mapping[str, float] | None = None,
) -> pl.DataFrame:
    """The pairs whose `similarity`, the weighted mean over the columns that either row has, is at least `least`."""
    weights = weights or dict.fromkeys(left.columns, 1.0)
    total, lost = sum(weights.values()), pl.col("lost")
    pairs = pairs.with_columns(lost=0.0, weight=0.0)
    # Cheap columns go first, and a pair is dropped as soon as it has lost more than it can afford.
    for name in sorted(weights, key=lambda name: left[name].dtype == pl.String):
        scores = similarities(left[name].gather(pairs["left"]), right[name].gather(pairs["right"]))
        pairs = pairs.with_columns(
            lost=lost + (1 - scores).fill_null(0) * weights[name],
            weight=pl.col("weight") + scores.is_not_null().cast(pl.Float64) * weights[name],
        ).filter(lost <= (1 - least) * total + 1e-9)
    found = pairs.filter(pl.col("weight") > 0).select("left", "right", similarity=1 - lost / pl.col("weight"))
    return found.filter(pl.col("similarity") >= least - 1e-9).sort("left", "right")


def similar_rows(
    left: pl.DataFrame,
    right: pl.DataFrame | None = None,
    *,
    least: float,
    weights: Mapping[str, float] | None = None,
    window: int = WINDOW,
) -> pl.DataFrame:
    """Pairs of row numbers, `left` and `right`, with a `similarity` of at least `least`.

    >>> people = pl.DataFrame({"name": ["Ann Lee", "Bo Chan", "ANNE LEE"], "born": [1980, 1975, 1980]})
    >>> similar_rows(people, least=0.9).select("left", "right").rows()
    [(0, 2)]
    >>> similar_rows(people.head(2), people.tail(1), least=0.9).select("left", "right").rows()
    [(0, 0)]
    """
    left, right = comparable(left), None if right is None else comparable(right)
    return scored(candidate_pairs(left, right, window), left, left if right is None else right, least, weights)


def originals(pairs: pl.DataFrame) -> dict[int, int]:
    """For each row that repeats an earlier one, the first row that it is itself similar to and that stays.

    Likeness is not passed along a chain, whose two ends may have nothing in common.
    """
    repeats: dict[int, int] = {}
    for earlier, later in pairs.sort("right", "left").select("left", "right").iter_rows():
        if earlier not in repeats:
            repeats.setdefault(later, earlier)
    return repeats


def first_of_equals(frame: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """For each row, the number of the first row that has the same values in these columns."""
    keys = {f"key_{place}": frame[name] for place, name in enumerate(columns)}
    return pl.DataFrame(keys).with_row_index().select(pl.col("index").min().over(list(keys))).to_series()
