"""Rules, Associate and Subgroups, in a browser. The library runs first, which also compiles its kernels."""

import polars as pl
import pytest
from clicking import cells, press, save

import assay

pytestmark = pytest.mark.browser
TAG = "<img src=x onerror=alert(1)>"


@pytest.fixture
def table(folder):
    """Those who spend over $2,000 leave, unless their plan is gold."""
    spend, plans = [25 * n + 5 for n in range(120)], [("gold", "basic", TAG)[n % 3] for n in range(120)]
    left = ["yes" if amount > 2000 and plan != "gold" else "no" for amount, plan in zip(spend, plans, strict=True)]
    table = pl.DataFrame({"spend": spend, "plan": plans, "left": left})
    table.with_columns(spend=pl.Series([f"${amount:,}" for amount in spend])).write_csv("clients.csv")
    return table


def test_learn_rules_see_their_rows_and_save_a_model_for_raw_files(table, explorer, expect):
    assay.rules("clients.csv", target="left")
    page = explorer("clients.csv", at="rules")
    expect(page.get_by_text('This will make "left" the target')).to_be_visible()
    press(page, "Learn rules")
    found = page.locator(".findings")
    assert cells(found) == [
        ["1", "spend > 2000 and plan != gold", "yes", "27", "1"],
        ["2", "otherwise", "no", "93", "1"],
    ]

    press(found, "then")
    expect(found.locator("td").first).to_have_text("2")
    found.get_by_text("spend > 2000 and plan != gold").click()
    rows = page.locator(".rows-panel")
    expect(rows).to_contain_text("27 rows: if spend > 2000")
    leavers = table.with_row_index("row", 1).filter(left="yes")
    assert cells(rows) == [list(map(str, row)) for row in leavers.rows()]

    save(page, "Save model", "model.json")
    assert assay.predict("model.json", "clients.csv")["prediction"].to_list() == table["left"].to_list()
    page.reload()
    expect(rows).to_contain_text("27 rows")


def test_a_bad_option_is_named_beside_its_field_and_can_be_mended(table, explorer, expect):
    assay.rules("clients.csv", target="left")
    page = explorer("clients.csv", at="rules")
    field = page.get_by_label("Most conditions in a rule")
    field.fill("0")
    field.press("Enter")
    expect(page.locator(".q-field--error")).to_contain_text("greater than or equal to 1")
    field.fill("1")
    field.press("Enter")
    assert not any(" and " in rule[1] for rule in cells(page.locator(".findings")))
    expect(page.locator(".q-field--error")).to_have_count(0)


def test_subgroups_and_their_rows(table, explorer, expect):
    best = assay.subgroups(table, target="left").row(0, named=True)
    page = explorer("clients.csv", at="subgroups")
    press(page, "Find subgroups")
    assert cells(page.locator(".findings"))[0][:3] == [best["description"], str(best["size"]), str(best["positives"])]
    page.locator(".findings td").first.click()
    rows = cells(page.locator(".rows-panel"))
    assert (len(rows), sum(row[-1] == "yes" for row in rows)) == (best["size"], best["positives"])
    save(page, "Export rows", "rows.csv")
    assert pl.read_csv("rows.csv")["row"].to_list() == [int(row[0]) for row in rows]


def test_associations_of_a_table_and_itemsets_of_a_file_of_baskets(table, folder, explorer, expect, choose):
    assay.associations(table, min_support=0.1, no_redundant=True, top=5)
    (folder / "baskets.txt").write_text("tea,jam\ntea,jam,egg\ntea\negg\n")
    page = explorer("clients.csv", at="associate")
    page.get_by_label("Ending in").fill("left=yes")
    press(page, "Find associations")
    found, rows = page.locator(".findings"), page.locator(".rows-panel")
    rules = cells(found)
    assert {rule[1] for rule in rules} == {"left=yes"}
    found.locator("td").first.click()
    assert [row[-1] for row in cells(rows)] == ["yes"] * int(rules[0][2])

    choose(page, "Find", "maximal itemsets")
    choose(page, "A basket is", "a line of a file")
    page.get_by_role("textbox", name="File", exact=True).fill("baskets.txt")
    page.get_by_label("Least support").fill("0.5")
    press(page, "Find associations")
    expect(found).to_contain_text("Itemsets")
    assert cells(found) == [["egg", "2", "0.5"], ["jam, tea", "2", "0.5"]]
    found.get_by_text("jam, tea").click()
    assert cells(rows) == [["1", "tea, jam"], ["2", "tea, jam, egg"]]
