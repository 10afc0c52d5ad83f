"""evaluate, metrics, split and experiment."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

import assay
from assay.cli.app import command
from assay.cli.options import File, RecipeFile, Report, Seed, Target

_SPLITTING = "Splitting"
Method = Literal["cv", "holdout", "subsample", "bootstrap", "loo"]
_METHODS = "cv: k folds. holdout: one split. subsample: repeated holdout. bootstrap: .632. loo: leave one out."
Model = Literal[
    "majority", "oner", "ripper", "irep", "covering", "tree", "forest", "boosting", "linear", "bayes", "knn"
]


def _splitting(text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel=_SPLITTING)


Folds = Annotated[int | None, _splitting("The number of folds; 10 unless given.", metavar="K")]
Repeats = Annotated[int | None, _splitting("1 unless given; 10 for subsample, 50 for bootstrap.", metavar="N")]
TestShare = Annotated[float | None, _splitting("The share that a holdout tests; a third unless given.", metavar="F")]
NoStratify = Annotated[bool, _splitting("Do not give each split the table's mix of classes.", "--no-stratify")]
Group = Annotated[str | None, _splitting("Keep the rows of each entity on one side.", metavar="COL")]
Time = Annotated[str | None, _splitting("Train on the past and test on what follows.", metavar="COL")]
Task = Annotated[
    Literal["classes", "numbers"] | None, Option(help="What the target holds; found from its values unless given.")
]
Positive = Annotated[str | None, Option(metavar="V", help="The class that rates and the ROC curve are about.")]
Cost = Annotated[
    list[str] | None, Option(metavar="TRUE:PREDICTED=C", help="The cost of an outcome. Other errors cost 1.")
]


@command
def evaluate(
    file: File,
    target: Target = None,
    model: Annotated[Model, Option(help="The model to train in each split.")] = "tree",
    recipe: RecipeFile = None,
    method: Annotated[Method, _splitting(_METHODS)] = "cv",
    folds: Folds = None,
    repeats: Repeats = None,
    test_share: TestShare = None,
    no_stratify: NoStratify = False,
    group: Group = None,
    time: Time = None,
    task: Task = None,
    positive: Positive = None,
    cost: Cost = None,
    ablate: Annotated[bool, Option("--ablate", help="Show what each step of the recipe gains or costs.")] = False,
    output: Annotated[str | None, Option("--output", "-o", metavar="OUT", help="Write every test prediction.")] = None,
    report: Report = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Score a recipe and a model on rows that they have not seen, beside the trivial baseline."""
    splitting: dict[str, Any] = {"method": method, "folds": folds, "repeats": repeats, "test_share": test_share}
    splitting |= {"no_stratify": no_stratify, "group": group, "time": time, "seed": seed}
    return assay.evaluate(
        file,
        output,
        target=target,
        model=model,
        recipe=recipe,
        **splitting,
        task=task,
        positive=positive,
        cost=cost,
        ablate=ablate,
        report=report,
        **read,
    )


@command
def metrics(
    file: File,
    truth: Annotated[str, Option(metavar="COL", help="The true values.")],
    predicted: Annotated[str, Option(metavar="COL", help="The predicted classes or numbers.")],
    score: Annotated[
        str | None, Option(metavar="COL", help="The positive class's probability, for ROC and least cost.")
    ] = None,
    positive: Positive = None,
    cost: Cost = None,
    task: Task = None,
    report: Report = None,
    **read: Any,
) -> Any:
    """Score predictions that are already in a table."""
    return assay.metrics(
        file,
        truth=truth,
        predicted=predicted,
        score=score,
        positive=positive,
        cost=cost,
        task=task,
        report=report,
        **read,
    )


@command
def split(
    file: File,
    output: Annotated[str | None, Option("--output", "-o", metavar="FOLDER", help="Write the splits here.")] = None,
    target: Target = None,
    method: Annotated[Method | None, _splitting(f"{_METHODS} Unless given: holdout, or cv with --folds.")] = None,
    folds: Folds = None,
    repeats: Repeats = None,
    test_share: TestShare = None,
    no_stratify: NoStratify = False,
    group: Group = None,
    time: Time = None,
    task: Task = None,
    format: Annotated[str | None, Option(metavar="EXT", help="Such as csv or parquet; FILE's unless given.")] = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Write training and test files: the same splits that evaluate uses."""
    splitting: dict[str, Any] = {"method": method, "folds": folds, "repeats": repeats, "test_share": test_share}
    splitting |= {"no_stratify": no_stratify, "group": group, "time": time, "seed": seed}
    return assay.split(file, output, target=target, task=task, format=format, **splitting, **read)


@command
def experiment(
    design: Annotated[str, Argument(metavar="E.yaml", help="The data sets, recipes and models to compare.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FOLDER", help="Keep results here; E.results unless given.")
    ] = None,
    report: Report = None,
    seed: Annotated[int | None, Option(min=0, help="Fixes all chance; the file's seed, or 0, unless given.")] = None,
) -> Any:
    """Compare recipes and models on shared splits, with significance tests. A rerun resumes."""
    return assay.experiment(design, output, report=report, seed=seed)
