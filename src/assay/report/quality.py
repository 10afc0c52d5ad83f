"""The six quality scores."""

from collections.abc import Sequence

import polars as pl

from assay.core.wording import percent
from assay.profiling.quality import Score
from assay.report.blocks import Block, Grid, Section, Text


def score_grid(scores: Sequence[Score], after: str) -> Grid:
    """`after` heads the column of scores after cleaning."""

    def shown(share: float | None) -> str:
        return "" if share is None else percent(share)

    rows = [(score.dimension, shown(score.before), shown(score.after), score.evidence) for score in scores]
    return Grid(pl.DataFrame(rows, ["dimension", "as read", after, "evidence"], orient="row"))


def score_blocks(scores: Sequence[Score], after: str) -> list[Block]:
    """The scores, and under them the findings that each one counts."""
    traced = [
        Section(
            f"Findings behind {score.dimension}",
            [Text(f.message, lead=f"{f.status}:") for f in score.findings],
            folded=True,
        )
        for score in scores
    ]
    return [
        Text("Each score is the share of cells with no known fault of its kind.", "muted"),
        score_grid(scores, after),
        *traced,
    ]
