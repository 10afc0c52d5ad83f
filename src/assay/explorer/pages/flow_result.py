"""What one node of a flow gave when it last ran."""

from functools import partial
from pathlib import Path

import polars as pl
from nicegui import ui

from assay.core.names import guard
from assay.explorer.pages.flow_draft import MOST_ROWS, Known, stored
from assay.explorer.parts.blocks import show_blocks
from assay.explorer.parts.grid import DataGrid
from assay.explorer.parts.layout import box, code, message
from assay.flow.node import Kind, Ref
from assay.flow.nodes.output import Output
from assay.flow.pages import blocks_from
from assay.flow.result import opened
from assay.flow.store import Store
from assay.io.documents import read_text
from assay.recipe.storage import RECIPE


def show_node(known: Known, name: str) -> None:
    graph, status = known.graph, known.statuses.get(name)
    if name in graph.problems:
        problem = graph.problems[name]
        message(problem[:1].upper() + problem[1:] if problem.split()[0].isalpha() else problem, "error")
        return
    if (job := graph.jobs.get(name)) is None:
        message("It waits for a node before it, which is marked in red.")
        return
    if name in known.previews:
        message("The first rows, as they are written.")
        DataGrid(guard(known.previews[name]))
        return
    if (record := Store(graph).last(name)) is None:
        message("It has not run yet.")
        return
    if status is None or status.state == "to run":
        message(f"This is from an earlier run. It runs again{f': {status.why}' if status else ''}.", "warning")
    elif isinstance(job.node, Output):
        message(f"Wrote {job.node.file}", "good")

    def summary() -> None:
        if record.warnings:
            message("\n".join(record.warnings), "warning")
        for remark in job.remarks:
            message(remark)
        show_blocks(blocks_from(record.brief))

    views = {"Summary": summary} | {
        port.capitalize(): partial(_show_file, path, kind)
        for port, kind in job.node.gives.items()
        if kind not in ("model", "scores") and (path := stored(graph, Ref(name, port)))
    }

    def draw(view: str) -> None:
        with panel.clear():
            views[view]()

    if len(views) > 1:
        with ui.tabs().props("dense no-caps align=left") as tabs:
            for view in views:
                ui.tab(view)
        tabs.set_value("Summary")
        tabs.on_value_change(lambda event: draw(str(event.value)))
    panel = box("stack tight")
    draw("Summary")


def _show_file(path: Path, kind: Kind) -> None:
    if kind == "table":
        first = pl.scan_parquet(path, glob=False).head(MOST_ROWS + 1).collect()
        if first.height > MOST_ROWS:
            message(f"The first {MOST_ROWS:,} rows. An output node writes them all.")
        DataGrid(guard(first.head(MOST_ROWS)))
    elif kind == "report":
        show_blocks(opened(path, kind).blocks)
    else:
        code(read_text(path / RECIPE if kind == "recipe" else path))
