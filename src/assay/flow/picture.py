"""A flow as SVG, in light and dark. It holds no script, and all of the user's text is escaped."""

from collections.abc import Mapping
from html import escape
from itertools import pairwise

from assay.flow.graph import Graph
from assay.flow.layout import Cell, laid_out
from assay.flow.nodes import NODES
from assay.flow.runner import Status

_WIDTH, _HEIGHT, _COLUMN, _ROW, _MARGIN = 150, 48, 192, 62, 8
_COLOURS = {"Input": "#64748b", "Preparing": "#2f7ed8", "Modelling": "#9b59d0", "Mining": "#d9822b"}
_COLOURS |= {"Describing": "#14a39a", "Output": "#3f9d55"}
_MARKS = {"ran": "✓", "unchanged": "✓", "to run": "○", "faulty": "!"}
_STYLE = """
.flow{--paper:#fff;--ink:#1c2430;--faint:#5b6675;--line:#98a2b0;--good:#1e7d3a;--bad:#c62828;font-family:sans-serif}
@media(prefers-color-scheme:dark){
.flow{--paper:#1f252e;--ink:#e8ecf1;--faint:#a3adba;--line:#6b7686;--good:#6fcf8a;--bad:#ff8a80}}
.flow .link{fill:none;stroke:var(--line);stroke-width:1.5}.flow .using{stroke-dasharray:5 4}
.flow .head{fill:var(--line)}.flow .box{fill:var(--paper);stroke:var(--line)}
.flow text{fill:var(--faint);font-size:11px}.flow .name{fill:var(--ink);font-size:13px;font-weight:600}
.flow .mark{font-size:13px;font-weight:700}.flow .ran .mark{fill:var(--good)}
.flow .faulty .box{stroke:var(--bad);stroke-width:2}.flow .faulty .mark{fill:var(--bad)}
.flow .port{font-size:10px}
"""


def picture(graph: Graph, statuses: Mapping[str, Status], selected: str | None = None) -> str:
    """Each node, faulty or not, is a group with its name in `data-node`. With `selected`, they are buttons."""
    inputs = [(key, ref, name) for name in graph.entries for key, ref in graph.inputs(name)]
    cells, routes = laid_out(graph.order, [(ref.node, name) for _, ref, name in inputs])
    passed = [*cells.values(), *(cell for route in routes for cell in route)] or [(0, 0.5)]
    width = max(column for column, _ in passed) * _COLUMN + _WIDTH + 2 * _MARGIN
    height = (max(row for _, row in passed) + 0.5) * _ROW + 2 * _MARGIN
    parts = [_link(route, key, ref.port) for route, (key, ref, _) in zip(routes, inputs, strict=True)]
    parts += [_node(graph, name, cell, statuses.get(name), selected) for name, cell in cells.items()]
    size = f'width="{width}" height="{height:.0f}" viewBox="0 0 {width} {height:.0f}" style="--width:{width}px"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" class="flow" {size}><style>{_STYLE}</style>{"".join(parts)}</svg>'


def _at(cell: Cell) -> tuple[float, float]:
    """The middle of a cell's left side."""
    return cell[0] * _COLUMN + _MARGIN, round(cell[1] * _ROW + _MARGIN, 1)


def _link(route: list[Cell], key: str, port: str) -> str:
    points = [_at(cell) for cell in route]
    (x, y), bend = points[-1], (_COLUMN - _WIDTH) / 2
    curves = [
        f"H{x0 + _WIDTH}C{x0 + _WIDTH + bend} {y0} {x1 - bend - 5} {y1} {x1 - 5} {y1}"
        for (x0, y0), (x1, y1) in pairwise(points)
    ]
    line = f'<path class="link {key}" d="M{points[0][0] + _WIDTH} {points[0][1]}{"".join(curves)}"/>'
    beside = y + (14 if y > points[-2][1] else -7)
    label = f'<text class="port" x="{x - 5}" y="{beside}" text-anchor="end">{_cut(port, 7)}</text>'
    return f'{line}<path class="head" d="M{x} {y}l-7 -4v8z"/>{label if port else ""}'


def _node(graph: Graph, name: str, cell: Cell, status: Status | None, selected: str | None) -> str:
    (x, y), entry, job = _at(cell), graph.entries[name], graph.jobs.get(name)
    named = str(entry.get("node", "")) if isinstance(entry, Mapping) else ""
    colour = _COLOURS[NODES[named].family if named in NODES else "Input"]
    caption = " · ".join(filter(None, [named, job.node.caption() if job else ""]))
    state = "faulty" if name in graph.problems else status.state if status else ""
    said = graph.problems.get(name) or ", ".join(filter(None, [status.state, status.why] if status else []))
    button = f'role="button" tabindex="0" aria-pressed="{str(name == selected).lower()}" ' * (selected is not None)
    return (
        f'<g class="node {state.replace(" ", "-")}" data-node="{escape(name)}" {button}'
        f'transform="translate({x} {y - _HEIGHT / 2:.1f})"><title>{_cut(f"{name}: {caption}. {said}", 600)}</title>'
        f'<rect class="box" width="{_WIDTH}" height="{_HEIGHT}" rx="6"/>'
        f'<rect x="5" y="8" width="3" height="{_HEIGHT - 16}" rx="1.5" fill="{colour}"/>'
        f'<text class="name" x="14" y="20">{_cut(name, 15)}</text><text x="14" y="37">{_cut(caption, 22)}</text>'
        f'<text class="mark" x="{_WIDTH - 7}" y="19" text-anchor="end">{_MARKS.get(state, "")}</text></g>'
    )


def _cut(text: str, most: int) -> str:
    text = "".join(sign if sign.isprintable() else " " for sign in text)
    return escape(text if len(text) <= most else f"{text[: most - 1]}…")
