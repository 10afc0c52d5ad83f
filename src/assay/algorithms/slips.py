"""Whether one text is a typing slip away from another, and how often such a difference is really another value."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

Grade = Literal["swaps", "keys", "letters", "short", "any"]
"""Each takes in those before it. swaps: two letters swapped, or case and spacing. keys: a neighbouring key, or a
letter added or lost, inside a word of five letters or more. letters: any one slip in such a word. short: one slip in a
short word or a code, or two far apart. any: also digits, signs, single letters, sizes, and several slips."""
GRADES: tuple[Grade, ...] = get_args(Grade)
SWAPS, KEYS, LETTERS, SHORT, ANY = range(len(GRADES))

_LONG_WORD = 5
_LONG_VALUE = 15
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_PLACES = {key: (place + row / 2, row) for row, keys in enumerate(_KEYBOARD) for place, key in enumerate(keys)}
_JOINERS = " -_.,'’/"
_NOTATION = re.compile(r"x*[sml]|[ivx]+|[acgtun]{8,}")
"""Clothing sizes, Roman numerals and gene sequences, in which every letter counts."""


@dataclass(frozen=True)
class Slip:
    """`place` is the distance of the first difference from the end of the text that was meant."""

    grade: int
    kind: Literal["form", "swap", "replacement", "length", "several"]
    edits: int
    place: int


def folded(text: str) -> str:
    """The text without differences of case and spacing."""
    return " ".join(text.lower().split())


@lru_cache(maxsize=1 << 14)
def slip(typed: str, meant: str) -> Slip | None:
    """How `typed` differs from `meant`, or None if they are not alike.

    A swap is one edit. So is one character that stands for another throughout, as from a faulty key or scanner.

    >>> [GRADES[slip(typed, "London").grade] for typed in ("Lodnon", "Lomdon", "L0nd0n", "Lendon")]
    ['swaps', 'keys', 'keys', 'letters']
    >>> GRADES[slip("Plan B", "Plan A").grade], slip("Inactive", "Active")
    ('any', None)
    """
    from rapidfuzz.distance import Prefix

    a, b = folded(typed), folded(meant)
    if a == b:
        return Slip(SWAPS if len(b) > 3 else SHORT if len(b) > 1 else ANY, "form", 0, 0)
    # Capitals show where the words of "FuseBox" begin, so they are kept wherever they line up with the folded text.
    typed, meant = (cased if len(cased) == len(plain) else plain for cased, plain in ((typed, a), (meant, b)))
    at = Prefix.similarity(a, b)
    if len(a) == len(b):
        places = [i for i in range(at, len(b)) if a[i] != b[i]]
        if places == [at, at + 1] and a[at] == b[at + 1] and a[at + 1] == b[at]:
            return Slip(_swapped(meant, at), "swap", 1, len(b) - at)
        if len(places) < len(b) and all(a[i] == a[at] and b[i] == b[at] for i in places):
            return Slip(min(_replaced(typed, meant, i) for i in places), "replacement", 1, len(b) - at)
    elif a and b and (a[at + 1 :] == b[at:] if len(a) > len(b) else a[at:] == b[at + 1 :]):
        return Slip(_lengthened(typed, meant, at), "length", 1, len(b) - at)
    return _several(a, b, at)


def _word(text: str, at: int) -> tuple[str, bool]:
    """The word that holds a place, in small letters, and whether the place is its last. Empty outside a word."""

    def joined(i: int) -> bool:
        return text[i - 1].isalpha() and text[i].isalpha() and not (text[i - 1].islower() and text[i].isupper())

    if not text[at : at + 1].isalpha():
        return "", False
    start, end = at, at + 1
    while start and joined(start):
        start -= 1
    while end < len(text) and joined(end):
        end += 1
    return text[start:end].lower(), end == at + 1


def _beside_digit(text: str, at: int) -> bool:
    return any(character.isdigit() for character in text[max(at - 1, 0) : at + 2])


def _swapped(meant: str, at: int) -> int:
    word = max(_word(meant, at)[0], _word(meant, at + 1)[0], key=len)
    if not word or _NOTATION.fullmatch(word) or meant[at].isdigit() or meant[at + 1].isdigit():
        return ANY
    length = len(word) - meant.isupper()  # A word in capitals may be a code.
    return SWAPS if length > 3 else LETTERS if length == 3 else SHORT


def _replaced(typed: str, meant: str, at: int) -> int:
    wrong, right = typed[at].lower(), meant[at].lower()
    (seen, _), (word, last) = _word(typed, at), _word(meant, at)
    if not seen and not word:
        joiners = wrong in _JOINERS and right in _JOINERS and not _beside_digit(meant, at)
        return KEYS if joiners and len(meant) >= _LONG_WORD and 0 < at < len(meant) - 1 else ANY
    if len(word) == 1 or (_NOTATION.fullmatch(seen) and _NOTATION.fullmatch(word)):
        return ANY
    if right.isdigit():
        return SHORT
    if len(word or seen) < _LONG_WORD:
        return _in_short_word(word, meant)
    if last:  # Maria and Mario, groupa and groupb.
        return LETTERS
    return KEYS if not seen or not word or _neighbours(wrong, right) or len(meant) >= _LONG_VALUE else LETTERS


def _in_short_word(word: str, meant: str) -> int:
    """Two long values that differ by one letter are seldom both real, unless that letter is in an abbreviation."""
    return LETTERS if len(word) > 2 and len(meant) >= _LONG_VALUE and word.upper() not in meant else SHORT


def _neighbours(one: str, other: str) -> bool:
    """Whether two letters touch on the keyboard, or differ only in an accent."""
    if one in _PLACES and other in _PLACES:
        return all(abs(p - q) <= 1 for p, q in zip(_PLACES[one], _PLACES[other], strict=True))
    return unicodedata.normalize("NFD", one)[0] == unicodedata.normalize("NFD", other)[0]


def _lengthened(typed: str, meant: str, at: int) -> int:
    shorter, longer = sorted((typed, meant), key=len)
    extra, (word, last) = longer[at].lower(), _word(longer, at)
    before, after = longer[at - 1 : at].lower(), longer[at + 1 : at + 2].lower()
    if not word:
        inside = before.isalpha() and after.isalpha()
        joiner = extra in _JOINERS and before and not _beside_digit(longer, at) and (after or extra == ".")
        return ANY if not (inside or joiner) else KEYS if len(shorter) >= _LONG_WORD else SHORT
    if len(word) == 1 and after.isalpha():  # eBook and Book.
        return SHORT
    rest = _word(shorter, at - 1 if last else at)[0]
    negated = extra == "a" and not before.isalpha() and len(word) > 6  # Typical and atypical.
    lettered = len(word) == 1 or (len(word) == 2 and (longer is typed or len(longer) > 2))
    if negated or lettered or (_NOTATION.fullmatch(word) and _NOTATION.fullmatch(rest)):
        return ANY
    if len(word) < _LONG_WORD:
        return _in_short_word(rest, meant)
    return KEYS if extra == before or (before.isalpha() and not last) else LETTERS


def _several(a: str, b: str, at: int) -> Slip | None:
    from rapidfuzz.distance import OSA, Postfix

    most = min(len(b) // 4, 4)
    if a in b or b in a or (edits := OSA.distance(a, b, score_cutoff=most)) > most:
        return None
    # Edits close together make another word (North and South, import and export); slips fall anywhere.
    span = min(len(a), len(b)) - at - Postfix.similarity(a, b)
    apart = edits == 2 and span > 4 and re.findall(r"\d+", a) == re.findall(r"\d+", b)
    return Slip(SHORT if apart and _in_long_words(a, b) else ANY, "several", edits, len(b) - at)


def _in_long_words(a: str, b: str) -> bool:
    return all(len(word) > 3 for word in set(b.split()) - set(a.split()))
