"""Blocks as HTML. Every value is escaped, and a page loads nothing from the network."""

import json
import math
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from assay.core.names import plain
from assay.report.blocks import Block, Chart, Page, Section, cell_text

_TEMPLATES = Path(__file__).parent / "templates"


def jsonable(value: Any) -> Any:
    """Data as strict JSON can hold it: arrays as lists, numbers that are not finite as null, and the rest as text."""
    match value:
        case bool() | int() | None:
            return value
        case str():
            return plain(value)
        case float():
            return value if math.isfinite(value) else None
        case dict():
            return {plain(str(key)): jsonable(item) for key, item in value.items()}
        case list() | tuple():
            return [jsonable(item) for item in value]
    for method in ("isoformat", "tolist", "to_list", "to_dicts"):
        if hasattr(value, method):
            return jsonable(getattr(value, method)())
    return str(value)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "cell": cell_text,
        "kind": lambda block: type(block).__name__,
        "figure": lambda figure: json.dumps(jsonable(dict(figure)), separators=(",", ":")),
    }
    return environment


def plotly_script() -> Path:
    """The browser script that the installed Plotly package ships."""
    spec = find_spec("plotly")
    return Path((spec and spec.origin) or "").parent / "package_data" / "plotly.min.js"


def _has_charts(blocks: Sequence[Block]) -> bool:
    return any(isinstance(b, Chart) or (isinstance(b, Section) and _has_charts(b.blocks)) for b in blocks)


def write_page(page: Page, path: Path) -> None:
    """Write one offline file."""
    head, tail = _environment().get_template("page.html").render(page=page).rsplit("<!-- plotly -->", 1)
    script = b"<script>%b</script>" % plotly_script().read_bytes() if _has_charts(page.blocks) else b""
    path.write_bytes(plain(head).encode() + script + tail.encode())


def fragment(blocks: Sequence[Block]) -> str:
    """HTML for a notebook cell. It runs no script, so it leaves charts out."""
    return _environment().get_template("fragment.html").render(blocks=blocks)
