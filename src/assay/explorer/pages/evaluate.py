"""How well a model predicts unseen rows. It gets the raw table and the recipe, which is fitted anew in each split."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, Field

from assay.api.evaluate import Evaluation, evaluate
from assay.core.names import plain
from assay.core.selectors import Name
from assay.core.wording import show
from assay.evaluation.learners import ALL_MODELS
from assay.evaluation.plan import MOST_REPEATS, USED_BY, Method
from assay.explorer.desk import Desk
from assay.explorer.parts.analysis import Analysis, Costs, classes
from assay.explorer.parts.blocks import show_blocks, show_chart
from assay.explorer.parts.layout import box, message
from assay.explorer.parts.rows import export_button
from assay.recipe.recipe import Recipe
from assay.report.blocks import Chart, Page, Section, Text


class Splits(BaseModel):
    method: Method = Field("cv", title="Splits", description="cv: cross-validation. loo: leave one out.")
    folds: int | None = Field(10, ge=2)
    test_share: float | None = Field(None, gt=0, lt=1, description="A third, if empty.")
    repeats: int | None = Field(None, ge=1, le=MOST_REPEATS)


class _Model(BaseModel):
    model: str = "tree"
    recipe: Literal["this recipe", "advisor", "none"] = Field(
        "this recipe", title="Prepared by", description="It is fitted on each split's training rows alone."
    )


class Options(Splits, _Model):
    group: Name | None = Field(None, description="Rows with one value stay in one split.")
    time: Name | None = Field(None, description="Train on earlier rows, and test on later.")
    positive: str | None = Field(None, title="Positive class")
    cost: Costs = []
    ablate: bool = Field(False, title="Measure what each step gains")


def unused_by_method(values: dict[str, Any]) -> list[str]:
    return [name for name, methods in USED_BY.items() if values.get("method", "cv") not in methods]


def build(desk: Desk) -> None:
    def work(options: dict[str, Any]) -> Callable[[], Any]:
        bench = desk.bench
        options["recipe"] = {"this recipe": bench.recipe, "advisor": None, "none": Recipe()}[options["recipe"]]

        def score() -> tuple[Evaluation, Page]:
            result = evaluate(bench.loaded, target=bench.recipe.target, **options)
            return result, result.page()

        return score

    def draw(found: tuple[Evaluation, Page]) -> None:
        result, report = found

        def pick(point: dict[str, Any]) -> None:
            truth = list(result.confusion)[point["y"]]
            predicted = list(result.confusion[truth])[point["x"]]
            page.rows.open(f"{show(truth)} predicted as {show(predicted)}", lambda: result.confused(truth, predicted))

        loose = [block for block in page.unsaid(report.blocks) if not isinstance(block, Section)]
        notes = [block for block in loose if isinstance(block, Text) and block.tone == "muted"]
        show_blocks([block for block in loose if block not in notes])
        charts = [chart for part in report.blocks if isinstance(part, Section) and part.tiled for chart in part.blocks]
        with box("line"):
            message("Click a cell of the confusion matrix to see its rows." * bool(offered)).classes("grow")
            export_button(desk, result.predictions, "predictions.csv", "Export predictions")
            page.report_button(lambda: report)
        with box("tiles pairs"):
            for chart in charts:
                assert isinstance(chart, Chart)
                show_chart(chart, click=pick if chart.figure["data"][0]["type"] == "heatmap" else None)
        show_blocks([*notes, *(block for block in report.blocks if isinstance(block, Section) and not block.tiled)])

    offered, raw = classes(desk.bench), list(map(plain, desk.bench.loaded.schema.names))
    page = Analysis(desk, "evaluate", "How well a model predicts rows that neither it nor the recipe has seen.")
    page.form(
        Options,
        choices={"model": ALL_MODELS, "positive": offered, "group": raw, "time": raw},
        unused=lambda values: unused_by_method(values) + ["positive", "cost"] * (not offered),
    )
    page.action("Evaluate", "fact_check", work, draw, target="any")
