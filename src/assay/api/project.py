"""`project`: a table's rows as points in two or three dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

import polars as pl

from assay.algorithms.threads import cores
from assay.api.inputs import parsed, read_table
from assay.api.outputs import Output, deliver
from assay.api.result import Result
from assay.core.errors import AssayError, UsageError, import_extra
from assay.core.names import ROW, unique_name
from assay.core.progress import task
from assay.core.schema import Schema
from assay.core.selectors import NUMBERS, NUMBERS_AND_LABELS, resolve
from assay.core.stored import Array
from assay.core.wording import count, listing
from assay.engines.local import LocalTable
from assay.io import Data, ReadKeywords
from assay.io.database.address import shown
from assay.io.sources import check_output
from assay.report.blocks import Block, Page
from assay.report.projection import View, brief_blocks, page_blocks
from assay.steps.design import design

_TSNE_ROWS = 5_000
_TSNE_INPUTS = 50
_TSNE_ROUNDS = 750
"""openTSNE's default."""
_MOST_INPUTS = 10_000


@dataclass(frozen=True, repr=False)
class Projection(Result):
    """Rows as points. `frame` has each row's number in the source, its coordinates, and the colour column."""

    view: View

    @property
    def frame(self) -> pl.DataFrame:
        return self.view.frame

    def brief(self) -> list[Block]:
        return brief_blocks(self.view)

    def page(self) -> Page:
        return Page(f"{self.view.title} of {self.view.source}", self.view.summary, page_blocks(self.view))

    def to_json(self) -> dict[str, Any]:
        view = self.view
        where = {"data": view.frame} if view.output is None else {"output": view.output}
        found = {"variance": view.shares, "loadings": view.loadings.tolist()} if view.method == "pca" else {}
        return (
            {"method": view.method, "rows": view.frame.height, "inputs": view.inputs, "notes": view.notes}
            | found
            | where
        )


def project(
    data: Data,
    output: Output = None,
    *,
    method: Literal["pca", "tsne"] = "pca",
    dimensions: int = 2,
    colour: str | None = None,
    columns: Sequence[str] = (),
    perplexity: float = 30,
    max_rows: int | None = None,
    report: str | PathLike[str] | None = None,
    seed: int = 0,
    **read: Unpack[ReadKeywords],
) -> Projection:
    """Draw the rows in two or three dimensions, from their standardized numbers, by PCA or t-SNE.

    >>> view = project(pl.DataFrame({"a": [1, 2, 3], "b": [2, 4, 7], "kind": ["x", "x", "y"]}), colour="kind")
    >>> view.frame.columns
    ['row', 'pc1', 'pc2', 'kind']
    """
    import numpy as np

    from assay.algorithms.components import principal_axes

    if method not in ("pca", "tsne") or dimensions not in (2, 3):
        raise UsageError("the method is pca or tsne, and there are 2 or 3 dimensions.")
    if not perplexity >= 1 or (max_rows is not None and max_rows < 10):
        raise UsageError("the perplexity must be at least 1, and --max-rows at least 10.")
    if report is not None:
        check_output(Path(report), [data])
    loaded = read_table(data, read)
    frame, schema = parsed(loaded, seed=seed)
    colour = None if colour is None else schema.find(colour)
    table = LocalTable.of(frame.with_columns(loaded.numbered[ROW]), schema, seed)
    chosen = _inputs(table, [columns] if isinstance(columns, str) else list(columns), colour, dimensions)
    rows = table.sample(max_rows or (_TSNE_ROWS if method == "tsne" else table.height))
    inputs = design(rows, schema, chosen)
    _check_size(schema, rows.height, inputs.names, dimensions)
    values = inputs.values - inputs.values.mean(axis=0)
    shares, loadings = principal_axes(values.T @ values)
    if method == "pca":
        points = values @ loadings[:dimensions].T
    else:
        points = _tsne(np.ascontiguousarray(values @ loadings[:_TSNE_INPUTS].T), dimensions, perplexity, seed)

    taken = [colour] if colour else []
    axes = [unique_name(f"{'pc' if method == 'pca' else 'tsne'}{axis + 1}", taken) for axis in range(dimensions)]
    result = pl.DataFrame(
        [rows[ROW].alias(unique_name("row", taken)), *map(pl.Series, axes, points.T), *(rows[name] for name in taken)]
    )
    notes = [note.replace("Learned from", "This is") for note in table.notes]
    if gaps := sum(rows[name].null_count() for name in chosen if schema[name].kind == "numeric"):
        notes.append(f"{count(gaps, 'missing number')} counted as their column's median.")
    if unused := [c.name for c in schema.features if c.name not in (*chosen, colour) and not columns]:
        notes.append(f"Not used: {listing(unused, 5)}. Name columns with --columns to choose others.")
    view = View(
        method=method,
        source=loaded.reading.source,
        frame=deliver(result, output, data, loaded),
        dimensions=dimensions,
        inputs=inputs.names,
        shares=shares[:dimensions].tolist(),
        loadings=loadings[:dimensions],
        notes=notes,
        output=None if output is None else shown(output),
    )
    if report is not None:
        Projection(view).save_report(report)
    return Projection(view)


def _inputs(table: LocalTable, named: list[str], colour: str | None, dimensions: int) -> list[str]:
    """The named columns; or the numbers, and the labels too if numbers alone are too few."""
    if named:
        return resolve(named, NUMBERS_AND_LABELS, table.schema)
    numbers = [name for name in resolve(None, NUMBERS, table.schema) if name != colour]
    if sum(moments.std > 0 for moments in table.moments(numbers).values()) >= dimensions:
        return numbers
    return [name for name in resolve(None, NUMBERS_AND_LABELS, table.schema) if name != colour]


def _check_size(schema: Schema, rows: int, inputs: list[str], dimensions: int) -> None:
    if rows < 3 or len(inputs) < dimensions:
        raise AssayError(
            f"{schema.source}: a {dimensions}-D view needs 3 rows and {dimensions} columns that vary, and there are "
            f"{count(rows, 'row')} and {count(len(inputs), 'such column')}. Name more with --columns."
        )
    if len(inputs) > _MOST_INPUTS:
        raise AssayError(f"{schema.source}: a view takes up to {_MOST_INPUTS:,} columns. Name some with --columns.")


def _tsne(values: Array, dimensions: int, perplexity: float, seed: int) -> Array:
    import numpy as np

    library = import_extra("openTSNE", "tsne")
    with task("Placing rows", _TSNE_ROUNDS) as advance:
        tsne = library.TSNE(
            dimensions,
            perplexity=min(perplexity, (len(values) - 1) / 3),
            # Interpolation on a grid is faster for many rows, but works in two dimensions only.
            negative_gradient_method="fft" if dimensions == 2 and len(values) > 10_000 else "bh",
            neighbors="exact" if len(values) <= 20_000 else "auto",
            n_jobs=cores() if len(values) > 1_000 else 1,
            random_state=seed % 2**32,
            callbacks=lambda *_: advance(50),
            callbacks_every_iters=50,
        )
        return np.array(tsne.fit(values))
