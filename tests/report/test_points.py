import json
from datetime import date, time

import numpy as np
import polars as pl
import pytest

from assay.core.errors import UsageError
from assay.core.names import guard
from assay.engines.local import LocalTable
from assay.report.blocks import Chart, Text
from assay.report.html import jsonable
from assay.report.points import MOST_POINTS, drawable, matrix_blocks, scatter_blocks


def table_of(**columns):
    return LocalTable.of(guard(pl.DataFrame(columns)))


def figure(blocks):
    return next(block.figure for block in blocks if isinstance(block, Chart))


def notes(blocks):
    return " ".join(block.text for block in blocks if isinstance(block, Text))


def test_a_scatter_plot_has_every_row_with_both_values_in_the_colour_of_its_class():
    table = table_of(a=[1.5, 2.5, None, 4.5, float("inf")], b=[9.0, 8, 7, 6, 5], kind=["y", "x", "x", None, "x"])
    blocks = scatter_blocks(table, "a", "b", "kind")
    points = {t["name"]: (t["customdata"], t["x"], t["y"]) for t in figure(blocks)["data"]}
    assert points == {"x": ([2], [2.5], [8]), "y": ([1], [1.5], [9]), "(missing)": ([4], [4.5], [6])}
    assert "Not drawn: 2 rows" in notes(blocks)
    assert "sample" not in notes(blocks)


def test_labels_lie_around_their_own_tick():
    sizes = ["small", "large", "medium"] * 50
    drawn = figure(scatter_blocks(table_of(size=sizes, n=np.arange(150.0)), "size", "n"))
    ticks, (points,) = drawn["layout"]["xaxis"]["ticktext"], drawn["data"]
    assert [ticks[round(x)] for x in points["x"]] == sizes
    assert len(set(points["x"])) > 100


def test_a_large_table_is_sampled_evenly_says_so_and_is_left_as_it_was():
    table = table_of(a=np.arange(200_000.0), b=np.arange(200_000) % 2, c=np.arange(200_000.0))
    for blocks in (scatter_blocks(table, "a", "b"), matrix_blocks(table, ["a", "b", "c"])):
        points = figure(blocks)["data"][0]
        assert f"A random sample: {len(points['x']):,} of 200,000 rows." in notes(blocks)
        assert MOST_POINTS / 2 < len(points["x"]) <= MOST_POINTS
        assert np.mean(points["x"]) == pytest.approx(100_000, rel=0.05)
        assert np.mean(points["y"]) == pytest.approx(0.5, abs=0.05)
    assert not table.notes


def test_each_panel_of_a_matrix_holds_the_columns_that_its_axes_name():
    table = table_of(a=[1.5, 2], b=[3.5, 4], c=[5.5, 6], d=[7.5, 8])
    drawn = figure(matrix_blocks(table, list("abcd")))
    pairs = set()
    for trace in drawn["data"]:
        x, y = (drawn["layout"][f"{way}axis{trace[f'{way}axis'][1:]}"]["title"]["text"] for way in "xy")
        assert (trace["x"], trace["y"]) == (table.frame[x].to_list(), table.frame[y].to_list())
        pairs.add(x + y)
    assert pairs == {"ab", "ac", "ad", "bc", "bd", "cd"}
    with pytest.raises(UsageError, match="2 to 8 columns"):
        matrix_blocks(table, ["a"])


def test_any_two_columns_can_be_drawn_and_tags_stay_text():
    tag = '<a href="x">%{y}</a>'
    days, times = [date(2024, 1, n) for n in (1, 2, 3)], [time(1), None, time(3)]
    table = table_of(
        **{tag: [tag, "b", None], "*": [1, 2, 3]}, day=days, at=times, ok=[True, False, None], none=[None] * 3
    )
    names = drawable(table.schema)
    assert len(names) == 5
    everything = [scatter_blocks(table, x, y, x) for x in names for y in names] + [matrix_blocks(table, names, tag)]
    for blocks in everything:
        text = json.dumps(jsonable(figure(blocks)), allow_nan=False)
        assert "<a" not in text
        assert "%{y}" not in text
