import math
import sqlite3
from datetime import date, datetime
from random import Random

import polars as pl
import pytest

from assay import AssayError
from assay.core.expressions import aggregate_expression, columns_of, row_condition, row_expression
from assay.core.kinds import infer_schema

FRAME = pl.DataFrame(
    {
        "a": [49, -7, None],
        "b": [2, 0, 3],
        "x": [0.1, 2.5, None],
        "small": pl.Series([100, 0, 1], dtype=pl.Int8),
        "single": pl.Series([0.1, 0.7, None], dtype=pl.Float32),
        "s": ["Tea é", "a_b", None],
        "born": [date(2000, 2, 29), date(2020, 1, 31), None],
        "end": [datetime(2020, 2, 28, 12)] * 3,
        "zoned": pl.Series([datetime(2020, 6, 1, 0, 30)] * 3).dt.replace_time_zone("Europe/Paris"),
        "nothing": [None] * 3,
        "emp.var": [1, 2, 3],
        "Net Sales": [1, 2, 3],
        "order": [True, False, None],
        "size": ["small", "large", "medium"],
    }
)
SCHEMA = infer_schema(FRAME)
SCHEMA = SCHEMA.updated([SCHEMA["size"].but(kind="ordinal", levels=("small", "medium", "large"))])


def values(text):
    return FRAME.with_columns(result=row_expression(text, SCHEMA))["result"].to_list()


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a / 49", [1, -1 / 7, None]),
        ("a % 49.0", [0, -7, None]),
        ("a / b", [24.5, None, None]),
        ("a % 4", [1, -3, None]),
        ("a // 2", [24, -3, None]),
        ("small * small", [10_000, 0, 1]),
        ("9007199254740993 + b", [9007199254740995, 9007199254740993, 9007199254740996]),
        ("sqrt(a) > 1", [True, None, None]),
        ("ln(b) < 0", [False, None, False]),
        ("log(2, 8) + 2 ^ 3 + log10(1000)", [14] * 3),
        ("round(x)", [0, 3, None]),
        ("round(a, -1)", [50, -10, None]),
        ("abs(a) + floor(x) + ceil(x) + sign(a)", [51, 11, None]),
        ("single = 0.1", [True, False, None]),
        ("b = '2'", [True, False, False]),
        ('"net sales" + EMP.VAR + net_sales', [3, 6, 9]),
        ("order AND a > 0", [True, False, None]),
        ("order = 1", [True, False, None]),
        ("nothing + 1", [None] * 3),
        ("nothing IS NULL", [True] * 3),
        ("size > 'small'", [False, True, True]),
        ("a IN (49, 1.5)", [True, False, None]),
        ("a NOT IN (1, NULL)", [None] * 3),
        ("a IS DISTINCT FROM 49", [False, True, True]),
        ("CASE b WHEN 2 THEN 1.5 WHEN 0 THEN a END", [1.5, -7, None]),
        ("s LIKE 'a!_%' ESCAPE '!'", [False, True, None]),
        ("s NOT LIKE 'T.%'", [True, True, None]),
        ("s ILIKE 't___É'", [True, False, None]),
        ("s ~ 'e.'", [True, False, None]),
        ("regexp_full_match(s, 'a|a_b')", [False, True, None]),
        (r"regexp_replace(s, '(a)', '$[\1]', 'g')", ["Te$[a] é", "$[a]_b", None]),
        ("regexp_extract(s, '_(.)', 1)", [None, "b", None]),
        ("strpos(s, 'é') || upper(substr(s, 2, 2)) || right(s, 1)", ["5EAé", "0_Bb", None]),
        ("concat(s, '-', b)", ["Tea é-2", "a_b-0", "-3"]),
        ("lpad(b, 3, '0')", ["002", "000", "003"]),
        ("split_part(s, '_', 2)", [None, "b", None]),
        ("coalesce(nullif(b, 0), x)", [2, 2.5, 3]),
        ("greatest(a, b)", [49, 0, 3]),
        ("CAST(x AS INT)", [0, 3, None]),
        ("TRY_CAST(s AS DOUBLE)", [None] * 3),
        ("born > '2010-01-01'", [False, True, None]),
        ("born < '2000-02-29 00:01'", [True, False, None]),
        ("born IN ('2000-02-29')", [True, False, None]),
        ("end - born", [7304.5, 28.5, None]),
        ("DATE '2020-02-01' - born", [7277, 1, None]),
        ("born + INTERVAL 1 MONTH - 1", [date(2000, 3, 28), date(2020, 2, 28), None]),
        ("age(end, born)", [19, 0, None]),
        ("age('2020-02-29', born)", [20, 0, None]),
        ("date_diff('year', born, end)", [20, 0, None]),
        ("date_diff('hour', born, end) % 24", [12, 12, None]),
        ("EXTRACT(YEAR FROM born) * 100 + month(born)", [200002, 202001, None]),
        ("date_trunc('quarter', born)", [date(2000, 1, 1), date(2020, 1, 1), None]),
        ("make_date(2020, b, 30)", [None, None, date(2020, 3, 30)]),
        ("strftime(born, '%Y/%m')", ["2000/02", "2020/01", None]),
        ("zoned >= '2020-06-01' AND zoned > born", [True, True, None]),
        ("zoned = '2020-05-31T22:30+00:00'", [True] * 3),
        ("CAST(zoned AS DATE)", [date(2020, 6, 1)] * 3),
    ],
)
def test_known_answers(text, wanted):
    assert values(text) == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(SELECT 1 FROM other)", "one row"),
        ("sum(a) OVER ()", "OVER"),
        ("max(a, b)", "greatest"),
        ("read_csv('a.csv')", "no function"),
        ("sqr(a)", 'Did you mean "sqrt"'),
        ("smal + 1", 'Did you mean "small"'),
        ('s = "given"', "single quotes"),
        ("s + 1", "is text, where a number"),
        ("s > 1", "where text is needed"),
        ("born > 2020", "where a date is needed"),
        ("born > '31/01/2020'", "2024-01-31"),
        ("size < 'huge'", "ordered levels"),
        ("1 < a < 3", "do not chain"),
        ("-a ^ 2", "two ways"),
        ("log(a)", "ln"),
        ("left(s)", r"left\(text, length\)"),
        ("s ~ '('", "regular expression"),
        ("strftime(born, '%Q')", "format"),
        ("a * 4611686018427387904", "too large"),
        ("CAST(s AS INT)", "Tea é.*TRY_CAST"),
        ("a; b", "one SQL expression"),
        ("", "one SQL expression"),
        ("a +", "not a SQL expression"),
        ("'open", "not closed"),
        ("a b", "operator is missing"),
        ("a" + " " * 20_000, "limit is 20,000"),
        ("(" * 25 + "a" + ")" * 25, "too deeply"),
        ("a" + " + a" * 300, "too deeply"),
        ("- " * 3000 + "a", "too deeply"),
        ("nullif(" * 23 + "a" + ", 1)" * 23, "too many functions"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(text, message):
    with pytest.raises(AssayError, match=message):
        values(text)


def test_the_limits_themselves_are_allowed():
    assert values("b" + " + b" * 199) == [400, 0, 600]
    assert values("abs(" * 24 + "a" + ")" * 24) == [49, 7, None]
    assert values("x" + " / 2" * 40) == [0.1 / 2**40, 2.5 / 2**40, None]
    assert values(f"b IN ({', '.join(map(str, range(3, 3000)))})") == [False, False, True]


def test_a_condition_must_be_one():
    with pytest.raises(AssayError, match="true or false"):
        row_condition("a + 1", SCHEMA)


def test_columns_are_named_once_in_order():
    assert columns_of('sum(B * "net sales") / count(b) AS a', SCHEMA) == ["b", "Net Sales"]


def random_number(chance, depth):
    if depth == 0:
        return chance.choice(["p", "q", "r", str(chance.randint(0, 4)), "1.5"])
    a, b = (random_number(chance, chance.randrange(depth)) for _ in range(2))
    return chance.choice(
        [
            f"({a} {chance.choice('+-*')} {b} {chance.choice('+-*')} q)",
            f"(1.0 * {a} / {b})",
            f"(- {a})",
            f"abs({a})",
            f"coalesce({a}, {b})",
            f"nullif({a}, {b})",
            f"CASE WHEN {random_condition(chance, depth - 1)} THEN {a} ELSE {b} END",
        ]
    )


def random_condition(chance, depth):
    a, b = (random_number(chance, depth) for _ in range(2))
    simple = [f"{a} {chance.choice(['<', '<=', '=', '<>'])} {b}", f"{a} NOT IN (1, {b})", f"{a} BETWEEN 0 AND {b}"]
    first, second = (chance.choice([*simple, f"{a} IS NULL"]) for _ in range(2))
    return chance.choice([first, f"NOT {first} OR {second}", f"{first} AND {second}"])


@pytest.fixture(scope="module")
def twins():
    chance = Random(0)
    rows = [
        [chance.choice([None, -3, 0, 1, 2, 7]) for _ in range(2)] + [chance.choice([None, 0.5, -2.0])]
        for _ in range(40)
    ]
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (p INTEGER, q INTEGER, r REAL)")
    database.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
    frame = pl.DataFrame(rows, ["p", "q", "r"], orient="row")
    yield frame, infer_schema(frame), database
    database.close()


def test_random_expressions_agree_with_sqlite(twins):
    frame, schema, database = twins
    chance = Random(1)
    for _ in range(150):
        text = chance.choice([random_number, random_condition])(chance, 2)
        ours = frame.with_columns(z=row_expression(text, schema).cast(pl.Float64))["z"].to_list()
        assert ours == pytest.approx([row[0] for row in database.execute(f"SELECT {text} FROM t")]), text


@pytest.mark.parametrize(
    "text",
    [
        "count(*)",
        "count(1) + sum(2)",
        "count(DISTINCT q)",
        "sum(DISTINCT q)",
        "sum(q) FILTER (WHERE r > 5)",
        "count(*) FILTER (WHERE r > 0)",
        "1.0 * sum(q * r) / count(r)",
        "avg(q > 0)",
        "max(r) - min(q)",
    ],
)
def test_measures_agree_with_sqlite(twins, text):
    frame, schema, database = twins
    ours = frame.group_by("p").agg(z=aggregate_expression(text, schema)[1]).sort("p")["z"].to_list()
    assert ours == pytest.approx([row[0] for row in database.execute(f"SELECT {text} FROM t GROUP BY p ORDER BY p")])


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("median(b)", 2),
        ("quantile(b, 0.25)", 1),
        ("stddev(b)", math.sqrt(7 / 3)),
        ("max(size)", "large"),
        ("mode(b)", 0),
    ],
)
def test_other_measures(text, wanted):
    name, measure = aggregate_expression(f'{text} AS "my name"', SCHEMA)
    assert (name, FRAME.select(measure).item()) == ("my name", pytest.approx(wanted))


def test_a_sum_does_not_wrap_and_a_measure_needs_an_aggregate():
    with pytest.raises(AssayError, match="too large"):
        FRAME.select(aggregate_expression("sum(4611686018427387904 + b)", SCHEMA)[1])
    with pytest.raises(AssayError, match="aggregate"):
        aggregate_expression("a + sum(b)", SCHEMA)
