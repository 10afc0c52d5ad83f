"""What the advisor knows about typing errors in a table, shared by its spelling and dependency repairs."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from assay.advisor.draft import Draft
from assay.advisor.values import Parses
from assay.algorithms.slips import LETTERS
from assay.algorithms.spelling import Survey
from assay.core.findings import Finding
from assay.core.wording import show
from assay.profiling.codes import is_number_code
from assay.profiling.dependencies import Dependency, check_dependency, established_values, worth_checking
from assay.profiling.links import MOST_COLUMNS, find_links
from assay.profiling.misspellings import Misspellings, find_misspellings, may_be_misspelt
from assay.profiling.witnesses import systematic, vouched_for

Change = tuple[str, str, int]
"""An old value, the new one, and the number of rows."""
MOST_SEARCHED = 300
"""Wrong values are looked for in this many columns of text, and as many of numbers."""
_LISTED = 12
_FEW_VALUES = 30


class Evidence:
    """Surveys of the text columns, and the dependencies among them. The target takes no part."""

    def __init__(self, draft: Draft, parses: Parses, suggest: bool) -> None:
        self._draft = draft
        self._surveys: dict[tuple[str, bool], Misspellings | None] = {}
        self._dependencies: dict[tuple[tuple[str, ...], str, float], Dependency | None] = {}
        self._established: dict[str, frozenset[str]] = {}
        schema, sample = draft.table.schema, draft.sample
        self._sample, self._plain = sample, draft.plain_labels
        keys = [c.name for c in schema if c.role != "target" and (c.dtype == pl.String or c.dtype.is_integer())]
        if len(keys) > MOST_COLUMNS:
            keys.sort(key=lambda name: schema[name].dtype != pl.String)
            message = (
                f"Dependencies were looked for among {MOST_COLUMNS} of the {len(keys):,} columns that could have one."
            )
            draft.note(Finding("search_limit", (), message))
            del keys[MOST_COLUMNS:]
        numbers = [name for name in keys if schema[name].is_number or name in parses.columns]
        self.codes = {name for name in numbers if is_number_code(sample[name])}
        """Columns of digits that name things, where a wrong digit is a typing error like any other."""
        self.unparsed = {n: list(parses.unparsed.get(n, ())) for n in parses.columns if n not in self.codes}
        """For columns of numbers and dates, the only values that may be changed."""
        self.texts = [c.name for c in schema.features if c.dtype == pl.String and self.unparsed.get(c.name, True)]
        del self.texts[MOST_SEARCHED:]
        mendable = [c.name for c in schema.features if c.name in self.codes] + self.texts
        # A column of a few values, none like another, has no typing errors to mend or to explain a loose dependency.
        tidy = {name for name in self.texts if not self._resemblances(name) and self._has_few_words(name)}
        wanted = list(dict.fromkeys(mendable)) if suggest or set(mendable) - tidy else []
        self.links = find_links(sample, keys, wanted, draft.table.seed)
        self.candidates = worth_checking(self.links, tidy, draft.table.height)
        self.careless = self._is_careless()
        """Whether several columns have plain typing errors, which makes errors in codes and short words likely too."""

    def _has_few_words(self, name: str) -> bool:
        if name in self._plain and not re.search("[0-9]", "".join(self._plain[name])):
            return True
        values = self._sample[name]
        return values.n_unique() <= _FEW_VALUES and not values.head(_FEW_VALUES).str.contains("[0-9]").any()

    def _resemblances(self, name: str) -> int:
        return len(surveyed.found.merges) if (surveyed := self.misspellings(name, False)) else 0

    def _is_careless(self) -> bool:
        def many() -> bool:
            return sum(found >= 3 for found in typos.values()) >= 2 and sum(typos.values()) >= 10

        typos = {name: self._plain_typos(name) for name in self.texts}
        for link in self.candidates:
            if not many() and (found := self.dependency([link.key], link.column)) and found.explained_by_typos():
                plain = sum(how.grade <= LETTERS for how, _ in found.typos())
                typos[link.column] = max(typos.get(link.column, 0), plain)
        return many()

    def established(self, name: str) -> frozenset[str]:
        """The values that are at home under some key of this column, and so are no misspellings."""
        if name not in self._established:
            keys = [link.key for link in self.candidates if link.column == name][:1]
            self._established[name] = established_values(self._draft.table, keys, name) if keys else frozenset()
        return self._established[name]

    def _plain_typos(self, name: str) -> int:
        surveyed = self.misspellings(name, False)
        return len(surveyed.found.up_to(min(surveyed.found.supported(), LETTERS))) if surveyed else 0

    def misspellings(self, name: str, ignore_numbers: bool) -> Misspellings | None:
        if (name, ignore_numbers) not in self._surveys:
            subject = (self._draft.table, self._sample, name, self.unparsed.get(name), ignore_numbers)
            possible = name not in self._plain or may_be_misspelt(self._plain[name], ignore_numbers)
            self._surveys[name, ignore_numbers] = find_misspellings(*subject) if possible else None
        return self._surveys[name, ignore_numbers]

    def dependency(self, keys: Sequence[str], column: str, agreement: float = 0.5) -> Dependency | None:
        subject = (tuple(keys), column, agreement)
        if subject not in self._dependencies:
            self._dependencies[subject] = check_dependency(self._draft.table, *subject)
        return self._dependencies[subject]

    def changed(self, name: str) -> None:
        """Forget what was counted before a repair of this column."""
        self._surveys = {subject: found for subject, found in self._surveys.items() if subject[0] != name}
        self._dependencies = {s: found for s, found in self._dependencies.items() if name not in (*s[0], s[1])}

    def merged(self, surveyed: Misspellings, olds: Collection[str]) -> None:
        """Like `changed`, but what is left of the survey is known without counting again."""
        self.changed(surveyed.column)
        left = Survey([merge for merge in surveyed.found.merges if merge.old not in olds], surveyed.found.strangers)
        self._surveys[surveyed.column, surveyed.ignore_numbers] = replace(surveyed, found=left)

    def vouched_for(self, name: str, changes: Sequence[Change]) -> set[str]:
        """The old values that look right after all, by their rows' other cells or by their likeness to each other."""
        pairs = [(old, new) for old, new, _ in changes]
        return systematic(pairs) | vouched_for(
            self._draft.table, self._sample, name, pairs, self.links, self.established
        )


def listed(changes: Sequence[Change], most: int = _LISTED) -> str:
    """The changes for a reason in the recipe, where a user can pick one to veto.

    >>> listed([("Lodnon", "London", 2), ("Yrok", "York", 1)], 1)
    '"Lodnon" to "London" (2) and 1 more'
    """
    shown = ", ".join(f"{show(old)} to {show(new)} ({rows:,})" for old, new, rows in changes[:most])
    return shown if len(changes) <= most else f"{shown} and {len(changes) - most:,} more"
