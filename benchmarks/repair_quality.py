"""Scores the automatic repairs: on the public dirty tables, on clean tables with typing errors put in, and for harm.

Run it as `python benchmarks/repair_quality.py [WORD...]`, which keeps the lines that have all the words.
"""

import csv
import runpy
import sys
import tempfile
from pathlib import Path
from random import Random
from string import ascii_lowercase, digits

from timing import SHARED

import assay

KEYBOARD = ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm")
RATE = 0.03
# The columns that get errors: labels and codes that recur, since nothing can mend a value that is seen once.
CLEAN = {
    "hospital": ("dirty/hospital/clean.csv", [1, 2, 3, *range(6, 17), 19]),
    "beers": ("dirty/beers/clean.csv", [3, 8, 9, 10]),
    "flights": ("dirty/flights/clean.csv", [1, 2]),
    "telco": ("messy/telco_churn.csv", [1, 3, 4, *range(6, 18)]),
    "play store": ("messy/google_play.csv", [1, 6, 8, 9]),
}
INFERRED = ["merge_spellings", "repair_dependency", "move_slid"]


def inserted(text, at, chance, column):
    return text[:at] + chance.choice(digits if text.isdigit() else ascii_lowercase) + text[at:]


def deleted(text, at, chance, column):
    return text[:at] + text[at + 1 :] or text


def swapped(text, at, chance, column):
    return text[:at] + text[at : at + 2][::-1] + text[at + 2 :]


def neighbouring(text, at, chance, column):
    for keys in KEYBOARD:
        if (place := keys.find(text[at].lower())) >= 0:
            key = chance.choice(keys[max(place - 1, 0) : place] + keys[place + 1 : place + 2])
            return text[:at] + (key.upper() if text[at].isupper() else key) + text[at + 1 :]
    return text


def replaced(text, at, chance, column):
    """A wrong digit in place of a digit, and a wrong letter in place of anything else."""
    return text[:at] + chance.choice(digits if text[at].isdigit() else ascii_lowercase) + text[at + 1 :]


def mixed(text, at, chance, column):
    return chance.choice([inserted, deleted, swapped, neighbouring, replaced])(text, at, chance, column)


def borrowed(text, at, chance, column):
    """The value of another row."""
    return chance.choice(column)


ERRORS = [inserted, deleted, swapped, neighbouring, replaced, mixed, borrowed]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as lines:
        header, *rows = csv.reader(lines)
    return header, [row for row in rows if len(row) == len(header)]


def corrupted(rows, places, error, seed=0):
    chance, dirty = Random(seed), [list(row) for row in rows]
    for place in places:
        column = [row[place] for row in rows]
        for row in dirty:
            if row[place] and chance.random() < RATE:
                row[place] = error(row[place], chance.randrange(len(row[place])), chance, column)
    return dirty


def prepared(header, rows, enable=()):
    """The rows after `assay prepare`, with these suggested steps switched on."""
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "dirty.csv")).open("w", encoding="utf-8", newline="") as lines:
            csv.writer(lines).writerows([header, *rows])
        result = assay.prepare(path)
        if enable:
            steps = [s.model_copy(update={"enabled": s.enabled or s.step in enable}) for s in result.recipe.steps]
            result = assay.prepare(path, recipe=assay.Recipe(steps))
        result.frame.write_csv(path, time_format="%H:%M")
        return rows_of(path)[1]


def lines(wanted):
    score = runpy.run_path(str(SHARED / "score-repair"))["score"]

    def line(name, header, dirty, clean, enable=(), places=None):
        tables = dirty, clean, prepared(header, dirty, enable)
        found = score(*([[row[p] for p in places or range(len(header))] for row in rows] for rows in tables))
        return f"| {name} | " + " | ".join(str(found[key]) for key in ("precision", "recall", "f1", "wrong", "damaged"))

    public = [("hospital", ()), ("beers", ()), ("flights", ()), ("flights", ["resolve_conflicts"])]
    for table, enable in public:
        if wanted(name := f"{table}, public" + "".join(f", with {step}" for step in enable)):
            (header, dirty), (_, clean) = (rows_of(SHARED / f"data/dirty/{table}/{n}.csv") for n in ("dirty", "clean"))
            yield line(name, header, dirty, clean, enable)
    for table, (path, places) in CLEAN.items():
        header, clean = rows_of(SHARED / "data" / path)
        for error in ERRORS:
            enable = ["repair_dependency"] if error is borrowed else []
            if wanted(name := f"{table}, {error.__name__}" + "".join(f", with {step}" for step in enable)):
                yield line(name, header, corrupted(clean, places, error), clean, enable, places)
    untouched = [*SHARED.glob("data/messy/*.csv"), *SHARED.glob("data/weka/*.arff"), *SHARED.glob("data/*/*/clean.csv")]
    if wanted(name := f"{len(untouched)} tables without errors put in"):
        changed = sum(assay.prepare(path).changes["step"].is_in(INFERRED).sum() for path in untouched)
        yield f"| {name} | | | | | {changed}"


if __name__ == "__main__":
    print("| table | precision | recall | F1 | wrong cells | damaged |\n|---|---|---|---|---|---|")
    for text in lines(lambda name: all(word in name for word in sys.argv[1:])):
        print(text, "|", flush=True)
