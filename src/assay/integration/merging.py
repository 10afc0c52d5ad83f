"""Takes in sources one after another, each as its plan says."""

from dataclasses import dataclass, field, replace

import polars as pl

from assay.core.errors import AssayError, located
from assay.core.names import plain, unique_name
from assay.integration import currencies
from assay.integration.conforming import conformed, in_one_type
from assay.integration.forms import text_of
from assay.integration.linking import LINKS, Linkage, link, records
from assay.integration.plan import ColumnPlan, SourcePlan, Summary
from assay.integration.similarity import FOUND
from assay.integration.sources import Field, Fields, Source


@dataclass
class Part:
    """A source that was taken in."""

    source: Source
    plan: SourcePlan
    linkage: Linkage
    places: pl.DataFrame
    """The entity (`left`) of each group of rows (`right`): its links, and the entities that it began."""
    suggested: pl.DataFrame
    """The doubtful pairs, with the records `this` and `that`."""
    fields: Fields
    """Its rows, in the terms of the result."""
    entries: dict[str, ColumnPlan]
    given: Fields = field(default_factory=dict)
    """What it gives to the result. A summary stands on the first row of its group."""
    made: dict[str, list[str]] = field(default_factory=dict)
    """For each of its `fields`, what that gives."""

    def claims(self, name: str) -> pl.DataFrame:
        """What it says of a column: `entity`, the row (`place`) and the `value`, once each, in the source's order."""
        groups = self.linkage.groups
        said = pl.DataFrame({"right": groups, "value": self.given[name].values}).with_row_index("place")
        said = said.drop_nulls("value").join(self.places, on="right", maintain_order="left_right")
        return said.select("place", "value", entity="left")


class Merger:
    """A merge in progress. Proposing and replaying both go through it, so that a plan gives what was proposed."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.height = 0
        self.fields: Fields = {}
        """The result so far, with each value from the first source that has one."""

    def add(self, source: Source, plan: SourcePlan, linkage: Linkage | None = None) -> None:
        """Take in a source. `linkage` saves finding its links again."""
        with located(source.name):
            if not self.parts and (plan.key or plan.similar or plan.pairs or plan.grain != "same"):
                raise AssayError("the first source has nothing to be matched with. Give `key` to the later ones.")
            columns = conformed(source, plan, self.fields)
            fields = {name: column for name, (column, _) in columns.items()}
            linkage = linkage or (link(self.fields, fields, plan) if self.parts else _unlinked(len(source.rows)))
            doubtful = linkage.doubtful
            if doubtful.height:
                that, this = records(self.fields, plan, doubtful["left"]), records(fields, plan, doubtful["right"])
                doubtful = doubtful.with_columns(this=this, that=that)
            entries = {name: entry for name, (_, entry) in columns.items()}
            self.parts.append(Part(source, plan, linkage, self._placed(linkage, plan), doubtful, fields, entries))
            _give(self.parts[-1], self.fields)
            self._take(self.parts[-1])

    def revise(self) -> None:
        """Follow changes to the columns in the plans of the sources so far. Their links stay."""
        earlier, self.parts, self.height, self.fields = self.parts, [], 0, {}
        for part in earlier:
            self.add(part.source, part.plan, part.linkage)

    def _placed(self, linkage: Linkage, plan: SourcePlan) -> pl.DataFrame:
        """Rows with no link begin entities, unless they are of another grain than the result's."""
        rows = pl.DataFrame({"group": linkage.groups, "reason": linkage.reasons}).with_row_index("right")
        new = rows.filter(pl.col("right") == pl.col("group"), ~pl.col("right").is_in(linkage.links["right"].implode()))
        if plan.grain != "same":
            new = new.filter(pl.col("reason") != "no key").head(new.height if plan.grain == "finer" else 0)
        places = pl.concat([linkage.links["left", "right"], new.with_row_index("left", self.height)["left", "right"]])
        self.height += new.height
        return places

    def _take(self, part: Part) -> None:
        for name, old in self.fields.items():
            if len(old.values) < self.height:
                self.fields[name] = replace(old, values=old.values.extend_constant(None, self.height - len(old.values)))
        for name, column in part.given.items():
            if len(self.parts) == 1:
                self.fields[name] = column
                continue
            values = spread(part.claims(name), self.height)["value"]
            if name in self.fields:
                old = self.fields[name]
                values = pl.select(pl.coalesce(in_one_type([old.values, values]))).to_series()
                column = replace(old, unit=old.unit or column.unit)
            self.fields[name] = replace(column, values=values)


def _give(part: Part, targets: Fields) -> None:
    """Fill in what a part gives: its columns or, if it is finer, their summaries and its number of rows."""
    groups, finer = part.linkage.groups, part.plan.grain == "finer"
    mixed = finer and currencies.mixed(part.fields, groups)
    if finer:
        name = unique_name(f"{part.plan.name}_rows", {*targets, *part.fields})
        part.given[name] = _summary(Field(name, groups), "rows", name, groups)
    for name, column in part.fields.items():
        entry, made = part.entries[name], {}
        if mixed and currencies.may_be_money(column) and not {"list", "distinct"}.issuperset(entry.summaries):
            raise AssayError(f'"{entry.column}" is in several currencies for one key. Set its `summaries` to [list].')
        for summary in entry.summaries if finer else []:
            new = unique_name(f"{entry.into or entry.column}_{summary}", {*targets, *part.fields, *part.given})
            made[new] = _summary(column, summary, new, groups)
        part.given |= made or {name: column}
        part.made[name] = list(made or [name])


def spread(claims: pl.DataFrame, height: int) -> pl.DataFrame:
    """One row an entity: its first claim, or gaps."""
    first = claims.with_row_index("at").filter(pl.col("entity").is_first_distinct())
    places = pl.repeat(None, height, dtype=pl.UInt32, eager=True).scatter(first["entity"], first["at"])
    return claims.select(pl.all().gather(places))


def _unlinked(rows: int) -> Linkage:
    each = pl.int_range(rows, dtype=pl.UInt32, eager=True)
    reasons = pl.repeat("in no other source", rows, eager=True)
    return Linkage(each, pl.DataFrame(schema=LINKS), pl.DataFrame(schema=FOUND), reasons)


def _summary(column: Field, summary: Summary | str, name: str, groups: pl.Series) -> Field:
    values, value = column.values, pl.col("value").drop_nulls()
    if summary in ("sum", "mean") and values.count():
        if not (column.is_number or values.dtype == pl.Boolean):
            raise AssayError(f'"{plain(column.name)}" does not hold numbers, so it has no {summary}.')
        values = (
            values if values.dtype.is_decimal() else values.cast(pl.Float64 if values.dtype.is_float() else pl.Int64)
        )
    total = value.sum().round_sig_figs(14) if values.dtype.is_float() else value.sum()
    summaries = {
        "rows": pl.len().cast(pl.Int64),
        "sum": pl.when(value.len() > 0).then(total),
        "mean": value.mean().round_sig_figs(14),
        "min": value.min(),
        "max": value.max(),
        "mode": value.mode().sort().first(),
        "distinct": value.n_unique().cast(pl.Int64),
        "list": pl.when(value.len() > 0).then(value.unique(maintain_order=True).str.join("; ")),
    }
    rows = pl.DataFrame({"entity": groups, "value": text_of(values) if summary == "list" else values})
    found = rows.group_by("entity").agg(value=summaries[summary])
    unit = None if summary in ("rows", "distinct", "list") else column.unit
    return Field(name, spread(found, len(groups))["value"], unit)
