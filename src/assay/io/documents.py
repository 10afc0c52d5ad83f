"""YAML and JSON documents: recipes, plans, flows and stored models."""

import json
import re
from collections.abc import Mapping, Sequence
from io import StringIO
from pathlib import Path
from typing import Any

from assay.core.confinement import permitted
from assay.core.errors import AssayError, did_you_mean

MOST_DEPTH = 50
MOST_NODES = 2_000_000
"""Counted with aliases unfolded."""


def read_text(path: Path) -> str:
    try:
        return permitted(path).read_text("utf-8-sig")
    except OSError as error:
        raise AssayError(f"{path}: {(error.strerror or 'cannot be read').lower()}.") from None
    except UnicodeDecodeError:
        raise AssayError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise AssayError(f"{path}, line {error.lineno}: damaged JSON ({error.msg}). Restore it from a copy.") from None
    except RecursionError:
        raise AssayError(f"{path}: nested too deeply to be a file that assay wrote.") from None


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, source: str) -> Any:
    """A YAML 1.2 document as plain data. Dates, and numbers with leading zeros, stay text."""
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class Constructor(SafeConstructor):
        def whole_number(self, node: Any) -> Any:
            return node.value if re.match(r"[-+]?0\d|.*_", node.value) else self.construct_yaml_int(node)

    Constructor.add_constructor("tag:yaml.org,2002:int", Constructor.whole_number)
    Constructor.add_constructor("tag:yaml.org,2002:timestamp", Constructor.construct_scalar)
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor, yaml.max_depth = Constructor, MOST_DEPTH
    try:
        document = yaml.load(text)
    except (YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        place = f"{source}, line {mark.line + 1}" if mark else source
        raise AssayError(f"{place}: this is not valid YAML ({problem or 'it cannot be parsed'}).") from None
    _check_size(document, source)
    return document


def _check_size(document: Any, source: str) -> None:
    level, nodes = [document], 0
    for _ in range(MOST_DEPTH + 1):
        parents = [node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list)]
        nodes += sum(map(len, parents))
        if nodes > MOST_NODES:
            raise AssayError(f"{source}: it holds more than {MOST_NODES:,} values.")
        if not (level := [child for children in parents for child in children]):
            return
    raise AssayError(f"{source}: it is nested more than {MOST_DEPTH} levels deep.")


def check_format(document: Mapping[str, Any], what: str, newest: int) -> None:
    """Refuse a document of a later release. One that is written by hand may leave `format` out."""
    version = document.get("format", newest)
    if type(version) is not int or version < 1:
        raise AssayError(f"`format` is a whole number, such as {newest}.")
    if version > newest:
        raise AssayError(f"this {what} has format {version}, newer than this assay reads ({newest}). Upgrade assay.")


def check_keys(document: Mapping[str, Any], what: str, known: Sequence[str]) -> None:
    for key in document:
        if key not in known:
            hint = did_you_mean(str(key), known) or f" It has {', '.join(known)}."
            raise AssayError(f'a {what} has no key "{key}".{hint}')


def yaml_text(document: Any) -> str:
    """Plain data as YAML for people to edit: blocks, with lists of single values on one line."""
    from ruamel.yaml import YAML
    from ruamel.yaml.representer import SafeRepresenter

    class Representer(SafeRepresenter):
        def ignore_aliases(self, data: Any) -> bool:
            return True

        def sequence(self, data: list[Any]) -> Any:
            flat = not any(isinstance(item, dict | list) for item in data)
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat)

    Representer.add_representer(list, Representer.sequence)
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer, yaml.default_flow_style, yaml.width, yaml.allow_unicode = Representer, False, 110, True
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, text := StringIO())
    return text.getvalue()
