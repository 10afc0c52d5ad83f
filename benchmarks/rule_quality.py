"""Cross-validated accuracy and rule counts beside JRip's. Exits with 1 if RIPPER's defaults fall short.

python benchmarks/rule_quality.py [--tables weka|keel] [--multiclass pairwise] [--method irep] [--seed 0]

For the Weka tables JRip's figures are those of reference.json (5 × 10 folds; rules learned from all rows). For the KEEL
tables JRip is run here, on the same folds.
"""

import argparse
import json
import sys

import numpy as np
from jrip_peer import KEEL_TABLES, held_out, jrip, keel_table, tested_rows
from timing import SHARED

from assay.io import read
from assay.mining.rules import RuleOptions, learn
from assay.recipe.sources import as_table

MOST_BEHIND, MOST_RULES = 0.03, 1.25


def weka_tables():
    folder = SHARED / "data" / "weka"
    for name, entry in json.loads((folder / "reference.json").read_text()).items():
        if peer := entry.get("jrip"):
            loaded = read(folder / f"{name}.arff")
            yield name, loaded, tested_rows(loaded.frame, 5), peer["accuracy"], peer["rules"]


def keel_tables():
    for name in KEEL_TABLES.split():
        frame = keel_table(name)
        splits = tested_rows(frame, 3 if frame.height < 2_000 else 1)[: 1 if frame.height > 10_000 else None]
        yield name, read(frame), splits, *jrip(frame, splits)[:2]


def cross_validated(loaded, splits, options, seed):
    """The accuracy, and the mean number of rules."""
    target = loaded.frame.columns[-1]
    schema, right, rules = as_table(loaded).targeting(target).schema, 0, []
    for number, tested in enumerate(splits):
        train, test = held_out(loaded.frame, tested)
        model = learn(train, schema, options, seed * len(splits) + number)
        right += (model.predict(test)["prediction"] == test[target]).sum()
        rules.append(len(model.rules))
    return right / sum(map(len, splits)), np.mean(rules)


def line(name, accuracy, peer_accuracy, rules, peer_rules):
    points = 100 * (accuracy - peer_accuracy)
    return f"| {name} | {accuracy:.1%} | {peer_accuracy:.1%} | {points:+.1f} | {rules:.1f} | {peer_rules:.1f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", choices=["weka", "keel"], default="weka")
    parser.add_argument("--method", default="ripper")
    parser.add_argument("--multiclass", default="ordered")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    options, results = RuleOptions(arguments.method, arguments.multiclass), []
    print("| table | assay | JRip | points | rules | JRip's rules |\n|---|---|---|---|---|---|")
    for name, loaded, splits, peer_accuracy, peer_rules in {"weka": weka_tables, "keel": keel_tables}[
        arguments.tables
    ]():
        accuracy, rules = cross_validated(loaded, splits, options, arguments.seed)
        results.append((accuracy, peer_accuracy, rules, peer_rules))
        print(line(name, *results[-1]), flush=True)
    print(line("mean", *np.mean(results, axis=0)))
    accuracy, peer_accuracy, rules, peer_rules = np.transpose(results)
    lead = accuracy - peer_accuracy
    holds = lead.mean() >= 0 and lead.min() >= -MOST_BEHIND and rules.sum() <= MOST_RULES * peer_rules.sum()
    sys.exit(0 if holds or options != RuleOptions() else 1)
