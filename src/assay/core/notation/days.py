"""One written day, in each way that it can be read."""

import re
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

import polars as pl

SECOND = 10**9
_MONTHS = (
    "january januar jänner janvier janv enero ene gennaio janeiro januari",
    "february februar février févr fevrier febrero febbraio fevereiro fev februari",
    "march märz mär mrz mars marzo março maart mrt",
    "april avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet juil julio luglio julho",
    "august août aout agosto ago augustus",
    "september sept septembre septiembre settembre setembro",
    "october oktober okt octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember dez décembre déc decembre diciembre dic dicembre dezembro",
)
_MONTH = {name: number for number, names in enumerate(_MONTHS, 1) for name in [names[:3], *names.split()]}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FILLERS = {*_WEEKDAYS, *(day[:3] for day in _WEEKDAYS), "tues", "thur", "thurs", "st", "nd", "rd", "th", "er"}
_FILLERS |= {"of", "the", "at", "de", "t"}
_LONGEST = 48
_SEPARATED = re.compile(r"(\d{1,4})([-/.]|\. | )(\d{1,2})\2(\d{1,4})\.?", re.ASCII)
_EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2}) ?[日일]", re.ASCII)
_YEAR_AND_MONTH = re.compile(r"(\d{4})[-/m](\d{1,2})|(\d{1,2})[-/](\d{4})", re.ASCII)
_PLACEHOLDER = re.compile(r"9{4}|9{6}|9{8}|0{8}|0{1,4}[-/.]00?[-/.]0{1,4}|9{2,4}[-/.]99[-/.]9{2,4}")
_SERIAL = re.compile(r"\d{5}(?:\.\d+)?", re.ASCII)
_STAMP = re.compile(r"(\d{8})t?(\d\d)(\d\d)(\d\d)", re.ASCII)
_DOTTED_TIME = re.compile(r"(.*\d{2} +)?(\d{1,2})\.(\d\d)\.(\d\d)", re.ASCII)
_LOOSE_TIME = re.compile(r"(.* )?(\d{1,2})(?:\.(\d\d))? ?([ap])\.?m\.?", re.ASCII)
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+|[^-/., ']")
_DAY_LIKE = re.compile(
    rf"\d[-/. 年년] ?\d\d?[-/. 月월] ?\d|(?<![^\W\d])(?:{'|'.join(_MONTH)})(?![^\W\d])[-/., ]*(?:de )?'?\d\d?"
)
_EXCEL_ZERO = date(1899, 12, 30)


class Day(NamedTuple):
    fixed: date | None = None
    """The day, if its spelling needs no order."""
    dmy: date | None = None
    mdy: date | None = None
    ymd: date | None = None
    form: str = "written"
    """Or "digits", "serial", "month", "year", "placeholder", or "absent" if there is only a time."""
    short: bool = False
    """The year has two digits."""
    nanos: int | None = None
    """A time of day that is written without a colon."""


FIELDS = pl.Schema(
    {name: pl.Date() for name in ("fixed", "dmy", "mdy", "ymd")}
    | {"form": pl.String(), "short": pl.Boolean(), "nanos": pl.Int64()}
)


def looks_like_day(text: str) -> bool:
    """A quick test that every date with a day passes, and little else."""
    return len(text) <= 2 * _LONGEST and _DAY_LIKE.search(text.lower()) is not None


def read_day(text: str, last_year: int) -> Day | None:
    """The readings of a text from which any time with a colon has been taken; None if it has none.

    >>> read_day("19th Dec. 97", 2035).fixed
    datetime.date(1997, 12, 19)
    """
    text = " ".join(text.lower().split()).strip(" ,").removesuffix("t" if text.strip()[-2:-1].isdigit() else "")
    if len(text) > _LONGEST:
        return None
    day = _read_date(text, last_year)
    if not (found := _read_time(text)):
        return day
    rest, nanos = found
    if day and not rest:  # 10.11.12 is a date or a time; the column decides.
        return (day if day.form == "written" else Day(form="absent"))._replace(nanos=nanos)
    day = _read_date(rest.strip(" ,"), last_year)
    return day and day._replace(nanos=nanos)


def _read_time(text: str) -> tuple[str, int] | None:
    if found := _STAMP.fullmatch(text) or _DOTTED_TIME.fullmatch(text):
        hour, minute, second = map(int, found.groups()[1:])
    elif (found := _LOOSE_TIME.fullmatch(text)) and 1 <= int(found[2]) <= 12:
        hour, minute, second = int(found[2]) % 12 + 12 * (found[4] == "p"), int(found[3] or 0), 0
    else:
        return None
    valid = hour < 24 and minute < 60 and second < 60
    return (found[1] or "", ((hour * 60 + minute) * 60 + second) * SECOND) if valid else None


def _read_date(text: str, last_year: int) -> Day | None:
    if not text:
        return Day(form="absent")
    if _PLACEHOLDER.fullmatch(text):
        return Day(form="placeholder")
    if found := _SEPARATED.fullmatch(text):
        first, separator, middle, last = found.groups()
        loose = len(first + middle + last) < 6 and len(last) < 4
        version_or_code = (separator == "." and loose) or (separator == " " and max(len(first), len(last)) < 4)
        day = None if version_or_code else _ordered(first, middle, last, last_year)
    elif found := _EAST_ASIAN.fullmatch(text):
        day = Day(_date(*found.groups()))
    elif found := _YEAR_AND_MONTH.fullmatch(text):
        day = Day(_date(found[1] or found[4], found[2] or found[3], "1"), form="month")
    elif _SERIAL.fullmatch(text):
        days, seconds = divmod(round(float(text) * 86_400), 86_400)
        day = Day(_EXCEL_ZERO + timedelta(days), form="serial", nanos=seconds * SECOND or None) if days > 60 else None
    elif text.isascii() and text.isdigit():
        day = _digits(text, last_year)
    else:
        day = _with_words(text, last_year)
    return day if day and any(day[:4]) else None


def _ordered(first: str, middle: str, last: str, last_year: int) -> Day | None:
    if len(first) == 4:
        return Day(_date(first, middle, last))
    year = _year(last, last_year)
    ymd = _date(_year(first, last_year), middle, last)
    return Day(None, _date(year, middle, first), _date(year, first, middle), ymd, short=len(last) < 4)


def _digits(text: str, last_year: int) -> Day | None:
    plausible = "1000" <= text[:4] <= "2999"
    if len(text) in (4, 6) and plausible:
        return Day(_date(text[:4], text[4:] or "1", "1"), form="month" if text[4:] else "year")
    if len(text) != 8:
        return None
    if (plausible or text[:4] == "9999") and (day := _date(text[:4], text[4:6], text[6:])):
        return Day(day, form="digits")
    ordered = _ordered(text[:2], text[2:4], text[4:], last_year) if "1000" <= text[4:] <= "2999" else None
    return ordered and ordered._replace(form="digits")


def _with_words(text: str, last_year: int) -> Day | None:
    tokens = _TOKEN.findall(text)
    words = [token for token in tokens if not (token.isascii() and token.isdigit()) and token not in _FILLERS]
    numbers = [token for token in tokens if token.isascii() and token.isdigit()]
    if not words and tokens and tokens[0][:3] in _FILLERS and (found := _SEPARATED.search(text)) and len(numbers) == 3:
        return _read_date(found[0], last_year)
    if len(words) != 1 or words[0] not in _MONTH:
        return None
    month = str(_MONTH[words[0]])
    if len(numbers) == 1 and len(numbers[0]) == 4:
        return Day(_date(numbers[0], month, "1"), form="month")
    if len(numbers) != 2:
        return None
    day, year = numbers[::-1] if len(numbers[0]) == 4 or int(numbers[0]) > 31 else numbers
    return Day(_date(_year(year, last_year), month, day), short=len(year) == 2)


@cache
def _year(text: str, last_year: int) -> str:
    return str(last_year - (last_year - int(text)) % 100) if len(text) == 2 else text


def _date(year: str, month: str, day: str) -> date | None:
    try:
        return date(int(year), int(month), int(day)) if len(year) == 4 and len(day) <= 2 else None
    except ValueError:
        return None
