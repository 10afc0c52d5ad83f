"""What a newcomer gets wrong, or has in a file, gives the right result or says what to do."""

import importlib
import inspect
import os
import pkgutil
import subprocess
import sys
import threading
import time
from datetime import date

import polars as pl
import pytest

import assay
from assay.core.step import REGISTRY

pytestmark = pytest.mark.usefixtures("folder")
TABLE = pl.DataFrame({"age": range(20, 60), "left": ["yes"] * 10 + ["no"] * 30})


@pytest.mark.parametrize("given", ["clean.csv", "clean.assay/recipe.yaml"])
def test_apply_names_the_run_folder_that_was_meant(given):
    assay.prepare(TABLE, "clean.csv", no_report=True)
    with pytest.raises(assay.AssayError, match=r"wrote \(clean\.assay\)"):
        assay.apply(given, TABLE)


def test_apply_sends_a_rule_model_to_predict():
    assay.rules(TABLE, target="left", method="oner", save="m.json")
    with pytest.raises(assay.AssayError, match="assay predict"):
        assay.apply("m.json", TABLE)


def test_subgroups_count_every_spelling_of_the_class():
    spelt = TABLE.with_columns(left=pl.Series(["yes"] * 8 + ["Yes", "YES "] + ["no"] * 30))
    assert assay.subgroups(spelt, target="left").equals(assay.subgroups(TABLE, target="left"))


@pytest.mark.parametrize("job", [assay.subgroups, assay.evaluate])
def test_a_class_that_may_be_a_gap_is_named(job):
    with pytest.warns(assay.AssayWarning, match='"NA" counts as a class'):
        job(TABLE.with_columns(left=pl.Series(["yes", "no", "no", "NA"] * 10)), target="left")


def test_labels_that_differ_in_case_or_spacing_are_one_in_every_summary(folder):
    (folder / "t.csv").write_text("city,n\nRome,1\nrome,2\nRome ,4\nRome,8\nOslo,16\n")
    with pytest.warns(assay.AssayWarning, match="2 variants"):
        assert assay.cube("t.csv", by="city", measure="sum(n)").rows() == [("Oslo", 16), ("Rome", 15)]
    with pytest.warns(assay.AssayWarning, match="2 variants"):
        assert assay.itemsets("t.csv", min_count=3).rows() == [(["city=Rome"], 4, 0.8)]


def test_a_cube_says_why_amounts_are_still_text(folder):
    (folder / "t.csv").write_text("sales\n$10\n$20\n$30\ntbc\n")
    with pytest.warns(assay.AssayWarning, match="tbc"), pytest.raises(assay.AssayError, match="is text"):
        assay.cube("t.csv", measure="sum(sales)")


def test_strict_raises_after_writing(folder):
    fitted = assay.prepare(pl.DataFrame({"n": ["$1", "$2"]}), strict=True).fitted
    with pytest.raises(assay.StrictError) as raised:
        assay.apply(fitted, pl.DataFrame({"n": ["$3", "lots"]}), "o.csv", strict=True, no_report=True)
    assert raised.value.result.frame["n"].to_list() == [3, None]
    assert (folder / "o.csv").exists()


def test_sql_makes_a_model_print_so():
    model = assay.rules(TABLE, target="left", method="oner", sql=True, dialect="standard")
    assert str(model) == model.to_sql("standard")


@pytest.mark.parametrize("other", ["12/25/85", "Dec 25, 1985"])
def test_nobody_is_born_in_the_future(folder, other):
    year = date.today().year + 3
    (folder / "t.csv").write_text(f'dob,expires\n01/15/{year % 100},01/15/{year % 100}\n"{other}",12/25/85\n')
    result = assay.prepare("t.csv")
    assert result.frame.row(0) == (date(year - 100, 1, 15), date(year, 1, 15))
    assert result.fitted.apply("t.csv").frame.equals(result.frame)


def test_several_columns_in_one_name_get_advice():
    with pytest.raises(assay.AssayError, match=r"\[age, left\]"):
        assay.prepare(TABLE, recipe={"steps": [{"step": "impute_mode", "columns": "age, left"}]})


def test_dates_that_stand_for_years_give_no_weekday():
    yearly = TABLE.with_columns(made=pl.date(1950 + pl.col("age"), 1, 1))
    assert not [name for name in assay.prepare(yearly, target="left").frame.columns if "weekday" in name]


