import hashlib

import numpy as np
import polars as pl
import pytest

from assay.core.names import ROW
from assay.sampling.methods import Design, sampled

chance = np.random.default_rng(0)
FRAME = pl.DataFrame(
    {
        "user": chance.integers(0, 400, 3000),
        "kind": chance.permutation(["a"] * 2000 + ["b"] * 900 + [None] * 100).tolist(),
    }
)
DESIGNS = [
    {amount: value, **more}
    for amount, value in [("fraction", 0.1), ("size", 300)]
    for more in [{}, {"key": ["user"]}, {"stratify": ["kind"]}]
]


def sample(frame, batch=10**9, **design):
    numbered = frame.with_columns(pl.int_range(1, pl.len() + 1).alias(ROW))
    return pl.concat(sampled(numbered.iter_slices(batch) if frame.height else [numbered], Design(**design)))


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_any_batch_size_gives_the_same_rows_in_order(design):
    whole = sample(FRAME, **design)
    assert whole.equals(sample(FRAME, 97, **design)) and whole[ROW].is_sorted()
    assert whole.columns == ["user", "kind", ROW] and 220 < whole.height < 380
    assert not whole.equals(sample(FRAME, seed=1, **design))
    assert sample(FRAME.clear(), **design).shape == (0, 3)


@pytest.mark.parametrize(
    "design", [{"size": 3}, {"size": 3, "stratify": ["k"]}, {"fraction": 0.3, "stratify": ["k"]}], ids=str
)
def test_every_row_is_equally_likely(design):
    frame = pl.DataFrame({"k": [1] * 10})
    times = pl.concat([sample(frame, seed=seed, **design)[ROW] for seed in range(300)]).value_counts()["count"]
    assert len(times) == 10 and times.is_between(66, 114).all()


@pytest.mark.parametrize("amount", [{"fraction": 0.1}, {"size": 300}])
def test_strata_get_exactly_their_share(amount):
    assert dict(sample(FRAME, 500, stratify=["kind"], **amount)["kind"].value_counts().rows()) == {
        "a": 200,
        "b": 90,
        None: 10,
    }


def test_keys_follow_the_documented_hash_whatever_their_type():
    wanted = {
        user for user in FRAME["user"] if int(hashlib.sha256(f"0:{user}".encode()).hexdigest()[:13], 16) < 16**13 / 4
    }
    for spelt in (pl.col("user"), pl.col("user").cast(float), pl.format(" {}", "user")):
        rows = sample(FRAME.with_columns(key=spelt), fraction=0.25, key=["key"])
        assert rows["user"].to_list() == [user for user in FRAME["user"] if user in wanted]


def test_a_fixed_size_holds_whole_keys():
    rows = sample(FRAME, 50, size=200, key=["user"])
    assert 180 < rows.height <= 200
    assert rows.drop(ROW).equals(FRAME.filter(pl.col("user").is_in(rows["user"].implode())))


def test_only_a_sample_by_key_gives_the_true_share_of_repeats():
    once, twice = 60_000, 40_000
    queries = pl.DataFrame({"query": chance.permutation([*range(once + twice), *range(twice)])})

    def repeats(**design):
        return (sample(queries, fraction=0.1, **design)["query"].unique_counts() == 2).mean()

    assert repeats() == pytest.approx(twice / (10 * once + 19 * twice), rel=0.15)
    assert repeats(key=["query"]) == pytest.approx(twice / (once + twice), rel=0.05)
