import polars as pl

from assay.core.findings import Finding
from assay.engines.local import LocalTable
from assay.profiling.quality import NOT_MEASURABLE, quality_scores

BEFORE = LocalTable.of(pl.DataFrame({"a": [1, -999, None, 4, 5], "b": list("vwxyz")}))
AFTER = LocalTable.of(pl.DataFrame({"a": [1, None, None, 4, 5], "b": list("vwxyz")}))


def scores(*findings):
    return {score.dimension: score for score in quality_scores(findings, BEFORE, AFTER)}


def test_only_applied_steps_raise_a_score():
    findings = Finding("x", ("b",), "", 2, "accuracy", "applied"), Finding("y", ("a",), "", 1, "accuracy", "suggested")
    found = scores(*findings)
    assert (found["accuracy"].before, found["accuracy"].after, found["accuracy"].findings) == (0.7, 0.9, findings)
    assert (found["consistency"].before, len(found)) == (1, 6)


def test_gaps_count_once_whether_plain_or_in_disguise():
    plain = Finding("gaps", ("a",), "", 2, "completeness")
    disguised = Finding("sentinel", ("a",), "", 1, "completeness", "applied", "mark_missing")
    found = scores(plain, disguised)["completeness"]
    assert (found.before, found.after) == (0.8, 0.8)


def test_a_column_counts_for_at_most_its_cells():
    assert scores(*[Finding("x", ("b",), "", 4, "consistency")] * 3)["consistency"].before == 0.5


def test_what_cannot_be_measured_has_no_number():
    assert scores()["timeliness"].before is None
    empty = LocalTable.of(pl.DataFrame({"a": []}))
    assert all(s.after is None and NOT_MEASURABLE in s.evidence for s in quality_scores([], empty, empty))
