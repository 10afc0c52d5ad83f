"""The steps, described from their own declarations: for `assay steps` and for the reference."""

import inspect
import json
from dataclasses import dataclass
from typing import Any

import polars as pl

from assay.api.result import Result
from assay.core.step import Step
from assay.io.documents import yaml_text
from assay.report.blocks import Block, Code, Grid, Section, Text
from assay.steps import all_steps, step_class

SCOPES = {"row": "each row on its own", "ordered": "rows in order", "table": "the whole table"}
_ALSO_CALLED = {
    "impute": "fill gaps, replace missing values",
    "scale": "normalise normalize standardise standardize",
    "discretize": "discretise into bins, binning, buckets",
    "select": "attributes, features: drop or delete",
    "build": "add a new attribute, formula",
}


def description(step: type[Step]) -> str:
    return inspect.cleandoc(step.__doc__ or "")


def summary(step: type[Step]) -> str:
    """The first sentence of a step's description."""
    return " ".join(description(step).split("\n\n")[0].split()).split(". ")[0].rstrip(".") + "."


def search_steps(text: str) -> list[type[Step]]:
    """The steps that have all these words: first in their names, then in their descriptions or their family's.

    >>> [step.step for step in search_steps("Normalise range")]
    ['scale_minmax', 'scale_robust']
    """
    words = text.casefold().replace("_", " ").split()

    def fits(step: type[Step]) -> bool:
        about = f"{step.step} {step.family} {description(step)} {_ALSO_CALLED.get(step.family, '')}".casefold()
        return all(word in about for word in words)

    def rank(step: type[Step]) -> tuple[bool, int]:
        return step.step != "_".join(words), -sum(word in step.step for word in words)

    return sorted(filter(fits, all_steps().values()), key=rank)


def parameters(step: type[Step]) -> pl.DataFrame:
    """A step's own parameters, each with its type, default and meaning."""
    schema = step.model_json_schema()
    fields = {field.alias or name: field for name, field in step.model_fields.items()}
    rows = [
        (name, _type_name(about, schema), _default(fields[name]), about.get("description", ""))
        for name, about in schema["properties"].items()
        if name not in Step.model_fields or about.get("description") != Step.model_fields[name].description
    ]
    return pl.DataFrame(rows, dict.fromkeys(("parameter", "type", "default", "meaning"), pl.String), orient="row")


def _default(field: Any) -> str:
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    return "" if default is None or default in ([], {}, ()) else json.dumps(default, default=str).replace('"', "")


def _type_name(about: dict[str, Any], root: dict[str, Any]) -> str:
    if "$ref" in about:
        named = root["$defs"][about["$ref"].rsplit("/", 1)[1]]
        return "selector" if named.get("title") == "Selector" else "mapping"
    if "anyOf" in about:
        names = [_type_name(option, root) for option in about["anyOf"] if option.get("type") != "null"]
        return "value" if {"true or false", "text"} <= set(names) else " or ".join(dict.fromkeys(names))
    if "enum" in about or "const" in about:
        return ", ".join(map(str, about.get("enum") or [about["const"]]))
    if about.get("type") == "array":
        return f"list ({_type_name(about.get('items', {}), root)})"
    if about.get("format") == "column":
        return "column"
    names_of = {"integer": "whole number", "number": "number", "string": "text", "boolean": "true or false"}
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    bounds = ", ".join(f"{sign} {about[key]:g}" for key, sign in signs.items() if key in about)
    return f"{(names_of | {'object': 'mapping'}).get(about.get('type', ''), 'value')} {bounds}".strip()


def example_yaml(step: type[Step]) -> str:
    return yaml_text({"steps": [step(**step.example).spec()]})


def facts(step: type[Step]) -> str:
    training = " It runs in training only." if step.training_only else ""
    return f"Python: steps.{step.__name__}. Takes {step.accepts.what}, and works on {SCOPES[step.scope]}.{training}"


@dataclass(repr=False)
class StepList(Result):
    steps: list[type[Step]]

    def brief(self) -> list[Block]:
        width = max(len(step.step) for step in self.steps)
        return [
            Section(family, [Text(summary(s), lead=s.step.ljust(width)) for s in self.steps if s.family == family])
            for family in dict.fromkeys(step.family for step in self.steps)
        ]

    def to_json(self) -> dict[str, Any]:
        return {"steps": [{"name": step.step, "family": step.family, "summary": summary(step)} for step in self.steps]}


@dataclass(repr=False)
class StepHelp(Result):
    step: type[Step]

    def brief(self) -> list[Block]:
        own = parameters(self.step)
        shared = Text("Every step also takes columns, enabled and reason.", "muted")
        return [
            Text(description(self.step), lead=f"{self.step.step}:"),
            Text(facts(self.step), "muted"),
            Section("Parameters", [Grid(own), shared] if own.height else [shared]),
            Section("Example", [Code(example_yaml(self.step))]),
        ]

    def to_json(self) -> dict[str, Any]:
        step = self.step
        about = {"name": step.step, "family": step.family, "description": description(step), "scope": step.scope}
        return about | {"parameters": parameters(step), "example": step.example, "schema": step.model_json_schema()}


def describe_steps(name: str | None = None) -> StepList | StepHelp:
    """List the steps, or give one step's parameters with an example."""
    return StepList(list(all_steps().values())) if name is None else StepHelp(step_class(name))
