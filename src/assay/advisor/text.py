"""Proposes the steps for missing markers among labels, and for variants of spacing, case and encoding."""

from collections import defaultdict

import polars as pl

from assay.advisor.draft import Draft
from assay.advisor.values import propose
from assay.advisor.verdicts import judge
from assay.core.findings import Finding
from assay.core.names import plain
from assay.core.notation.missing import ANYWHERE, DOUBTFUL, always_missing
from assay.core.notation.names import named_like_code
from assay.core.notation.tidying import ENTITY, tidied, usual_spellings
from assay.core.tallies import stacked
from assay.core.wording import count, listing, show
from assay.steps.parse.markers import MarkMissing
from assay.steps.parse.text import MOST_SPELLINGS, CleanText

_FEW_LABELS = 30
_MOST_LABELS = 50_000
_MOST_GUARDED = 200
"""In a wider table, matching labels on every replay costs more than it saves."""


def advise_text(draft: Draft, *, variants: bool = True) -> None:
    """Mark what is missing among labels and, with `variants`, merge labels that differ only in how they were typed."""
    names = [c.name for c in draft.table.schema if c.dtype == pl.String and c.levels is None]
    if not (names := [name for name in names if name not in draft.plain_labels]):
        return
    sample = draft.sample[names]
    distinct = sample.select(pl.all().n_unique()).row(0, named=True)
    repeating = [n for n in names if distinct[n] <= max(_FEW_LABELS, (sample.height - sample[n].null_count()) / 2)]
    free = [name for name in names if name not in set(repeating)] if len(repeating) < len(names) else []
    labels = _tallies(draft, repeating)
    marked = draft.table.matching({name: always_missing(pl.col(name)) for name in free}) if free else {}
    markers = pl.concat([labels, _tallies(draft, [name for name in marked if marked[name]], markers_only=True)])
    _advise_markers(draft, markers)
    if variants:
        _advise_variants(draft, labels.filter(~always_missing(pl.col("value"))), free)


def advise_later_spellings(draft: Draft) -> None:
    """Have replay match labels across case and spacing, though the training labels need no cleaning."""
    done = {name for fitted in draft.fitted if isinstance(fitted.step, CleanText) for name in fitted.columns}
    names = [c.name for c in draft.table.schema.features if c.is_label and c.dtype == pl.String and c.name not in done]
    if not 0 < len(names) <= _MOST_GUARDED:
        return
    tidy = {*draft.plain_labels, *_tidy(draft, [name for name in names if name not in draft.plain_labels])}
    if names := [name for name in names if name in tidy]:
        reason = "It changes nothing here. In later files, labels that differ only in case or spacing are matched."
        draft.apply(CleanText(columns=names, reason=reason))


def _tidy(draft: Draft, names: list[str]) -> list[str]:
    """Those of the columns whose labels are few enough to be remembered, and would all stay as they are."""
    if not names:
        return []
    distinct = draft.sample.select(pl.col(names).n_unique()).row(0, named=True)
    labels = _tallies(draft, [name for name in names if distinct[name] <= MOST_SPELLINGS])
    labels = labels.with_columns(tidy=tidied(labels["value"]))
    as_they_are = (
        pl.col("value").eq_missing(pl.col("tidy")).all() & pl.col("value").str.to_lowercase().is_unique().all()
    )
    return labels.filter(as_they_are.over("column"))["column"].unique().to_list()


def _tallies(draft: Draft, names: list[str], *, markers_only: bool = False) -> pl.DataFrame:
    """The values of all these columns with their counts, in one frame."""
    table = draft.table
    if markers_only and names:
        table = table.derive({name: pl.when(always_missing(pl.col(name))).then(name) for name in names})
    return stacked(table.counts(names, _MOST_LABELS))


def _advise_markers(draft: Draft, labels: pl.DataFrame) -> None:
    labels = labels.with_columns(pl.col("value").str.strip_chars())
    sure = pl.col("value").is_in(list(ANYWHERE))
    found = labels.filter(sure | pl.col("value").str.to_lowercase().is_in(list(DOUBTFUL)))
    found = found.group_by("column", sure=sure, maintain_order=True).agg(
        pl.col("value").unique().sort(), pl.col("count").sum()
    )
    # Among numbers and dates, the doubtful ones are certain, and go with the parse.
    parsed = judge(draft.table, draft.sample, found.filter(~pl.col("sure"))["column"].to_list())
    groups: dict[tuple[bool, tuple[str, ...]], list[Finding]] = defaultdict(list)
    for name, certain, markers, cells in found.iter_rows():
        target = draft.table.schema[name].role == "target"
        if name in parsed and (target or not certain):
            continue
        verb = "stands" if certain else "may be a label, or stand"
        message = f'In "{plain(name)}", {listing(markers)} {verb} for a gap in {count(cells, "cell")}.'
        finding = Finding("marker", (name,), message, cells, "completeness")
        groups[certain and not target, () if certain else tuple(markers)].append(finding)
    for (certain, values), findings in groups.items():
        given = {"values": list(values)} if values else {}
        propose(draft, MarkMissing(columns=[f.columns[0] for f in findings], **given), findings, sure=certain)


