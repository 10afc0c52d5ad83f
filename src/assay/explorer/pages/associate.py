"""Association rules and frequent itemsets."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import polars as pl
from pydantic import BaseModel, Field

from assay.api.associations import associations, itemsets, rows_with
from assay.core.errors import AssayError, warn
from assay.core.selectors import Name, Names
from assay.explorer.desk import Desk
from assay.explorer.parts.analysis import Analysis
from assay.explorer.parts.rows import export_button, show_findings
from assay.io import Loaded
from assay.io.reading import source_name
from assay.mining.associations import RuleMeasure
from assay.report.associations import itemsets_page, rules_page
from assay.report.blocks import Page, cell_text

_TABLE, _LONG, _LINES = "a row of the table", "rows that share a key", "a line of a file"
_READING = {_TABLE: ("exclude", "absent"), _LONG: ("basket_column", "item_column"), _LINES: ("file",)}
_OF_RULES = ("min_confidence", "min_lift", "consequent", "by", "top", "no_redundant")


class Options(BaseModel):
    find: Literal["rules", "all itemsets", "closed itemsets", "maximal itemsets"] = "rules"
    basket: Literal["a row of the table", "rows that share a key", "a line of a file"] = Field(
        "a row of the table", title="A basket is"
    )
    basket_column: Name | None = Field(None, title="Key of the basket")
    item_column: Name | None = Field(None, title="Item")
    file: str | None = Field(None, json_schema_extra={"format": "path"})
    min_support: float | None = Field(
        None, ge=0, le=1, title="Least support", description="Such as 0.05. If empty, one is found."
    )
    min_confidence: float = Field(0.5, ge=0, le=1, title="Least confidence")
    min_lift: float = Field(1.1, ge=0, title="Least lift")
    consequent: str | None = Field(None, title="Ending in", description="A column, or an item such as plan=Basic.")
    max_length: int | None = Field(3, ge=1, title="Most items")
    by: RuleMeasure = Field("lift", title="Best by")
    top: int = Field(500, ge=1, title="Most rules")
    no_redundant: bool = Field(True, title="Leave out redundant rules")
    exclude: Names = Field([], title="Leave out")
    absent: list[Any] = Field([], title="Values that are no item", examples=["0, no"])


class Found(NamedTuple):
    frame: pl.DataFrame
    report: Page
    rows: Callable[[list[Any]], pl.DataFrame]


def build(desk: Desk) -> None:
    def work(options: dict[str, Any]) -> Callable[[], Found]:
        bench = desk.bench
        return lambda: _mine(bench.prepared, options)

    def draw(found: Found) -> None:
        frame, of_rules = found.frame, "antecedent" in found.frame.columns

        def pick(place: int) -> None:
            sides = frame[["antecedent", "consequent"] if of_rules else ["items"]].row(place)
            page.rows.open(" → ".join(map(cell_text, sides)), lambda: found.rows([i for side in sides for i in side]))

        def tools() -> None:
            export_button(desk, frame, "associations.csv" if of_rules else "itemsets.csv")
            page.report_button(lambda: found.report)

        show_findings(found.report.blocks, frame, pick, tools)

    page = Analysis(desk, "associate", "What occurs together, and what follows from what.")
    page.form(Options, unused=_unused)
    page.action("Find associations", "shopping_basket", work, draw)


def _unused(values: dict[str, Any]) -> list[str]:
    others = [name for basket, names in _READING.items() if basket != values.get("basket", _TABLE) for name in names]
    return [*others, *(() if values.get("find", "rules") == "rules" else _OF_RULES)]


def _mine(table: Loaded, options: dict[str, Any]) -> Found:
    find, basket = options.pop("find"), options.pop("basket")
    reading = {name: options.pop(name) for name in _READING[basket]}
    if needed := [name for name, value in reading.items() if value is None]:
        raise AssayError(f'parameter "{needed[0]}": choose one, to say where the baskets are.')
    data, reading = (reading["file"], {"baskets": True}) if basket == _LINES else (table, reading)
    source = source_name(data) if basket == _LINES else table.reading.source
    options["min_support"] = "auto" if options["min_support"] is None else options["min_support"]
    if find == "rules":
        report = rules_page(found := associations(data, **options, **reading), source)
        if found.height == options["top"]:
            warn(f'These are the best {found.height:,} by {options["by"]}. Raise "Most rules" to see any others.')
    else:
        kind = find.split()[0]
        report = itemsets_page(found := itemsets(data, kind=kind, **options, **reading), source, kind)
    return Found(found, report, lambda items: rows_with(data, items, **reading))
