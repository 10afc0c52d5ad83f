"""Proposes the plan of a merge, carrying it out on the way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product

import polars as pl

from assay.algorithms.conflicts import Policy
from assay.core.errors import located
from assay.core.names import plain
from assay.core.notation.conventions import DateOrder
from assay.integration import currencies
from assay.integration.bridges import by_month, join_names, settle_dates
from assay.integration.columns import judged
from assay.integration.conforming import conformed, with_made
from assay.integration.evidence import MOST_PAIRS, NO_PAIRS, Glance
from assay.integration.keys import Chooser
from assay.integration.linking import Linkage, link
from assay.integration.matches import Match, as_written, one_to_one
from assay.integration.merging import Merger
from assay.integration.names import SAME, is_id, unit_in
from assay.integration.plan import ColumnPlan, PairPlan, Plan, SourcePlan, Summary
from assay.integration.redundancy import propose_ages, propose_drops
from assay.integration.sources import Field, Fields, Source

_MOST_SUGGESTED = 200
_MOST_COMPARED = 10_000
"""With more pairs of columns than this, only those with like names are compared."""


@dataclass
class Proposal:
    plan: Plan
    merger: Merger
    warnings: list[str] = field(default_factory=list)


def propose(sources: Sequence[Source], key: Sequence[str], policy: Policy | None) -> Proposal:
    """Make what is near certain, and suggest the rest."""
    merger, warnings = Merger(), list[str]()
    first = SourcePlan(name=sources[0].name, dated_by=_dated_by(sources[0]))
    first.columns = _entries(sources[0].fields, {}, {})
    merger.add(sources[0], first)
    for source in sources[1:]:
        with located(source.name):
            found = _add(merger, source, key, insist=policy is not None, among_many=len(sources) > 2)
        warnings += [f"{source.name}: {warning}" for warning in found]
    plans, ages = [part.plan for part in merger.parts], propose_ages(merger.fields)
    drops = propose_drops(merger.fields, ages, {name for plan in plans for name in plan.key})
    return Proposal(Plan(policy=policy or "priority", sources=plans, ages=ages, drop=drops), merger, warnings)


def _add(merger: Merger, source: Source, key: Sequence[str], *, insist: bool, among_many: bool) -> list[str]:
    plan = SourcePlan(name=source.name, dated_by=_dated_by(source))
    join_names(merger, source, plan)
    own, orders = with_made(source, plan), dict[str, DateOrder]()
    own |= settle_dates(merger, own, NO_PAIRS, orders, set())
    chooser = Chooser(*by_month(merger, source, plan, own))
    earlier = " or ".join(part.plan.name for part in merger.parts)
    choice = chooser.given(list(key), (earlier, source.name), optional=among_many) if key else chooser.choose()
    fixed = {match.field.name: match for match in [*choice.similar, *choice.key]}
    plan.key, plan.similar = ([plain(m.target.name) for m in matches] for matches in (choice.key, choice.similar))
    plan.grain, plan.reason = choice.grain, choice.reason
    plan.columns = _entries(own, fixed, orders)
    linkage = link(merger.fields, {name: f for name, (f, _) in conformed(source, plan, merger.fields).items()}, plan)
    pairs = linkage.links.filter(pl.col("right").is_first_distinct())
    pairs = pairs.gather_every(max(pairs.height // MOST_PAIRS, 1))
    summaries = _summaries(own, linkage, fixed) if plan.grain == "finer" else {}
    rest = {name: f for name, f in own.items() if name not in fixed and name not in summaries}
    used = {match.target.name for match in fixed.values()}
    rest |= settle_dates(merger, rest, pairs, orders, used)
    targets = [f for name, f in merger.fields.items() if name not in used]
    matches = _matched(targets, list(rest.values()), pairs, insist and plan.grain == "same")
    matches = _in_one_currency(matches, merger.fields, own, pairs)
    plan.columns = _entries(own, fixed | {match.field.name: match for match in matches}, orders)
    for entry in plan.columns:
        entry.summaries = next((found for name, found in summaries.items() if plain(name) == entry.column), [])
    merger.add(source, plan, linkage)
    suggested = merger.parts[-1].suggested.sort("certainty", descending=True, maintain_order=True)
    plan.pairs = [
        PairPlan(this=pair["this"], that=pair["that"], enabled=False, reason=doubt_of(pair["certainty"], pair["doubt"]))
        for pair in suggested.head(_MOST_SUGGESTED).iter_rows(named=True)
    ]
    warned = [*fixed.values(), *matches]
    return [*filter(None, [choice.doubt]), *(f'column "{m.entry.column}": {m.warning}' for m in warned if m.warning)]


def doubt_of(certainty: float, doubt: str | None) -> str:
    return f"They are alike, but {doubt}." if doubt else f"The probability that they are one is only {certainty:.2f}."


def _entries(fields: Fields, matches: dict[str, Match], orders: dict[str, DateOrder]) -> list[ColumnPlan]:
    entries = {name: matches[name].entry if name in matches else ColumnPlan(column=plain(name)) for name in fields}
    return [
        entry.model_copy(update={"date_order": orders.get(name), "unit": _written_unit(fields[name])})
        for name, entry in entries.items()
    ]


def _written_unit(field: Field) -> str | None:
    """A unit that the values show is kept in the plan, since those of a later file may not."""
    return None if field.unit == unit_in(field.name) else field.unit


def _matched(targets: list[Field], fields: list[Field], pairs: pl.DataFrame, insist: bool) -> list[Match]:
    """Namesakes go first. Only what they leave over is compared with everything else."""

    def among(couples: Iterable[tuple[Field, Field]]) -> list[Match]:
        found = (judged(as_written(a, b, as_key=bool(pairs.height)), pairs, insist=insist) for a, b in couples)
        return one_to_one([match for match in found if match])

    made = [m for m in among((a, b) for a, b in product(targets, fields) if a.likeness(b) == SAME) if m.entry.enabled]
    left = {f: Glance(f, pairs["left"]) for f in targets if all(f is not match.target for match in made)}
    right = {f: Glance(f, pairs["right"]) for f in fields if all(f is not match.field for match in made)}
    few = len(left) * len(right) <= _MOST_COMPARED
    return made + among((a, b) for a, b in product(left, right) if a.likeness(b) or (few and left[a].may_be(right[b])))


def _in_one_currency(matches: list[Match], left: Fields, right: Fields, pairs: pl.DataFrame) -> list[Match]:
    """The matches, with amounts kept apart where a column of currencies says that they differ, and that column too."""
    columns = currencies.currencies(left), currencies.currencies(right)

    def clashes(match: Match) -> bool:
        sides = match.target, match.field
        named = all(column and column.name == side.name for column, side in zip(columns, sides, strict=True))
        return (named or all(map(currencies.may_be_money, sides))) and currencies.differ(sides, columns, pairs)

    reason = "It is in another currency, as a column of currencies shows."
    return [m.said(reason, sure=False) if m.entry.enabled and any(columns) and clashes(m) else m for m in matches]


def _dated_by(source: Source) -> str | None:
    stamps = ({"updated"}, {"changed"}, {"as"}, {"timestamp"}, {"last", "seen"}, {"update"})
    found = [f for f in source.fields.values() if f.is_date and any(stamp <= f.words for stamp in stamps)]
    return plain(found[0].name) if found else None


def _summaries(fields: Fields, linkage: Linkage, fixed: dict[str, Match]) -> dict[str, list[Summary]]:
    """What to make of each column that varies among the rows of an entity."""
    found: dict[str, list[Summary]] = {}
    for name, column in fields.items():
        keys = column.keys if column.is_text else column.values
        rows = pl.DataFrame({"group": linkage.groups, "value": keys}).drop_nulls()
        if name in fixed or rows.n_unique() == rows["group"].n_unique():
            continue
        if column.values.dtype.is_nested() or (is_id(name) and not (column.is_text and column.uniqueness < 0.5)):
            found[name] = ["distinct"] if not column.values.dtype.is_nested() else ["list"]
        elif column.is_number or column.values.dtype == pl.Boolean:
            found[name] = ["sum", "mean"]
        else:
            found[name] = ["min", "max"] if column.values.dtype.is_temporal() else ["mode", "distinct"]
    if currencies.mixed(fields, linkage.groups):
        found |= {name: ["list"] for name in found if currencies.may_be_money(fields[name])}
    return found
