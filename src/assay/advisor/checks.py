"""Looks for wrong values in the typed table. None of these is certain, so steps are only suggested."""

import polars as pl

from assay.advisor.draft import Draft
from assay.advisor.evidence import MOST_SEARCHED
from assay.core.conditions import sql_name
from assay.core.findings import Finding
from assay.core.step import Step
from assay.profiling import combinations, derived
from assay.profiling.codes import find_mixed_patterns, named_like_code
from assay.profiling.links import MOST_COLUMNS, Link, find_links
from assay.profiling.misplaced import find_coarse_codes, find_misplaced, label_counts
from assay.profiling.numbers import find_negatives, find_shifted_points, spreads
from assay.profiling.repeats import find_conflicts, find_near_duplicates, find_repeated_keys
from assay.steps.repair.checks import Check, CheckCombinations
from assay.steps.repair.conflicts import ResolveConflicts
from assay.steps.repair.duplicates import Dedupe
from assay.steps.repair.edits import Recode

_MOST_OF_A_KIND = 5


def advise_checks(draft: Draft) -> None:
    """Suggest a step for each fault that one would deal with, and note the others."""
    features = [c for c in draft.table.schema.features if c.kind != "other" and c.dtype != pl.Null]
    keys = [c.name for c in features if c.dtype == pl.String or (c.dtype.is_integer() and named_like_code(c.name))]
    links = find_links(draft.sample, keys, [c.name for c in features], draft.table.seed)
    _advise_numbers(draft)
    _advise_labels(draft, links)
    _advise_repeats(draft, links)


def _advise_numbers(draft: Draft) -> None:
    table, features = draft.table, draft.table.schema.features
    numbers = [c.name for c in features if c.kind == "numeric" and c.is_number and not named_like_code(c.name)]
    negatives: list[tuple[Step, Finding]] = []
    shifted: list[tuple[Step, Finding]] = []
    for spread in spreads(table, draft.sample, numbers[:MOST_SEARCHED]):
        if len(negatives) < _MOST_OF_A_KIND and (finding := find_negatives(table, spread)):
            negatives.append((Check(rule=f"{sql_name(spread.name)} >= 0", action="missing"), finding))
        if len(shifted) < _MOST_OF_A_KIND and (points := find_shifted_points(table, spread)):
            shifted.append((Recode(columns=[spread.name], mapping=points[1]), points[0]))
    for step, finding in (*negatives, *shifted):
        draft.suggest(step, finding)
    dates = [c.name for c in features if c.dtype in (pl.Date, pl.Datetime)]
    for finding, rule in derived.find_contradictions(table, draft.sample, numbers, dates):
        draft.suggest(Check(columns=list(finding.columns), rule=rule), finding)
    if len(numbers) > derived.MOST_COLUMNS:
        message = f"Formulas were looked for among {derived.MOST_COLUMNS} of the {len(numbers):,} columns of numbers."
        draft.note(Finding("search_limit", (), message))


def _advise_labels(draft: Draft, links: list[Link]) -> None:
    table, sample = draft.table, draft.sample
    labels = [c for c in table.schema.features if c.is_label and c.dtype != pl.Null][:MOST_COLUMNS]
    texts = [c.name for c in labels if c.dtype == pl.String]
    counts = label_counts(table, sample, texts)
    strings = [c.name for c in table.schema if c.role != "target" and c.dtype == pl.String]
    coarse = [finding for name, values in counts.items() if (finding := find_coarse_codes(name, values))]
    patterns = [
        f
        for f in find_mixed_patterns(table, sample, strings[:MOST_SEARCHED])
        if all(f.columns != other.columns for other in coarse)
    ]
    for finding in (*find_misplaced(table, counts, links), *coarse, *patterns):
        draft.note(finding)
    for finding in combinations.find_odd_combinations(table, sample, [c.name for c in labels]):
        limits = {"expected": combinations.EXPECTED, "share": combinations.SHARE}
        draft.suggest(CheckCombinations(columns=list(finding.columns), **limits), finding)


def _advise_repeats(draft: Draft, links: list[Link]) -> None:
    table = draft.table
    if conflicts := find_conflicts(table, links):
        step = ResolveConflicts(columns=conflicts.columns, key=[conflicts.key], by="vote", source=conflicts.source)
        draft.suggest(step, conflicts.finding)
    for finding in find_repeated_keys(table, draft.sample):
        draft.note(finding)
    if near := find_near_duplicates(table, draft.sample):
        finding, columns, similarity = near
        if similarity:
            draft.suggest(Dedupe(columns=columns, similarity=similarity), finding)
        else:
            draft.note(finding)
