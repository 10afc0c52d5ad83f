"""Proposes repair_dependency: applied for typing errors, and suggested for other disagreements and for gaps."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from assay.advisor.draft import Draft
from assay.advisor.evidence import Change, Evidence, listed
from assay.algorithms.dependency import Mend
from assay.algorithms.slips import ANY, GRADES, LETTERS, SHORT
from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.wording import count, percent
from assay.profiling.codes import named_like_code
from assay.profiling.dependencies import Dependency
from assay.steps.repair.dependencies import RepairDependency

_FIRM = 0.75
"""The share of a key's rows that it takes to overrule a value that is right elsewhere."""
_MOST_SUGGESTED = 3
_FEWEST_KEYS = 8
"""A column with fewer values is a trait that others go along with, not a key."""


@dataclass(frozen=True)
class _Mending:
    dependency: Dependency
    grade: int
    changes: list[Change]
    keep: set[str]

    @property
    def cells(self) -> int:
        return sum(rows for _, _, rows in self.changes)

    def told(self, *most: int) -> str:
        found = self.dependency
        lead = f"{' and '.join(map(plain, found.keys))} {'determines' if len(found.keys) == 1 else 'determine'}"
        return (
            f"{lead} {plain(found.column)} in {percent(1 - found.broken / found.rows)} of {count(found.rows, 'row')}, "
            f"which corrects {count(self.cells, 'value')}: {listed(self.changes, *most)}."
        )

    def finding(self) -> Finding:
        return Finding("dependency", (self.dependency.column,), self.told(3), self.cells, "consistency")


def advise_dependencies(draft: Draft, evidence: Evidence) -> None:
    """Mend typing errors key by key, starting with the key that determines the most columns."""
    columns, keys = defaultdict(list), defaultdict(list)
    for link in evidence.candidates:
        columns[link.key].append(link.column)
        keys[link.column].append(link.key)
    for key in sorted(columns, key=lambda key: -len(columns[key])):
        found = [_typos(evidence, evidence.dependency([key], column)) for column in columns[key]]
        for grade in sorted({mending.grade for mending in found if mending}):
            _apply(draft, evidence, [mending for mending in found if mending and mending.grade == grade], "typos")
    if evidence.careless:
        for column, its_keys in keys.items():
            if column not in evidence.unparsed and (mending := _valid_by_accident(evidence, its_keys, column)):
                _apply(draft, evidence, [mending], "similar", agreement=_FIRM)


def _typos(evidence: Evidence, found: Dependency | None) -> _Mending | None:
    """Rare values that resemble their key's usual one, if the dependency is near exact without them."""
    if not found or not found.explained_by_typos():
        return None
    unparsed = evidence.unparsed.get(found.column)
    grade = SHORT if unparsed is not None else ANY if evidence.careless or found.typos_fall_anywhere() else LETTERS
    if grade == LETTERS and found.column in evidence.codes:
        grade = SHORT
    changes: list[Change] = found.mended("typos", grade).rows()
    keep = evidence.vouched_for(found.column, changes)
    if unparsed is not None:
        keep |= {old for old, _, _ in changes} - set(unparsed)
    changes = [change for change in changes if change[0] not in keep]
    return _Mending(found, grade, changes, keep) if changes else None


def _valid_by_accident(evidence: Evidence, keys: list[str], column: str) -> _Mending | None:
    """Slips that made another valid value, as a wrong digit can. A key may be the wrong cell, so it takes two."""
    singles = [found for key in keys if (found := evidence.dependency([key], column)) and found.holds_without(0)]
    found = evidence.dependency([s.keys[0] for s in singles[:2]], column, _FIRM) if len(singles) > 1 else None
    if not found:
        return None
    keep = set(found.mended("similar", ANY)["value"]) - evidence.established(column)
    mending = _Mending(found, ANY, found.mended("similar", ANY, keep).rows(), keep)
    return mending if mending.changes and mending.cells >= 0.5 * sum(found.mended("all", ANY, keep)["rows"]) else None


