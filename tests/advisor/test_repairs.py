"""What the advisor mends unasked, and above all what it leaves alone."""

import runpy
from random import Random
from string import ascii_lowercase

import polars as pl
import pytest

import assay

INFERRED = ["merge_spellings", "repair_dependency", "move_slid"]
TOWNS = ["Bristol", "Leicester", "Norwich", "Glasgow", "Cardiff", "Plymouth", "Swansea", "Belfast"]


def mended(frame, **options):
    changes = assay.prepare(frame, goal="clean", **options).changes
    return changes.filter(pl.col("step").is_in(INFERRED))


def labels(**rows):
    return pl.DataFrame({"label": [value for value, times in rows.items() for _ in range(times)]})


def shops(rows=600):
    chance = Random(0)
    codes = chance.sample(range(10_000, 99_999), 24)
    names = ["".join(chance.choices(ascii_lowercase, k=9)) for _ in codes]
    picks = [chance.randrange(24) for _ in range(rows)]
    return pl.DataFrame(
        {
            "shop": [names[i] for i in picks],
            "zip": [str(codes[i]) for i in picks],
            "town": [TOWNS[i % 8] for i in picks],
            "area": [["NE", "NW", "SE", "SW"][i % 4] for i in picks],
            "amount": [round(chance.uniform(5, 90), 2) for _ in picks],
        }
    )


def other(character, chance):
    return chance.choice("123456789" if character.isdigit() else ascii_lowercase)


ERRORS = {
    "insertion": lambda text, at, chance: text[:at] + other(text[at], chance) + text[at:],
    "deletion": lambda text, at, chance: text[:at] + text[at + 1 :],
    "swap": lambda text, at, chance: text[:at] + text[at : at + 2][::-1] + text[at + 2 :],
    "replacement": lambda text, at, chance: text[:at] + other(text[at], chance) + text[at + 1 :],
    "faulty key": lambda text, at, chance: text.replace(text[at], "q"),
}


def corrupted(frame, error, columns=("shop", "zip", "town", "area"), seed=1):
    chance = Random(seed)

    def typed(text):
        return error(text, chance.randrange(len(text)), chance) if chance.random() < 0.03 else text

    return frame.with_columns(pl.Series(name, map(typed, frame[name])) for name in columns)


def wrong_cells(frame, clean):
    return {
        (n, row) for n in clean.columns for row in (frame[n].cast(pl.String) != clean[n].cast(pl.String)).arg_true()
    }


@pytest.mark.parametrize("error", ERRORS.values(), ids=ERRORS)
def test_typing_errors_of_any_kind_are_mended_without_damage(error):
    clean, dirty = shops(), corrupted(shops(), error)
    result = assay.prepare(dirty)
    before, after = wrong_cells(dirty, clean), wrong_cells(result.frame, clean)
    assert after <= before
    assert len(after) <= 0.15 * len(before)
    assert assay.prepare(dirty, recipe=result.recipe).frame.equals(result.frame)


def test_wrong_digits_alone_are_mended_from_the_key():
    dirty = corrupted(shops(), ERRORS["replacement"], ["zip"]).cast({"zip": pl.Int64})
    assert not wrong_cells(assay.prepare(dirty).frame, shops())


def test_replay_mends_other_typing_errors():
    fitted = assay.prepare(corrupted(shops(), ERRORS["replacement"])).fitted
    dirty = corrupted(shops(), ERRORS["replacement"], seed=2)
    assert len(wrong_cells(fitted.apply(dirty).frame, shops())) <= 0.15 * len(wrong_cells(dirty, shops()))


@pytest.mark.parametrize(
    "frame",
    [
        labels(Ireland=200, France=150, Iceland=1),
        labels(Zambia=90, Iran=90, Australia=90, Nigeria=90, Gambia=1, Iraq=2, Austria=1, Niger=1),
        labels(S=90, M=200, L=200, XL=3, XS=2, XXL=1, XXS=1),
        labels(**{"Plan A": 300, "Plan B": 2, "Plan C": 1, "Plan D": 1, "Plan E": 1}),
        labels(**{f"Warehouse {n}": 100 if n < 3 else 1 for n in range(40)}),
        labels(Maria=60, Daniel=50, John=80, Mario=1, Marie=2, Daniela=1, Joan=1, Peter=1, Ruth=1, Zoe=2),
        labels(June=100, March=100, July=1, May=1),
        labels(Male=300, Female=1),
    ],
)
def test_rare_is_not_wrong(frame):
    assert mended(frame).is_empty()
    careless = corrupted(shops(frame.height), ERRORS["insertion"]).hstack(frame)
    assert {"shop", "town"} <= set(mended(careless)["column"]) <= {"shop", "zip", "town", "area"}


