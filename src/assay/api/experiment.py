"""`experiment`: data sets × recipes × models on shared splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from assay.api.outputs import Output
from assay.api.result import Result
from assay.core.errors import AssayError, warn
from assay.evaluation.cells import run_cells
from assay.evaluation.design import FORMAT, Design
from assay.evaluation.standings import Standings
from assay.io import write
from assay.io.atomic import replace_text, replacing
from assay.io.documents import yaml_text
from assay.io.sources import check_output
from assay.report.blocks import Block, Page, Text
from assay.report.evaluation import experiment_blocks, experiment_page


@dataclass(frozen=True, repr=False)
class Experiment(Result):
    """The outcome of an experiment. `report` is where its page was written."""

    compared: Standings
    name: str
    report: Path | None

    @property
    def results(self) -> pl.DataFrame:
        """A row for each data set, recipe and model."""
        return self.compared.results

    @property
    def standings(self) -> pl.DataFrame:
        """Wins, ties and losses, best first."""
        return self.compared.table

    @property
    def comparisons(self) -> pl.DataFrame:
        """The test of every pair of contenders on every data set."""
        return self.compared.comparisons

    def brief(self) -> list[Block]:
        written = [Text(str(self.report), "good", "Report:")] if self.report else []
        return [*experiment_blocks(self.compared), *written]

    def page(self) -> Page:
        return Page("Experiment", self.name, experiment_page(self.compared))

    def to_json(self) -> dict[str, Any]:
        cells = self.compared.cells
        return {
            "results": self.results,
            "standings": self.standings,
            "comparisons": self.comparisons,
            "reused": sum(cell.reused for cell in cells),
            "failed": sum(cell.error is not None for cell in cells),
            "warnings": self.compared.warnings,
            "report": self.report,
        }


def experiment(
    design: Mapping[str, Any] | str | PathLike[str],
    output: Output = None,
    *,
    report: Output = None,
    seed: int | None = None,
) -> Experiment:
    """Run an experiment from its YAML file, or from the same as a dict, whose data may be frames.

    The folder `output` gets results.csv, report.html and each finished cell, from which a rerun resumes. For
    `E.yaml` it is `E.results` unless given; for a dict, nothing is written unless it is given.

    >>> table = pl.DataFrame({"x": range(60), "y": ["low"] * 27 + ["high", "low"] * 3 + ["high"] * 27})
    >>> result = experiment({"data": {"ladder": table}, "target": "y", "models": ["majority", "tree"]})
    >>> result.standings.row(0)
    ('advisor', 'tree', 1, 0, 0)
    """
    checked, file = Design.of(design, seed), None if isinstance(design, Mapping) else Path(design)
    folder = Path(output) if output is not None else file and file.with_suffix(".results")
    table, page = folder and folder / "results.csv", Path(report) if report else folder and folder / "report.html"
    for path in filter(None, (table, page)):
        check_output(path, [file, *(dataset.source for dataset in checked.data.values())])
    standings = Standings(checked, run_cells(checked, folder and folder / "cells"))
    if not any(cell.measured for cell in standings.cells):
        raise AssayError(f"every cell failed. The first: {standings.warnings[0]}")
    for warning in standings.warnings:
        warn(warning)
    result = Experiment(standings, file.name if file else "", page)
    if table:
        with replacing(table) as temporary:
            write(result.results, temporary)
    if page:
        result.save_report(page)
    return result


def save_design(design: Mapping[str, Any], path: str | PathLike[str]) -> None:
    """Write an experiment's document as the file that `experiment` takes. Its paths are relative to that file."""
    replace_text(Path(path), yaml_text({"format": FORMAT, **design}))
