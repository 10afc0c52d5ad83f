"""Generated inputs for the main job, in the shapes that users bring."""

import numpy as np
import polars as pl
from timing import cached


def _labels(chance, prefix, levels, rows):
    """Labels whose frequencies fall off as they do in real tables."""
    letters = chance.integers(65, 91, (levels, 3), dtype=np.uint8).view("S3").ravel().astype(str)
    names = pl.Series([f"{prefix}{place if prefix else ''}{name}" for place, name in enumerate(letters)])
    shares = 1 / np.arange(3, levels + 3)
    return names.gather(chance.choice(levels, rows, p=shares / shares.sum()))


def _with_gaps(chance, frame, names, share):
    return frame.with_columns(frame[name].set(pl.Series(chance.random(frame.height) < share), None) for name in names)


def flights(rows):
    """19 columns in the manner of an airline's timetable: whole numbers with gaps, labels and a timestamp."""
    chance = np.random.default_rng(0)
    minutes = np.sort(chance.integers(0, 365, rows)) * 1440 + chance.integers(300, 1380, rows)
    delay, distance = (chance.exponential(25, rows) - 12).astype(int), chance.integers(80, 2600, rows)
    air_time = distance // 8 + chance.integers(15, 45, rows)
    start = pl.Series(minutes * 60_000 + 1_356_998_400_000).cast(pl.Datetime("ms"))

    def clock(values):
        return values % 1440 // 60 * 100 + values % 60

    frame = pl.DataFrame(
        {
            "year": start.dt.year(),
            "month": start.dt.month(),
            "day": start.dt.day(),
            "dep_time": clock(minutes + delay),
            "sched_dep_time": clock(minutes),
            "dep_delay": delay,
            "arr_time": clock(minutes + delay + air_time),
            "sched_arr_time": clock(minutes + distance // 8 + 30),
            "arr_delay": delay + chance.normal(-5, 18, rows).astype(int),
            "carrier": _labels(chance, "", 16, rows),
            "flight": chance.integers(1, 6000, rows),
            "tailnum": _labels(chance, "N", 4000, rows),
            "origin": _labels(chance, "", 3, rows),
            "dest": _labels(chance, "", 105, rows),
            "air_time": air_time,
            "distance": distance,
            "hour": start.dt.hour(),
            "minute": start.dt.minute(),
            "time_hour": start.dt.truncate("1h").dt.strftime("%F %T"),
        }
    )
    return _with_gaps(chance, frame, ["dep_time", "dep_delay", "arr_time", "air_time", "tailnum"], 0.025)


def wide(rows, columns=5000):
    chance = np.random.default_rng(1)
    frame = pl.DataFrame(chance.normal(size=(rows, columns)).round(3), [f"x{place}" for place in range(columns)])
    frame = frame.with_columns(y=pl.col("x0") + pl.col("x1") + pl.Series(chance.normal(size=rows)))
    return _with_gaps(chance, frame, frame.columns[2:-1:10], 0.05)


def text_heavy(rows):
    chance = np.random.default_rng(2)

    def sentences(words):
        return pl.select(
            pl.concat_str([_labels(chance, "", 3000, rows) for _ in range(words)], separator=" ").str.to_lowercase()
        ).to_series()

    amounts = pl.Series([f"${amount:,.2f}" for amount in chance.lognormal(6, 1, rows)])
    days = pl.Series(chance.integers(15_000, 19_000, rows)).cast(pl.Date).dt.strftime("%d %b %Y")
    return pl.DataFrame(
        {"title": sentences(4), "review": sentences(25), "paid": amounts, "day": days, "y": chance.normal(size=rows)}
    )


def many_levels(rows):
    chance = np.random.default_rng(3)
    labels = {f"label_{levels}": _labels(chance, "L", levels, rows) for levels in (50, 500, 5_000, 50_000)}
    return pl.DataFrame({**labels, "x": chance.normal(size=rows).round(3), "y": chance.normal(size=rows)})


def csv_of(make, rows):
    return cached(f"{make.__name__}-{int(rows)}.csv", lambda path: make(int(rows)).write_csv(path))
