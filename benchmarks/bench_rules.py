"""RIPPER beside Weka's JRip, which learns from the same rows and is tested on the same held-out ones."""

import numpy as np
import polars as pl
from jrip_peer import held_out, jrip, keel_table
from timing import Comparison, Timing, time_call

import assay


def generated(rows):
    """Eight columns and a class that follows four rules and a slanted boundary, with 5% of the labels flipped."""
    chance = np.random.default_rng(0)
    a, b, c, d, e, f = numbers = chance.normal(size=(6, rows)).round(4)
    plan, region = chance.integers(4, size=rows), chance.integers(12, size=rows)
    truth = ((a > 0.8) & (b < 0.3)) | ((plan == 1) & (c > 0.5)) | ((region == 7) & (d < 0)) | (e + f / 2 > 1.9)
    columns = dict(zip("abcdef", numbers, strict=True)) | {"plan": plan, "region": region}
    frame = pl.DataFrame(columns | {"class": np.where(truth ^ (chance.random(rows) < 0.05), "yes", "no")})
    return frame.with_columns(pl.format("p{}", "plan"), pl.format("r{}", "region"))


def ours(frame, tested, runs=3):
    """The time of `assay.rules`, with its automatic cleaning, and a note on the result."""
    train, test, models = *held_out(frame, tested), []
    timing = time_call(lambda: models.append(assay.rules(train, target="class")), runs)
    accuracy = (models[-1].model.predict(test)["prediction"] == test["class"]).mean()
    return timing, f"{accuracy:.1%} with {len(models[-1].rules)} rules"


def run(scale):
    tables = {
        "magic": keel_table("magic"),
        "generated": generated(int(111_111 * scale)),
        "letter": keel_table("letter"),
    }
    for name, frame in tables.items():
        tested = np.random.default_rng(0).permutation(frame.height)[: frame.height // 10]
        (timing, note), peer = ours(frame, tested), jrip(frame, [tested])
        job = f"RIPPER, {name}: {frame.height - len(tested):,} × {frame.width - 1}, {frame['class'].n_unique()} classes"
        note += f"; JRip {peer.accuracy:.1%} with {peer.rules:.0f}"
        yield Comparison(job, timing, "Weka JRip", Timing(peer.seconds), 10, note)
    sizes = [int(rows * scale) for rows in (100_000, 1_000_000)]
    (small, _), (large, note) = (ours(generated(rows + 20_000), np.arange(20_000), 1) for rows in sizes)
    allowed = 10 * (np.log(sizes[1]) / np.log(sizes[0])) ** 2
    growth = (
        f"{large.seconds / small.seconds:.1f}× the time of a tenth of the rows, where n log² n gives {allowed:.1f}×"
    )
    yield Comparison(f"RIPPER, generated: {sizes[1]:,} × 8", large, note=f"{note}; {growth}")
