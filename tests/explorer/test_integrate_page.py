"""Reviewing a merge, in a browser."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from clicking import cells, press, save

import assay

pytestmark = pytest.mark.browser
FILES = ["crm.csv", "billing.csv", "shop.jsonl"]


def test_review_a_merge_and_export_what_its_plan_replays(folder, explorer, expect, choose):
    shutil.copytree(Path(__file__).parents[2] / "examples" / "merge", folder, dirs_exist_ok=True)
    proposed = assay.integrate(FILES)
    page = explorer(at="integrate")
    for file in FILES:
        press(page, "Add a source")
        page.get_by_role("dialog").get_by_role("button", name=file).click()
        page.get_by_role("dialog").wait_for(state="hidden")
    press(page, "Merge")
    (height, width), figures = proposed.frame.shape, page.locator(".figures .value")
    expect(figures.nth(1)).to_have_text(str(width))

    press(page.locator(".decision", has_text="Weight (lb)"), "Decline")
    expect(figures.nth(1)).to_have_text(str(width + 1))
    press(page.locator(".decision", has_text="Balance"), "Accept")
    expect(page.get_by_role("alert")).to_contain_text("it is in €")
    press(page, "Edit the match of Balance")
    page.get_by_label("Factor").fill("2")
    press(page, "Apply")
    expect(figures.nth(1)).to_have_text(str(width))

    page.get_by_role("tab", name="Doubtful rows").click()
    press(page.locator(".decision", has_text="Jonas Becker"), "Accept")
    expect(figures.first).to_have_text(str(height - 1))

    page.get_by_role("tab", name="Conflicts").click()
    assert ["Hull", "Leeds"] in [row[5:7] for row in cells(page)]
    choose(page, "Trust most", "billing")
    expect(page.locator("tr", has_text="C-004").filter(has_text="city").locator("td").nth(6)).to_have_text("Hull")

    save(page, "Export", "merged.parquet")
    merged = pl.read_parquet("merged.parquet")
    assert merged.equals(assay.integrate(FILES, plan="merged.assay").frame)
    assert (merged.shape, merged["city"][3], merged["balance"][0]) == ((height - 1, width), "Hull", 221.8)
    page.reload()
    expect(figures.first).to_have_text(str(height - 1))
