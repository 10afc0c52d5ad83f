"""Changes to a flow's document, and saving it over a file without losing that file's comments."""

import os
from collections.abc import Callable
from copy import deepcopy
from io import StringIO
from pathlib import Path
from typing import Any

from assay.core.errors import AssayError
from assay.core.names import unique_name
from assay.flow.document import FORMAT, check_name, entries_of, links_of
from assay.flow.node import Ref
from assay.flow.nodes import NODES
from assay.io.atomic import replace_text
from assay.io.database.address import is_database
from assay.io.documents import parse_yaml, yaml_text

Document = dict[str, Any]
PATHS = ("file", "recipe", "plan")
"""The options that can hold a path."""


def blank() -> Document:
    return {"format": FORMAT, "nodes": {}}


def editable(text: str, source: str) -> Document:
    """A flow whose entries, faulty or not, are all blocks that share nothing, with options in one spelling."""
    document = parse_yaml(text, source)
    blocks = {name: entry if isinstance(entry, dict) else {} for name, entry in entries_of(document).items()}
    nodes = {name: {str(k).replace("-", "_"): deepcopy(v) for k, v in entry.items()} for name, entry in blocks.items()}
    return {**document, "nodes": nodes}


def offered(document: Document, name: str, key: str) -> list[str]:
    """What one input of a node could be linked to: the results of its kind, from nodes that do not depend on it."""
    nodes = document["nodes"]
    kind, after, found = NODES[nodes[name]["node"]].takes[key], {name}, []
    while more := {other for other, entry in nodes.items() if other not in after and _sources(entry) & after}:
        after |= more
    for other, entry in nodes.items():
        if other not in after and (model := NODES.get(str(entry.get("node")))):
            ports = [port for port, given in model.gives.items() if given == kind or (not kind and given == "table")]
            main = key == "using" or ports[:1] == ["table"] == list(model.gives)[:1]
            bare = (main and bool(ports)) or (not kind and bool(model.gives) and entry["node"] not in ("split", "load"))
            found += [other] * bare + [f"{other}.{port}" for port in ports[main:]]
    return found


def _sources(entry: Document) -> set[str]:
    return {ref.node for key in ("from", "using") for ref in links_of(entry, key)}


def add(document: Document, node: str, after: str | None = None) -> str:
    """Add a node, linked to the one that it comes `after` or else to the latest that fit, and give its name."""
    nodes, model = document["nodes"], NODES[node]
    name = unique_name(node, {other.casefold() for other in nodes})
    nodes[name] = entry = dict[str, Any](node=node)
    for key in model.takes:
        choices = offered(document, name, key)
        mains = [choice for choice in choices if choice.partition(".")[2] in ("", "train", "test")]
        side = "test" if node in ("apply", "predict") else "train"
        near = [choice for choice in mains if choice in (after, f"{after}.{side}")]
        if model.many:
            entry[key] = [choice for choice in mains if nodes.get(choice, {}).get("node") == "source"]
        elif near or mains:
            entry[key] = (near or [choice for choice in mains if choice.partition(".")[2] in ("", side)])[-1]
    return name


def rename(document: Document, old: str, new: str) -> None:
    check_name(new, [name for name in document["nodes"] if name != old])
    document["nodes"] = {new if name == old else name: entry for name, entry in document["nodes"].items()}
    _relink(document, old, lambda ref: str(Ref(new, ref.port)))


def remove(document: Document, name: str) -> None:
    """What took a table from this node now takes the table that it took."""
    took = links_of(document["nodes"].pop(name), "from")
    _relink(document, name, lambda _: str(took[0]) if len(took) == 1 else None, ["from"])
    _relink(document, name, lambda _: None, ["using"])


def _relink(document: Document, name: str, new: Callable[[Ref], str | None], keys: Any = ("from", "using")) -> None:
    for entry in document["nodes"].values():
        for key in keys:
            if any(ref.node == name for ref in links_of(entry, key)):
                links = [link for ref in links_of(entry, key) if (link := new(ref) if ref.node == name else str(ref))]
                entry[key] = links if isinstance(entry[key], list) else next(iter(links), None)


def moved(document: Document, old: Path, new: Path) -> Document:
    """A copy for another folder, whose paths lead to the same files."""
    copy = deepcopy(document)
    for entry in copy["nodes"].values() if old.resolve() != new.resolve() else ():
        for key in PATHS:
            if isinstance(path := entry.get(key), str):
                scheme = "sqlite:///" * path.startswith("sqlite:///")
                place, mark, rest = path.removeprefix(scheme).partition("?") if scheme else (path, "", "")
                if not (is_database(place) or place.startswith("~") or Path(place).is_absolute()):
                    entry[key] = f"{scheme}{Path(os.path.relpath(old / place, new)).as_posix()}{mark}{rest}"
    return copy


def text_of(document: Document, before: str = "") -> str:
    """The flow as YAML. Whatever is the same as in the text that it was read from keeps its form and its comments."""
    if not before:
        return yaml_text(document)
    from ruamel.yaml import YAML

    if (old := editable(before, "the flow")) == document:
        return before
    yaml = YAML(pure=True)
    yaml.preserve_quotes, yaml.width = True, 120
    yaml.indent(mapping=2, sequence=4, offset=2)
    _update(kept := yaml.load(before), old, document)
    yaml.dump(kept, text := StringIO())
    # An edit to an anchor would reach its aliases too.
    return text.getvalue() if editable(text.getvalue(), "the flow") == document else yaml_text(document)


def _update(kept: Any, old: Document, new: Document) -> None:
    spelt = {str(key).replace("-", "_"): key for key in kept} | {str(key): key for key in kept}
    for key in old.keys() - new.keys():
        kept.pop(spelt.get(key), None)
    for place, (key, value) in enumerate(new.items()):
        if key not in spelt:
            kept.insert(min(place, len(kept)), key, value)
        elif isinstance(value, dict) and isinstance(old.get(key), dict) and isinstance(kept[spelt[key]], dict):
            _update(kept[spelt[key]], old[key], value)
        elif value != old.get(key):
            kept[spelt[key]] = value


def save(text: str, path: Path) -> None:
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise AssayError(f"a flow is YAML, so its name ends in .yaml, unlike {path.name}.")
    replace_text(path, text)
