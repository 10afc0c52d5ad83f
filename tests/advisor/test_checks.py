"""Each kind of fault is found where it was put in, and none in the same table without it."""

from datetime import date, timedelta
from random import Random

import polars as pl
import pytest

import assay
from assay.advisor.checks import advise_checks
from assay.advisor.draft import Draft
from assay.engines.local import LocalTable

REGIONS = {
    "France": "Europe",
    "Italy": "Europe",
    "Spain": "Europe",
    "Japan": "Asia",
    "India": "Asia",
    "Peru": "America",
}


def patients(rows=300):
    chance = Random(0)

    def word():
        return "".join(chance.choices("bcdfglmnprst", k=7)).title()

    def patient(number):
        country, sex = chance.choice(list(REGIONS)), chance.choice("FM")
        born = date(1940, 1, 1) + timedelta(days=chance.randrange(22_000))
        price, units = round(chance.uniform(2, 90), 2), chance.randint(1, 9)
        weight = round(chance.gauss(70, 8), 1)
        return {
            "patient_id": 1000 + number,
            "name": f"{word()} {word()}",
            "country": country,
            "ward": chance.choice(["Surgery", "Maternity", "Casualty"]),
            "diet": chance.choice(["plain", "vegan", "liquid"]),
            "region": REGIONS[country],
            "postcode": f"{chance.randrange(100_000):05}",
            "diagnosis": f"{chance.choice(['E11', 'J45', 'K21'])}.{chance.randrange(4)}",
            "sex": sex,
            "pregnant": "yes" if sex == "F" and chance.random() < 0.6 else "no",
            "born": born,
            "age": (date(2024, 6, 1) - born).days // 365,
            "weight": weight,
            "pounds": round(weight * 2.20462, 1),
            "height": round(chance.gauss(170, 9), 1),
            "price": price,
            "units": units,
            "total": round(price * units, 2),
            "fee": round(chance.uniform(5, 400), 2),
            "temperature": round(chance.gauss(12, 5), 1),
        }

    return [patient(number) for number in range(rows)]


def checked(rows):
    draft = Draft(LocalTable.of(pl.DataFrame(rows)), None)
    advise_checks(draft)
    assert not draft.fitted
    return draft


def with_suggestions(rows, draft):
    return assay.prepare(pl.DataFrame(rows), recipe=[step.model_copy(update={"enabled": True}) for step in draft.steps])


def test_a_sound_table_has_no_findings():
    assert checked(patients()).findings == []


@pytest.mark.parametrize(
    ("fault", "kind", "column"),
    [
        ({"height": 1682.0}, "decimal_point", "height"),
        ({"height": 1.68}, "decimal_point", "height"),
        ({"fee": -120.5}, "negatives", "fee"),
        ({"total": 77.77}, "contradiction", "total"),
        ({"pounds": 99.0}, "contradiction", "pounds"),
        ({"age": 3}, "contradiction", "age"),
        ({"postcode": "1234"}, "mixed_patterns", "postcode"),
        ({"country": "Europe", "region": "Europe"}, "wrong_level", "country"),
        ({"diagnosis": "E11"}, "wrong_level", "diagnosis"),
        ({"ward": None, "diet": "Surgery"}, "slid_value", "diet"),
        ({"sex": "M", "pregnant": "yes"}, "odd_combination", "sex"),
        ({"patient_id": 1000}, "approximate_key", "patient_id"),
    ],
)
def test_one_fault_gives_one_finding_and_its_step_takes_that_row(fault, kind, column):
    rows = patients()
    rows[17] |= fault
    draft = checked(rows)
    assert [(finding.kind, finding.columns[0]) for finding in draft.findings] == [(kind, column)]
    if draft.steps:
        result = with_suggestions(rows, draft)
        flags = result.frame.drop(list(rows[0]))
        assert ((flags.to_series() == 1).arg_true() + 1 if flags.width else result.changes["row"]).to_list() == [18]


def test_near_duplicates_are_told_from_relatives():
    rows = patients()
    again = rows[3] | {"patient_id": 5000, "name": rows[3]["name"][:2] + rows[3]["name"][3:].upper()}
    twin = rows[4] | {"patient_id": 5001, "name": "Josephine " + rows[4]["name"].split()[1]}
    draft = checked([*rows, again, twin])
    assert with_suggestions([*rows, again, twin], draft).frame["patient_id"].tail(2).to_list() == [1299, 5001]


def test_sources_that_disagree():
    chance = Random(0)

    def reported(truth):
        return truth if chance.random() < 0.7 else chance.randrange(999)

    rows = [
        {"site": s, "flight": f"F{n}", "gate": reported(n), "time": reported(9 * n)}
        for n in range(40)
        for s in "abcdef"
    ]
    (step,) = checked(rows).steps
    assert (step.step, step.key, step.source, step.columns) == (
        "resolve_conflicts",
        ["flight"],
        "site",
        ["gate", "time"],
    )


def test_a_wide_table_is_searched_in_part_and_says_so():
    chance = Random(0)
    wide = pl.DataFrame({f"x{n}": [chance.random() for _ in range(30)] for n in range(300)})
    assert [finding.kind for finding in checked(wide).findings] == ["search_limit"]
