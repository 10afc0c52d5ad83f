"""Subgroups in which the target stands out."""

from collections.abc import Callable
from typing import Any

import polars as pl
from pydantic import BaseModel, Field

from assay.api.subgroups import rows_in, subgroups
from assay.core.selectors import Names
from assay.explorer.desk import Desk
from assay.explorer.parts.analysis import Analysis, classes
from assay.explorer.parts.rows import export_button, show_findings
from assay.mining.subgroups import Direction, Quality
from assay.report.blocks import Page
from assay.report.subgroups import subgroups_page

_SAME_IN_EVERY_ROW = ("overall", "target", "search")


class Options(BaseModel):
    value: str | None = Field(None, title="Class", description='If empty: "yes", or else the rarest class.')
    direction: Direction = Field("high", description="Look for a high or a low rate or mean.")
    depth: int = Field(3, ge=1, title="Most conditions")
    top: int = Field(10, ge=1, title="Subgroups to find")
    quality: Quality = Field("wracc", description="wracc favours large subgroups, and lift extreme ones.")
    overlap: float = Field(0.5, ge=0, le=1, title="Most overlap", description="Between two results. 1 allows any.")
    min_size: int | None = Field(None, ge=1, title="Fewest rows")
    exclude: Names = Field([], title="Leave out")


def build(desk: Desk) -> None:
    def work(options: dict[str, Any]) -> Callable[[], Any]:
        bench = desk.bench

        def find() -> tuple[pl.DataFrame, Page]:
            found = subgroups(bench.prepared, target=bench.table.schema.required_target().name, **options)
            return found, subgroups_page(found, bench.loaded.reading.source)

        return find

    def draw(result: tuple[pl.DataFrame, Page]) -> None:
        (found, report), bench = result, desk.bench

        def pick(place: int) -> None:
            description, target = found["description"][place], bench.table.schema.required_target().name
            page.rows.open(description, lambda: rows_in(bench.prepared, description, target=target))

        def tools() -> None:
            export_button(desk, found, "subgroups.csv")
            page.report_button(lambda: report)

        show_findings(report.blocks, found.drop(_SAME_IN_EVERY_ROW, strict=False), pick, tools)

    offered = classes(desk.bench)
    page = Analysis(desk, "subgroups", "Where in the table the target is unusually high or low.")
    page.form(Options, choices={"value": offered}, unused=lambda _: [] if offered else ["value"])
    page.action("Find subgroups", "workspaces", work, draw, target="any")
