"""What the names of columns say: whether two mean the same, and what they hold."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from assay.core.names import plain
from assay.core.notation.units import known_unit

SAME, ALIKE = 1.0, 0.5
# In each entry, the first word stands for the rest.
_SYNONYMS = (
    "id no nr num number key code ref identifier|customer cust client|employee emp staff|account acct acc|"
    "product prod|quantity qty|amount amt|phone tel telephone|zip zipcode postcode postal plz|email mail|"
    "address addr|birth dob born birthday|sex gender|city town|first given|last family|department dept|"
    "description desc|balance bal|weight wt|height ht|temperature temp|date dt|transaction txn|currency ccy|"
    "category cat|invoice inv|organization organisation org|latitude lat|longitude lon lng|updated modified"
)
_WORDS = {word: [entry.split()[0]] for entry in _SYNONYMS.split("|") for word in entry.split()}
_WORDS |= {word: ["first", "name"] for word in ("forename", "fname")}
_WORDS |= {word: ["last", "name"] for word in ("surname", "lname")}
_WORDS |= {word: [] for word in ("of", "the", "full", "e", "in", "at", "on")}
_IMPLIED = {"phone": "id", "zip": "id", "email": "address", "birth": "date", "updated": "date"}
_RUN_TOGETHER = re.compile(r"(.{3,})(id|no|nr|num|number|name|date|code)")
_NOT_COMPOUND = re.compile(
    r"(val|inval|liqu|hum|hybr|rap|sol|ac|flu|lip|ster|unpa|prepa)id|(casi|pia)no|(up|candi)date"
)
_PERIODS = {"year", "quarter", "month", "week", "day", "hour", "period"}


def _written(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-zA-Z])", " ", plain(name)).replace("#", " id ").replace("№", " id ")
    return re.findall(r"°?[^\W\d_]+(?:/[^\W\d_]+)?|\d+|[$€£¥₹%]", unicodedata.normalize("NFC", spaced))


def unit_in(name: str) -> str | None:
    """The unit that a name ends or, for a currency, starts with.

    >>> [unit_in(name) for name in ("Weight (lbs)", "price_usd", "temp_f", "birth_year", "kg")]
    ['lb', '$', '°F', None, None]
    """
    return _split_unit(name)[1]


def _split_unit(name: str) -> tuple[list[str], str | None]:
    written = _written(name)
    if len(written) < 2:
        return written, None
    last = written[-1].lower()
    if last not in _PERIODS and (unit := known_unit({"c": "°C", "f": "°F"}.get(last, last))):
        return written[:-1], unit.symbol
    unit = known_unit(written[0])
    return (written[1:], unit.symbol) if unit and unit.dimension == "money" else (written, None)


@lru_cache(4096)
def words(name: str, measured: bool = False) -> frozenset[str]:
    """The words of a name in their usual forms, without the unit of a `measured` column.

    >>> words("cust-id") == words("Cust #") == words("CUSTOMERNO") == {"customer", "id"}
    True
    """
    found: set[str] = set()
    for word in map(str.lower, _split_unit(name)[0] if measured else _written(name)):
        whole = word in _WORDS or _NOT_COMPOUND.fullmatch(word)
        compound = None if whole else _RUN_TOGETHER.fullmatch(word)
        for part in compound.groups() if compound else [word]:
            single = part[:-1] if len(part) > 3 and part.endswith("s") and not part.endswith("ss") else part
            found.update(_WORDS.get(part, _WORDS.get(single, [single])))
    return frozenset(found - {_IMPLIED.get(word) for word in found} or [plain(name).lower()])


def likeness(one: frozenset[str], other: frozenset[str], subjects: tuple[Collection[str], Collection[str]]) -> float:
    """`SAME`, `ALIKE` or 0. A name may leave out its table's subject: `id` among customers is `customer_id`."""
    if one == other:
        return SAME
    for short, long, subject in ((one, other, subjects[0]), (other, one, subjects[1])):
        if short < long:
            return SAME if long - short <= set(subject) else ALIKE
    rest, others = one - other, other - one
    shortened = len(rest) == len(others) and all(any(_shortens(a, b) for b in others) for a in rest)
    return ALIKE if shortened else 0.0


def _shortens(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    return len(short) >= 3 and short[0] == long[0] and all(letter in letters for letter in short)


def is_id(name: str) -> bool:
    """
    >>> [is_id(name) for name in ("Cust #", "SKU", "zip code", "number of visits")]
    [True, True, False, False]
    """
    written = [word.lower() for word in _written(name)]
    counted = "of" in written or (len(written) > 1 and written[0] in ("num", "number", "no"))
    return not counted and not words(name).isdisjoint({"id", "sku", "isbn", "ssn", "uuid", "guid", "ean", "upc", "vin"})


def is_period(name: str) -> bool:
    return not _PERIODS.isdisjoint(word.lower() for word in _written(name))


def is_lasting(name: str) -> bool:
    """Whether it is a name or a date of birth, which one entity keeps when its address and its phone change."""
    return not words(name).isdisjoint({"name", "birth", "title"}) or words(name) in ({"first"}, {"last"})
