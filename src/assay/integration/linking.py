"""Finds, for each row of a source, the entities that it is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assay.algorithms.matching import first_of_equals
from assay.core.errors import AssayError
from assay.core.wording import listing
from assay.integration.conforming import find, in_one_type
from assay.integration.forms import text_of
from assay.integration.plan import SourcePlan
from assay.integration.similarity import FOUND, probable_pairs
from assay.integration.sources import Field, Fields

LINKS = pl.Schema({"left": pl.UInt32(), "right": pl.UInt32(), "how": pl.String(), "certainty": pl.Float64()})
UNCLEAR = "its key is on several rows"
_BETWEEN = "\x1f"


@dataclass(frozen=True)
class Linkage:
    """`left` numbers the entities so far, and `right` the rows of the source."""

    groups: pl.Series
    """For each row, the first row that has its key."""
    links: pl.DataFrame
    """From the first row of a group."""
    doubtful: pl.DataFrame
    """Pairs that were not linked, with their `certainty` and the `doubt`."""
    reasons: pl.Series
    """For each row, why it would have no link."""
    absent: Sequence[str] = ()
    """Records that the plan has decided on, and that are not in these files."""


def height(fields: Fields) -> int:
    return len(next(iter(fields.values())).values)


def keys_of(left: list[Field], right: list[Field], grain: str = "same") -> tuple[pl.Series, pl.Series]:
    """Each side's key as one text, missing where any part is.

    Spellings are not equated where a side that has one row an entity holds several of them, as with `007` and `7`.
    """
    sides: tuple[list[pl.Series], list[pl.Series]] = ([], [])
    for pair in zip(left, right, strict=True):
        strict = pair[:1] if grain == "finer" else pair[1:] if grain == "coarser" else pair
        clashes = pl.concat([pl.Series(dtype=pl.String), *(_clashing(f) for f in strict if f.is_text)]).implode()
        for side, field in zip(sides, pair, strict=True):
            exact = "=" + text_of(field.values).str.strip_chars() if len(clashes[0]) else field.keys
            side.append(exact.zip_with(field.keys.is_in(clashes).fill_null(False), field.keys))
    one, other = (pl.select(key=pl.concat_str(side, separator=_BETWEEN)).to_series() for side in sides)
    return one, other


def _clashing(field: Field) -> pl.Series:
    if field.uniqueness == 1:
        return field.keys.clear()
    spellings = pl.DataFrame({"key": field.keys, "text": field.values.str.strip_chars()}).drop_nulls().unique()
    return spellings["key"].filter(spellings["key"].is_duplicated())


def link(left: Fields, right: Fields, plan: SourcePlan) -> Linkage:
    """Link by key, then by similarity, then as the user decided. Both sides have the names of the result."""
    for name in [*plan.key, *plan.similar]:
        if find(left, name).name not in right:
            raise AssayError(f'rows are matched on "{name}", but none of its columns goes into that. Add an `into`.')
    if plan.grain != "same" and not plan.key:
        raise AssayError(f"a {plan.grain} source needs a `key`.")
    one, other, reasons = _usable_keys(left, right, plan)
    lefts, rights = one.to_frame("key").with_row_index("left"), other.to_frame("key").with_row_index("right")
    groups = rights.select(pl.when(other.is_null()).then("right").otherwise(pl.col("right").min().over("key")))
    rights = rights.filter(groups.to_series() == pl.col("right"))
    links = rights.join(lefts, on="key", maintain_order="left_right")
    links = links.select("left", "right", how=pl.lit("key"), certainty=pl.lit(1.0))
    doubtful = pl.DataFrame(schema=FOUND)
    if plan.similar and plan.grain == "same":
        free = lefts.join(links, on="left", how="anti")["left"], rights.join(links, on="right", how="anti")["right"]
        found = _similar(left, right, plan, free[0].sort(), free[1].sort())
        if plan.key_decides:
            keyed = one.gather(found["left"]).is_not_null() & other.gather(found["right"]).is_not_null()
            found = found.filter(~keyed | ((pl.col("certainty") >= plan.certainty) & pl.col("doubt").is_null()))
            keyed = one.gather(found["left"]).is_not_null() & other.gather(found["right"]).is_not_null()
            found = found.with_columns(doubt=pl.when(keyed).then(pl.lit("their keys differ")).otherwise("doubt"))
        sure = (pl.col("certainty") >= plan.certainty) & pl.col("doubt").is_null()
        made = found.filter(sure).select("left", "right", how=pl.lit("similarity"), certainty="certainty")
        links, doubtful = pl.concat([links, made]), found.filter(~sure)
    decided = _decisions(left, right, plan, groups.to_series())
    links, doubtful = _decided(decided, links, doubtful)
    placed = set(decided["this", "that"].rows())
    absent = [pair.this for pair in plan.pairs if pair.enabled and (pair.this, pair.that) not in placed]
    for side in ("left", "right"):
        doubtful = doubtful.join(links, on=side, how="anti", maintain_order="left")
    return Linkage(
        groups.to_series(), links, doubtful, reasons.scatter(doubtful["right"], "a match is only suggested"), absent
    )


def _usable_keys(left: Fields, right: Fields, plan: SourcePlan) -> tuple[pl.Series, pl.Series, pl.Series]:
    """The keys, without those that do not say which row goes with which, and each row's reason for having no link."""
    if not plan.key:
        one, other = (pl.repeat(None, height(side), dtype=pl.String, eager=True) for side in (left, right))
        return one, other, other.fill_null("no similar record" if plan.similar else "added as a further row")
    names = [find(left, name).name for name in plan.key]
    one, other = keys_of([left[name] for name in names], [right[name] for name in names], plan.grain)
    twice = [keys.filter(keys.is_duplicated()).drop_nulls() for keys in (one, other)]
    unclear = one.clear()
    if plan.grain == "same" and not plan.key_decides:
        unclear = pl.concat(twice)
    elif plan.grain != "finer" and len(twice[0]) and len(twice[1]):
        unclear = varying(other, right).filter(varying(other, right).is_in(varying(one, left).implode()))
    bad = [keys.is_in(unclear.implode()).fill_null(False) for keys in (one, other)]
    reason = pl.when(other.is_null()).then(pl.lit("no key")).when(bad[1]).then(pl.lit(UNCLEAR))
    reasons = pl.select(reason.otherwise(pl.lit("its key is in no earlier source"))).to_series()
    return one.set(bad[0], None), other.set(bad[1], None), reasons


