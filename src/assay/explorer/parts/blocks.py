"""Report blocks and Plotly figures on a page."""

from collections.abc import Callable, Sequence
from typing import Any

from nicegui import ui

from assay.core.names import plain
from assay.explorer.parts.grid import DataGrid
from assay.explorer.parts.layout import box, code, heading
from assay.report.blocks import Block, Chart, Code, Figures, Grid, Section, Text
from assay.report.html import jsonable

# Plotly's own event holds the whole trace, which can be more than the socket takes.
_POINT = """(event) => {
  const { curveNumber, pointNumber, x, y, customdata } = event.points[0];
  emit({ curveNumber, pointNumber, x, y, customdata });
}"""


class _Plot(ui.plotly, component="chart.js"):
    pass


def show_blocks(blocks: Sequence[Block]) -> None:
    """Draw blocks in the current container."""
    for block in blocks:
        match block:
            case Text():
                with box("text " + (block.tone if block.tone in ("plain", "muted") else f"message {block.tone}")):
                    if block.lead:
                        ui.label(plain(block.lead) + " ").classes("lead")
                    ui.label(plain(block.text))
            case Code():
                code(block.text)
            case Figures():
                with box("figures"):
                    for name, value in block.values.items():
                        with box():
                            ui.label(plain(value)).classes("value")
                            ui.label(plain(name)).classes("muted")
            case Grid():
                with box("figure"):
                    _caption(block.caption)
                    DataGrid(block.frame, size=min(block.most, 50))
            case Chart():
                show_chart(block)
            case Section(blocks=[_, *_]):
                _section(block)


def _caption(text: str) -> None:
    if text:
        ui.label(plain(text)).classes("caption")


def _section(section: Section) -> None:
    def fill() -> None:
        if not inside.default_slot.children:
            with inside:
                show_blocks(section.blocks)

    with ui.expansion(plain(section.title), on_value_change=fill).props("dense") if section.folded else box("section"):
        if section.title and not section.folded:
            heading(section.title)
        inside = box("tiles" if section.tiled else "stack tight")
    if not section.folded:
        fill()


def figure_of(chart: Chart, *, tools: bool = False) -> dict[str, Any]:
    config = {"displayModeBar": "hover" if tools else False, "displaylogo": False, "showSendToCloud": False}
    return {**jsonable(dict(chart.figure)), "config": config}


def show_chart(
    chart: Chart, *, click: Callable[[dict[str, Any]], object] | None = None, tools: bool = False
) -> ui.plotly:
    """A chart; `tools` adds Plotly's zoom buttons. `click` gets curveNumber, pointNumber, x, y and customdata."""
    with box("figure"):
        _caption(chart.title)
        plot = _Plot(figure_of(chart, tools=tools)).classes("chart").style(f"height: {chart.height}px")
    plot.props.update({"role": "img", "aria-label": chart.title or "Chart"})
    return plot.on("plotly_click", lambda event: click(event.args), js_handler=_POINT) if click else plot
