"""Real tasks on the Prepare page, in a browser."""

import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

pytestmark = pytest.mark.browser
CUSTOMERS = Path(__file__).parents[2] / "examples" / "customers.csv"
WEATHER = {
    "outlook": ["sunny", "overcast", "rainy", "rainy", "sunny", "overcast"],
    "temperature": [85, 83, 70, 65, 72, 64],
    "humidity": [85, 86, 96, 70, 95, 65],
    "windy": [False, False, False, True, False, True],
    "play": ["no", "yes", "yes", "no", "no", "yes"],
}
BARS = """name => {
  const chart = document.querySelector(`.attribute .chart[aria-label="Histogram of ${name}"]`);
  const bars = chart?.data?.filter((trace) => trace.type === "bar");
  return bars && Object.fromEntries(bars.map((trace) => [trace.name, trace.y]));
}"""


@pytest.fixture
def weather(explorer):
    pl.DataFrame(WEATHER).write_csv("weather.csv")
    return explorer("weather.csv")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def start_step(page, search, **fields):
    button(page, "Add step").click()
    page.get_by_label("Search steps").fill(search)
    page.keyboard.press("Enter")
    button(page, "Add to recipe").wait_for()
    for label, text in fields.items():
        page.get_by_role("textbox", name=label, exact=True).fill(text)


def finish_step(page, name="Add to recipe"):
    button(page, name).click()
    page.get_by_role("dialog").wait_for(state="hidden")


def export(page, what, name):
    button(page, "Export").click()
    page.get_by_text(what, exact=True).click()
    page.get_by_label("File name").fill(name)
    finish_step(page, "Save")


def steps(page):
    return page.locator(".step .step-name")


def column(page, place):
    return page.locator(f".pane tbody tr td:nth-of-type({place})")


def test_discretizing_petal_length_changes_its_histogram(explorer, expect, choose):
    from sklearn.datasets import load_iris

    iris = load_iris()
    frame = pl.DataFrame(iris.data, ["sepallength", "sepalwidth", "petallength", "petalwidth"])
    frame.with_columns(species=pl.Series(iris.target_names[iris.target])).write_csv("iris.csv")
    page = explorer("iris.csv")
    button(page, "petallength").click()
    before = page.wait_for_function(BARS, arg="petallength").json_value()
    assert {name: sum(counts) for name, counts in before.items()} == dict.fromkeys(iris.target_names, 50)
    assert len(before["setosa"]) > 10
    expect(page.locator(".attribute .figures").first).to_contain_text("3.758")

    start_step(page, "discretize width", Bins="10")
    choose(page, "Columns", "petallength")
    expect(page.locator(".preview")).to_contain_text("Changes 150 cells in petallength.")
    finish_step(page)

    page.wait_for_function(f"name => ({BARS})(name)?.setosa.length === 10", arg="petallength")
    after = page.evaluate(BARS, "petallength")
    assert list(map(sum, zip(*after.values(), strict=True))) == [37, 13, 0, 3, 8, 26, 29, 18, 11, 5]


def test_remove_derive_and_normalise_on_the_weather_table(weather, expect):
    page = weather
    button(page, "windy").click()
    expect(page.locator(".attribute .title")).to_have_text("windy")
    button(page, "Remove this attribute").click()
    expect(steps(page).last).to_have_text("remove")
    start_step(page, "derive", Name="damp", Expression="humidity + 5")
    finish_step(page)
    page.get_by_role("tab", name="Rows").click()
    expect(column(page, 5)).to_have_text(["90", "91", "101", "75", "100", "70"])
    start_step(page, "normalise range")
    finish_step(page)
    expect(page.locator(".pane thead button")).to_have_text(["outlook", "temperature", "humidity", "play", "damp"])

    export(page, "Data…", "done.parquet")
    done = pl.read_parquet("done.parquet")
    assert done["damp"].to_list() == pytest.approx([(value - 65) / 31 for value in WEATHER["humidity"]])
    assert done["temperature"].to_list() == pytest.approx([(value - 64) / 21 for value in WEATHER["temperature"]])


def test_a_messy_file_gives_the_same_table_from_the_command_line(explorer, expect, cli):
    page = explorer()
    page.locator(".uploader input[type=file]").set_input_files(CUSTOMERS)
    expect(page.locator(".top-bar")).to_contain_text("1 malformed row set aside")
    suggestions = page.locator(".step.suggested")
    offered = suggestions.count()
    button(suggestions.filter(has_text="dedupe"), "Accept").click()
    expect(page.locator(".shape")).to_contain_text("239 rows")
    expect(suggestions).to_have_count(offered - 1)

    page.get_by_role("tab", name="Rows").click()
    page.get_by_label("Filter rows").fill("customer_id = 'C1007'")
    page.keyboard.press("Enter")
    expect(column(page, 4)).to_have_text(["Exeter"])
    expect(column(page, 4)).to_have_attribute("title", re.compile('^Was "EXETER" · clean_text: '))
    column(page, 3).dblclick()
    page.get_by_label("New value").fill("47")
    page.keyboard.press("Enter")
    expect(column(page, 3)).to_have_attribute("title", "Was 74 · set_cell: Set by hand.")

    export(page, "Data…", "clicked.csv")
    export(page, "Recipe…", "my recipe.yaml")
    export(page, "Report…", "report.html")
    button(page, "Export").click()
    page.get_by_text("Command or Python…").click()
    command = shlex.split(page.locator(".code > div").first.inner_text())
    assert cli(*command[1:]).exit_code == 0
    assert Path(command[-1]).read_bytes() == Path("clicked.csv").read_bytes()
    assert pl.read_csv("clicked.csv").filter(customer_id="C1007")["age"].to_list() == [47]
    assert "set_cell" in Path("report.html").read_text()


