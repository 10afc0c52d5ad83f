"""A flow as it is written: its format, and each node's entry."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from assay.core.errors import AssayError, did_you_mean
from assay.core.step import explained
from assay.flow.node import Job, Ref
from assay.flow.nodes import NODES
from assay.io.documents import check_format, check_keys

FORMAT = 1
MOST_NODES = 500
_KEYS = ("format", "about", "seed", "nodes")
_NAME = re.compile(r"\w([\w -]{0,58}\w)?")


def entries_of(document: Any) -> dict[str, Any]:
    """The nodes' entries by name, once the top of the document has been checked."""
    if not isinstance(document, Mapping) or "steps" in document or "models" in document:
        raise AssayError("this is not a flow. A flow has a block `nodes:`, with each node under its name.")
    check_format(document, "flow", FORMAT)
    check_keys(document, "flow", _KEYS)
    if type(seed := document.get("seed", 0)) is not int or seed < 0:
        raise AssayError("`seed` is a whole number from 0.")
    if not isinstance(nodes := document.get("nodes"), Mapping):
        raise AssayError("a flow has a block `nodes:`, with entries like `sales: {node: source, file: sales.csv}`.")
    if len(nodes) > MOST_NODES:
        raise AssayError(f"this flow has {len(nodes):,} nodes, and the most is {MOST_NODES}. Split it.")
    return {str(name): entry for name, entry in nodes.items()}


def check_name(name: str, others: list[str]) -> None:
    """A node's name is also that of its folder, on any file system."""
    if not _NAME.fullmatch(name):
        raise AssayError(
            "a name has up to 60 letters, digits, spaces, - and _, and starts and ends with no space or -."
        )
    if alike := [other for other in others if other.casefold() == name.casefold()]:
        raise AssayError(f'there is already a node "{alike[0]}". Choose another name.')


def links_of(entry: Any, key: str) -> list[Ref]:
    """The inputs that an entry names under a key. A bare name has no port yet."""
    written = entry.get(key) if isinstance(entry, Mapping) else None
    listed = written if isinstance(written, list | tuple) else [] if written is None else [written]
    return [Ref(*str(link).partition(".")[::2]) for link in listed]


def job_of(name: str, entry: Any, seed: int) -> Job:
    if not isinstance(entry, Mapping) or not isinstance(named := entry.get("node"), str):
        raise AssayError(f"an entry names its type, like `node: source`. The types are {', '.join(NODES)}.")
    if (model := NODES.get(named)) is None:
        hint = did_you_mean(named, NODES) or f" There are {', '.join(NODES)}."
        raise AssayError(f'there is no type of node "{named}".{hint}')
    # Options may be spelt as on the command line, and one that is left empty is not given.
    options = {str(key).replace("-", "_"): value for key, value in entry.items() if value is not None}
    own = ["node", "note", *model.takes]
    for key in options:
        if key not in (known := [*own[1:], *model.model_fields]) and key != "node":
            writes = key in ("output", "report", "save") and " An output node writes results."
            hint = writes or did_you_mean(key, known) or f" It takes {', '.join(known)}."
            raise AssayError(f'{named} has no option "{key}".{hint}')
    try:
        node = model.model_validate({key: value for key, value in options.items() if key not in own})
    except ValidationError as error:
        raise AssayError(explained(error, model).replace("parameter", "option", 1)) from None
    links = {key: links_of(entry, key) for key in model.takes}
    seed = options_seed if (options_seed := getattr(node, "seed", None)) is not None else seed
    return Job(name, node, links, seed, str(entry.get("note") or ""), target=getattr(node, "target", None))