def varying(keys: pl.Series, fields: Fields) -> pl.Series:
    """The key of each row that differs from the first row with that key, once for each way of differing."""
    again = (keys.is_duplicated() & keys.is_not_null()).arg_true()
    rows = pl.DataFrame({f"_{at}": f.keys.gather(again) for at, f in enumerate(fields.values())})
    rows = rows.with_columns(key=keys.gather(again))
    distinct = rows["key"].filter(first_of_equals(rows, rows.columns) == pl.int_range(rows.height, eager=True))
    return distinct.filter(~distinct.is_first_distinct())


def _similar(left: Fields, right: Fields, plan: SourcePlan, lefts: pl.Series, rights: pl.Series) -> pl.DataFrame:
    if lefts.is_empty() or rights.is_empty():
        return pl.DataFrame(schema=FOUND)
    names = [find(left, name).name for name in plan.similar]
    both = {name: in_one_type([left[name].values.gather(lefts), right[name].values.gather(rights)]) for name in names}
    found = probable_pairs({n: both[n][0] for n in names}, {n: both[n][1] for n in names}, height(left))
    return found.with_columns(left=lefts.gather(found["left"]), right=rights.gather(found["right"]))


def records(fields: Fields, plan: SourcePlan, rows: pl.Series) -> pl.Series:
    """Some rows by the values that they are matched on, which is how a plan names them."""
    wanted = dict.fromkeys([*plan.key, *plan.similar])
    shown = [find(fields, name) for name in wanted] or list(fields.values())[:3]
    texts = [text_of(field.values.gather(rows)).fill_null("") for field in shown]
    return pl.select(record=pl.concat_str(texts, separator=" | ")).to_series()


def _decisions(left: Fields, right: Fields, plan: SourcePlan, groups: pl.Series) -> pl.DataFrame:
    """The plan's pairs whose records are in these files, with their rows."""
    pairs = [(pair.this, pair.that, pair.same) for pair in plan.pairs if pair.enabled]
    decided = pl.DataFrame(pairs, {"this": pl.String, "that": pl.String, "same": pl.Boolean}, orient="row")
    for fields, label, side in ((left, "that", "left"), (right, "this", "right")):
        rows = pl.int_range(height(fields) if pairs else 0, eager=True)
        named = records(fields, plan, rows).to_frame(label).with_row_index(side)
        decided = decided.join(named, on=label, maintain_order="left_right")
    return decided.with_columns(right=groups.gather(decided["right"]))


def _decided(decided: pl.DataFrame, links: pl.DataFrame, doubtful: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """With the plan's pairs made or parted."""
    made = decided.filter("same").unique(["that", "right"], keep="first", maintain_order=True)
    if len(twice := made["this"].filter(made["right"].is_duplicated())):
        raise AssayError(f"{listing(twice.unique())} is paired with two records. Disable one of the pairs.")
    links, doubtful = (
        frame.join(decided, on=["left", "right"], how="anti", maintain_order="left") for frame in (links, doubtful)
    )
    links = links.join(made, on="right", how="anti", maintain_order="left")
    return pl.concat([links, made.select("left", "right", how=pl.lit("plan"), certainty=pl.lit(1.0))]), doubtful
