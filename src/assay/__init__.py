"""assay: a data preparation and rule mining workbench. Names are imported on first use, to keep start-up short."""

import importlib
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "AssayError": "core.errors",
    "AssayWarning": "core.errors",
    "Cube": "api.cube",
    "Fitted": "recipe.fitted",
    "Recipe": "recipe.recipe",
    "apply": "api.apply",
    "associations": "api.associations",
    "convert": "api.convert",
    "cube": "api.cube",
    "evaluate": "api.evaluate",
    "experiment": "api.experiment",
    "explain": "api.explain",
    "explore": "explorer.server",
    "integrate": "api.integrate",
    "itemsets": "api.associations",
    "load": "api.load",
    "metrics": "api.metrics",
    "predict": "api.rules",
    "prepare": "api.prepare",
    "profile": "api.profile",
    "project": "api.project",
    "rules": "api.rules",
    "run": "flow.run",
    "sample": "api.sample",
    "split": "api.split",
    "subgroups": "api.subgroups",
}


def __getattr__(name: str) -> Any:
    if name == "steps":
        return importlib.import_module("assay.steps")
    if name not in _HOMES:
        raise AttributeError(f"module 'assay' has no attribute {name!r}")
    return getattr(importlib.import_module(f"assay.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "steps"]
