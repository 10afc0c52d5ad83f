import itertools
import sqlite3
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from assay.algorithms import threads
from assay.core.conditions import Condition, Rule, sql_name
from assay.core.errors import AssayError, UsageError
from assay.core.kinds import infer_schema
from assay.mining.rules import LearnedRule, RuleModel, RuleOptions, learn
from assay.mining.rules.model import RuleList

METHODS = ["ripper", "irep", "covering", "oner"]
SETTINGS = list(itertools.product(METHODS, ["ordered", "pairwise"]))


def learned(frame, seed=0, **options):
    frame = pl.DataFrame(frame)
    schema = infer_schema(frame)
    weights = [schema["w"].but(role="weight")] if "w" in schema else []
    schema = schema.updated([schema["y"].but(role="target", kind="nominal"), *weights])
    return learn(frame, schema, RuleOptions(**options), seed)


def texts(model):
    return list(map(str, model.rules))


def mixed(rows, seed=0, noise=0.1):
    """Every kind of feature, with gaps, and four classes that depend on all of them."""
    chance = np.random.default_rng(seed)
    x, level, flag = chance.normal(size=rows).round(3), chance.integers(4, size=rows), chance.random(rows) < 0.5
    day, hour = chance.integers(400, size=rows), chance.integers(2000, size=rows)
    y = np.where(x > 0.6, 0, np.where((level == 1) & flag, 1, np.where((day < 150) & (hour > 500), 2, 3)))
    frame = pl.DataFrame(
        {
            'the "x"': x.astype(np.float32),
            "it's": np.array(["a'b", 'c"d', "", "e\nf"])[level],
            "true": flag,
            "day": [date(2020, 1, 1) + timedelta(days=int(n)) for n in day],
            "at": [datetime(2020, 1, 1) + timedelta(minutes=7 * int(n)) for n in hour],
        }
    )
    frame = frame.with_columns(pl.when(pl.lit(chance.random(rows) > 0.1)).then(name) for name in frame.columns)
    y = np.where(chance.random(rows) < noise, chance.integers(4, size=rows), y)
    return frame.with_columns(y=np.array(["o'k", "no", "maybe", "--"])[y])


