"""Functions take a workbench's table as its recipe left it."""

import polars as pl

import assay
from assay.api.subgroups import rows_in
from assay.api.workbench import Workbench
from assay.steps import Filter


def test_what_a_recipe_leaves_is_not_parsed_again_and_rows_keep_their_numbers(folder):
    ages = [-999 if n % 10 == 0 else 20 + n % 50 for n in range(200)]
    pl.DataFrame({"age": ages, "left": ["yes" if age < 0 else "no" for age in ages]}).write_csv("t.csv")
    assert Workbench.open("t.csv").proposed().table.frame["age"].null_count() == 20
    prepared = Workbench.open("t.csv").with_step(Filter(rule="age <> 21")).prepared
    assert assay.cube(prepared, measure="min(age)").item() == -999
    best = assay.subgroups(prepared, target="left")["description"][0]
    assert rows_in(prepared, best, target="left").filter(left="yes")["row"].to_list() == list(range(1, 200, 10))
