"""The pivot table, in a browser."""

from datetime import date

import polars as pl
import pytest
from clicking import cells, press, save

pytestmark = pytest.mark.browser
SALES = [
    (date(2023, 2, 1), "<i>FR</i>", "Paris", 10.5),
    (date(2024, 1, 15), "<i>FR</i>", "Paris", 20.0),
    (date(2024, 5, 2), "<i>FR</i>", "Lyon", 5.0),
    (date(2024, 5, 9), "US", "Austin", 7.0),
    (date(2024, 6, 9), "US", "Boston", 1.0),
] * 20


def test_drill_into_a_cube_down_to_its_rows_and_come_back_after_a_restart(explorer, expect, choose):
    pl.DataFrame(SALES, ["day", "country", "city", "amount"], orient="row").write_csv("sales.csv")
    page = explorer("sales.csv", at="cube")
    table = page.locator(".pivot")
    assert cells(table) == [["<i>FR</i>", "60"], ["US", "40"], ["Total", "100"]]

    choose(page, "Measures", "sum(amount)", "count(*)")
    choose(page, "Across the top", "day:year")
    expect(table.locator(".caption")).to_have_text("sum(amount) by country, day:year")
    assert cells(table) == [
        ["<i>FR</i>", "210", "500", "710"],
        ["US", "", "160", "160"],
        ["Total", "210", "660", "870"],
    ]

    table.get_by_text("<i>FR</i>").click()
    expect(table.locator(".caption")).to_have_text("sum(amount) by city, day:year")
    cities = [["Lyon", "", "100", "100"], ["Paris", "210", "400", "610"], ["Total", "210", "500", "710"]]
    assert cells(table) == cities
    table.get_by_text("400", exact=True).click()
    rows = page.locator(".rows-panel")
    expect(rows).to_contain_text("20 rows: country = <i>FR</i>, city = Paris, day:year = 2024")
    assert [row[0] for row in cells(rows)] == [str(number) for number in range(2, 100, 5)]
    save(page, "Export", "cube.csv")
    assert pl.read_csv("cube.csv")["Total"].to_list() == [100, 610, 710]

    page.server.stop()
    page.close()
    page = explorer("sales.csv", at="cube")
    table = page.locator(".pivot")
    assert cells(table) == cities
    press(page, "All rows")
    expect(table.locator("td").first).to_have_text("<i>FR</i>")

    where = page.get_by_label("Only rows where")
    where.fill("amont > 6")
    where.press("Enter")
    expect(table).to_contain_text('Did you mean "amount"?')
    expect(page.locator(".q-field--error")).to_contain_text("Only rows where")
    where.fill("amount > 6")
    where.press("Enter")
    assert cells(table)[-1] == ["Total", "210", "540", "750"]
