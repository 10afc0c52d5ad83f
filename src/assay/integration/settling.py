"""Settles on one value for each cell of the result, and says where it came from."""

from dataclasses import dataclass

import polars as pl

from assay.algorithms.conflicts import Policy, settle
from assay.core.errors import AssayError, did_you_mean, located
from assay.core.names import plain
from assay.integration.conforming import find, in_one_type, with_made
from assay.integration.forms import same_form, text_of
from assay.integration.merging import Merger, Part, spread
from assay.integration.plan import Plan

CONFLICTS = pl.Schema(
    {"row": pl.Int64(), "column": pl.String(), "source": pl.String(), "source_row": pl.Int64()}
    | dict.fromkeys(("value", "kept", "kept_from", "policy"), pl.String())
)


@dataclass
class Settled:
    values: dict[str, pl.Series]
    origins: dict[str, pl.Series]
    conflicts: list[pl.DataFrame]


def settled(merger: Merger, plan: Plan) -> Settled:
    """Every column of the result by its policy."""
    names = [part.plan.name for part in merger.parts]
    if unknown := [name for name in plan.priority if name not in names]:
        raise AssayError(f'priority: there is no source "{unknown[0]}".{did_you_mean(unknown[0], names)}')
    order = list(dict.fromkeys([*plan.priority, *names]))
    parts = sorted(merger.parts, key=lambda part: order.index(part.plan.name))
    with located("policies"):
        policies = {find(merger.fields, name).name: policy for name, policy in plan.policies.items()}
    if "newest" in (plan.policy, *policies.values()) and not any(part.plan.dated_by for part in parts):
        raise AssayError(
            "the policy newest needs to know when rows were written, and no source has a date such as `updated`. "
            "Name one with `dated_by` in the plan, or use the policy priority with the newest source first."
        )
    keys = {find(merger.fields, name).name for part in parts if part.plan.key_decides for name in part.plan.key}
    result = Settled({}, {}, [pl.DataFrame(schema=CONFLICTS)])
    for name in merger.fields:
        policy = "priority" if name in keys else policies.get(name, plan.policy)
        givers = [part for part in (merger.parts if name in keys else parts) if name in part.given]
        _settle_column(name, givers, policy, merger.height, result)
    for part in parts:
        if part.plan.grain == "finer":
            count = next(iter(part.given))
            result.values[count] = result.values[count].fill_null(0)
    return result


def _settle_column(name: str, parts: list[Part], policy: Policy, height: int, result: Settled) -> None:
    each = [part.claims(name) for part in parts]
    values = in_one_type([claims["value"] for claims in each])
    claims = pl.concat(
        claims.select(
            "entity",
            value=value,
            source=pl.lit(part.plan.name),
            source_row=part.source.rows.gather(claims["place"]),
            standing=_dates(part).gather(claims["place"]) if policy == "newest" else pl.lit(-rank),
        )
        for rank, (part, claims, value) in enumerate(zip(parts, each, values, strict=True))
    )
    kept = spread(claims, height)
    converted = any(part.given[name].slack for part in parts) and claims["value"].dtype.is_numeric()
    slack = sum(sorted(part.given[name].rounding for part in parts)[-2:]) if converted else 0
    contested = _contested(claims, kept["value"], slack)
    if contested.height:
        winners = _winners(contested, policy)
        kept = spread(pl.concat([winners[claims.columns], claims], how="vertical_relaxed"), height)
        won = winners.select("entity", won="form", kept=text_of(winners["value"]), kept_from="source")
        lost = contested.join(won, on="entity", maintain_order="left").filter(pl.col("form").ne_missing(pl.col("won")))
        lost = lost.with_columns(text_of(lost["value"]), row=pl.col("entity").cast(pl.Int64) + 1)
        lost = lost.with_columns(column=pl.lit(plain(name)), policy=pl.lit(policy))
        result.conflicts.append(lost.select(CONFLICTS.names()))
    result.values[name], result.origins[name] = kept["value"], kept["source"]


def _dates(part: Part) -> pl.Series:
    if part.plan.dated_by is None:
        return pl.repeat(None, len(part.source.rows), dtype=pl.Int64, eager=True)
    with located(f"{part.plan.name}: dated_by"):
        column = find(with_made(part.source, part.plan), part.plan.dated_by)
        if not column.is_date:
            raise AssayError(f'"{part.plan.dated_by}" was not read as dates. Check it, or pass --date-order.')
    return column.values.dt.epoch("us")


def _contested(claims: pl.DataFrame, first: pl.Series, slack: float) -> pl.DataFrame:
    """All the claims on entities that have two different ones, each with the `form` that equal claims share."""

    def on_entities(rows: pl.DataFrame, where: pl.Series) -> pl.DataFrame:
        return rows.filter(pl.col("entity").is_in(rows["entity"].filter(where).implode()))

    claims = on_entities(claims, claims["value"].ne_missing(first.gather(claims["entity"])))
    value, lead = claims["value"], first.gather(claims["entity"])
    if value.dtype.is_float():
        value = lead.zip_with((value - lead).abs() <= slack + 1e-12 * lead.abs(), value)
    claims = claims.with_columns(form=same_form(value))
    return on_entities(claims, claims["form"] != same_form(lead))


def _winners(claims: pl.DataFrame, policy: Policy) -> pl.DataFrame:
    """For each entity, the claim that the policy takes. A tie goes to the source with priority."""
    if policy == "mean" and claims["value"].dtype.is_numeric():
        means = settle(claims["entity", "value"], ["entity"], "mean")
        sources = claims.group_by("entity").agg(pl.col("source").unique(maintain_order=True).str.join(" + "))
        found = means.join(sources, on="entity").with_columns(pl.col("value").round_sig_figs(14))
        return found.with_columns(source_row=None, standing=None, form=pl.lit(None, pl.String))
    claims = claims.with_row_index("at")
    latest = pl.col("at").sort_by("standing", descending=True, nulls_last=True, maintain_order=True).first()
    votes = claims.select("entity", "standing", value=latest.over("entity", "form"))
    if policy in ("vote", "mean"):  # A source has one vote for a value, however many rows repeat it.
        votes = votes.filter(claims.select(pl.struct("entity", "source", "form").is_first_distinct()).to_series())
    return claims[settle(votes, ["entity"], policy if policy != "mean" else "vote")["value"]]
