"""The rows behind a result, in a panel under it, and results that can be clicked to get them."""

from collections.abc import Callable, Sequence

import polars as pl

from assay.api.convert import convert
from assay.core.wording import count
from assay.explorer.desk import Desk
from assay.explorer.parts.blocks import show_blocks
from assay.explorer.parts.files import save_file
from assay.explorer.parts.grid import DataGrid
from assay.explorer.parts.layout import box, button, heading, icon_button, message
from assay.explorer.parts.running import JobView
from assay.report.blocks import Block, Figures, Grid, Section, Text


class RowsPanel(JobView):
    """It takes no room until it has rows, and closes when the job `of` starts again."""

    def __init__(self, desk: Desk, of: str) -> None:
        super().__init__(desk, f"{of} rows", self._show_rows)
        self.classes("rows-panel")
        desk.watch(of, self, self.close)

    def open(self, title: str, rows: Callable[[], pl.DataFrame]) -> None:
        self.run(lambda: (title, rows()), "Finding the rows")

    def close(self) -> None:
        self._desk.drop(self._name)

    def _show_rows(self, found: tuple[str, pl.DataFrame]) -> None:
        title, rows = found
        with box("line nowrap"):
            heading(f"{count(rows.height, 'row')}: {title}").classes("grow")
            export_button(self._desk, rows, "rows.csv", "Export rows")
            icon_button("close", "Close the rows", self.close)
        DataGrid(rows).classes("fill" if rows.height > 3 else "")


def export_button(desk: Desk, frame: pl.DataFrame, name: str, text: str = "Export") -> None:
    hint = "The ending sets the format: .csv, .xlsx, .parquet, .jsonl or .arff."
    button(
        text, lambda: save_file(desk, text, name, lambda path: convert(frame, path), hint=hint), "download", quiet=True
    )


def show_findings(
    blocks: Sequence[Block], found: pl.DataFrame, pick: Callable[[int], object], tools: Callable[[], object]
) -> None:
    """A report with its list of results moved up to its summary, as a grid of `found` whose rows can be picked."""
    listing = next((b for b in blocks if isinstance(b, Section) and any(isinstance(g, Grid) for g in b.blocks)), None)
    summary = [b for b in blocks if isinstance(b, Figures) or (isinstance(b, Text) and b.tone != "muted")]
    show_blocks(summary)
    if listing is not None:
        with box("stack tight findings"):
            with box("line"):
                heading(listing.title)
                message("Click one to see its rows, or a column's name to sort.").classes("grow")
                tools()
            DataGrid(found.with_columns(pl.col(pl.Float64).round_sig_figs(4)), pick=lambda position, _: pick(position))
            show_blocks([block for block in listing.blocks if not isinstance(block, Grid)])
    show_blocks([block for block in blocks if not any(block is shown for shown in (listing, *summary))])
