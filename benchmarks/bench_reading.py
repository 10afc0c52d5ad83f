"""Reading and writing files, beside Polars' own readers, which check nothing."""

import numpy as np
import polars as pl
from timing import CACHE, Comparison, cached, time_call

from assay.io import read, write


def table(rows):
    """19 columns of decimals, whole numbers and labels, some with gaps; about 100 bytes a row as CSV."""
    chance = np.random.default_rng(0)
    labels = pl.Series(["UA", "Delta", "JFK", "N14228", "Newark"])
    columns = {f"x{i}": chance.normal(100, 30, rows).round(2) for i in range(6)}
    columns |= {f"n{i}": chance.integers(0, 3000, rows) for i in range(8)}
    columns |= {f"s{i}": labels.gather(chance.integers(0, len(labels), rows)) for i in range(5)}
    return pl.DataFrame(columns).with_columns(pl.when(pl.col("n0") > 100).then(pl.col("x0", "s4")))


def decimals(rows):
    """Ten columns at full precision."""
    return pl.DataFrame(np.random.default_rng(1).normal(size=(rows // 2, 10)))


def sales(rows):
    """Mostly text, with a column of days that Polars leaves as text."""
    chance = np.random.default_rng(2)
    words = pl.Series(["late", "broken", "fine", "returned", "gift", "urgent", "café"])
    return pl.select(
        id=pl.int_range(rows),
        day=pl.Series(chance.integers(18_000, 20_000, rows)).cast(pl.Date),
        amount=chance.lognormal(3, 1, rows).round(2),
        city=pl.Series(["New York", "Los Angeles", "San Francisco Bay"]).gather(chance.integers(0, 3, rows)),
        mail=pl.Series(chance.integers(0, 10**7, rows)).cast(pl.String) + "@example.org",
        note=pl.concat_str([words.gather(chance.integers(0, len(words), rows)) for _ in range(6)], separator=" "),
    )


def compare(name, path):
    ours, peer = time_call(lambda: read(path)), time_call(lambda: pl.read_csv(path))
    dated = time_call(lambda: pl.read_csv(path, try_parse_dates=True))
    note = f"{dated.seconds / ours.seconds:.2g}× if Polars parses dates too"
    return Comparison(f"Read clean CSV, {name}, {path.stat().st_size / 1e6:.0f} MB", ours, "Polars", peer, 1 / 2, note)


def run(scale):
    rows = int(2_000_000 * scale)
    files = {
        "mixed": lambda path: table(rows).write_csv(path),
        "quoted": lambda path: table(rows).write_csv(path, quote_style="non_numeric"),
        "decimals": lambda path: decimals(rows).write_csv(path),
        "sales": lambda path: sales(rows).write_csv(path),
    }
    for name, make in files.items():
        yield compare(name, cached(f"reading-{name}-{rows}.csv", make))

    some = table(rows // 10)
    lines = cached(f"reading-{rows // 10}.jsonl", some.write_ndjson)
    ours, peer = time_call(lambda: read(lines), runs=1), time_call(lambda: pl.read_ndjson(lines))
    yield Comparison(f"Read JSON Lines, {some.height:,} rows", ours, "Polars", peer)

    out = CACHE / "written.csv"
    ours, peer = time_call(lambda: write(some, out)), time_call(lambda: some.write_csv(out))
    yield Comparison(f"Write CSV, {some.height:,} rows", ours, "Polars", peer)
