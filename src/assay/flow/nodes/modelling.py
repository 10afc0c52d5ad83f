"""Nodes that learn a model, use it and judge it."""

import json
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

import assay
from assay.api.result import Result
from assay.flow.node import Job, Kind, Node, Seed
from assay.flow.nodes.preparing import GivenRecipe, Group, NoStratify, Target, Task, TestShare, Time, note_recipe
from assay.flow.places import Places
from assay.flow.work import Work

Cost = Annotated[
    dict[Any, Any] | list[str] | str | None,
    Field(description="The cost of each outcome, as TRUE:PREDICTED=C. Other errors cost 1."),
]
Positive = Annotated[str | bool | None, Field(description="The class that rates and the ROC curve are about.")]
Model = Literal[
    "majority", "oner", "ripper", "irep", "covering", "tree", "forest", "boosting", "linear", "bayes", "knn"
]


class Learner(Node):
    """A node that fits for itself the recipe of the prepare node that it follows."""

    target: Target = None
    recipe: GivenRecipe = None

    family = "Modelling"

    def prepared(self, job: Job, places: Places) -> None:
        note_recipe(self.recipe, job, places)

    def options(self, work: Work) -> dict[str, Any]:
        return self.given() | {"target": work.job.target, "recipe": work.recipe(), "seed": work.job.seed}


class Rules(Learner):
    """Learns readable rules for a target. The model holds its recipe, so it takes rows as they come."""

    method: Literal["ripper", "irep", "covering", "oner"] = Field("ripper", description="The learner.")
    multiclass: Literal["ordered", "pairwise"] = Field("ordered", description="How more than two classes are handled.")
    weights: str | None = Field(None, description="The column that holds each row's weight.")
    cost: Cost = None
    max_conditions: int | None = Field(None, ge=1, description="The most conditions in a rule.")
    max_rules: int | None = Field(None, ge=1, description="The most rules.")
    min_coverage: int | None = Field(None, ge=1, description="The fewest rows that a rule covers.")
    seed: Seed = None

    gives: ClassVar[dict[str, Kind]] = {"model": "model", "table": "table", "report": "report"}

    def run(self, work: Work) -> None:
        data, read = work.data()
        model = assay.rules(data, save=work.path("model"), **self.options(work), **read)
        work.put("table", [model.frame])
        work.show(model.brief(), model.page())

    def caption(self) -> str:
        return self.method


class Predict(Node):
    """Every row, with its prediction, the confidence in it and the rule that decided."""

    family = "Modelling"
    takes: ClassVar[dict[str, Kind | None]] = {"from": "table", "using": "model"}
    gives: ClassVar[dict[str, Kind]] = {"table": "table"}

    def run(self, work: Work) -> None:
        data, read = work.data()
        work.put("table", [assay.predict(work.used, data, **read)], *work.description())
        work.show_table("table")


class Evaluate(Learner):
    """Scores a model on rows that it has not seen. The recipe before it is refitted inside every split."""

    model: Model = Field("tree", description="The model to train in each split.")
    method: Literal["cv", "holdout", "subsample", "bootstrap", "loo"] = Field("cv", description="How to split.")
    folds: int | None = Field(None, description="The number of folds; 10 unless given.")
    repeats: int | None = Field(None, description="1 unless given; 10 for subsample, 50 for bootstrap.")
    test_share: TestShare = None
    no_stratify: NoStratify = False
    group: Group = None
    time: Time = None
    task: Task = None
    positive: Positive = None
    cost: Cost = None
    ablate: bool = Field(False, description="Show what each step of the recipe gains or costs.")
    seed: Seed = None

    gives: ClassVar[dict[str, Kind]] = {"scores": "scores", "predictions": "table", "report": "report"}

    def prepared(self, job: Job, places: Places) -> None:
        from assay.evaluation.plan import Plan

        super().prepared(job, places)
        Plan(self.method, self.folds, self.repeats, self.test_share, self.no_stratify, self.group, self.time)

    def run(self, work: Work) -> None:
        data, read = work.data()
        result = assay.evaluate(data, **self.options(work), **read)
        work.put("predictions", [result.predictions])
        _put_scores(result, work)

    def caption(self) -> str:
        return f"{self.model}, {self.method}"


class Metrics(Node):
    """Scores predictions that are in a table."""

    truth: str = Field(description="The column of true values.")
    predicted: str = Field("prediction", description="The column of predicted classes or numbers.")
    score: str | None = Field(None, description="The column of the positive class's probability.")
    positive: Positive = None
    cost: Cost = None
    task: Task = None

    family = "Modelling"
    gives: ClassVar[dict[str, Kind]] = {"scores": "scores", "report": "report"}

    def run(self, work: Work) -> None:
        data, read = work.data()
        _put_scores(assay.metrics(data, predicted=self.predicted, **self.given("predicted"), **read), work)

    def caption(self) -> str:
        return self.truth


def _put_scores(result: Result, work: Work) -> None:
    from assay.report.html import jsonable

    work.path("scores").write_text(json.dumps(jsonable(result.to_json()), ensure_ascii=False, indent=1), "utf-8")
    work.show(result.brief(), result.page())
