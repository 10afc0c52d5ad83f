"""Matches 100,000 made-up people against 100,000, for time, precision and recall.

Four in five are in both files. There, each field may be mistyped or missing, and some people have moved or have a new
phone. A third of all people share a surname, an address and often a phone with another, who is the hardest non-match.
"""

import string
import warnings
from datetime import date, timedelta

import numpy as np
import polars as pl
from timing import ASSAY, CACHE, Comparison, cached, time_call, time_process

import assay

SYLLABLES = [start + vowel + end for start in "bdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "l", "r")]
THEIR_NAMES = {"name": "Full Name", "birth_date": "DOB", "address": "Addr", "city": "Town", "phone": "Tel"}


def _words(chance, distinct, rows, syllables):
    """Words whose frequencies fall off as those of names do."""
    pool = ["".join(parts).title() for parts in chance.choice(SYLLABLES, (distinct, syllables))]
    weights = 1 / (np.arange(distinct) + 10)
    return chance.choice(np.array(pool, dtype=object), rows, p=weights / weights.sum())


def _people(chance, rows):
    home = np.where(chance.random(rows) < 0.2, chance.integers(0, rows, rows), np.arange(rows))
    first, last, street = (_words(chance, *shape) for shape in ((800, rows, 2), (9_000, rows, 3), (3_000, rows, 2)))
    phones = chance.integers(10**9, 10**10, rows).astype(str).astype(object)
    return {
        "name": first + " " + last[home],
        "birth_date": np.array([str(date(1940, 1, 1) + timedelta(int(d))) for d in chance.integers(0, 24_000, rows)]),
        "address": (chance.integers(1, 200, rows).astype(str).astype(object) + " " + street + " Road")[home],
        "city": _words(chance, 300, rows, 3)[home],
        "phone": "0" + np.where(chance.random(rows) < 0.5, phones[home], phones),
    }


def _mistyped(chance, text):
    at = int(chance.integers(len(text) - 1))
    key = str(chance.choice(list(string.digits if text[at].isdigit() else string.ascii_lowercase)))
    slips = (key + text[at + 1 :], text[at + 1 :], key + text[at:], text[at + 1] + text[at] + text[at + 2 :])
    return text[:at] + slips[chance.integers(4)]


def tables(rows, seed=0):
    """Two frames, and for each row of the second the row of the first that is the same person, or -1."""
    chance, extra = np.random.default_rng(seed), rows // 5
    people, others = _people(chance, rows + extra), _people(chance, rows)
    taken = chance.permutation(np.arange(extra, rows + extra))
    theirs = {name: values[taken].astype(object) for name, values in people.items()}
    for changed, share in ((["address", "city"], 0.1), (["phone"], 0.15)):
        who = chance.random(rows) < share
        for name in changed:
            theirs[name][who] = others[name][who]
    for name, share in {"name": 0.2, "address": 0.15, "city": 0.05, "phone": 0.05}.items():
        for row in np.flatnonzero(chance.random(rows) < share):
            theirs[name][row] = _mistyped(chance, theirs[name][row])
    for row in np.flatnonzero(chance.random(rows) < 0.03):
        theirs["birth_date"][row] = f"{theirs['birth_date'][row][:8]}{chance.integers(1, 29):02}"
    for name in ("birth_date", "address", "phone"):
        theirs[name][chance.random(rows) < 0.08] = None
    left = pl.DataFrame({name: values[:rows].tolist() for name, values in people.items()})
    right = pl.DataFrame({THEIR_NAMES[name]: values.tolist() for name, values in theirs.items()})
    right = right.with_columns(pl.col("Full Name").str.to_uppercase(), pl.col("DOB").str.to_date())
    return left.with_columns(pl.col("birth_date").str.to_date()), right, np.where(taken < rows, taken, -1)


def scores(merge, truth):
    made = merge.links.filter(pl.col("how").is_in(["key", "similarity"]))
    right = int((truth[made["source_row"].to_numpy() - 1] == made["row"].to_numpy() - 1).sum())
    return f"precision {right / made.height:.4f}, recall {right / (truth >= 0).sum():.4f}"


def run(scale):
    warnings.simplefilter("ignore")
    rows = int(100_000 * scale)
    left, right, truth = tables(rows)
    ids = np.where(truth < 0, rows + np.arange(rows), truth) + 1
    keyed = [left.with_columns(cust_id=pl.format("C{}", pl.row_index() + 1)), right.with_columns(CustomerNo=ids)]
    few = [left["name", "birth_date", "city"], right["Full Name", "DOB", "Town"]]
    jobs = {"by similarity of 5 columns": [left, right], "by similarity of 3 columns": few, "on a key": keyed}
    for job, frames in jobs.items():
        merges = []
        timing = time_call(lambda frames=frames, merges=merges: merges.append(assay.integrate(frames)), runs=1)
        note = f"{scores(merges[0], truth)}, {merges[0].suggestions.height:,} suggested"
        yield Comparison(f"integrate, {rows:,} against {rows:,} {job}", timing, note=note)
    files = [cached(f"people-{side}-{rows}.csv", frame.write_csv) for side, frame in enumerate((left, right))]
    timing = time_process(ASSAY, "integrate", *files, "-o", CACHE / "people.parquet", runs=1)
    yield Comparison(f"integrate, {rows:,} against {rows:,} by similarity, from CSV with the report", timing)