def test_an_error_stands_beside_its_cause_and_loses_nothing(weather, expect):
    page = weather
    start_step(page, "discretize width", Bins="-3")
    button(page, "Add to recipe").click()
    expect(page.locator(".q-field--error")).to_contain_text('parameter "bins"')
    expect(page.get_by_role("textbox", name="Bins")).to_have_value("-3")
    button(page, "Close").click()

    for name, expression in (("a", "humidity * 2"), ("b", "a + 1")):
        start_step(page, "derive", Name=name, Expression=expression)
        finish_step(page)
    button(page.locator(".step").last, "Move up").click()
    expect(page.locator(".step", has_text="a + 1").get_by_role("alert")).to_contain_text('column "a" is not in')
    button(page, "Undo (Ctrl+Z)").click()
    expect(page.locator(".shape")).to_contain_text("7 columns")
    expect(page.locator(".recipe").get_by_role("alert")).to_have_count(0)


def test_work_survives_a_reload_and_a_restart(weather, explorer, expect):
    page = weather
    start_step(page, "derive", Name="damp", Expression="humidity + 5")
    expect(page.locator(".preview")).to_contain_text("Adds damp.")
    page.reload()
    expect(page.get_by_role("textbox", name="Expression")).to_have_value("humidity + 5")
    finish_step(page)
    button(page.locator(".step").last, "Edit").click()
    page.get_by_role("textbox", name="Expression").fill("humidity + 6")
    finish_step(page, "Save step")
    page.get_by_role("tab", name="Rows").click()
    expect(column(page, 6).first).to_have_text("91")
    page.close()
    page.server.stop()

    page = explorer()
    expect(column(page, 6).first).to_have_text("91")
    button(page, "Undo (Ctrl+Z)").click()
    expect(column(page, 6).first).to_have_text("90")


def test_the_keyboard_is_enough(weather, expect):
    page, press = weather, weather.keyboard.press
    button(page, "outlook").focus()
    press("ArrowDown")
    expect(page.locator(".attribute .title")).to_have_text("temperature")
    page.get_by_role("tab", name="Rows").press("Enter")
    page.locator(".pane .scroll").focus()
    for key in ("ArrowRight", "s"):
        press(key)
    expect(column(page, 2)).to_have_text(["64", "65", "70", "72", "83", "85"])
    press("Enter")
    expect(page.get_by_label("New value")).to_be_focused()
    page.keyboard.type("60\n")
    expect(column(page, 2).first).to_have_text("60")
    press("Control+z")
    expect(column(page, 2).first).to_have_text("64")
    press("Control+Shift+Z")
    expect(steps(page).last).to_have_text("set_cell")
    page.locator(".step").last.get_by_role("switch").press("Space")
    expect(column(page, 2).first).to_have_text("64")
    expect(page.locator(".step").last.get_by_role("switch")).to_be_focused()


def test_long_work_can_be_cancelled_after_a_reload(explorer, expect):
    import os

    os.mkfifo("slow.csv")  # Reading it lasts until someone writes to it.
    page = explorer()
    page.get_by_label("Path").fill("slow.csv")
    page.keyboard.press("Enter")
    expect(page.locator(".strip").get_by_role("progressbar")).to_be_visible()
    page.reload()
    button(page, "Cancel").click()
    expect(page.get_by_role("heading", name="Open a table")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_switched(weather, expect):
    page, dark = weather, re.compile("body--dark")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_class(dark)
    button(page, "Switch between light and dark").click()
    expect(page.locator("body")).not_to_have_class(dark)
    page.reload()
    expect(page.locator("body")).to_have_class(re.compile("body--light"))


def test_a_dropped_file_opens_and_can_be_read_another_way_and_downloaded(explorer, expect):
    page = explorer()
    page.evaluate("""() => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["a;b\\n1;2\\n3;4\\n"], "dropped.csv"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }""")
    expect(page.locator(".shape")).to_have_text("2 rows × 2 columns")
    button(page, "How it was read").click()
    expect(page.get_by_role("dialog")).to_contain_text("semicolons")
    page.get_by_role("switch", name="No header").click()
    finish_step(page, "Read again")
    expect(page.locator(".shape")).to_have_text("3 rows × 2 columns")
    button(page, "Export").click()
    page.get_by_text("Data…").click()
    with page.expect_download() as download:
        button(page, "Download").click()
    shutil.copy(download.value.path(), "got.csv")
    assert_frame_equal(pl.read_csv("got.csv"), pl.DataFrame({"column_1": list("a13"), "column_2": list("b24")}))
