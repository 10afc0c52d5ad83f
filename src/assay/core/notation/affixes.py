"""What stands around the digits of a number: signs, brackets, a currency, a magnitude or a unit."""

import re
from typing import NamedTuple

import polars as pl

from assay.core.notation.units import is_currency, known_unit, unit_key

_LONGEST = 40
_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9}
_POWER_WORDS = {"thousand": 3, "million": 6, "mn": 6, "mio": 6, "mln": 6, "billion": 9, "bn": 9, "trillion": 12}
_MONEY_POWERS = {"m": 6, "mm": 6, "b": 9, "t": 12}
_DASHES = str.maketrans("−–", "--")
_BEFORE = re.compile(r"([-+(]?) *([^-+(]*?) *([-+(]?) *")
_MAGNITUDE = re.compile(r"([A-Za-z]+)\.?\+? *(.*)")
_WORD = re.compile(r"[°µ]?[^\W\d_]+[23]?(?:/[^\W\d_]+[23]?)?")
_ENDINGS = ("s", "st", "in")
"""Written against the digits, these may be decades and ranks."""


class Affix(NamedTuple):
    lead: int
    """Characters before the digits."""
    tail: int
    sign: str
    point: str
    """The decimal mark that the number starts with, as in `.5`."""
    power: int
    unit: str
    key: str
    sure: bool
    """The unit could hardly be part of a code."""
    plain: bool


FIELDS = pl.Schema(
    {"lead": pl.Int64(), "tail": pl.Int64(), "sign": pl.String(), "point": pl.String(), "power": pl.Int64()}
    | {"unit": pl.String(), "key": pl.String(), "sure": pl.Boolean(), "plain": pl.Boolean()}
)


def read_affix(pattern: str) -> Affix | None:
    """The meaning of a text whose number has been replaced by `0`; None if it is not an amount.

    >>> affix = read_affix("($0m)")
    >>> affix.sign, affix.power, affix.unit
    ('-', 6, '$')
    """
    before, zero, after = pattern.translate(_DASHES).partition("0")
    if not zero or len(pattern) > _LONGEST:
        return None
    lead, tail, point = len(before), len(after), ""
    if before.endswith((".", ",")) and not before[-2:-1].isalpha():
        before, point = before[:-1], before[-1]
    plain = before in ("", "-", "+") and after in ("", ".") and pattern.isascii()
    spaced, after = after.startswith(" "), re.sub(r"^(?:[.,]--?|\.$)", "", after).strip()
    if not (opening := _BEFORE.fullmatch(before)):
        return None
    sign, prefix = opening[1] + opening[3], opening[2]
    if sign == "(" and after.count(")") == 1:
        sign, after = "-", after.replace(")", "").strip()
    elif not sign and after.endswith("-"):
        sign, after = "-", after[:-1].strip()
    power, suffix = _magnitude(after.strip("+ "), is_currency(prefix))
    if sign not in ("", "-", "+") or (prefix and suffix and unit_key(prefix) != unit_key(suffix)):
        return None
    word = prefix or suffix
    if unit := known_unit(word):
        if prefix and unit.dimension not in ("money", "share"):
            return None
        word, sure = unit.symbol, spaced or suffix not in _ENDINGS
    elif not word or _WORD.fullmatch(word := word.removesuffix(".")):
        sure = not word or (not prefix and spaced and len(word) >= 3 and word[0].islower())
    else:
        return None
    return Affix(lead, tail, sign, point, power, word, unit_key(word), sure, plain)


def _magnitude(suffix: str, money: bool) -> tuple[int, str]:
    """The power of ten that a suffix starts with, and the rest of it."""
    if not (found := _MAGNITUDE.fullmatch(suffix)):
        return 0, suffix
    word, rest = found.groups()
    if (money or is_currency(rest)) and word.lower() in _MONEY_POWERS:
        return _MONEY_POWERS[word.lower()], rest
    power = _POWERS.get(word) or _POWER_WORDS.get(word.lower().removesuffix("s"))
    return (power, rest) if power else (0, suffix)
