"""`integrate`: several sources as one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, get_args

import polars as pl

from assay.algorithms.conflicts import Policy
from assay.api.inputs import read_table
from assay.api.merge_folder import check_merge_destination, write_merge
from assay.api.outputs import Output, wrote
from assay.api.result import Result
from assay.core.errors import AssayError, UsageError, warn
from assay.core.names import unique_name
from assay.core.progress import task
from assay.core.wording import listing
from assay.integration.account import Account, account_of
from assay.integration.merging import Merger
from assay.integration.plan import Plan, plan_file
from assay.integration.propose import propose
from assay.integration.sources import Source, parsed_source
from assay.io import Data, ReadKeywords, ReadOptions
from assay.io.destination import beside, destination
from assay.report.account import reading_blocks
from assay.report.blocks import Block, Grid, Page, Section, Text
from assay.report.integration import merge_blocks, merge_page


@dataclass(repr=False)
class Merge(Result):
    """A merged table, the plan that made it, and an account of every row and value."""

    plan: Plan
    account: Account
    sources: Sequence[Source]
    notes: list[str]
    """The warnings that were given."""
    output: Path | str | None = None
    folder: Path | None = None

    @property
    def frame(self) -> pl.DataFrame:
        """The merged table."""
        return self.account.frame

    @property
    def provenance(self) -> pl.DataFrame:
        """The table with, in each cell, the name of the source that gave the value."""
        return self.account.provenance

    @property
    def links(self) -> pl.DataFrame:
        """Every source row with the `row` that it went into: `row`, `source`, `source_row`, `how`, `certainty`."""
        return self.account.links

    @property
    def conflicts(self) -> pl.DataFrame:
        """Every `value` that lost to the one `kept`, with its `row`, `entity`, `column`, `source` and the `policy`."""
        return self.account.conflicts

    @property
    def unmatched(self) -> pl.DataFrame:
        """Every source row that met no row of another source. Its `row` is missing if it was left out."""
        return self.account.unmatched

    @property
    def suggestions(self) -> pl.DataFrame:
        """The doubtful matches, none of which was made: `source`, `kind`, `this`, `that`, `reason`."""
        return self.account.suggestions

    @property
    def changes(self) -> pl.DataFrame:
        """The cells of each `source` that were blanked or corrected as it was parsed."""
        return pl.concat(s.changes.select(pl.lit(s.name).alias("source"), pl.all()) for s in self.sources)

    @property
    def rejects(self) -> pl.DataFrame:
        """The malformed rows of each `source`."""
        return pl.concat(s.loaded.malformed.select(pl.lit(s.name).alias("source"), pl.all()) for s in self.sources)

    def _reading(self, most: int | None) -> list[Block]:
        return [b for s in self.sources for b in reading_blocks(s.loaded.reading, len(s.rows), len(s.fields), most)]

    def brief(self) -> list[Block]:
        blocks = merge_blocks(self.account, self.plan, self._reading(2))
        if self.output is None:
            return [*blocks, Section("Result", [Grid(self.frame, most=10)])]
        where = Text(f"The plan, the conflicts and the source of each value are in {self.folder}.", "muted")
        return [*blocks, Text(""), wrote(*self.frame.shape, self.output), where]

    def page(self) -> Page:
        return merge_page(self.account, self.plan, self._reading(None), self.notes)

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.frame.height,
            "columns": self.frame.columns,
            **({"data": self.frame} if self.output is None else {"output": self.output, "folder": self.folder}),
            "sources": self.account.sources,
            "conflicts": self.conflicts.height,
            "unmatched": self.unmatched.height,
            "suggestions": self.suggestions.head(1_000),
            "notes": self.notes,
            "plan": self.plan.spec(),
        }


def integrate(
    sources: Sequence[Data] | Mapping[str, Data],
    output: Output = None,
    *,
    key: str | Sequence[str] | None = (),
    plan: Plan | Mapping[str, Any] | str | PathLike[str] | None = None,
    policy: Policy | None = None,
    no_report: bool = False,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Merge:
    """Match the columns and the entities of several sources, and merge them. A mapping names the sources.

    >>> import polars as pl
    >>> crm = pl.DataFrame({"cust-id": ["C01", "C02"], "weight_kg": [70.0, None]})
    >>> gym = pl.DataFrame({"Cust #": [2, 3], "Weight (g)": [81_500, 64_000]})
    >>> integrate([crm, gym]).frame.rows()
    [('C01', 70.0), ('C02', 81.5), ('C03', 64.0)]
    """
    keys, given = [key] if isinstance(key, str) else list(key or ()), None if plan is None else Plan.of(plan)
    if policy not in (None, *get_args(Policy)):
        raise UsageError(f'the policy is one of {listing(get_args(Policy), 4)}, not "{policy}".')
    if given and keys:
        raise UsageError("a plan has its own keys. Leave out --key, or --plan.")
    named = _named(sources, given)
    file = plan_file(plan) if isinstance(plan, str | PathLike) else None
    place = None if output is None else destination(output, ReadOptions(**read))
    if place is not None:
        check_merge_destination(place, list(named.values()), ReadOptions(**read), file)
    with task("Reading"):
        parsed = [parsed_source(name, read_table(data, read), seed) for name, data in named.items()]
    with task("Matching"):
        if given is None:
            proposal = propose(parsed, keys, policy)
            used, merger, notes = proposal.plan, proposal.merger, proposal.warnings
        else:
            used, merger, notes = given.model_copy(update={"policy": policy or given.policy}), Merger(), []
            for source, part in zip(parsed, used.sources, strict=True):
                merger.add(source, part)
        account = account_of(merger, used)
    merge = Merge(used, account, parsed, [*(n for s in parsed for n in s.notices), *notes, *account.warnings])
    for note in merge.notes:
        warn(note)
    if place is not None:
        write_merge(merge, place, report=not no_report)
    return merge


def _named(sources: Sequence[Data] | Mapping[str, Data], plan: Plan | None) -> dict[str, Data]:
    """The sources by name. A plan's names go to them by position, unless they are the same names in another order."""
    if not isinstance(sources, list | tuple | Mapping) or len(sources) < 2:
        raise UsageError("a merge needs two or more sources, as in integrate([a, b]) or `assay integrate A B`.")
    named = {str(name): data for name, data in sources.items()} if isinstance(sources, Mapping) else {}
    for place, data in enumerate([] if named else sources, 1):
        file = Path(data) if isinstance(data, str | PathLike) and data != "-" and "://" not in str(data) else Path()
        named[unique_name(beside(file, "").name if file.name.strip(".") else f"source_{place}", named)] = data
    if plan is None:
        return named
    wanted = [source.name for source in plan.sources]
    if len(wanted) != len(named) or len(set(wanted)) < len(wanted):
        raise AssayError(f"the plan is for {listing(wanted, 10)}. Give one source for each, and each its own name.")
    return (
        {n: named[n] for n in wanted} if set(wanted) == set(named) else dict(zip(wanted, named.values(), strict=True))
    )