def _advise_variants(draft: Draft, labels: pl.DataFrame, free: list[str]) -> None:
    value, tidy, usual = pl.col("value"), pl.col("tidy"), pl.col("usual")
    labels = labels.with_columns(tidy=tidied(labels["value"]))
    spellings = usual_spellings(labels.select("column", "count", value=tidy), by=["column"])
    spellings = spellings.select("column", "key", "cells", usual=value, usual_cells=pl.col("count"))
    labels = labels.with_columns(key=tidy.str.to_lowercase()).join(
        spellings, on=["column", "key"], maintain_order="left"
    )
    labels = labels.with_columns(
        merges=pl.len().over("column", "key") > 1, share=pl.col("count") / pl.col("count").sum().over("column")
    )
    changed = labels.filter(value != usual).partition_by("column", as_dict=True)
    parsed = judge(draft.table, draft.sample, [str(name) for (name,) in changed])
    groups: dict[tuple[bool, str], list[Finding]] = defaultdict(list)
    for (name,), changes in changed.items():
        if name not in parsed:
            for (sure, case), rows in _decided(draft, str(name), changes).items():
                groups[sure, case].append(_variants(str(name), rows, case))
    for name, cells in _padded(draft, free).items():
        message = f'In "{plain(name)}", {count(cells, "value")} are padded with spaces.'
        groups[draft.table.schema[name].role != "target", "keep"].append(
            Finding("variants", (name,), message, cells, "consistency")
        )
    for (sure, case), findings in sorted(groups.items(), key=lambda item: not item[0][0]):
        given = {"case": case} if case != "merge" else {}
        propose(draft, CleanText(columns=[f.columns[0] for f in findings], **given), findings, sure=sure)


def _variants(name: str, rows: pl.DataFrame, case: str) -> Finding:
    old, new, cells = rows["value"][0], rows["usual" if case == "merge" else "tidy"][0], int(rows["count"].sum())
    how = "case, spacing or encoding" if case == "merge" else "spacing or encoding"
    message = f'"{plain(name)}" has {count(cells, "variant")} of {how}, such as {show(old)} for {show(new)}.'
    return Finding("variants", (name,), message, cells, "consistency")


def _decided(draft: Draft, name: str, changes: pl.DataFrame) -> dict[tuple[bool, str], pl.DataFrame]:
    """The changes to apply (True) and to suggest (False), each with the `case` that makes them."""
    role = draft.table.schema[name].role
    spacing, cased = (
        changes.filter(pl.col("value") != pl.col("tidy")),
        changes.filter(pl.col("tidy") != pl.col("usual")),
    )
    # A stray space in a value that has no twin harms nothing.
    needed = spacing["merges"].any() or spacing["share"].sum() > 0.5 or spacing["value"].str.contains(ENTITY).any()
    if role == "target":
        return {(False, "merge"): changes} if needed or cased.height else {}
    if cased.height and role != "id" and not named_like_code(name) and not _case_may_count(cased):
        return {(True, "merge"): changes}
    return ({(True, "keep"): spacing} if needed else {}) | ({(False, "merge"): cased} if cased.height else {})


def _case_may_count(cased: pl.DataFrame) -> bool:
    """Whether the variants may be different labels, as in the genotypes Aa and AA, the grades A and a, or mW and MW."""
    tidy, usual = pl.col("tidy"), pl.col("usual")
    common = pl.col("usual_cells") < 0.9 * pl.col("cells")
    letters = tidy.str.replace_all(r"[^\p{L}]", "").str.len_chars()
    familiar = tidy.str.to_lowercase().is_in(["m", "f", "y", "n", "no", "ok"])
    odd = tidy.str.contains(r"^\p{Ll}+\p{Lu}") | usual.str.contains(r"^\p{Ll}+\p{Lu}")
    mixed = tidy.str.contains(r"\p{Lu}\p{Ll}") | usual.str.contains(r"\p{Lu}\p{Ll}")
    short = ~familiar & ((letters == 1) | ((letters == 2) & mixed))
    return bool(cased.select(((short & common) | (odd & (letters <= 3))).any()).item())


def _padded(draft: Draft, free: list[str]) -> dict[str, int]:
    """Among columns whose values hardly repeat, those that are padded throughout, with their padded cells."""
    untidy = {name: pl.col(name).str.contains("^ | $") for name in free}
    shares = draft.sample.head(2_000).select(found.mean() for found in untidy.values())
    names = [column.name for column in shares if (column.item() or 0) > 0.5]
    names = [name for name in names if name not in judge(draft.table, draft.sample, [name])]
    return draft.table.matching({name: untidy[name] for name in names}) if names else {}
