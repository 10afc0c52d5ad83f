"""`assay sample --key` on ten times the input, from a file and from a pipe: its peak memory must not grow.

At full scale the inputs are about 200 MB and 2 GB. Every eight rows bring a new key.
"""

import shlex
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from timing import ASSAY, Comparison, time_process

_ROWS_AT_ONCE = 400_000
_MOST_GROWTH = 1.15
"""The allocator's peak varies by about this much between runs on one input."""
JOBS = {
    "a tenth, file to CSV": "{assay} sample in.csv --key user --fraction 0.1 -o out.csv",
    "a tenth, file to Parquet": "{assay} sample in.csv --key user --fraction 0.1 -o out.parquet",
    "a tenth, pipe to pipe": "cat in.csv | {assay} sample - --key user --fraction 0.1",
    "10,000 rows, pipe to CSV": "cat in.csv | {assay} sample - --key user --size 10000 -o out.csv",
}


def write_queries(size, path):
    """A search log of about `size` bytes."""
    chance, rows = np.random.default_rng(0), _ROWS_AT_ONCE

    def numbers(most, start=0):
        return pl.Series(chance.integers(0, most, rows) + start)

    frame = pl.DataFrame(
        {
            "query": "how to " + numbers(1 << 40).cast(pl.String),
            "day": numbers(900, 19_000).cast(pl.Date),
            "clicks": numbers(9),
            "seconds": chance.gamma(2, 9, rows).round(2),
        }
    )
    with path.open("wb") as file:
        for piece in range(1_000_000):
            users = "u" + numbers(rows // 8, piece * rows).cast(pl.String)
            frame.with_columns(user=users).write_csv(file, include_header=piece == 0)
            if file.tell() >= size:
                return


def run(scale):
    smaller = {}
    for size in (200e6 * scale, 2e9 * scale):
        with tempfile.TemporaryDirectory() as folder:
            write_queries(size, path := Path(folder, "in.csv"))
            for job, command in JOBS.items():
                timing = time_process("sh", "-c", command.format(assay=shlex.quote(ASSAY)), runs=1, cwd=folder)
                growth = timing.peak_mb / smaller.setdefault(job, timing).peak_mb
                verdict = "flat" if growth <= _MOST_GROWTH else "GROWS"
                note = f"{verdict}: ten times the input took {growth:.2f}× the memory" * (smaller[job] is not timing)
                yield Comparison(f"`sample --key`, {job}, {path.stat().st_size / 1e6:,.0f} MB", timing, note=note)
