import json
from datetime import date

import numpy as np
import polars as pl
import pytest

import assay
from assay.engines.local import LocalTable
from assay.profiling.columns import distribution, profile_columns


def test_statistics_by_hand():
    found = assay.profile(pl.DataFrame({"x": [1, 2, 3, 4, 100, None, 3], "k": list("aabbcdb")}))
    wanted = {"missing": 1, "distinct": 5, "min": 1, "q1": 2.25, "median": 3, "q3": 3.75, "max": 100, "outliers": 1}
    assert wanted.items() <= found.columns.row(0, named=True).items()
    assert found.profiles[1].commonest[:2] == [("b", 3), ("a", 2)]
    assert found.repeated_rows == 1


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 2, 9],
        [0.1, 0.2, 0.3, 2.4],
        [5.0] * 4,
        [1e-300, 2e-300, 0, 0],
        [-1e308, 0, 5, 1e308],
        [2**62, 2**62 + 1, 2**62, 2**62],
        [date(2020, 1, 1)] * 3 + [date(2024, 1, 1)],
        list("abca"),
    ],
)
def test_a_distribution_counts_every_value_once(values):
    table = LocalTable.of(pl.DataFrame({"x": [*values, None], "y": list("ppqqq")}, strict=False))
    counts = distribution(table, profile_columns(table)[0], by="y").counts
    assert {label: sum(bins) for label, bins in counts.items()} == {"p": 2, "q": 2}


def test_a_histogram_agrees_with_numpy():
    values = np.random.default_rng(0).normal(50, 9, 5000)
    table = LocalTable.of(pl.DataFrame({"x": values}))
    found = distribution(table, profile_columns(table)[0])
    assert found.counts[None] == np.histogram(values, found.edges)[0].tolist()


@pytest.mark.parametrize("text", ["a,b\n", "a,b\n1,\n", "*,^a$\n1,x\n2,y\n3,\n"])
def test_the_smallest_tables_get_a_report(text, cli, folder):
    (folder / "in.csv").write_text(text)
    result = cli("profile", "in.csv", "--report", "r.html", "--json")
    assert [column["name"] for column in json.loads(result.stdout)["columns"]] == text.split("\n")[0].split(",")
    assert cli("prepare", "in.csv", "-o", "out.csv").exit_code == 0
    assert (folder / "out.csv").read_text() == text
