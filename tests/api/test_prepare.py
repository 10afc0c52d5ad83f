import json
import shutil
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression, Ridge

import assay

EXAMPLE = Path(__file__).parents[2] / "examples" / "customers.csv"


@pytest.fixture
def run(cli):
    shutil.copy(EXAMPLE, "in.csv")
    result = cli("prepare", "in.csv", "-o", "clean.csv")
    assert result.exit_code == 0, result.stderr
    return result


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_example_is_read_mended_and_accounted_for(run):
    clean, changes = pl.read_csv("clean.csv", try_parse_dates=True), pl.read_parquet("clean.assay/changes.parquet")
    assert clean.shape == (240, 12)
    assert clean.row(0)[:8] == ("C1001", date(2021, 5, 29), 44, "Bristol", "South West", "Premium", 55.58, 1661.7)
    assert clean["city"].n_unique() == 6
    assert changes.filter(old="ask finance")["row", "column", "new"].rows() == [
        (41, "balance", None),
        (133, "balance", None),
    ]
    assert pl.read_csv("clean.assay/rejects.csv")["line"].to_list() == [194]
    assert "line 194" in run.stdout and "dedupe" in run.stdout
    assert "Customer export" in Path("clean.assay/skipped.csv").read_text()


@pytest.mark.parametrize("options", [{}, {"target": "churned"}, {"goal": "model"}])
def test_replay_and_the_saved_recipe_reproduce_the_training_output(options, folder):
    result = assay.prepare(EXAMPLE, "out.parquet", **options)
    assert_frame_equal(assay.prepare(EXAMPLE, recipe="out.assay/recipe.yaml").frame, result.frame)
    replayed = assay.apply("out.assay", EXAMPLE)
    assert_frame_equal(replayed.frame, result.frame)
    assert_frame_equal(replayed.changes, result.changes)


def test_json_is_alone_on_standard_output_and_strict_exits_with_3(run, cli):
    result = cli("apply", "clean.assay", "in.csv", "-o", "again.jsonl", "--json", "--strict", "--no-report")
    assert (result.exit_code, json.loads(result.stdout)["rejected_rows"]) == (3, 1)
    assert Path("again.jsonl").exists() and not Path("again.assay/report.html").exists()


def test_an_edited_recipe_and_the_users_own_files_are_never_lost(run, cli):
    recipe = Path("clean.assay/recipe.yaml")
    assert cli("prepare", "in.csv", "-o", "clean.csv").exit_code == 0
    recipe.write_text(edited := "# mine\nsteps:\n  - step: dedupe\n")
    Path("clean.assay/notes.txt").write_text("mine too")
    before = snapshot()
    refused = cli("prepare", "in.csv", "-o", "clean.parquet")
    assert refused.exit_code == 1 and "edited by hand" in refused.stderr and snapshot() == before
    assert cli("prepare", "in.csv", "-o", "clean.csv", "--recipe", recipe).exit_code == 0
    assert (recipe.read_text(), Path("clean.assay/notes.txt").read_text()) == (edited, "mine too")
    assert pl.read_csv("clean.csv").height == 239
    assert cli("prepare", "in.csv", "-o", "clean.csv").exit_code == 1


def rewrite_fitted(change):
    path = Path("clean.assay/fitted.json")
    path.write_text(change(path.read_text()))


APPLY = "apply clean.assay in.csv -o out.csv"


