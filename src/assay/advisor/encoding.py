"""How each column that is not a number becomes numbers, for `--goal model`."""

from itertools import cycle

import polars as pl

from assay import steps
from assay.advisor.draft import Draft
from assay.core.schema import Column
from assay.core.wording import count, listing, show
from assay.steps.encode.dates import Part, has_part, part_of

MOST_INDICATORS = 40
MOST_MEANS = 200_000
"""Beyond this many levels, a fitted recipe would grow with its table."""
_ROWS_A_LEVEL = 10
"""With fewer, a level's mean target says little, and its spelling may say more."""
_FEWEST_TO_CROSS_FIT = 30
_CYCLES = {"month": 12, "weekday": 7, "hour": 24}
_ROWS_AN_INDICATOR = 30


def features(draft: Draft) -> list[Column]:
    """The columns that a model will learn from."""
    return [column for column in draft.table.schema.features if column.name not in draft.keep]


def advise_dates(draft: Draft) -> None:
    """A trend, and the cycles that the values go through."""
    alike: dict[tuple[Part, ...], list[str]] = {}
    for column in features(draft):
        if column.dtype.is_temporal():
            alike.setdefault(_useful_parts(column, draft), []).append(column.name)
    cyclic = []
    for parts, names in alike.items():
        examples = listing((f"{show(name)} (such as {_example(draft, name)})" for name in names), quote=False)
        reason = f"Models take no dates or times. From {examples} come: {', '.join(parts)}."
        draft.apply(steps.EncodeDate(columns=names, parts=list(parts), reason=reason))
        cyclic += [name for name, part in zip(draft.fitted[-1].added, cycle(parts)) if _stands_alone(part, draft)]
    if cyclic:
        reason = (
            f"Months, weekdays and hours seldom act in a straight line, so each gets an indicator: {listing(cyclic)}."
        )
        draft.apply(steps.EncodeOnehot(columns=cyclic, missing="level", reason=reason))


def _stands_alone(part: Part, draft: Draft) -> bool:
    return part in _CYCLES and draft.table.height >= _ROWS_AN_INDICATOR * _CYCLES[part]


def _useful_parts(column: Column, draft: Draft) -> tuple[Part, ...]:
    candidates: tuple[Part, ...] = ("days", "year", "month", "day", "weekday", "time", "hour")
    possible = [part for part in candidates if has_part(column, part)]
    if len(possible) == 1:
        return tuple(possible)
    parts = draft.sample.select(part_of(pl.col(column.name), part).alias(part) for part in possible).drop_nulls()
    varied = [part for part in possible if part == possible[0] or parts[part].n_unique() > 1]
    if "weekday" in varied and "day" not in varied:  # Dates that stand for months or years fall on any weekday.
        varied.remove("weekday")
    if "month" in varied and parts["month"].n_unique() > 6:
        varied += ["season_sin", "season_cos"]
    if "hour" in varied and not _stands_alone("hour", draft):
        varied.remove("hour")
        varied += ["time_sin", "time_cos"]
    return tuple(varied)


def advise_labels(draft: Draft) -> set[str]:
    """Encode labels and text. Gives the names of the columns made from spelling, which need no fill and no scale."""
    table = draft.table
    labels = [c for c in features(draft) if not c.is_number or c.kind in ("nominal", "ordinal", "binary")]
    labels = [c for c in labels if not (c.is_number and c.kind == "binary" and _is_indicator(draft, c))]
    levels, gaps = table.distinct([c.name for c in labels]), table.missing([c.name for c in labels])
    coded = [c.name for c in labels if c.kind in ("ordinal", "binary")]
    rest = [c.name for c in labels if c.name not in coded]
    few = [name for name in rest if levels[name] <= MOST_INDICATORS]
    many = [name for name in rest if name not in few]
    present = {name: table.height - gaps[name] for name in many}
    by_target = [name for name in many if _can_cross_fit(draft) and levels[name] < 0.95 * present[name]]
    rare = [name for name in many if present[name] < _ROWS_A_LEVEL * levels[name] or table.schema[name].kind == "text"]
    spelt = [name for name in rare if table.schema[name].dtype == pl.String]
    common = [name for name in many if name not in (*by_target, *spelt)]

    def counted(names: list[str]) -> str:
        return listing(
            (f"{show(n)} ({count(levels[n], 'level')}, such as {_example(draft, n)})" for n in names), quote=False
        )

    if coded:
        reason = f"Two levels, or levels in an order, need only a code: {counted(coded)}."
        draft.apply(steps.EncodeOrdinal(columns=coded, reason=reason))
    if few or common:
        reason = f"Labels without an order get one indicator a level: {counted(few + common)}."
        reason += f" Only the {MOST_INDICATORS} most frequent levels get their own." if common else ""
        draft.apply(
            steps.EncodeOnehot(columns=few + common, max_levels=MOST_INDICATORS, missing="level", reason=reason)
        )
    before = set(draft.table.schema.names)
    for keep in (False, True):
        if names := [name for name in spelt if (name in by_target) == keep]:
            reason = f"Most values are rare, so what they have in common is their spelling: {counted(names)}."
            size = min(30, max(5, table.height // 50))
            draft.apply(steps.EncodeText(columns=names, components=size, missing="level", keep=keep, reason=reason))
    embedded = set(draft.table.schema.names) - before
    if by_target:
        reason = (
            f"Too many levels for an indicator each: {counted(by_target)}. "
            "Each gets its mean target, from other rows than its own."
        )
        step = steps.EncodeTarget(columns=by_target, missing="level", reason=reason)
        if any(levels[name] > MOST_MEANS for name in by_target):
            reason += f" Only the {MOST_MEANS:,} most frequent levels get their own."
            step = step.model_copy(update={"max_levels": MOST_MEANS, "reason": reason})
        draft.apply(step)
    return embedded


def _is_indicator(draft: Draft, column: Column) -> bool:
    return column.origin is not None or set(draft.sample[column.name].drop_nulls().unique()) <= {0, 1}


def _can_cross_fit(draft: Draft) -> bool:
    table, target = draft.table, draft.table.schema.target
    if target is None or not (target.is_label or target.is_number):
        return False
    return table.height - table.missing([target.name])[target.name] >= _FEWEST_TO_CROSS_FIT


def _example(draft: Draft, name: str) -> str:
    return show(draft.sample[name].drop_nulls().first(), 30)
