"""Finds the frequent value that a rare one is a misspelling of, from the counts of one column alone."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from statistics import median

from assay.algorithms.slips import LETTERS, SHORT, Slip, folded, slip

MOST_VALUES = 20_000
"""A column with more different values than this is no vocabulary."""
NUMBER = r"[0-9]+(?:[.,][0-9]+)*"
"""What is written as 0 where values are compared without their numbers."""
_MOST_TARGETS = 2_000
_CHANCE = (0.004, 0.02, 0.15, 1.0)
"""For each grade of slip, a cautious guess at how often a real rare value is that close to a frequent one."""
_TOLERATED = 0.04


@dataclass(frozen=True)
class Merge:
    old: str
    new: str
    rows: int
    new_rows: int
    slip: Slip

    @property
    def keeps_numbers(self) -> bool:
        """Whether, with each `NUMBER` written as 0, every number of the old value has a place in the new one."""
        return self.old.count("0") == self.new.count("0")


class Vocabulary:
    """The values of a column with their counts, most frequent first."""

    def __init__(self, counts: Mapping[str, int], ratio: float) -> None:
        self.counts, self.ratio = counts, ratio
        self._values = list(counts)
        self._folded = [folded(value) for value in counts]
        self._falling = [-rows for rows in counts.values()]

    def outnumbering(self, rows: int) -> int:
        """How many values are frequent beside one with this many rows. One that recurs is more likely to be meant."""
        needed = rows * self.ratio * min(math.sqrt(rows), 10)
        return min(bisect_right(self._falling, -needed), _MOST_TARGETS)

    def alike(self, value: str, among: int, most: int) -> list[Merge]:
        """Those of the `among` most frequent values within `most` edits that it resembles, nearest first."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        near = extract(folded(value), self._folded[:among], scorer=OSA.distance, score_cutoff=most, limit=8)
        others = (self._values[place] for _, _, place in near if self._values[place] != value)
        found = [
            Merge(value, other, self.counts.get(value, 1), self.counts[other], how)
            for other in others
            if (how := slip(value, other))
        ]
        return sorted(found, key=lambda merge: (merge.slip.edits, -merge.new_rows))

    def nearest(self, value: str) -> Merge | None:
        """The frequent value that is most like this one, if any is."""
        among = self.outnumbering(self.counts.get(value, 1))
        found = self.alike(value, among, 1) or (len(value) > 4 and self.alike(value, among, 2 * len(value) // 5))
        return found[0] if found else None

    def is_clear(self, merge: Merge, misspelt: Mapping[str, object]) -> bool:
        """Whether no other value could as well be the one that was meant."""
        from rapidfuzz.distance import OSA

        most = max(OSA.distance(folded(merge.old), folded(merge.new)), 1)
        rivals = sum(
            rival.new_rows
            for rival in self.alike(merge.old, len(self._values), most)
            if rival.new != merge.new and rival.slip.edits <= merge.slip.edits and rival.new not in misspelt
            if rival.new_rows > 1 or merge.slip.grade == SHORT
        )
        return merge.new not in misspelt and 10 * rivals <= merge.new_rows

    def rare(self) -> list[str]:
        """The values that at least one other outnumbers."""
        return [value for value, rows in self.counts.items() if self.outnumbering(rows)]


@dataclass(frozen=True)
class Survey:
    """The rare values that resemble one frequent value, and the number of those that stand on their own."""

    merges: list[Merge]
    strangers: int

    def up_to(self, grade: int) -> list[Merge]:
        return [merge for merge in self.merges if merge.slip.grade <= grade]

    def supported(self, leniency: float = 1) -> int:
        """The highest grade of slip at which hardly any merge is likely to be wrong; -1 if there is none.

        The strangers show how many real rare values the column has, and a few of those resemble a frequent value by
        chance. That number has to be small beside the number of resemblances found. Short words are so
        often alike that it also takes several different misspellings.
        """
        passing = -1
        for grade, chance in enumerate(_CHANCE):
            found = max(len(self.up_to(grade)), 1)
            if (self.strangers + 1) * chance <= _TOLERATED * leniency * found and (grade < SHORT or found > 3):
                passing = grade
        return passing


@lru_cache(maxsize=16)
def survey_of(counts: tuple[tuple[str, int], ...], ratio: float) -> Survey:
    """The survey of all rare values. It is kept, since a step that the advisor proposes asks for the same one."""
    words = Vocabulary(dict(counts), ratio)
    return survey(words, words.rare())


def survey(words: Vocabulary, values: Iterable[str]) -> Survey:
    """What each of these rare values may be a misspelling of. Those that differ in digits and the like are neither."""
    nearest = {value: words.nearest(value) for value in values}
    misspelt = {value: merge for value, merge in nearest.items() if merge and merge.slip.grade <= SHORT}
    merges = _without_standouts([merge for merge in misspelt.values() if words.is_clear(merge, misspelt)])
    return Survey(merges, sum(merge is None for merge in nearest.values()) + len(misspelt) - len(merges))


def _without_standouts(merges: list[Merge]) -> list[Merge]:
    """A wrong letter that is far more common than the other wrong letters in the same value is not a slip."""
    rows: dict[str, list[int]] = defaultdict(list)
    for merge in merges:
        if merge.slip.kind == "replacement":
            rows[merge.new].append(merge.rows)
    most = {new: 2 + 8 * median(found) for new, found in rows.items()}
    return [m for m in merges if m.slip.kind != "replacement" or m.slip.grade < LETTERS or m.rows <= most[m.new]]
