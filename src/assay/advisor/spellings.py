"""Proposes merge_spellings, as far as each column's own counts justify it."""

from assay.advisor.draft import Draft
from assay.advisor.evidence import Evidence, listed
from assay.algorithms.slips import GRADES, KEYS, LETTERS, SHORT
from assay.algorithms.spelling import Survey
from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.wording import count
from assay.profiling.misspellings import RATIO, Misspellings
from assay.steps.repair.spellings import MergeSpellings

_WHEN_CARELESS = 15
_TO_SUGGEST = 25
"""How many times weaker the evidence may be in a table that is full of typing errors, and for a mere suggestion."""
_MOST_KEPT = 50


def advise_spellings(draft: Draft, evidence: Evidence, *, certain: bool) -> None:
    """Apply one step a column for what is near certain, or suggest one for what is only likely."""
    for name in evidence.texts:
        for ignore_numbers in (True, False):
            surveyed = evidence.misspellings(name, ignore_numbers)
            if surveyed and surveyed.found.merges:
                _advise(draft, evidence, surveyed, certain)


def _advise(draft: Draft, evidence: Evidence, surveyed: Misspellings, certain: bool) -> None:
    name, merges = surveyed.column, surveyed.found.merges
    # Errors elsewhere in the table count only for a column that has some of its own.
    its_own = len(surveyed.found.up_to(KEYS)) >= 2 or len(merges) >= 3 * (surveyed.found.strangers + 1)
    leniency = _TO_SUGGEST if not certain else _WHEN_CARELESS if evidence.careless and its_own else 1

    def supported(found: Survey) -> int:
        return min(found.supported(leniency), LETTERS if surveyed.ignore_numbers else SHORT)

    if not surveyed.found.up_to(supported(surveyed.found)):
        return
    right = set()
    if not surveyed.ignore_numbers:
        right = {merge.old for merge in merges} & evidence.established(name)
        right |= evidence.vouched_for(name, [(m.old, m.new, m.rows) for m in merges])
    found = Survey([merge for merge in merges if merge.old not in right], surveyed.found.strangers + len(right))
    grade = supported(found)
    changes = [(merge.old, merge.new, merge.rows) for merge in found.up_to(grade)]
    keep = sorted({merge.old for merge in surveyed.found.up_to(grade) if merge.old in right} | surveyed.right)
    if not changes or len(keep) > _MOST_KEPT + len(changes):
        return
    cells = sum(rows for _, _, rows in changes)
    lead = f"{plain(name)} has {count(cells, 'rare value')} within a slip of a frequent one"
    options = {"ignore_numbers": True} if surveyed.ignore_numbers else {}
    reason = f"{lead}: {listed(changes)}."
    step = MergeSpellings(columns=[name], up_to=GRADES[grade], ratio=RATIO, **options, keep=keep, reason=reason)
    finding = Finding("misspelling", (name,), f"{lead}: {listed(changes, 3)}.", cells, "accuracy")
    if certain:
        draft.apply(step, finding)
        evidence.merged(surveyed, {old for old, _, _ in changes})
    else:
        draft.suggest(step, finding)
