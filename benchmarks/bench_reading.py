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


def run(scale):
    rows = int(2_000_000 * scale)
    clean = cached(f"reading-{rows}.csv", lambda path: table(rows).write_csv(path))
    quoted = cached(f"reading-quoted-{rows}.csv", lambda path: table(rows).write_csv(path, quote_style="non_numeric"))
    for job, path, target in [("clean CSV", clean, 1 / 2), ("CSV with quoted labels", quoted, None)]:
        ours, peer = time_call(lambda path=path: read(path)), time_call(lambda path=path: pl.read_csv(path))
        yield Comparison(f"Read {job}, {path.stat().st_size / 1e6:.0f} MB", ours, "Polars", peer, target)

    some = table(rows // 10)
    lines = cached(f"reading-{rows // 10}.jsonl", some.write_ndjson)
    ours, peer = time_call(lambda: read(lines), runs=1), time_call(lambda: pl.read_ndjson(lines))
    yield Comparison(f"Read JSON Lines, {some.height:,} rows", ours, "Polars", peer)

    out = CACHE / "written.csv"
    ours, peer = time_call(lambda: write(some, out)), time_call(lambda: some.write_csv(out))
    yield Comparison(f"Write CSV, {some.height:,} rows", ours, "Polars", peer)
