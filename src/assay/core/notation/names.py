"""What a column's name says about its values. It only tips the balance where the values leave a doubt."""

import re

_CODES = {"zip", "zipcode", "postal", "postcode", "plz", "phone", "telephone", "tel", "fax", "mobile", "msisdn"}
_CODES |= {"sku", "isbn", "ean", "upc", "iban", "ssn", "fips", "icd", "pin", "barcode", "version", "ver"}
_CODE_ENDINGS = {"id", "code", "number", "no", "nr", "key", "ref", "ticket", "account", "serial", "release", "build"}
_DATES = {"date", "dated", "dob", "birthdate", "birthday", "datum", "fecha", "timestamp", "datetime", "dt"}
_DATES_ALONE = {"day", "born", "joined", "hired", "created", "updated", "modified", "deadline", "expiry"}
_TIMES = {"time", "hour", "clock", "start", "end", "departure", "arrival", "dep", "arr", "opens", "closes", "at"}
_SPANS = {"duration", "length", "elapsed", "pace", "lap", "ratio", "score", "runtime", "spent", "wait", "split"}


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_like_code(name: str) -> bool:
    """
    >>> [named_like_code(name) for name in ("ZipCode", "order_no", "number of visits")]
    [True, True, False]
    """
    words = _words(name)
    return bool(words) and (words[-1] in _CODE_ENDINGS or not _CODES.isdisjoint(words))


def named_like_date(name: str) -> bool:
    """
    >>> [named_like_date(name) for name in ("OrderDate", "created_at", "sales per day")]
    [True, True, False]
    """
    words = set(_words(name)) - {"at", "on"}
    return not _DATES.isdisjoint(words) or (len(words) == 1 and words <= _DATES_ALONE)


def named_like_birth(name: str) -> bool:
    return not {"dob", "born", "birth", "birthdate", "birthday"}.isdisjoint(_words(name))


def named_like_time(name: str) -> bool:
    return not _TIMES.isdisjoint(_words(name))


def named_like_span(name: str) -> bool:
    """Whether `3:45` in this column is more likely a duration or a score than a time of day."""
    return not _SPANS.isdisjoint(_words(name))
