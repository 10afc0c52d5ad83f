"""project."""

from typing import Annotated, Any, Literal

from typer import Option

import assay
from assay.cli.app import command
from assay.cli.options import File, Output, Report, Seed


@command
def project(
    file: File,
    output: Output = None,
    method: Annotated[
        Literal["pca", "tsne"], Option(help="pca keeps the large distances; tsne keeps each row's neighbours.")
    ] = "pca",
    dimensions: Annotated[int, Option(min=2, max=3, help="2 or 3.")] = 2,
    colour: Annotated[str | None, Option("--colour", "--color", metavar="COL", help="Colour by this column.")] = None,
    columns: Annotated[
        list[str] | None, Option(metavar="COL", help="Use this column; repeat it. Without it, all the numbers.")
    ] = None,
    perplexity: Annotated[float, Option(min=1, help="About how many neighbours t-SNE keeps near each row.")] = 30,
    max_rows: Annotated[int | None, Option(min=10, help="Sample this many rows; for t-SNE, 5,000 by default.")] = None,
    report: Report = None,
    seed: Seed = 0,
    **read: Any,
) -> Any:
    """Draw the rows as points in two or three dimensions, by PCA or t-SNE."""
    return assay.project(
        file,
        output,
        method=method,
        dimensions=dimensions,
        report=report,
        seed=seed,
        colour=colour,
        columns=columns or (),
        perplexity=perplexity,
        max_rows=max_rows,
        **read,
    )
