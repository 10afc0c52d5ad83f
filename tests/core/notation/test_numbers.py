"""Numbers and measures in text."""

from random import Random

import polars as pl
import pytest

from assay.core.notation.conventions import Conventions
from assay.core.notation.measures import survey_units, to_measures
from assay.core.notation.numbers import NumberPlan, settle_mark, survey_numbers, to_numbers
from assay.core.notation.texts import tally
from assay.core.notation.units import conversion


def surveyed(*texts):
    return survey_numbers(tally(pl.Series(texts, dtype=pl.String)))


def parsed(*texts):
    evidence = surveyed(*texts)
    mark = settle_mark(evidence, Conventions())
    return to_numbers(pl.Series(texts), NumberPlan(mark, evidence.unit, evidence.whole(mark))).to_list()


@pytest.mark.parametrize(
    ("text", "number"),
    {
        "$1,200.50": 1200.5, "-$45.00": -45, "($30.25)": -30.25, "$(30.25)": -30.25, "$-2.00": -2, "−3": -3, "45-": -45,
        "(12) €": -12, "1.234,56 €": 1234.56, "1 234,5": 1234.5, "1\u202f234": 1234, "1'234.5": 1234.5, "12,-": 12,
        "1,23,456": 123456, "Rs.200": 200, "$.50": 0.5, "USD 5": 5, "5 EUR": 5, "45%": 45, "45 %": 45, "%45": 45,
        "125K": 125000, "201k": 201000, "8.7M": 8700000, "1.1B": 1100000000, "$2m": 2000000, "3 million": 3000000,
        "£1.5bn": 1500000000, "1,2 Mio. €": 1200000, "10,000+": 10000, "5k+": 5000, "10+ years": 10, "12.0 OZ.": 12,
        "33 patients": 33, "1.5e-3": 0.0015, "20 m²": 20, "20 m2": 20, "-inf": float("-inf"), " 7 ": 7,
        "9,007,199,254,740,993": 9007199254740993,
    }.items(),
)  # fmt: skip
def test_one_amount(text, number):
    assert parsed(text) == [number]


@pytest.mark.parametrize(
    "text",
    ["1,2,3", "12,34,5", "1.2.3", "1,234,56", "10-20", "--5", "(5", "-(5)", "$5 €", "<5", "5/8", "1 2", "", "$", "١٢"],
)
def test_what_is_not_an_amount(text):
    assert parsed(text) == [None]


def test_a_value_in_another_notation_is_not_bent():
    texts = pl.Series(["1,5", "2.5", "1.234,5", "€3", "4 kg"])
    assert to_numbers(texts, NumberPlan(",", "$", False)).to_list() == [1.5, None, 1234.5, None, None]


def test_m_is_a_million_only_beside_magnitudes_or_money():
    assert parsed("1.2m", "300k") == [1_200_000, 300_000]
    assert parsed("1.2m", "3 m") == [1.2, 3]


@pytest.mark.parametrize(
    ("texts", "file", "mark"),
    [
        (["1.234"], Conventions(delimiter=","), "."),
        (["1,234"], Conventions(delimiter=","), "."),
        (["1.234"], Conventions(delimiter="\t"), "."),
        (["1,234"], Conventions(delimiter="\t"), None),
        (["1.234"], Conventions(delimiter=";"), None),
        (["$1,234"], Conventions(delimiter=";"), "."),
        (["1.234", "0.234"], Conventions(",", delimiter=";"), "."),
        (["1.234", "1.234.567"], Conventions(), ","),
        (["1.234"], Conventions(",", delimiter=";"), ","),
        (["1.234"], Conventions(",", delimiter=","), None),
        (["1.234", "2.5"], Conventions(",", decimal_given=True), ","),
        (["1.234", "2.5", "2,5"], Conventions(), None),
    ],
)
def test_the_decimal_mark(texts, file, mark):
    assert settle_mark(surveyed(*texts), file) == mark


@pytest.mark.parametrize("seed", range(12))
def test_formatted_numbers_come_back(seed):
    chance = Random(seed)
    group, mark = chance.choice([",.", ".,", " ,", "'.", "\u00a0,"])
    pattern = chance.choice(["{}", "${}", "{} €", "CHF {}", "{}%", "{} kg"])
    negative = chance.choice(["-{}", "({})"])
    numbers = [chance.randint(-(10 ** chance.randint(1, 12)), 10 ** chance.randint(1, 12)) / 100 for _ in range(200)]

    def written(number):
        text = pattern.format(f"{abs(number):,.2f}".translate({44: group, 46: mark}))
        return negative.format(text) if number < 0 else text

    assert parsed(*map(written, numbers)) == numbers


def test_evidence_adds_up_over_batches():
    texts = ["1.234", "$5", "2,5", "x", "007", "3K"]
    assert surveyed(*texts[:2]) + surveyed(*texts[2:]) == surveyed(*texts)


def test_many_repeated_values_with_gaps():
    texts = pl.Series(["$1,000", None, "x", "$2"] * 2000)
    assert to_numbers(texts, NumberPlan(".", "$", True)).to_list() == [1000, None, None, 2] * 2000


@pytest.mark.parametrize(
    ("source", "to", "scale"),
    [
        ("lb", "kg", (0.45359237, 0)),
        ("°C", "°F", (1.8, 32)),
        ("OZ.", "ounce", (1, 0)),
        ("kg", "m", None),
        ("$", "€", None),
    ],
)
def test_conversions(source, to, scale):
    assert conversion(source, to) == (scale and pytest.approx(scale, rel=1e-12))


def test_every_listed_unit_converts_within_its_dimension():
    from assay.core.notation.units import _known

    firsts = {}
    for unit in sorted(set(_known().values()), key=repr):
        if unit.dimension != "money":
            assert conversion(unit.symbol, firsts.setdefault(unit.dimension, unit.symbol)), unit


def test_fuzzed_text_never_fails():
    chance = Random(0)
    pieces = [*"0123456789" * 2, *".,' -+()$€%eEkKMm\"/\n\0é٣²", "kg", "ft", "inf", "USD", "9" * 20, "\u00a0", "İ"]
    texts = pl.Series(["".join(chance.choices(pieces, k=chance.randint(0, 8))) for _ in range(20_000)])
    evidence = survey_numbers(tally(texts))
    assert 0 < evidence.counts["numbers"] < len(texts)
    for mark in ".,":
        assert to_numbers(texts, NumberPlan(mark, "$", True)).dtype == pl.Int64
        assert survey_units(tally(texts), mark)[0]["kg"] > 0
        assert to_measures(texts, mark, {"kg": (1, 0)}).dtype == pl.Float64
    plain = texts.filter(texts.str.contains(r"^-?[0-9]+(\.[0-9]+)?\z"))
    assert to_numbers(plain, NumberPlan(".", None, False)).to_list() == list(map(float, plain))
