"""From a clean table to one that a model can take: all numbers, on one scale, with no gaps."""

import math

import polars as pl

from assay import steps
from assay.advisor.draft import Draft
from assay.advisor.encoding import advise_dates, advise_labels, features
from assay.core.findings import Finding
from assay.core.names import HIDDEN
from assay.core.schema import Column
from assay.core.wording import count, listing, percent, show
from assay.engines.local import LocalTable
from assay.steps.scale.curves import tail_lines

_COMMON_GAPS = 0.01
_TELLING = 2.5
"""Standard errors by which the target differs between rows with and without a gap."""
_SKEWED = 1.0
_FAR = 6.0
"""Standard deviations from the mean."""
_FEWEST_ROWS = 30
_OUTCOME = f"{HIDDEN}outcome"


def advise_model(draft: Draft) -> None:
    """Add the steps of `--goal model`. The target, ids and columns that the user keeps are not touched."""
    _remove_unusable(draft)
    _flag_gaps(draft)
    advise_dates(draft)
    embedded = advise_labels(draft)
    numbers = [column for column in features(draft) if column.name not in embedded]
    _fill(draft, numbers)
    measures = [column.name for column in numbers if column.kind == "numeric"]
    _straighten(draft, [name for name in measures if draft.table.schema[name].origin is None])
    if measures:
        reason = f"Linear and distance-based models need one scale for {count(len(measures), 'column')} of numbers: "
        draft.apply(steps.ScaleZscore(columns=measures, reason=f"{reason}{listing(measures)}."))


def _remove_unusable(draft: Draft) -> None:
    columns = features(draft)
    gaps = draft.table.missing([column.name for column in columns])
    floats = draft.table.moments([c.name for c in columns if c.dtype.is_float() and c.kind == "numeric"])
    valueless = [n for n, gone in gaps.items() if gone == draft.table.height or (n in floats and not floats[n].count)]
    nested = [c.name for c in columns if c.kind == "other" and c.dtype != pl.Duration and c.name not in valueless]
    groups = {"No finite values to learn from": valueless, "Lists, records or bytes, which no model takes": nested}
    findings = [Finding("unusable", tuple(n), f"{what}: {listing(n, 6)}.") for what, n in groups.items() if n]
    if findings:
        draft.apply(steps.Remove(columns=valueless + nested), *findings)


def _outcome(draft: Draft) -> tuple[pl.Series, str] | None:
    """The sample's target as a number, and what its mean is called."""
    target = draft.table.schema.target
    if target is None or not (values := draft.sample[target.name]).count():
        return None
    if target.is_label:
        common = draft.table.counts([target.name], 1)[target.name]["value"][0]
        return (values == common).cast(pl.Float64), f"the share of {show(common)}"
    return (values.cast(pl.Float64), "the mean target") if target.is_number else None


def _flag_gaps(draft: Draft) -> None:
    """Filling a gap hides it. Nominal columns need no flag, since their encoding treats a gap as a level."""
    table, outcome = draft.table, _outcome(draft)
    filled = [column.name for column in features(draft) if column.kind != "nominal"]
    gaps = {name: number for name, number in table.missing(filled).items() if number}
    flagged, patterns = {}, set()
    for name in sorted(gaps, key=lambda name: -gaps[name]):
        missing = draft.sample[name].is_null()
        pattern = (gaps[name], *missing.arg_true())
        contrast = outcome and _contrast(missing, *outcome)
        if pattern not in patterns and (contrast or gaps[name] >= _COMMON_GAPS * table.height):
            patterns.add(pattern)
            flagged[name] = f"{show(name)} is {percent(gaps[name] / table.height)} missing{contrast or ''}"
    if flagged:
        reason = f"A gap can be information, which filling would hide: {listing(flagged.values(), quote=False)}."
        draft.apply(steps.FlagMissing(columns=[name for name in gaps if name in flagged], reason=reason))


def _contrast(missing: pl.Series, outcome: pl.Series, what: str) -> str | None:
    """How the target differs in rows with a gap, if it does by more than chance."""
    without, rest = outcome.filter(missing), outcome.filter(~missing)
    there, elsewhere, spread = without.mean(), rest.mean(), outcome.std()
    if not (isinstance(there, float) and isinstance(elsewhere, float) and isinstance(spread, float)):
        return None
    error = spread * math.sqrt(1 / without.count() + 1 / rest.count())
    telling = without.count() >= 3 and abs(there - elsewhere) > _TELLING * error
    return f" ({what} is {there:,.3g} there and {elsewhere:,.3g} elsewhere)" if telling else None


def _fill(draft: Draft, columns: list[Column]) -> None:
    """Whole columns are covered too, since the next file may have gaps in them. Made indicators never do."""
    gaps = draft.table.missing([column.name for column in columns])
    names = [c.name for c in columns if gaps[c.name] or c.origin is None or c.kind != "binary"]
    gappy = sorted((name for name in names if gaps[name]), key=lambda name: -gaps[name])
    examples = listing((f"{gaps[name]:,} in {show(name)}" for name in gappy), quote=False)
    found = f"Models take no gaps, and there are {sum(gaps.values()):,}: {examples}." if gappy else "No gaps here."
    if names:
        reason = f"{found} Gaps and infinities in later files get the median too."
        draft.apply(steps.ImputeMedian(columns=names, infinite=True, reason=reason))


def _straighten(draft: Draft, names: list[str]) -> None:
    """Pull in long tails, unless a numeric target follows the column better as it is."""
    if not names or draft.table.height < _FEWEST_ROWS:
        return
    sample = draft.sample[names].cast(pl.Float64)
    skew = sample.select(pl.all().skew()).row(0, named=True)
    far = {n: max(m.max - m.mean, m.mean - m.min) / m.std for n, m in draft.table.moments(names).items() if m.std}
    tailed = [name for name in far if abs(skew[name] or 0) > _SKEWED or far[name] > _FAR]
    tailed = [name for name in tailed if sample[name].n_unique() > 2]
    target, outcome = draft.table.schema.target, _outcome(draft)
    if tailed and target and outcome and not target.is_label:
        tailed = _no_worse_bent(sample[tailed], outcome[0])
    if tailed:
        worst = sorted(tailed, key=lambda name: -far[name])
        examples = (f"{show(name)} reaches {far[name]:.0f} standard deviations from its mean" for name in worst)
        reason = (
            f"A few large values would dominate a linear model: {listing(examples, quote=False)}. "
            "The tails are shortened, not capped, so every value keeps its rank."
        )
        draft.apply(steps.Transform(columns=tailed, function="asinh", reason=reason))


def _no_worse_bent(sample: pl.DataFrame, outcome: pl.Series) -> list[str]:
    """The columns that do not lose much of their correlation with the outcome under asinh."""
    lines = tail_lines(LocalTable.of(sample), sample.columns)
    bent = sample.select(line.of(name).arcsinh() for name, line in lines.items())

    def strengths(frame: pl.DataFrame) -> dict[str, float]:
        pairs = frame.with_columns(outcome.alias(_OUTCOME))
        return pairs.select(pl.corr(name, _OUTCOME).abs().fill_null(0) for name in frame.columns).row(0, named=True)

    before, after = strengths(sample), strengths(bent)
    return [name for name in after if not after[name] ** 2 < before[name] ** 2 - 0.01]
