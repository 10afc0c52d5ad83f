"""Nodes that make one table from others."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

import assay
from assay.api.outcome import Outcome
from assay.core.errors import AssayError, located
from assay.flow.node import Job, Kind, MemoryLimit, Node, Seed, Texts
from assay.flow.places import Places, Reads
from assay.flow.work import Work
from assay.recipe.recipe import Goal, Recipe
from assay.recipe.storage import RECIPE

Target = Annotated[str | None, Field(description="The column to predict.")]
Task = Annotated[Literal["classes", "numbers"] | None, Field(description="What the target holds; found unless given.")]
TestShare = Annotated[float | None, Field(gt=0, lt=1, description="The share that is tested; a third unless given.")]
NoStratify = Annotated[bool, Field(description="Do not give each split the table's mix of classes.")]
Group = Annotated[str | None, Field(description="Keep the rows of each value of this column on one side.")]
Time = Annotated[str | None, Field(description="Train on the past and test on what follows, by this column.")]
GivenRecipe = Annotated[
    str | list[Any] | dict[str, Any] | None,
    Field(description="A recipe file, or its steps. Without it, the advisor proposes."),
]
_ACCOUNT: dict[str, Kind] = {"changes": "table", "rejects": "table", "report": "report"}


def note_recipe(written: Any, job: Job, places: Places) -> None:
    """Note a recipe in a job, with the files that it names."""
    if written is None:
        return
    if isinstance(written, str):
        path = places.path(written)
        job.reads += Reads.file(path := path / RECIPE if path.is_dir() else path) + Reads(parsed=(path,))
        recipe = Recipe.of(path)
    else:
        recipe = Recipe.of(written)
    with located(written if isinstance(written, str) else "recipe"):
        recipe = replace(recipe, steps=[places.rebased(step) if step.enabled else step for step in recipe.steps])
        job.reads += Reads.steps(recipe.steps, places)
    job.recipes, job.target = [recipe], job.target or recipe.target


class Integrate(Node):
    """Matches the columns and the entities of two or more tables, and merges them. The first sets the grain."""

    key: Texts = Field([], description="Columns that identify an entity; found unless given.")
    plan: str | dict[str, Any] | None = Field(None, description="A plan file, to use instead of proposing one.")
    policy: Literal["priority", "vote", "newest", "mean"] | None = Field(None, description="What settles a conflict.")
    seed: Seed = None

    family = "Preparing"
    many = True
    gives: ClassVar[dict[str, Kind]] = {
        **dict.fromkeys(("table", "conflicts", "unmatched", "links", "provenance"), "table"),
        "plan": "plan",
        "report": "report",
    }

    def prepared(self, job: Job, places: Places) -> None:
        if self.plan is not None:
            from assay.integration.plan import Plan, plan_file

            if isinstance(self.plan, str):
                job.reads = Reads.file(plan_file(places.path(self.plan)))
            if len((plan := Plan.of(self._plan(job))).sources) != len(job.links["from"]):
                raise AssayError(
                    f"the plan is for {len(plan.sources)} tables, and `from` has {len(job.links['from'])}."
                )

    def _plan(self, job: Job) -> Any:
        return job.reads.files[0] if isinstance(self.plan, str) else self.plan

    def run(self, work: Work) -> None:
        tables = {work.label(ref): work.loaded(ref) for ref in work.job.needs["from"]}
        merge = assay.integrate(tables, plan=self._plan(work.job), seed=work.job.seed, **self.given("plan"))
        work.put("table", [merge.frame])
        for port in ("conflicts", "unmatched", "links", "provenance"):
            work.put(port, [getattr(merge, port)])
        merge.plan.save(work.path("plan"))
        work.show(merge.brief(), merge.page())


class Sample(Node):
    """A sample of rows, or of keys with all their rows."""

    fraction: float | None = Field(None, description="The share of rows, or of keys, to take.")
    size: int | None = Field(None, description="The number of rows to take; with a key, at most.")
    key: Texts = Field([], description="Take all rows of a key or none.")
    stratify: Texts = Field([], description="Give each value of these columns its share of the rows.")
    memory_limit: MemoryLimit = None
    seed: Seed = None

    family = "Preparing"
    gives: ClassVar[dict[str, Kind]] = {"table": "table"}

    def prepared(self, job: Job, places: Places) -> None:
        from assay.sampling.methods import Design

        Design(**self.given("memory_limit"))

    def run(self, work: Work) -> None:
        data, read = work.file()
        assay.sample(data, work.path("table"), seed=work.job.seed, **self.given(), **read)
        work.describe("table", *work.description())
        work.show_table("table")

    def caption(self) -> str:
        return f"{self.size:,} rows" if self.size else f"{(self.fraction or 0) * 100:g}%"


class Split(Node):
    """Holds rows out for testing. For cross-validation use evaluate, which makes its own splits."""

    target: Target = None
    test_share: TestShare = None
    no_stratify: NoStratify = False
    group: Group = None
    time: Time = None
    task: Task = None
    seed: Seed = None

    family = "Preparing"
    gives: ClassVar[dict[str, Kind]] = {"train": "table", "test": "table"}

    def run(self, work: Work) -> None:
        loaded = work.loaded()
        splits = assay.split(loaded, seed=work.job.seed, **self.given())
        for port, frame in zip(self.gives, splits[0], strict=True):
            work.put(port, [frame], loaded.schema, loaded.reading.conventions)
        work.show(splits.brief())


class Prepare(Node):
    """Fits a recipe, given or proposed, and gives the prepared table."""

    target: Target = None
    goal: Goal | None = Field(None, description="clean is for people; model, the default with a target, is numeric.")
    recipe: GivenRecipe = None
    keep: Texts = Field([], description="Id columns to keep in a table for a model.")
    memory_limit: MemoryLimit = None
    seed: Seed = None

    family = "Preparing"
    gives: ClassVar[dict[str, Kind]] = {"table": "table", "recipe": "recipe", **_ACCOUNT}

    def prepared(self, job: Job, places: Places) -> None:
        note_recipe(self.recipe, job, places)

    def run(self, work: Work) -> None:
        data, read = work.data()
        outcome = assay.prepare(data, recipe=work.recipe(), seed=work.job.seed, **self.given("recipe"), **read)
        outcome.fitted.save(work.path("recipe"))
        _put_outcome(outcome, work)

    def caption(self) -> str:
        if self.recipe is None:
            return f"goal {self.goal or ('model' if self.target else 'clean')}"
        return Path(self.recipe).name if isinstance(self.recipe, str) else "own steps"


class Apply(Node):
    """Replays a fitted recipe on other rows."""

    drop_rejects: bool = Field(False, description="Drop the rows that fail a quality step, instead of listing them.")
    memory_limit: MemoryLimit = None

    family = "Preparing"
    takes: ClassVar[dict[str, Kind | None]] = {"from": "table", "using": "recipe"}
    gives: ClassVar[dict[str, Kind]] = {"table": "table", **_ACCOUNT}

    def run(self, work: Work) -> None:
        data, read = work.data()
        _put_outcome(assay.apply(work.used, data, **self.given(), **read), work)


def _put_outcome(outcome: Outcome, work: Work) -> None:
    applied = outcome.applied
    work.put("table", applied.table.batches(), applied.schema, applied.reading.conventions)
    work.put("changes", applied.log.change_frames())
    work.put("rejects", applied.reject_frames())
    work.show(outcome.brief(), outcome.page())
