"""10-fold evaluation of RIPPER beside Weka's JRip. assay also proposes and fits a recipe in every fold."""

import re
import time

import numpy as np
import polars as pl
from jrip_peer import keel_table
from timing import ASSAY, Comparison, Timing, cached, time_call, time_process
from weka_peer import java

import assay


def loans(rows):
    """Numbers with gaps, and labels. The class follows a few noisy rules."""
    chance = np.random.default_rng(0)
    numbers = chance.normal(size=(rows, 8)).round(3)
    labels = {f"label_{n}": np.array([f"kind {k}" for k in range(n)])[chance.integers(0, n, rows)] for n in (3, 6, 12)}
    risk = numbers[:, 0] * numbers[:, 1] + np.abs(numbers[:, 2]) + (labels["label_6"] == "kind 2") - numbers[:, 3] / 2
    frame = pl.DataFrame(numbers).with_columns(pl.when(pl.nth(7) > -1.6).then(pl.nth(3)), **labels)
    return frame.with_columns(pl.Series("class", np.where(risk + chance.normal(size=rows) / 2 > 1.5, "bad", "good")))


def jrip(path):
    """The seconds of the folds alone and of the whole process, and the accuracy."""
    start = time.perf_counter()
    printed = java("weka.classifiers.rules.JRip", "-t", path, "-x", 10, "-v", "-o")
    whole = time.perf_counter() - start
    folds = float(re.search(r"cross-validation: ([\d.]+) seconds", printed)[1])
    return folds, whole, float(re.search(r"Correctly Classified Instances\s+\d+\s+([\d.]+)", printed)[1]) / 100


def compare(name, frame):
    path = cached(f"evaluation-{name}-{frame.height}.arff", lambda path: assay.convert(frame, path))
    runs = [jrip(path)]
    runs += [jrip(path) for _ in range(4 if runs[0][0] < 5 else 0)]
    folds, whole, accuracy = np.median(runs, axis=0).tolist()
    folds, whole = Timing(folds), Timing(whole)

    def evaluate():
        return assay.evaluate(frame, target="class", model="ripper", task="classes")

    job = f"10-fold RIPPER, {name}, {frame.height:,} × {frame.width - 1}"
    ours, note = time_call(evaluate), f"accuracy {evaluate().accuracy:.3f}, Weka {accuracy:.3f}"
    yield Comparison(job, ours, "Weka", folds, 10, note)
    command = time_process(
        ASSAY, "evaluate", path, "--target", "class", "--model", "ripper", "--task", "classes", runs=1
    )
    yield Comparison(f"{job}, whole process", command, "Weka", whole)


def run(scale):
    for rows in (5_000, 10_000):
        yield from compare("loans", loans(int(rows * scale)))
    for name in ("phoneme", "banana", "mushroom", "marketing", "ring", "texture", "satimage", "optdigits"):
        yield from compare(name, keel_table(name))
