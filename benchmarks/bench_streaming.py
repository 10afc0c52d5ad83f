"""Beyond memory: automatic `prepare --target` and `apply` under `--memory-limit 1GB`, on 500 MB and on 5 GB.

At full scale it takes many minutes and about 45 GB of disk; `--scale 0.1` takes 50 MB and 500 MB.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from tables import flights
from timing import ASSAY, Comparison, time_process

_ROWS_AT_ONCE = 500_000


def timetable(piece):
    """Numbers and labels with few gaps. Each piece flies in another year."""
    return flights(_ROWS_AT_ONCE).with_columns(pl.col("year") + piece % 10)


def orders(piece):
    """What grows with the rows: an id, a customer for every four orders, and nearly one changed cell a row."""
    chance, rows = np.random.default_rng(piece), _ROWS_AT_ONCE

    def among(*labels):
        return pl.Series(labels).gather(chance.integers(0, len(labels), rows))

    def with_gaps(values, share):
        return pl.Series(values).set(pl.Series(chance.random(rows) < share), None)

    cents, age = chance.lognormal(8, 1, rows).astype(int), chance.integers(18, 90, rows)
    frame = pl.DataFrame(
        {
            "order_id": "ORD-" + pl.Series(chance.integers(1 << 60, 1 << 62, rows)).cast(pl.String),
            "customer": "c" + pl.Series(chance.integers(0, rows // 4, rows) + piece * rows).cast(pl.String),
            "placed": pl.Series(chance.integers(17_000, 20_000, rows)).cast(pl.Date).dt.strftime("%d %b %Y"),
            "paid": "$" + pl.Series(cents / 100).cast(pl.Decimal(12, 2)).cast(pl.String),
            "city": among(*["Lisbon", "Porto", "Braga", "Coimbra", "Faro"] * 4, "lisbon", "PORTO", " Faro"),
            "channel": with_gaps(among("web", "shop", "phone", "agent"), 0.1),
            "age": with_gaps(age, 0.3),
            "weight": with_gaps(chance.gamma(2, 3, rows).round(3), 0.2),
            "score": with_gaps(chance.normal(size=rows).round(6), 0.2),
            "items": chance.poisson(3, rows),
        }
    )
    return frame.with_columns(returned=pl.Series(np.where(chance.random(rows) < age / 200, "yes", "no")))


TABLES = {timetable: "arr_delay", orders: "returned"}


def write_csv(make, size, path):
    """About `size` bytes, of which only one piece is ever in memory."""
    with path.open("wb") as file:
        for piece in range(1_000_000):
            text = make(piece).write_csv(include_header=piece == 0).encode()
            file.write(text[: text.find(b"\n", int(size) - file.tell()) + 1 or None])
            if file.tell() >= size:
                return


def measured(make, size):
    """The timings of `prepare` and of `apply`. The input is too large to be kept for another time."""
    with tempfile.TemporaryDirectory() as folder:
        write_csv(make, size, Path(folder, "in.csv"))
        jobs = {
            "prepare --target": ["prepare", "in.csv", "--target", TABLES[make], "-o", "fit.parquet"],
            "apply": ["apply", "fit.assay", "in.csv", "-o", "new.parquet"],
        }
        return {
            job: time_process(ASSAY, *words, "--memory-limit", "1GB", runs=1, cwd=folder) for job, words in jobs.items()
        }


def run(scale):
    for make in TABLES:
        smaller = {}
        for size in (500e6 * scale, 5e9 * scale):
            for job, timing in measured(make, size).items():
                note = "under 1 GB" if timing.peak_mb < 1000 else "OVER 1 GB"
                if (base := smaller.setdefault(job, timing)) is not timing:
                    growth = timing.seconds / base.seconds, timing.peak_mb / base.peak_mb
                    note += "; ten times the data took {:.1f}× the time and {:.2f}× the memory".format(*growth)
                yield Comparison(f"`{job}` within 1 GB, {make.__name__}, {size / 1e6:,.0f} MB CSV", timing, note=note)
