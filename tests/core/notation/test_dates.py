"""Dates and times in text."""

from datetime import UTC, date, datetime, time, timedelta
from random import Random

import polars as pl
import pytest

from assay.core.notation.conventions import Conventions
from assay.core.notation.dates import DatePlan, settle_order, survey_dates, to_dates
from assay.core.notation.days import looks_like_day
from assay.core.notation.texts import tally


def surveyed(*texts):
    return survey_dates(tally(pl.Series(texts)), 2035)


def parsed(*texts):
    evidence = surveyed(*texts)
    return to_dates(pl.Series(texts), DatePlan(settle_order(evidence, Conventions()), evidence.dtype(), 2035)).to_list()


@pytest.mark.parametrize(
    "text",
    [
        "12/19/97", "19/12/97", "19/12/1997", "19-12-97", "19.12.1997", "19. 12. 1997", "1997/12/19", "97/12/19",
        "Dec 19, 1997", "19 December 1997", "19th Dec. 1997", "19DEC1997", "19-Dec-97", "1997-Dec-19", "Dec 19 '97",
        "Friday, December 19th, 1997", "Fri 19/12/1997", "the 19th of December 1997", "19. Dezember 1997",
        "19 de diciembre de 1997", "19 déc. 1997", "1997年12月19日", " 1997-12-19 00:00:00",
    ],
)  # fmt: skip
def test_one_day_in_many_spellings(text):
    assert parsed(text) == [date(1997, 12, 19)]
    assert looks_like_day(text)


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "19971219": date(1997, 12, 19), "35783": date(1997, 12, 19), "35783.75": datetime(1997, 12, 19, 18),
        "2006": date(2006, 1, 1), "200603": date(2006, 3, 1), "Mar 2006": date(2006, 3, 1), "03/2006": date(2006, 3, 1),
        "1 Jan 35": date(2035, 1, 1), "1 Jan 36": date(1936, 1, 1),
        "2021-03-04T05:06": datetime(2021, 3, 4, 5, 6), "20210304T050607": datetime(2021, 3, 4, 5, 6, 7),
        "3/25/2021 12:05 AM": datetime(2021, 3, 25, 0, 5), "25/03/2021 18.00.00": datetime(2021, 3, 25, 18),
        "Thu Mar  4 05:06:07 2021": datetime(2021, 3, 4, 5, 6, 7), "4 Mar 2021 at 7 pm": datetime(2021, 3, 4, 19),
        "2021-03-04 05:06:07,25": datetime(2021, 3, 4, 5, 6, 7, 250000),
        "2021-03-04T05:06:07+05:30": datetime(2021, 3, 3, 23, 36, 7, tzinfo=UTC),
        "Thu, 04 Mar 2021 05:06:07 -0800": datetime(2021, 3, 4, 13, 6, 7, tzinfo=UTC),
        "2021-03-04 05:06 EST": datetime(2021, 3, 4, 10, 6, tzinfo=UTC),
        "7:10 a.m.": time(7, 10), "12:30 p.m.": time(12, 30), "12:30am": time(0, 30), "9:40P": time(21, 40),
        "18.00.00": time(18), "7.30pm": time(19, 30), "12:00 noon": time(12), "23:59:59.5": time(23, 59, 59, 500000),
    }.items(),
)  # fmt: skip
def test_one_value(text, value):
    assert parsed(text) == [value]


@pytest.mark.parametrize(
    "text",
    ["2021-02-30", "13/13/2021", "1.2.10", "4.0.3", "May", "Mar-21", "25:00", "13:10 am", "10:00-11:00", "1-2-3", "",
     "2021-03-04 25:00", "2021-03-04 10:00 CST", "0000-00-00", "Mayor 3 2021", "3/25/202", "10 12 14"],
)  # fmt: skip
def test_what_is_not_a_date(text):
    assert parsed(text) == [None]


@pytest.mark.parametrize(
    ("texts", "order"),
    [
        (["03/04/2021", "25/04/2021"], "dmy"),
        (["03/04/2021", "04/25/2021"], "mdy"),
        (["03/04/2021", "07/11/2021"], None),
        (["01/01/2021", "02/02/2021"], "any"),
        (["25/04/2021", "04/25/2021"], "any"),
        (["25/04/2021", "04/25/2021", "03/04/2021"], None),
        (["25/04/2021"] * 20 + ["04/25/2021", "03/04/2021"], "dmy"),
        (["97/03/04", "01/02/03"], "ymd"),
        (["21-03-04", "21-03-05", "21-03-28"], None),
    ],
)
def test_the_order(texts, order):
    assert settle_order(surveyed(*texts), Conventions()) == order


def test_nanoseconds_are_kept():
    texts = pl.Series(["2021-03-04 05:06:07.123456789"])
    values = to_dates(texts, DatePlan("any", surveyed(*texts).dtype(), 2035))
    assert values.dt.nanosecond().to_list() == [123456789]


@pytest.mark.parametrize("day", ["%d/%m/%Y", "%m-%d-%y", "%d.%m.%y", "%Y/%m/%d", "%b %d, %Y", "%a %d %B %Y", "%d%b%y"])
@pytest.mark.parametrize("clock", [" %H:%M:%S", " %I:%M:%S %p"])
def test_formatted_moments_come_back(day, clock):
    chance = Random(day)
    moments = [datetime(1940, 1, 1) + timedelta(seconds=chance.randrange(90 * 365 * 86_400)) for _ in range(300)]
    assert parsed(*(moment.strftime(day + clock) for moment in moments)) == moments


def test_evidence_adds_up_over_batches():
    texts = ["03/04/21", "25/04/21", "x", "7:10", "2006"]
    assert surveyed(*texts[:2]) + surveyed(*texts[2:]) == surveyed(*texts)


def test_fuzzed_text_never_fails():
    chance = Random(0)
    pieces = [
        *"0123456789/-.: ,TZ+\n\0٣²年İ",
        "12",
        "31",
        "00",
        "2021",
        "9999",
        "0000",
        "Dec",
        "pm",
        "UTC",
        "Fri",
        "10:30",
    ]
    texts = pl.Series(["".join(chance.choices(pieces, k=chance.randint(0, 9))) for _ in range(30_000)])
    assert 0 < survey_dates(tally(texts), 2035).counts["dates"] < len(texts)
    for dtype in (pl.Date(), pl.Time(), pl.Datetime("ns"), pl.Datetime("ms", "Europe/Paris")):
        assert to_dates(texts, DatePlan("any", dtype, 2035)).dtype == dtype
