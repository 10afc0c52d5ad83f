"""The result of a merge, with the account of every row and value."""

from dataclasses import dataclass

import polars as pl

from assay.core.names import plain, unguard
from assay.integration.cautions import cautions
from assay.integration.linking import records
from assay.integration.merging import Merger, Part
from assay.integration.plan import Plan
from assay.integration.propose import doubt_of
from assay.integration.redundancy import reconcile
from assay.integration.settling import settled

_SUGGESTIONS = dict.fromkeys(("source", "kind", "this", "that", "reason"), pl.String)


@dataclass(frozen=True)
class Account:
    frame: pl.DataFrame
    provenance: pl.DataFrame
    links: pl.DataFrame
    conflicts: pl.DataFrame
    unmatched: pl.DataFrame
    suggestions: pl.DataFrame
    sources: pl.DataFrame
    """For each source: its `grain`, and its `rows`, which are `matched`, `added` or `left_out`."""
    columns: pl.DataFrame
    """Each column of each source, and what it went `into`."""
    warnings: list[str]


def account_of(merger: Merger, plan: Plan) -> Account:
    result = settled(merger, plan)
    warnings = reconcile(result, merger.fields, plan)
    links = [_links(part) for part in merger.parts]
    every = pl.concat(links)
    lone = every.drop_nulls("row").group_by("row").agg(lone=pl.col("source").n_unique() == 1).filter("lone")["row"]
    conflicts = pl.concat(result.conflicts).sort("row", maintain_order=True)
    keyed = next((part.plan for part in merger.parts if part.plan.key or part.plan.similar), plan.sources[0])
    named = keyed.model_copy(update={"similar": [] if keyed.key else keyed.similar[:2]})
    counts = [_counts(part, rows) for part, rows in zip(merger.parts, links, strict=True)]
    warnings += [f"{part.plan.name}: {text}" for part in merger.parts for text in cautions(part, merger)]
    return Account(
        unguard(pl.DataFrame(result.values)),
        unguard(pl.DataFrame(result.origins)),
        every.drop("place").sort("row", nulls_last=True, maintain_order=True),
        conflicts.insert_column(1, records(merger.fields, named, conflicts["row"] - 1).alias("entity")),
        pl.concat(_unmatched(part, rows, lone, merger) for part, rows in zip(merger.parts, links, strict=True)),
        _suggestions(merger, plan),
        pl.DataFrame(counts),
        pl.DataFrame([row for part in merger.parts for row in _columns(part)]),
        warnings,
    )


def _links(part: Part) -> pl.DataFrame:
    """Each row of a source with the `row` of the result that it went into, if any."""
    rows = pl.DataFrame({"right": part.linkage.groups, "source_row": part.source.rows}).with_row_index("place")
    places = part.places.join(part.linkage.links, on=["left", "right"], how="left", maintain_order="left")
    rows = rows.join(places, on="right", how="left", maintain_order="left_right")
    alone = pl.when(pl.col("left").is_null()).then(pl.lit("left out")).otherwise(pl.lit("new row"))
    row, source = pl.col("left").cast(pl.Int64) + 1, pl.lit(part.plan.name)
    how, certainty = pl.coalesce("how", alone), pl.col("certainty").round(4)
    return rows.select("place", row=row, source=source, source_row="source_row", how=how, certainty=certainty)


def _counts(part: Part, links: pl.DataFrame) -> dict[str, object]:
    hows = links.unique("place")["how"]
    added, left_out = int((hows == "new row").sum()), int((hows == "left out").sum())
    return {
        "source": part.plan.name,
        "grain": part.plan.grain,
        "rows": len(hows),
        "matched": len(hows) - added - left_out,
        "by_similarity": int((hows == "similarity").sum()),
        "added": added,
        "new_rows": part.places.height - part.linkage.links.height,
        "left_out": left_out,
    }


def _unmatched(part: Part, links: pl.DataFrame, lone: pl.Series, merger: Merger) -> pl.DataFrame:
    rows = links.filter(pl.col("row").is_null() | pl.col("row").is_in(lone.implode()))
    plan = merger.parts[1].plan if part is merger.parts[0] else part.plan
    reason = part.linkage.reasons.gather(rows["place"])
    return rows.select("row", "source", "source_row", record=records(part.fields, plan, rows["place"]), reason=reason)


def _suggestions(merger: Merger, plan: Plan) -> pl.DataFrame:
    rows = [
        (source.name, "column", entry.column, entry.into, entry.reason)
        for source in plan.sources
        for entry in source.columns
        if not entry.enabled
    ]
    for part in merger.parts:
        for pair in part.suggested.sort("certainty", descending=True, maintain_order=True).iter_rows(named=True):
            rows.append(
                (part.plan.name, "pair", pair["this"], pair["that"], doubt_of(pair["certainty"], pair["doubt"]))
            )
    drops = [(None, "drop", drop.column, drop.same_as, drop.reason) for drop in plan.drop if not drop.enabled]
    return pl.DataFrame([*rows, *drops], _SUGGESTIONS, orient="row")


def _columns(part: Part) -> list[dict[str, str]]:
    return [
        {
            "source": part.plan.name,
            "column": entry.column,
            "into": ", ".join(map(plain, part.made[name])),
            "reason": entry.reason,
        }
        for name, entry in part.entries.items()
    ]
