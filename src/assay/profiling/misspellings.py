"""Rare labels that look like misspellings of frequent ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.algorithms.slips import SHORT
from assay.algorithms.spelling import MOST_VALUES, NUMBER, Survey, Vocabulary, survey, survey_of
from assay.core.table import Table

RATIO = 5
"""A value takes in one that occurs once only if it has this many rows."""
_MOST_SAMPLED = 5_000
_PROBED = 100
_MOST_PARSED = 500


@dataclass(frozen=True)
class Misspellings:
    """What a column's counts say. With `ignore_numbers`, the values are patterns in which each number is 0."""

    column: str
    ignore_numbers: bool
    found: Survey
    right: frozenset[str] = frozenset()
    """Values that resemble a frequent one, and yet are known to be right."""


def may_be_misspelt(values: Sequence[str], ignore_numbers: bool) -> bool:
    """Whether a survey of a column of just these values could find anything."""
    return any(map(str.isdigit, "".join(values))) if ignore_numbers else max(map(len, values)) > 1


def find_misspellings(
    table: Table, sample: pl.DataFrame, name: str, unparsed: list[str] | None, ignore_numbers: bool
) -> Misspellings | None:
    """Survey a column of text. If it holds numbers or dates, `unparsed` has the only values that can be wrong."""
    if ignore_numbers and sample[name].head(200).str.contains("[0-9].*\\p{L}{5}|\\p{L}{5}.*[0-9]").sum() < 3:
        return None
    if not ignore_numbers and sample[name].n_unique() > (_MOST_SAMPLED if unparsed is None else _MOST_PARSED):
        return None
    counts = table.counts([name], MOST_VALUES + 1)[name]
    if not 1 < counts.height <= MOST_VALUES or (counts["count"][0] < RATIO and not ignore_numbers):
        return None
    if counts["value"].str.len_chars().max() == 1:
        return None
    wrong = pl.Series(unparsed or [], dtype=pl.String)
    if ignore_numbers:
        patterns = counts.group_by(pl.col("value").str.replace_all(NUMBER, "0")).agg(pl.col("count").sum())
        if 2 * patterns.height > counts.height:
            return None
        counts = patterns.sort("count", "value", descending=[True, False])
        wrong = wrong.str.replace_all(NUMBER, "0")
    words = Vocabulary(dict(counts.iter_rows()), RATIO)
    rare = words.rare()
    if not rare or (unparsed is None and len(rare) > 2 * _PROBED and _is_open(words, rare)):
        return None
    found = survey_of(tuple(counts.rows()), RATIO)
    merges = [merge for merge in found.merges if merge.keeps_numbers or not ignore_numbers]
    if unparsed is None:
        return Misspellings(name, ignore_numbers, Survey(merges, found.strangers))
    right = frozenset(merge.old for merge in merges) - set(wrong)
    return Misspellings(name, ignore_numbers, Survey([m for m in merges if m.old not in right], 0), right)


def _is_open(words: Vocabulary, rare: list[str]) -> bool:
    """Whether a few of the rare values show that most are real, so that a full survey would be in vain."""
    probed = survey(words, rare[:: len(rare) // _PROBED])
    return len(probed.up_to(SHORT - 1)) < _PROBED / 10 and len(probed.merges) < _PROBED / 2
