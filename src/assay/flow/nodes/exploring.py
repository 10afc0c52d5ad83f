"""Nodes that describe a table, or find patterns in it."""

from typing import Annotated, Literal

import polars as pl
from pydantic import Field

import assay
from assay.core.errors import AssayError
from assay.flow.node import Job, MemoryLimit, Node, Seed, Texts
from assay.flow.nodes.preparing import Target
from assay.flow.places import Places
from assay.flow.work import Work
from assay.report.blocks import Grid, Page

Exclude = Annotated[Texts, Field(description="Columns to leave out.")]


class _Patterns(Node):
    min_support: float | None = Field(None, gt=0, le=1, description="The least share of baskets, such as 0.01.")
    min_count: int | None = Field(None, ge=1, description="The least number of baskets, instead of a share.")
    max_length: int | None = Field(None, ge=1, description="The most items in one result.")
    baskets: bool = Field(False, description="Each line of the source lists one basket's items.")
    basket_column: str | None = Field(None, description="The column that names each row's basket.")
    item_column: str | None = Field(None, description="The column that names each row's item.")
    bins: int | None = Field(None, ge=2, description="Bins for numbers and dates; 4 unless given.")
    exclude: Exclude = Field([])
    absent: Texts = Field([], description="Values that are no item, such as 0 or no.")
    max_results: int | None = Field(None, ge=1, description="Stop if there are more results.")
    max_memory: float | None = Field(None, gt=0, description="Stop if they need more gigabytes.")
    seed: Seed = None

    family = "Mining"

    def prepared(self, job: Job, places: Places) -> None:
        if (self.min_support is None) == (self.min_count is None):
            raise AssayError("give either min_support or min_count.")

    def caption(self) -> str:
        return f"support {self.min_support or self.min_count:g}"


class Itemsets(_Patterns):
    """The sets of items that enough baskets hold."""

    kind: Literal["all", "closed", "maximal"] = Field("all", description="Which of the frequent sets to keep.")

    def run(self, work: Work) -> None:
        from assay.report.associations import itemsets_page

        data, read = work.data()
        found = assay.itemsets(data, seed=work.job.seed, **self.given(), **read)
        _put(found, itemsets_page(found, work.label(), self.kind), work)


class Associations(_Patterns):
    """Rules that say which items go with which."""

    min_confidence: float = Field(0.5, ge=0, le=1, description="The least share of times that a rule is right.")
    min_lift: float = Field(0, ge=0, description="The least lift; 1 is independence.")
    consequent: Texts = Field([], description="Only rules that end in these items, or in items of these columns.")
    max_consequent: int = Field(1, ge=1, description="The most items in a consequent.")
    no_redundant: bool = Field(False, description="Drop a rule if a more general one is at least as confident.")
    top: int | None = Field(None, ge=1, description="Keep only this many of the best rules.")
    by: Literal["lift", "confidence", "support", "leverage", "conviction"] = Field(
        "lift", description="What ranks the rules."
    )

    def run(self, work: Work) -> None:
        from assay.report.associations import rules_page

        data, read = work.data()
        found = assay.associations(data, seed=work.job.seed, **self.given(), **read)
        _put(found, rules_page(found, work.label()), work)


class Subgroups(Node):
    """The descriptions whose rows stand out most in a target."""

    target: str = Field(description="The column in which subgroups should stand out.")
    value: str | bool | None = Field(None, description="The class of interest; yes, true, 1 or else the rarest.")
    depth: int = Field(3, ge=1, description="The most conditions in a description.")
    top: int = Field(10, ge=1, description="How many subgroups to find.")
    overlap: float = Field(0.5, ge=0, le=1, description="The largest Jaccard overlap of two results.")
    quality: Literal["wracc", "zscore", "chi2", "lift", "difference"] = Field("wracc", description="What ranks them.")
    direction: Literal["high", "low"] = Field("high", description="Look for a high or a low target.")
    min_size: int | None = Field(None, ge=1, description="The fewest rows in a subgroup.")
    bins: int = Field(8, ge=2, description="Intervals of numbers and dates are runs of this many bins.")
    exclude: Exclude = Field([])
    search: Literal["auto", "exact", "beam"] = Field("auto", description="auto is exact unless that takes long.")
    beam_width: int = Field(20, ge=1, description="How many descriptions a beam search refines.")
    permutations: int = Field(0, ge=0, description="Take p-values from this many shuffles of the target.")
    seed: Seed = None

    family = "Mining"

    def run(self, work: Work) -> None:
        from assay.report.subgroups import subgroups_page

        data, read = work.data()
        found = assay.subgroups(data, seed=work.job.seed, **self.given(), **read)
        _put(found, subgroups_page(found, work.label()), work)

    def caption(self) -> str:
        return self.target


class Profile(Node):
    """Statistics, findings and quality scores. Its table has a row for each column."""

    target: Target = None
    memory_limit: MemoryLimit = None
    seed: Seed = None

    family = "Describing"

    def run(self, work: Work) -> None:
        data, read = work.data()
        found = assay.profile(data, seed=work.job.seed, **self.given(), **read)
        work.put("table", [found.columns])
        work.show(found.brief(), found.page())


class Cube(Node):
    """Measures by dimension."""

    by: Texts = Field([], description="Dimensions, each a column or column:level.")
    measure: Texts | dict[str, str] = Field([], description="SQL aggregates, such as sum(sales) AS total.")
    where: Texts = Field([], description="SQL conditions that rows must meet.")
    totals: bool | Literal["all"] = Field(False, description="Add subtotals; all gives every combination.")
    pivot: str | None = Field(None, description="The dimension whose members go across the top.")
    hierarchy: dict[str, list[str]] | Texts = Field([], description="Chains of columns, coarsest first.")
    memory_limit: MemoryLimit = None

    family = "Describing"

    def run(self, work: Work) -> None:
        data, read = work.data()
        cells = assay.cube(data, **self.given(), **read)
        _put(cells, Page("Cube", work.label(), [Grid(cells, most=5_000)]), work)

    def caption(self) -> str:
        return ", ".join(self.by)


class Project(Node):
    """The rows as points in two or three dimensions."""

    method: Literal["pca", "tsne"] = Field("pca", description="The projection.")
    dimensions: int = Field(2, ge=2, le=3, description="Of the view.")
    colour: str | None = Field(None, description="The column that colours the points.")
    columns: Texts = Field([], description="The columns to project; all numbers unless given.")
    perplexity: float = Field(30, gt=0, description="For t-SNE: about how many neighbours count.")
    max_rows: int | None = Field(None, ge=1, description="Draw a sample of this many rows.")
    seed: Seed = None

    family = "Describing"

    def run(self, work: Work) -> None:
        data, read = work.data()
        view = assay.project(data, seed=work.job.seed, **self.given(), **read)
        work.put("table", [view.frame])
        work.show(view.brief(), view.page())

    def caption(self) -> str:
        return self.method


def _put(found: pl.DataFrame, page: Page, work: Work) -> None:
    work.put("table", [found])
    work.show([Grid(found, most=5)], page)
