"""Proposes the steps that turn text into numbers, dates and answers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import polars as pl

from assay.advisor.draft import Draft
from assay.advisor.verdicts import Verdict, judge, may_be_values
from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.notation.conventions import short_years
from assay.core.notation.names import named_like_birth, named_like_date
from assay.core.notation.units import known_unit
from assay.core.schema import Column
from assay.core.step import Step
from assay.core.wording import count, listing
from assay.steps import step_from_spec
from assay.steps.parse.base import NEARLY_ALL
from assay.steps.parse.markers import MarkMissing

_REMARK = re.compile(r"(\s*[0-9][0-9.,]* ?(\S+)) +(?!per\b|and\b|or\b|to\b|x\b)[^\W\d_][^\d/]+")
_MOST_REMARKS = 50
_TOLD = 3


@dataclass(frozen=True)
class Parses:
    """The columns that are numbers, dates or answers in the form of text. Codes are not among them."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    steps: int = 0
    """How many steps had been fitted when they were judged."""

    @property
    def columns(self) -> list[str]:
        return list(self.verdicts)

    @property
    def unparsed(self) -> dict[str, list[str]]:
        """For each of them, the distinct texts that do not parse, most frequent first, without missing markers."""
        return {name: verdict.unparsed for name, verdict in self.verdicts.items()}


def recognise(draft: Draft) -> Parses:
    """Decide which columns to parse, without adding a step, so that repairs can first mend what does not parse."""
    names = [column.name for column in draft.table.schema if _may_parse(column)]
    names = [name for name in names if name not in draft.plain_labels or may_be_values(draft.plain_labels[name])]
    return Parses(judge(draft.table, draft.sample, names) if names else {}, len(draft.fitted))


def _may_parse(column: Column) -> bool:
    if column.levels is not None or column.role not in ("feature", "target"):
        return False
    as_numbers = column.is_number and column.role == "feature" and named_like_date(column.name)
    return column.dtype == pl.String or as_numbers


def advise_parses(draft: Draft, parses: Parses) -> None:
    """Parse the columns of which 95% parse in one sure way, and suggest it for the rest."""
    _advise_births(draft)
    verdicts = {name: verdict for name, verdict in parses.verdicts.items() if name in draft.table.schema}
    for name in verdicts:
        _drop_remarks(draft, name, verdicts[name])
    touched = {name for fitted in draft.fitted[parses.steps :] for name in fitted.columns}
    if again := [name for name in verdicts if name in touched]:
        fresh = judge(draft.table, draft.sample, again)
        verdicts = {name: fresh.get(name, old) for name, old in verdicts.items() if name in fresh or name not in again}
    groups: dict[tuple[object, ...], dict[str, Verdict]] = defaultdict(dict)
    for name, verdict in verdicts.items():
        column = draft.table.schema[name]
        if column.is_number and (verdict.step != "parse_date" or verdict.unparsed):
            continue
        verdict = replace(verdict, doubt=_doubt(column, verdict))
        # A suggestion stands alone, so that it can be enabled alone.
        groups[verdict.doubt and name, verdict.step, *verdict.parameters.items()][name] = verdict
    _mark_missing(draft, {name: v for group in groups.values() for name, v in group.items() if not v.doubt})
    for group in groups.values():
        first = next(iter(group.values()))
        step = step_from_spec({"step": first.step, "columns": list(group), **first.parameters})
        propose(draft, step, [_finding(name, verdict) for name, verdict in group.items()], sure=not first.doubt)


def _advise_births(draft: Draft) -> None:
    """Reading lets two-digit years run into the future, where nobody was born."""
    schema, year = draft.table.schema, date.today().year
    short = [name for name in draft.table.conventions.short if name in schema and schema[name].role == "feature"]
    if names := [name for name in short if named_like_birth(name) and schema[name].dtype.is_temporal()]:
        reason = f"Dates of birth lie in the past, so two-digit years are {short_years(year)}: {listing(names)}."
        draft.apply(step_from_spec({"step": "parse_date", "columns": names, "last_year": year, "reason": reason}))


def propose(draft: Draft, step: Step, findings: Sequence[Finding], *, sure: bool) -> None:
    """Apply or suggest a step on many columns, with a reason that tells of the first few."""
    more = f" Likewise in {count(len(findings) - _TOLD, 'more column')}." if len(findings) > _TOLD else ""
    step = step.model_copy(update={"reason": " ".join(finding.message for finding in findings[:_TOLD]) + more})
    (draft.apply if sure else draft.suggest)(step, *findings)


def _doubt(column: Column, verdict: Verdict) -> str | None:
    if verdict.doubt:
        return verdict.doubt
    if column.role == "target" and (verdict.unparsed or verdict.step in ("parse_boolean", "parse_unit")):
        return "It is the target, whose values are never changed unasked."
    return None if verdict.parsed >= NEARLY_ALL * verdict.values else "That is under 95%, so the column stays text."


def _finding(name: str, verdict: Verdict) -> Finding:
    parsed, values, unparsed = verdict.parsed, verdict.values, verdict.unparsed
    examples = verdict.texts["value"].filter(verdict.texts["parsed"]).head(2)
    share = f"All {count(values, 'value')}" if parsed == values else f"{parsed:,} of {count(values, 'value')}"
    share = "The values" if parsed == values == 1 else share
    message = f'{share} in "{plain(name)}" are {verdict.what}, such as {listing(examples)}.'
    if unparsed:
        message += f" The step blanks the other {values - parsed:,}: {listing(unparsed)}."
    message += f" {verdict.doubt}" if verdict.doubt else ""
    if unparsed:
        return Finding("unparsed", (name,), message, values - parsed, "consistency")
    return Finding("notation", (name,), message, values, "interpretability")


def _mark_missing(draft: Draft, verdicts: dict[str, Verdict]) -> None:
    findings, markers = [], set()
    for name, verdict in verdicts.items():
        if cells := sum(verdict.markers.values()):
            markers |= (spelt := {marker.strip() for marker in verdict.markers})
            message = f'In "{plain(name)}", {listing(sorted(spelt))} stands for a gap in {count(cells, "cell")}.'
            findings.append(Finding("marker", (name,), message, cells, "completeness"))
    if findings:
        step = MarkMissing(columns=[finding.columns[0] for finding in findings], values=sorted(markers))
        propose(draft, step, findings, sure=True)


def _drop_remarks(draft: Draft, name: str, verdict: Verdict) -> None:
    """Cut "12 oz. Silo Can" to "12 oz.", if that is all that keeps it from parsing. Each such cell is logged."""
    if verdict.step != "parse_number" or verdict.doubt or draft.table.schema[name].role == "target":
        return
    unparsed = verdict.texts.filter(~pl.col("parsed")).head(_MOST_REMARKS)
    mapping = {
        text: found[1]
        for text in unparsed["value"]
        if (found := _REMARK.fullmatch(text)) and (unit := known_unit(found[2])) and unit.symbol == verdict.unit
    }
    cells = int(unparsed["count"].filter(unparsed["value"].is_in(list(mapping))).sum())
    if mapping and cells <= 0.1 * verdict.values and verdict.parsed + cells >= NEARLY_ALL * verdict.values:
        message = f'In "{plain(name)}", {count(cells, "measure")} lose a remark after the unit: {listing(mapping)}.'
        step = step_from_spec({"step": "recode", "columns": [name], "mapping": mapping})
        draft.apply(step, Finding("remark", (name,), message, cells, "consistency"))