def test_a_lone_swap_is_mended_and_a_lone_wrong_letter_suggested():
    result = assay.prepare(labels(London=30, Bristol=30, Lodnon=1, Brastol=1))
    assert result.changes["old"].to_list() == ["Lodnon"]
    assert any("Brastol" in step.reason and not step.enabled for step in result.recipe.steps)


def test_another_cell_can_vouch_for_a_rare_value():
    places = [("Marital", "law")] * 40 + [("Fiscal", "tax")] * 40
    assert mended(pl.DataFrame([*places, ("Martial", "law")], ["a", "b"], orient="row")).height == 1
    assert mended(pl.DataFrame([*places, ("Martial", "sport")], ["a", "b"], orient="row")).is_empty()


def test_related_codes_under_one_key_are_not_typos():
    rows = [
        (f"model {name}", f"{name[:3]}-{100 + n}-{2 if row == 0 else 1}")
        for n, name in enumerate(TOWNS)
        for row in range(30)
    ]
    assert mended(pl.DataFrame(rows, ["model", "part"], orient="row")).is_empty()


def test_numbers_and_dates_are_not_respelt():
    dirty = corrupted(shops(), ERRORS["swap"], ["shop", "town"])
    exception = pl.int_range(pl.len()) % 90 == 0
    dirty = dirty.with_columns(
        opened=pl.when(exception).then(pl.lit("13 Jan 2020")).otherwise(pl.lit("13 Jun 2020")),
        rent=pl.when(exception).then("$1" + pl.col("zip")).otherwise("$2" + pl.col("zip")),
    )
    assert set(mended(dirty)["column"]) == {"shop", "town"}


def test_the_target_is_left_alone_and_is_no_evidence():
    dirty = corrupted(shops(), ERRORS["swap"])
    result = assay.prepare(dirty, target="town", goal="clean")
    assert result.frame["town"].equals(dirty["town"])
    assert not any("town" in getattr(step, "given", ()) for step in result.recipe.steps)


def test_a_veto_in_the_recipe_file_is_remembered(folder):
    frame = labels(London=30, Bristol=30, Lodnon=1, Birstol=1)
    text = assay.prepare(frame).recipe.to_yaml()
    assert "Lodnon" in text
    (folder / "mine.yaml").write_text(text.replace("keep: []", "keep: [Lodnon]"))
    assert assay.prepare(frame, recipe="mine.yaml").changes["old"].to_list() == ["Birstol"]


def test_slid_values_are_put_back():
    slid = pl.int_range(pl.len()) % 100 == 0
    town = pl.when(slid).then(pl.col("town") + " " + pl.col("area")).otherwise("town")
    assert (
        assay.prepare(shops().with_columns(town=town, area=pl.when(~slid).then("area")))
        .frame["area"]
        .equals(shops()["area"])
    )


def test_a_name_that_always_ends_in_its_neighbour_has_not_slid():
    area = pl.when(pl.int_range(pl.len()) % 100 > 0).then("area")
    assert mended(shops().with_columns(town=pl.col("town") + " " + pl.col("area"), area=area)).is_empty()


def test_other_rows_values_and_gaps_are_only_suggested():
    row = pl.int_range(pl.len())
    dirty = shops().with_columns(
        town=pl.when(row % 150 == 0).then(pl.col("town").shift(-1)).otherwise("town"),
        area=pl.when(row != 5).then("area"),
    )
    result = assay.prepare(dirty)
    assert result.changes.is_empty()
    enabled = [s.model_copy(update={"enabled": True}) for s in result.recipe.steps if s.step == "repair_dependency"]
    assert assay.prepare(dirty, recipe=enabled).frame.equals(shops())


@pytest.mark.shared
@pytest.mark.parametrize("name", ["titanic", "house_prices", "house_prices_test", "telco_churn", "bank_additional"])
def test_clean_public_files_are_not_touched(shared_data, name):
    assert mended(shared_data / "messy" / f"{name}.csv").is_empty()


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "resolve", "precision", "f1", "damaged"),
    [
        ("hospital", False, 0.97, 0.9, 20),
        ("beers", False, 0.97, 0.8, 26),
        ("flights", False, 0, 0, 16),
        ("flights", True, 0, 0.66, 500),
    ],
)
def test_scores_on_the_public_dirty_tables(shared_data, folder, name, resolve, precision, f1, damaged):
    scorer, tables = runpy.run_path(str(shared_data.parent / "score-repair")), shared_data / "dirty" / name
    recipe = [assay.steps.ResolveConflicts(key=["flight"], source="src")] if resolve else None
    assay.prepare(tables / "dirty.csv", "out.csv", recipe=recipe, no_report=True)
    found = scorer["score"](*map(scorer["cells"], (tables / "dirty.csv", tables / "clean.csv", "out.csv")))
    assert found["precision"] >= precision
    assert found["f1"] >= f1
    assert found["damaged"] <= damaged
