"""The charts of Visualize, in a browser."""

import numpy as np
import polars as pl
import pytest
from clicking import cells, point_at, traces

pytestmark = pytest.mark.browser
LINK, BOLD = '<a href="https://example.com">kind</a>', "<b>big</b>"


@pytest.fixture
def page(explorer, choose):
    sizes = np.arange(40) + 0.5
    weights = [None if n == 3 else (n * 7) % 11 + 0.25 for n in range(40)]
    table = {"size": sizes, "weight": weights, "depth": 100 - 2 * sizes, LINK: ["small"] * 20 + [BOLD] * 20}
    pl.DataFrame(table).write_csv("things.csv")
    return explorer("things.csv", at="visualize")


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_a_scatter_plot_keeps_tags_as_text_and_a_point_gives_its_row(page, expect, choose):
    assert len(traces(page, "weight against size")[0]["x"]) == 39
    choose(page, "Colour", LINK)
    assert [len(trace["x"]) for trace in traces(page, f"weight against size, coloured by {LINK}")] == [20, 19]
    expect(page.locator(".legendtext")).to_have_text([BOLD, "small"])
    point_at(page, page.locator(".scatterlayer .point").first, "row 21")
    assert cells(page.locator(".rows-panel")) == [["21", "20.5", "8.25", "59", BOLD]]
    choose(page, "Across", LINK)
    expect(page.locator(".xtitle")).to_contain_text('<a href="https')
    expect(page.locator(".chart a[href*=example], .chart a[*|href*=example]")).to_have_count(0)


def test_every_view_draws(page, expect):
    tab(page, "Scatter matrix")
    assert len(traces(page, "Every pair of columns")) == 6
    tab(page, "Box plots")
    assert traces(page, "size")[0]["median"] == [20]
    tab(page, "Missing values")
    expect(page.get_by_text("Columns with gaps")).to_be_visible()
    assert cells(page) == [["weight", "1", "2.5"]]
    for view, axis in {"PCA": "pc1", "t-SNE": "tsne1"}.items():
        tab(page, view)
        expect(page.locator(".xtitle").first).to_contain_text(axis)
        assert len(traces(page, "Rows")[0]["x"]) == 40
    tab(page, "Correlations")
    expect(page.get_by_text("The strongest pairs")).to_be_visible()
    assert cells(page)[0] == ["size", "depth", "-1"]
    page.locator("td").first.click()
    assert traces(page, "depth against size")[0]["y"][:2] == [99, 97]
