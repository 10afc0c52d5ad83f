import subprocess
import sys
from datetime import datetime, time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import assay

ROWS = 600


def table(seed=0):
    chance = np.random.default_rng(seed)
    words = ["late", "delivery", "great", "service", "broken", "screen", "refund", "please", "thanks", "again"]
    skewed, y = chance.lognormal(0, 2, ROWS), chance.random(ROWS) < 0.4
    return pl.DataFrame(
        {
            "customer_id": range(ROWS),
            "skewed": skewed,
            "plain": chance.integers(0, 100, ROWS),
            "telling": pl.Series(np.where(y & (chance.random(ROWS) < 0.5), np.nan, chance.normal(size=ROWS))),
            "flag": chance.integers(0, 2, ROWS),
            "truth": chance.random(ROWS) < 0.5,
            "answer": chance.choice(["yes", "no"], ROWS),
            "colour": chance.choice(["red", "green", "blue"], ROWS),
            "shop": [f"shop{n}" for n in chance.integers(0, 50, ROWS)],
            "note": [" ".join(chance.choice(words, 5)) for _ in y],
            "seen": [datetime(2020, 1, 1) + timedelta(hours=int(n)) for n in chance.integers(0, 20_000, ROWS)],
            "opens": [time(int(n)) for n in chance.integers(0, 24, ROWS)],
            "waited": [timedelta(minutes=int(n)) for n in chance.integers(0, 99, ROWS)],
            "price": [Decimal(int(n)) / 100 for n in chance.integers(0, 999, ROWS)],
            "basket": [[1, n] for n in range(ROWS)],
            "y": np.where(y, "yes", "no"),
        }
    )


def ready(frame):
    return all(dtype.is_numeric() for dtype in frame.dtypes) and np.isfinite(frame.to_numpy()).all()


def columns_of(result, step):
    return [name for fitted in result.fitted.steps if fitted.step.step == step for name in fitted.columns]


@pytest.fixture(scope="module")
def result():
    return assay.prepare(table(), target="y")


def test_every_kind_becomes_well_scaled_numbers(result):
    features = result.frame.drop("y")
    assert ready(features) and np.abs(features.to_numpy()).max() < 8
    assert result.frame["y"].equals(table()["y"])
    assert {"skewed", "plain", "telling", "flag", "price", "waited_days", "opens_time"} <= set(features.columns)
    assert all(step.reason for step in result.recipe.steps)


def test_each_column_gets_the_step_that_suits_it(result):
    assert columns_of(result, "transform") == ["skewed"]
    assert columns_of(result, "flag_missing") == ["telling"]
    assert columns_of(result, "encode_onehot") == ["seen_month", "seen_weekday", "colour"]
    assert columns_of(result, "encode_target") == ["shop"]
    assert columns_of(result, "encode_text") == ["note"]
    assert result.frame["skewed"].arg_sort().equals(table()["skewed"].arg_sort())


@pytest.mark.parametrize("target", ["y", "plain", "colour", None])
def test_replay_has_no_gaps_whatever_the_new_file_holds(target):
    fitted = assay.prepare(table(), target=target, goal="model").fitted
    new = table(1).drop(target or [])
    strange = new.with_columns(
        pl.lit(np.inf).alias("skewed"), *(pl.lit("Zz").alias(n) for n in ("answer", "shop", "note"))
    )
    frame = fitted.apply(pl.concat([strange.head(3), new.clear(2), new.head(3)])).frame
    assert frame.height == 8 and ready(frame)


@pytest.mark.parametrize("rows", [1, 2, 7])
def test_tiny_tables(rows):
    assert ready(assay.prepare(table().head(rows), target="y").frame.drop("y"))


def test_kept_columns_pass_through():
    frame = assay.prepare(table(), target="y", keep=["customer_id", "note"]).frame
    assert frame["customer_id", "note"].equals(table()["customer_id", "note"])


def test_a_skewed_column_that_the_target_follows_is_not_bent():
    data = table().select("skewed", y=3 * pl.col("skewed") + pl.col("plain"))
    assert not columns_of(assay.prepare(data, target="y"), "transform")


def test_many_levels_do_not_leak_a_random_target():
    chance = np.random.default_rng(0)
    data = pl.DataFrame({"shop": [f"s{n}" for n in chance.integers(0, 400, 1000)], "y": chance.integers(0, 2, 1000)})
    frame = assay.prepare(data, target="y").frame
    assert abs(frame.select(pl.corr("shop", "y")).item()) < 0.15


def test_its_steps_import_no_heavy_library(tmp_path):
    table().drop("basket").write_parquet(path := tmp_path / "table.parquet")
    script = "import sys, assay; assay.prepare(sys.argv[1], target='y'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "scipy", "numba"} & set(loaded.split())


@pytest.mark.shared
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("name", "target"), [("titanic", "Survived"), ("telco_churn", "Churn")])
def test_a_linear_model_takes_real_tables_as_they_come(shared_data, name, target):
    frame = assay.prepare(shared_data / "messy" / f"{name}.csv", target=target).frame
    features, truth = frame.drop(target), frame[target]
    assert LogisticRegression().fit(features, truth).score(features, truth) > 0.8