def in_sqlite(sql, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({', '.join(map(sql_name, frame.columns))})")
        rows = [[cell.isoformat() if isinstance(cell, date | time) else cell for cell in row] for row in frame.rows()]
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", rows)
        return [value for (value,) in database.execute(f"SELECT {sql} FROM t")]


def decided_rows(rules, frame):
    """Each rule with the rows that reach it and its own among them."""
    frame = frame.filter(pl.col("y").is_in(rules.classes))
    for rule in rules.rules:
        yield rule, frame, frame.filter(rule.expr())
        frame = frame.filter(~rule.expr())


@pytest.mark.parametrize("method", ["ripper", "irep"])
def test_a_planted_concept_is_found_through_noise(method):
    chance = np.random.default_rng(1)
    a, b, junk = chance.integers(100, size=(3, 3000))
    c = chance.choice(list("pqrs"), 3000)
    truth = ((a > 70) & (c == "p")) | (b <= 14)
    model = learned({"a": a, "b": b, "c": c, "junk": junk, "y": truth ^ (chance.random(3000) < 0.03)}, method=method)
    # I-REP has no description length to stop it from adding a small rule that is right by chance.
    rules = [rule for rule in model.rules if method == "ripper" or rule.coverage > 20]
    found = {frozenset(map(str, rule.conditions)) for rule in rules}
    assert found == {frozenset(["a > 70", "c = p"]), frozenset(["b <= 14"]), frozenset()}


def test_ripper_finds_nothing_in_noise():
    chance = np.random.default_rng(2)
    model = learned({**{f"x{n}": chance.random(1500) for n in range(6)}, "y": chance.random(1500) < 0.3})
    assert texts(model) == ["otherwise false"]


@pytest.mark.parametrize(("method", "multiclass"), SETTINGS)
def test_sqlite_predicts_the_same_and_the_counts_are_true(method, multiclass):
    train, new = mixed(500), mixed(400, 1)
    new = new.with_columns(pl.col("it's").replace("a'b", "unseen"))
    model = learned(train, method=method, multiclass=multiclass)
    for frame in (train, new):
        assert in_sqlite(model.sql(), frame) == model.predict(frame)["prediction"].to_list()
    for rules in model.lists:
        for rule, _, rows in decided_rows(rules, train):
            assert rule.coverage == rows.height
            assert rule.precision == pytest.approx((rows["y"] == rule.prediction).mean())
    chosen, chances = model.scores(new)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.argmax(axis=1).tolist() == chosen.tolist()
    assert all(rule.endswith(said) for said, _, rule in model.predict(new).rows())


def test_a_tied_vote_goes_to_the_first_class_in_sql_too():
    def always(winner, pair, vote=700):
        return RuleList(pair, (LearnedRule((), winner, 2, (1, 1), 0.5, vote),))

    for lead, winner in ((700, "a"), (701, "c")):
        lists = [always("a", ("a", "b")), always("b", ("b", "c")), always("c", ("a", "c"), lead)]
        model, frame = RuleModel("y", pl.String(), list("abc"), lists, RuleOptions(), {}), pl.DataFrame({"x": [1]})
        assert model.predict(frame)["prediction"].to_list() == in_sqlite(model.sql(), frame) == [winner]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", METHODS)
def test_no_condition_is_needless_and_no_threshold_could_be_shorter(method, seed):
    a, b, c = np.random.default_rng(seed).random((3, 150)).round(3)
    train = pl.DataFrame({"a": a, "b": b, "y": a + b + c / 2 > 1.3})
    shorter = {digits: {float(f"{n / 1000:.{digits}g}") for n in range(1001)} for digits in (1, 2)}
    for rule, reaching, rows in decided_rows(learned(train, method=method).lists[0], train):
        for condition in rule.conditions:
            others = reaching.filter(Rule(tuple(other for other in rule.conditions if other != condition)).expr())
            assert others.height > rows.height or len(rule.conditions) == 1
            values = others[condition.column].to_numpy()
            for threshold in filter(None, (condition.value, condition.upper)):
                fewer = shorter.get(len(str(threshold).strip("0.")) - 1, ())
                assert (values <= threshold).sum() not in {(values <= t).sum() for t in fewer}


@pytest.mark.parametrize("multiclass", ["ordered", "pairwise"])
def test_covering_fits_consistent_data(multiclass):
    parity = pl.DataFrame(list(itertools.product("ab", repeat=4)), orient="row")
    parity = parity.with_columns(y=pl.sum_horizontal(pl.all() == "a") % 2)
    lone = pl.DataFrame({"x": range(3000)}).with_columns(y=pl.col("x").is_in([700, 702, 1501]))
    for frame in (parity, lone, mixed(600, noise=1).unique(pl.exclude("y"), maintain_order=True)):
        model = learned(frame, method="covering", multiclass=multiclass)
        assert model.predict(frame)["prediction"].to_list() == frame["y"].to_list()


def test_covering_gives_alike_rows_their_commoner_class():
    frame = {"x": list("aaabbbccc"), "y": list("yynnnynnn")}
    assert texts(learned(frame, method="covering")) == ["if x = a then y", "otherwise n"]


@pytest.mark.parametrize("method", ["covering", "ripper"])
@pytest.mark.parametrize("cut", [11_936, 59_987])
def test_a_cut_is_exact_though_values_are_binned_and_rows_sampled(method, cut):
    frame = pl.DataFrame({"x": range(60_000)}).with_columns(y=pl.col("x") <= cut)
    model = learned(frame, method=method)
    assert [condition.value for condition in model.conditions] == [cut]
    assert [rule.precision for rule in model.rules] == [1, 1]


@pytest.mark.parametrize(("method", "multiclass"), SETTINGS)
def test_limits_hold(method, multiclass):
    model = learned(mixed(900), method=method, multiclass=multiclass, max_conditions=2, max_rules=2, min_coverage=20)
    assert model.conditions
    for rules in model.lists:
        assert len(rules.rules) <= 3
        assert all(len(rule.conditions) <= 2 and rule.coverage >= 20 for rule in rules.rules[:-1])


def test_a_limit_on_rules_keeps_the_widest_not_the_rarest():
    frame = {"x": ["a"] * 5 + ["b"] * 40 + ["c"] * 50, "y": ["rare"] * 5 + ["wide"] * 40 + ["usual"] * 50}
    assert texts(learned(frame, max_rules=1)) == ["if x = b then wide", "otherwise usual"]


@pytest.mark.parametrize(("method", "multiclass"), SETTINGS)
def test_weights_and_costs_move_the_decision(method, multiclass):
    frame = pl.DataFrame({"x": ["risky"] * 100 + ["safe"] * 200, "y": ["sick"] * 30 + ["well"] * 270})

    def said(frame, **options):
        model = learned(frame, method=method, multiclass=multiclass, **options)
        return model.predict(pl.DataFrame({"x": ["risky", "safe"]}))["prediction"].to_list()

    assert said(frame) == said(frame, costs=(("sick", "well", 2),)) == ["well", "well"]
    assert said(frame, costs=(("sick", "well", 6),)) == ["sick", "well"]
    assert said(frame.with_columns(w=pl.when(y="sick").then(0.6).otherwise(0.1))) == ["sick", "well"]


def test_only_relative_weights_matter_and_zero_leaves_a_row_out():
    frame = mixed(400)
    expected = texts(learned(frame))
    assert texts(learned(frame.with_columns(w=1024))) == texts(learned(frame.with_columns(w=2.0**-10))) == expected
    ignored = mixed(200, 5).with_columns(y=pl.lit("other"), w=0)
    assert texts(learned(pl.concat([frame.with_columns(w=1), ignored]))) == expected


def test_a_frequency_table_counts_as_its_observations():
    frame = {
        "sex": list("ffffmmmm"),
        "age": list("aaccaacc"),
        "y": list("ynynynyn"),
        "w": [90, 9, 30, 2, 20, 300, 25, 4],
    }
    model = learned(frame)
    assert model.predict(pl.DataFrame(frame))["prediction"].to_list() == list("yyyynnyy")
    assert sum(rule.coverage for rule in model.rules) == 480


def test_whole_weights_on_measurements_are_not_taken_for_counts():
    chance = np.random.default_rng(0)
    model = learned({"x": chance.random(200), "y": chance.random(200) < 0.3, "w": chance.integers(50, 60, 200)})
    assert [rule.coverage for rule in model.rules] == [200]


def test_oner_on_the_weather_table_is_the_textbook_rule():
    outlook = np.array(["sunny", "overcast", "rainy"])[[0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2]]
    heat = [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71]
    model = learned({"heat": heat, "outlook": outlook, "y": list("nnyyynynyyyyyn")}, method="oner")
    assert texts(model) == ["if outlook = sunny then n", "otherwise y"]
    assert [(rule.coverage, rule.weights) for rule in model.rules] == [(5, (3, 2)), (9, (2, 7))]


def test_oner_makes_intervals_and_a_rule_for_gaps():
    frame = {"x": [*range(1, 41), None], "y": list("a" * 10 + "b" * 10 + "a" * 20 + "b")}
    assert texts(learned(frame, method="oner")) == ["if x is missing then b", "if 10 < x <= 20 then b", "otherwise a"]


@pytest.mark.parametrize(
    ("low", "high", "threshold"),
    [
        (date(2021, 5, 20), date(2021, 6, 9), date(2021, 5, 31)),
        (time(11, 40), time(12, 25), time(12)),
        (Decimal("1.25"), Decimal("1.75"), 1.5),
        (2**60, 2**60 + 1, 2**60),
        (3.5, float("inf"), 4.0),
    ],
)
def test_ordered_types(low, high, threshold):
    frame = pl.DataFrame({"x": [low] * 6 + [high] * 9, "y": [1] * 6 + [0] * 9})
    model = learned(frame)
    assert model.conditions == [Condition("x", "<=", threshold)]
    assert model.predict(frame)["prediction"].equals(frame["y"], check_dtypes=True)


def test_ids_free_text_and_empty_columns_are_not_used():
    rows = range(60)
    frame = {"row_id": rows, "code": [f"c{n}" for n in rows], "note": [f"note {n}" for n in rows], "gap": [None] * 60}
    model = learned(frame | {"y": [n < 20 for n in rows]}, method="covering")
    assert (list(model.unused), texts(model)) == (list(frame), ["otherwise false"])


@pytest.mark.parametrize(("method", "multiclass"), SETTINGS)
def test_tiny_tables(method, multiclass):
    for x, y in (([1], ["a"]), ([1, 2], ["a", "a"]), ([1, 2], ["a", "b"]), ([1, 1, None], ["a", "b", None])):
        model = learned({"x": x, "y": y}, method=method, multiclass=multiclass)
        frame = pl.DataFrame({"x": x})
        assert model.predict(frame)["prediction"].to_list() == in_sqlite(model.sql(), frame)
        assert sum(rule.coverage for rule in model.lists[0].rules) == len(y) - y.count(None)
        assert model.predict(frame.clear()).shape == (0, 3)


def test_the_number_of_threads_changes_nothing(monkeypatch):
    frame, results = mixed(10_000), []
    for cores in (1, 3):
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        results.append(learned(frame))
    assert results[0] == results[1]


def test_batches_change_nothing(monkeypatch):
    frame = mixed(300)
    model = learned(frame, multiclass="pairwise")
    whole = model.predict(frame)
    monkeypatch.setattr("assay.mining.rules.model._CELLS_A_BATCH", 500)
    assert model.predict(frame).equals(whole)


@pytest.mark.parametrize(
    ("frame", "options", "error", "message"),
    [
        ({"y": [None]}, {}, AssayError, 'no row of the table has a value in "y"'),
        ({"y": [1, 2], "w": [1, -1]}, {}, AssayError, "negative or infinite in 1 row"),
        ({"y": [1, 2], "w": [1, None]}, {}, AssayError, "missing"),
        ({"y": [1], "w": ["heavy"]}, {}, AssayError, "does not hold numbers"),
        ({"y": range(101)}, {"multiclass": "pairwise"}, AssayError, "at most 100"),
        ({"y": [1]}, {"method": "cn2"}, UsageError, '"ripper", "irep"'),
        ({"y": [1]}, {"max_rules": 0}, UsageError, "max_rules is a whole number from 1"),
    ],
)
def test_refusals(frame, options, error, message):
    with pytest.raises(error, match=message):
        learned(frame, **options)
