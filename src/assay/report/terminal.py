"""Blocks as terminal text. A user's text is never read as markup or as a control sequence."""

import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text as Styled

from assay.core.names import plain
from assay.core.wording import count
from assay.report.blocks import Block, Code, Figures, Grid, Section, Text, cell_text

_STYLES = {"plain": "", "muted": "dim", "good": "green", "warning": "yellow"}
_NARROWEST = 12


def harmless(text: str) -> str:
    """The text with control characters spelt out."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], plain(text))


def print_blocks(blocks: Sequence[Block], console: Console) -> None:
    for renderable in _renderables(blocks, console.width, 0):
        console.print(renderable, soft_wrap=isinstance(renderable, Styled))


def as_text(blocks: Sequence[Block]) -> str:
    console = Console(width=110, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        print_blocks(blocks, console)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _renderables(blocks: Sequence[Block], width: int, indent: int) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case Text():
                style, margin = _STYLES[block.tone], " " * indent
                lead = (harmless(block.lead) + " " if block.lead else "", f"bold {style}")
                yield Styled.assemble(margin, lead, (harmless(block.text), "" if block.lead else style))
            case Code():
                yield Styled("\n".join(" " * indent + line for line in harmless(block.text).splitlines()))
            case Figures():
                parts = [Styled.assemble(harmless(f"{k} "), (harmless(v), "bold")) for k, v in block.values.items()]
                yield Styled(" " * indent) + Styled("   ").join(parts)
            case Grid():
                yield from (Padding.indent(part, indent) for part in _grid(block, width - indent))
            case Section() if block.blocks and not block.folded:
                yield Styled(("" if indent else "\n") + " " * indent + harmless(block.title), "bold")
                yield from _renderables(block.blocks, width, indent + 2)


def _grid(grid: Grid, width: int) -> Iterator[RenderableType]:
    table, shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), list[list[str]]()
    for column in grid.frame.head(grid.most):
        cells, name = [harmless(cell_text(value)) for value in column.to_list()], harmless(column.name)
        numeric, longest = column.dtype.is_numeric(), max(map(len, [name, *cells]))
        # Long text can wrap; columns that would not fit even so are left out.
        width -= (longest if numeric else min(longest, 2 * _NARROWEST)) + 3
        if width < -3 and shown:
            break
        whole = numeric or longest <= 2 * _NARROWEST
        table.add_column(Styled(name), justify="right" if numeric else "left", no_wrap=whole, overflow="fold")
        shown.append(cells)
    for row in zip(*shown, strict=True):
        table.add_row(*map(Styled, row))
    if grid.caption:
        yield Styled(harmless(grid.caption), "bold")
    yield table
    if grid.frame.is_empty():
        yield Styled("No rows.", "dim")
    elif grid.frame.height > grid.most or len(shown) < grid.frame.width:
        yield Styled(f"{count(grid.frame.height, 'row')} × {count(grid.frame.width, 'column')} in all", "dim")