def test_each_function_takes_the_options_of_its_command():
    import assay.cli.commands
    from assay.api.basket_input import BasketKeywords
    from assay.cli.app import _commands

    for module in pkgutil.iter_modules(assay.cli.commands.__path__):
        importlib.import_module(f"assay.cli.commands.{module.name}")
    for name in _commands.keys() - {"steps", "explore"}:
        typed, taken = (set(inspect.signature(f).parameters) for f in (_commands[name], getattr(assay, name)))
        taken |= BasketKeywords.__optional_keys__ if name in ("itemsets", "associations") else set()
        assert typed - taken <= {"file", "files", "read"}, name


def test_a_row_counter_describes_no_subgroup(folder):
    rows = (f"{n},{'ab'[n % 3 == 0]},{'yes' if n < 15 else 'no'}\n" for n in range(1, 41))
    (folder / "t.csv").write_text(",kind,left\n" + "".join(rows))
    assert assay.subgroups("t.csv", target="left")["description"].to_list() == ["kind = a"]


def test_a_step_is_not_handed_out_while_another_thread_imports_it(folder, monkeypatch):
    (folder / "slow_steps.py").write_text(
        "import time\nfrom assay.steps import Step\nclass Tardy(Step):\n example = {}\ntime.sleep(0.3)\nDONE = True\n"
    )
    monkeypatch.syspath_prepend(folder)
    (thread := threading.Thread(target=importlib.import_module, args=["slow_steps"])).start()
    try:
        while "tardy" not in REGISTRY and thread.is_alive():
            time.sleep(0.001)
        assert sys.modules[assay.steps.step_class("tardy").__module__].DONE
    finally:
        thread.join()
        del REGISTRY["tardy"], sys.modules["slow_steps"]


@pytest.mark.parametrize(
    ("old", "alike", "other", "cause"),
    [
        (",kg\na,10\nb,20\n", ",kg\nc,30\nd,0.5\n", ",lb\nc,66\nd,1.1\n", "is in lb"),
        ("a,10%\nb,20%\n", "c,30\nd,0.5\n", "c,0.3\nd,0.005\n", "25% or 0.25%"),
    ],
)
def test_replay_stops_at_values_on_another_scale(folder, old, alike, other, cause):
    for name, rows in {"old": old, "alike": alike, "other": other}.items():
        (folder / f"{name}.csv").write_text(f"name,value\n{rows}")
    fitted = assay.prepare("old.csv").fitted
    assert fitted.apply("alike.csv").frame["value"].to_list() == [30, 0.5]
    with pytest.raises(assay.AssayError, match=cause):
        fitted.apply("other.csv")


def test_the_chart_of_a_constant_year_spans_that_year():
    from assay.profiling.columns import _edges

    assert _edges(2013, 2013, True) == [2012.5, 2013.5]


def test_a_sentinel_in_a_numeric_target_is_left_out_of_scores_and_means():
    marked = TABLE.select("age", pay=pl.when(pl.col("age") % 10 == 0).then(-999).otherwise(pl.col("age") + 0.5))
    rest = marked.filter(pl.col("pay") > 0)
    with pytest.warns(assay.AssayWarning, match="-999|4 rows"):
        assert assay.metrics(marked, truth="pay", predicted="age").rmse == 0.5
        assert assay.subgroups(marked, target="pay")["overall"][0] == pytest.approx(rest["pay"].mean())
        assert assay.evaluate(marked, target="pay", model="majority").predictions.height == rest.height


def test_one_stray_word_does_not_turn_a_target_of_amounts_into_classes():
    table = TABLE.select("age", pay=pl.Series(["tbc", *(f"${n}" for n in range(1, 40))]))
    with pytest.warns(assay.AssayWarning, match="tbc|1 row"):
        assert assay.subgroups(table, target="pay")["overall"][0] == 20


@pytest.mark.parametrize(
    ("values", "wanted"),
    [(["rs4988235", "rs53576", "rs7412"], None), (["CAD010", "CAD020"], None), (["Rs500", "Rs1299"], [500, 1299])],
)
def test_a_code_that_starts_like_a_currency_stays(values, wanted):
    assert assay.prepare(pl.DataFrame({"x": values})).frame["x"].to_list() == (wanted or values)


def test_commands_print_under_an_ascii_locale(folder):
    (folder / "t.csv").write_text("town,n\nZürich,1\n", "utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "assay", "convert", "t.csv"]
    assert "Zürich" in subprocess.check_output(command, env=os.environ | locale, encoding="utf-8")
