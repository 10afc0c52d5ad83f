"""Discovery of wrong values on a large table, beside the time that pandas needs to read its file twice."""

import time
from statistics import median

import numpy as np
import pandas as pd
import polars as pl
from timing import Comparison, Timing, cached, time_call

from assay.advisor.checks import advise_checks
from assay.advisor.draft import Draft
from assay.advisor.repairs import advise_repairs
from assay.advisor.values import recognise
from assay.algorithms.slips import slip
from assay.algorithms.spelling import survey_of
from assay.io import read
from assay.recipe.sources import as_table

SYLLABLES = ["bar", "den", "fol", "gri", "ham", "kes", "lum", "mor", "nap", "ost", "pil", "ruv", "sed", "tor", "wic"]


def orders(rows):
    """20 columns, with misspellings in three, a broken total, stray minus signs and misplaced decimal points."""
    chance = np.random.default_rng(0)

    def words(number, parts):
        return pl.Series(sorted({"".join(chance.choice(SYLLABLES, parts)).title() for _ in range(2 * number)})[:number])

    def sometimes():
        return pl.Series(chance.random(rows) < 0.001)

    def misspelt(values):
        swapped = values.str.head(1) + values.str.slice(2, 1) + values.str.slice(1, 1) + values.str.slice(3)
        return swapped.zip_with(sometimes(), values)

    def labels(*values):
        return pl.Series(values).gather(chance.integers(0, len(values), rows))

    shop, product, customer = (chance.integers(0, number, rows) for number in (2_000, 500, max(rows // 8, 1)))
    price, quantity = chance.uniform(2, 300, 500).round(2)[product], chance.integers(1, 12, rows)
    weight, fee = chance.normal(70, 9, rows).round(1), chance.uniform(3, 30, rows).round(2)
    return pl.DataFrame(
        {
            "order_id": np.arange(rows),
            "day": pl.Series(chance.integers(18_000, 19_500, rows), dtype=pl.Int32).cast(pl.Date),
            "customer": "C" + pl.Series(customer + 1_000_000).cast(pl.String),
            "segment": pl.Series(["consumer", "corporate", "public"]).gather(customer % 3),
            "zip": 10_000 + 37 * shop,
            "city": misspelt(words(400, 4).gather(shop % 400)),
            "region": words(10, 3).gather(shop % 10),
            "product": misspelt(words(500, 5).gather(product)),
            "category": words(20, 3).gather(product % 20),
            "channel": misspelt(labels("online", "telephone", "counter")),
            "payment": labels("card", "cash", "invoice", "voucher"),
            "size": labels("S", "M", "L", "XL"),
            "price": price,
            "quantity": quantity,
            "total": (price * quantity).round(2) + 5 * sometimes().to_numpy(),
            "fee": np.where(sometimes(), -fee, fee),
            "weight": np.where(np.arange(rows) % 50_000 == 7, weight * 10, weight).round(1),
            "distance": chance.lognormal(3, 1, rows).round(1),
            "rating": chance.integers(1, 6, rows),
            "margin": chance.normal(0, 1, rows).round(3),
        }
    )


class TimedDraft(Draft):
    """Keeps count of the time spent on carrying repairs out, which is not discovery."""

    repairing = 0

    def add(self, step):
        start = time.perf_counter()
        super().add(step)
        self.repairing += time.perf_counter() - start


def run(scale):
    rows = int(1_000_000 * scale)
    path = cached(f"orders-{rows}.csv", lambda path: orders(rows).write_csv(path))
    table, times = as_table(read(path)), []
    for _ in range(4):
        parses = recognise(draft := TimedDraft(table, None))
        start = time.perf_counter()
        survey_of.cache_clear()
        slip.cache_clear()
        advise_repairs(draft, parses)
        advise_checks(draft)
        times.append(time.perf_counter() - start - draft.repairing)
    ours, peer = Timing(median(times[1:]), times[0]), time_call(lambda: [pd.read_csv(path) for _ in range(2)])
    kinds = ", ".join(sorted({finding.kind for finding in draft.findings}))
    note = f"found {kinds}; carrying out the repairs takes {draft.repairing:.2f} s more"
    yield Comparison(f"Discovery, {rows:,} × 20", ours, "pandas reading twice", peer, 1, note)
