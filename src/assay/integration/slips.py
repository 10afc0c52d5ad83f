"""Whether two texts differ only by slips of typing, initials and words left out."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

from rapidfuzz.distance import OSA

COMMON = 3
"""A word that occurs this often may be a word of its own, and no slip for another."""
_MOST_WORDS = 4
_LONG = 8
_TITLES = {"mr", "mrs", "ms", "miss", "jr", "sr", "ii", "iii"}


@dataclass(frozen=True)
class Slips:
    common: Mapping[str, int]
    """The number of times that each common word occurs."""
    numbers_count: bool = False
    """In a name, another number is another thing: Store 12 is not Store 13."""

    def explain(self, one: str, other: str) -> bool:
        """Each text is its words, with spaces between.

        >>> slips = Slips({"mark": 40, "mary": 50})
        >>> [slips.explain("mary smith", other) for other in ("mray smith", "m smith", "mark smith", "ann smith")]
        [True, True, False, False]
        """
        words = set(one.split()), set(other.split())
        few, many = sorted((sorted(words[0] - words[1]), sorted(words[1] - words[0])), key=len)
        if len(many) > _MOST_WORDS or len(many) > len(few) + 2:
            return False
        if self.numbers_count and _digits(few) != _digits(many):
            return False
        if len(few) < len(many) and any(OSA.distance("".join(few), "".join(way)) <= 1 for way in permutations(many)):
            return True
        return any(all(map(self._one_word, few, partners)) for partners in permutations(many, len(few)))

    def _one_word(self, one: str, other: str) -> bool:
        short, long = sorted((one, other), key=len)
        if (
            short.isalpha()
            and len(short) <= 2
            and short[0] == long[0]
            and len(long) > 3
            and short[-1] in (long[0], long[-1])
        ):
            return True  # J for John, and Rd for Road.
        counts = sorted(self.common.get(word, 0) for word in (one, other))
        if 10 * counts[0] > counts[1] > 0 or {one, other} <= _TITLES:
            return False
        if long.isalpha() and long.startswith(short):
            return True
        allowed = 0 if len(long) < 3 else 1 if len(long) < _LONG or not long.isalpha() else 2
        return OSA.distance(one, other) <= allowed


def _digits(words: list[str]) -> list[str]:
    return sorted(number for word in words if (number := "".join(filter(str.isdigit, word))))
