"""Every step, by class name: `steps.ImputeMedian`. Each family is a module or package here."""

import importlib
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from types import ModuleType
from typing import Any

from assay.core.errors import AssayError, did_you_mean
from assay.core.selectors import Selector
from assay.core.step import REGISTRY, Step

__all__ = ["FAMILIES", "Selector", "Step", "all_steps", "step_class", "step_from_spec"]

FAMILIES = (
    "parse",
    "repair",
    "impute",
    "outliers",
    "smooth",
    "scale",
    "encode",
    "discretize",
    "select",
    "build",
    "rows",
)
_IMPORTED_LAST = ("impute", "outliers", "smooth", "encode", "discretize")
"""Nearly all their steps start with the family's name, so a step of another name is seldom among them."""


def _importing(families: Iterable[str]) -> Iterator[ModuleType]:
    for family in families:
        yield (package := importlib.import_module(f"{__name__}.{family}"))
        for inner in pkgutil.iter_modules(getattr(package, "__path__", [])):
            yield importlib.import_module(f"{package.__name__}.{inner.name}")


@cache
def _import_plugins() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group="assay.steps"):
        try:
            entry.load()
        except Exception as error:
            raise AssayError(
                f"the steps of {entry.value} cannot be loaded: {error}. Repair or uninstall it."
            ) from error


def all_steps() -> dict[str, type[Step]]:
    """Every step by name, family by family, with those of other packages last."""
    list(_importing(FAMILIES))
    _import_plugins()
    order = {family: place for place, family in enumerate(FAMILIES)}
    return dict(sorted(REGISTRY.items(), key=lambda item: (order.get(item[1].family, len(order)), item[0])))


def step_class(name: str) -> type[Step]:
    """The step of this name. Modules are imported only until it is found, which keeps start-up short."""
    modules = _importing(sorted(FAMILIES, key=lambda family: (not name.startswith(family), family in _IMPORTED_LAST)))
    while name not in REGISTRY and next(modules, None):
        pass
    if name not in REGISTRY and name not in (known := all_steps()):
        raise AssayError(f'there is no step "{name}".{did_you_mean(name, known)} `assay steps` lists them all.')
    if (home := REGISTRY[name].__module__) in sys.modules:
        importlib.import_module(home)  # Waits, if another thread is still importing it and the class is half made.
    return REGISTRY[name]


def step_from_spec(spec: Any) -> Step:
    """A step from its entry in a recipe."""
    if not isinstance(spec, Mapping) or not isinstance(spec.get("step"), str):
        raise AssayError("an entry names its step, like `- step: impute_median`.")
    return step_class(spec["step"])(**{str(key): value for key, value in spec.items() if key != "step"})


def __getattr__(name: str) -> type[Step]:
    if name[0].isupper():
        try:
            return step_class("".join(f"_{c.lower()}" if c.isupper() else c for c in name)[1:])
        except AssayError:
            hint = did_you_mean(name, (step.__name__ for step in all_steps().values()))
            raise AttributeError(f'assay.steps has no step "{name}".{hint}') from None
    raise AttributeError(name)


def __dir__() -> list[str]:
    return [*__all__, *(step.__name__ for step in all_steps().values())]