@pytest.mark.parametrize(
    ("words", "damage", "message"),
    [
        ("prepare nothing.csv -o out.csv", None, "nothing.csv"),
        ("prepare empty.csv -o out.csv", lambda: Path("empty.csv").touch(), "empty"),
        ("prepare in.csv -o ./in.csv", None, "in.csv"),
        ("prepare in.csv -o out.doc", None, ".doc"),
        ("prepare in.csv -o out.csv --target chruned", None, 'Did you mean "churned"'),
        ("prepare in.csv -o out.csv --recipe no.yaml", None, "no.yaml"),
        ("prepare clean.assay/rejects.csv -o clean.parquet", None, "rejects.csv"),
        ("apply clean.assay in.csv -o clean.parquet", None, "clean.assay"),
        ("apply in.csv in.csv -o out.csv", None, "in.csv"),
        (APPLY, lambda: rewrite_fitted(lambda text: text[:900]), "damaged"),
        (APPLY, lambda: rewrite_fitted(lambda text: text.replace('"input"', '"x"')), "damaged"),
        (APPLY, lambda: rewrite_fitted(lambda text: text.replace('"format": 1', '"format": 9', 1)), "newer"),
        ("explain clean.assay --row 999", None, "no row 999"),
    ],
)
def test_bad_input_gets_one_message_and_harms_nothing(run, cli, words, damage, message):
    if damage:
        damage()
    before = snapshot()
    result = cli(*words.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr and len(result.stderr.splitlines()) == 1
    assert snapshot() == before


def test_explain_tells_the_story_of_a_cell_a_row_and_a_made_column(cli):
    cli("prepare", EXAMPLE, "--target", "churned", "-o", "out.parquet", "--no-report")
    cell = assay.explain("out.assay", row=41, column="Balance").changes
    assert cell["old"].to_list() == ["ask finance", None] and cell["step"][0] == "parse_number"
    assert "Set aside, line 194" in cli("explain", "out.assay", "--row", 191).stdout
    assert 'made from "plan"' in cli("explain", "out.assay", "--column", "plan_Basic").stdout


def test_the_report_shows_a_users_text_as_text(folder):
    attack = "</script><img src=x onerror=alert(1)>"
    recipe = {
        "about": {"source": attack, "columns": {attack: attack}},
        "steps": [{"step": "impute_mode", "reason": attack}],
    }
    assay.prepare(pl.DataFrame({attack: [attack, attack, None, "b"]}), "out.csv", recipe=recipe)
    page = Path("out.assay/report.html").read_text("utf-8")
    assert "<img src=x" not in page and "&lt;img src=x" in page


def spelt(draw, kind):
    """A cell as text, with what it means."""
    if draw(st.integers(0, 9)) == 0:
        return draw(st.sampled_from(["", "N/A", "?", "NULL"])), None
    if draw(st.integers(0, 30)) == 0:
        return (text := draw(st.sampled_from(["see note", "tbc", "12 or 13"]))), text
    if kind == "date":
        day = draw(st.dates(date(1990, 1, 1), date(2020, 1, 1)))
        return day.strftime(draw(st.sampled_from(["%Y-%m-%d", "%d %b %Y", "%B %d, %Y"]))), day
    if kind == "label":
        return (text := draw(st.sampled_from(["green"] * 6 + ["orange"] * 6 + ["Green", "ornage", "green "]))), text
    number = draw(st.one_of(st.integers(0, 500_000), st.just(-99_900))) / 100
    return (f"{'-' * (number < 0)}${abs(number):,.2f}" if kind == "money" else str(number)), number


@st.composite
def messy_tables(draw):
    kinds = draw(st.lists(st.sampled_from(["date", "label", "money", "number"]), min_size=1, max_size=4))
    return [
        [(f"r{row}", f"r{row}"), *(spelt(draw, kind) for kind in kinds)]
        for row in range(draw(st.sampled_from([3, 25, 60])))
    ]


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(messy_tables())
def test_every_difference_in_meaning_is_accounted_for(tmp_path_factory, rows):
    path, names = tmp_path_factory.mktemp("messy") / "in.csv", [f"c{place}" for place in range(len(rows[0]))]
    pl.DataFrame(
        [[text or None for text, _ in row] for row in rows], dict.fromkeys(names, pl.String), orient="row"
    ).write_csv(path)
    result = assay.prepare(path)
    logged = set(result.changes["row", "column"].rows())
    assert result.frame.columns == names
    assert sorted([*result.applied.rows, *result.rejects["row"]]) == list(range(1, len(rows) + 1))
    for row, values in zip(result.applied.rows, result.frame.iter_rows(), strict=True):
        for name, (text, meaning), value in zip(names, rows[row - 1], values, strict=True):
            assert value in (meaning, text) or (row, name) in logged, (row, name, text, value)


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "target", "model", "least"),
    [
        ("titanic", "Survived", LogisticRegression(), 0.78),
        ("telco_churn", "Churn", LogisticRegression(), 0.78),
        ("house_prices", "SalePrice", Ridge(), 0.85),
    ],
)
@pytest.mark.filterwarnings("error")
def test_linear_models_take_real_tables_as_they_are(shared_data, name, target, model, least):
    frame = assay.prepare(shared_data / "messy" / f"{name}.csv", target=target).frame
    features = frame.drop(target)
    assert model.fit(features, frame[target]).score(features, frame[target]) > least


@pytest.mark.parametrize("options", [{"keep": ["x"]}, {"goal": "model"}])
def test_options_for_the_advisor_are_not_passed_over_in_silence(options):
    with pytest.warns(assay.AssayWarning, match="runs as it is"):
        assay.prepare(pl.DataFrame({"x": [1]}), recipe=[], **options)