def _step(mendings: list[_Mending], **options: Any) -> RepairDependency:
    return RepairDependency(
        columns=[mending.dependency.column for mending in mendings],
        given=list(mendings[0].dependency.keys),
        **options,
        keep=sorted(set().union(*(mending.keep for mending in mendings))),
        reason=" ".join(mending.told() for mending in mendings),
    )


def _apply(draft: Draft, evidence: Evidence, mendings: list[_Mending], mend: Mend, **options: Any) -> None:
    step = _step(mendings, mend=mend, up_to=GRADES[mendings[0].grade], fill=False, **options)
    draft.apply(step, *(mending.finding() for mending in mendings))
    for mending in mendings:
        evidence.changed(mending.dependency.column)


def suggest_dependencies(draft: Draft, evidence: Evidence) -> None:
    """The few strongest dependencies that lone rows still break, and exact ones that could fill gaps."""
    schema = draft.table.schema
    checked = [
        found
        for link in evidence.candidates
        if link.column not in evidence.unparsed and link.key not in evidence.unparsed and link.chance < 0.6
        if draft.sample[link.key].n_unique() >= _FEWEST_KEYS
        if not schema[link.key].is_number or link.key in evidence.codes or named_like_code(link.key)
        if (found := evidence.dependency([link.key], link.column)) and found.telling >= max(0.1 * found.rows, 5)
    ]
    _suggest_mending(draft, evidence, checked)
    _suggest_filling(draft, checked)


def _suggest_mending(draft: Draft, evidence: Evidence, checked: list[Dependency]) -> None:
    columns = defaultdict(list)
    for found in sorted(checked, key=lambda found: found.broken / found.telling):
        if 0 < found.broken <= 0.1 * found.rows and found.strays["lone"].sum() >= 0.6 * found.broken:
            columns[found.keys[0]].append(found.column)
    close = {(link.key, link.column) for link in evidence.links if link.agreement >= 0.8 and link.lift >= 0.8}
    done: set[str] = set()
    suggested = 0
    for key in sorted(columns, key=lambda key: -len(columns[key])):
        wanted = [name for name in columns[key] if name not in done and (key not in done or (name, key) not in close)]
        # The key may be the wrong cell. A second column that names the same thing rules that out.
        twins = [b for a, b in sorted(close) if a == key and (b, a) in close and [b] != wanted]
        keys = [key, *sorted(twins, key=lambda twin: twin in wanted)[:1]]
        mendings = [
            _overruled(evidence, keys, name) for name in wanted if name not in keys and suggested < _MOST_SUGGESTED
        ]
        if chosen := [mending for mending in mendings if mending]:
            draft.suggest(_step(chosen, fill=False, agreement=_FIRM), *(mending.finding() for mending in chosen))
            done.update(mending.dependency.column for mending in chosen)
            suggested += 1


def _overruled(evidence: Evidence, keys: list[str], column: str) -> _Mending | None:
    if not (found := evidence.dependency(keys, column, _FIRM)) or found.broken > 0.15 * found.telling:
        return None
    keep = evidence.vouched_for(column, found.mended("typos", ANY).rows())
    mending = _Mending(found, ANY, found.mended("all", ANY, keep).rows(), keep)
    return mending if mending.changes else None


def _suggest_filling(draft: Draft, checked: list[Dependency]) -> None:
    gaps = draft.table.missing([found.column for found in checked])
    exact = {d.column: d for d in checked if not d.broken and d.gaps >= max(gaps[d.column] / 2, 1)}
    for found in list(exact.values())[:_MOST_SUGGESTED]:
        (key,), column = found.keys, found.column
        message = (
            f"{plain(key)} determines {plain(column)} in all {count(found.rows, 'row')} that repeat it, "
            f"and would fill at least {count(found.gaps, 'gap')}."
        )
        step = RepairDependency(columns=[column], given=[key], mend="none")
        draft.suggest(step, Finding("fillable", (column,), message, found.gaps, "completeness"))
