"""Fitted recipes on disk: `fitted.json`, with large arrays beside it as Parquet. Loading never runs code."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, get_type_hints

import polars as pl
from pydantic import ConfigDict, TypeAdapter
from pydantic_core import to_json

from assay.core.errors import AssayError, located
from assay.core.schema import Column, Schema
from assay.core.step import Step
from assay.core.stored import Shelf
from assay.io import Reading
from assay.io.atomic import reading_whole, replacing
from assay.io.documents import check_format, read_json
from assay.io.editable import Editable
from assay.recipe.drift import Baseline
from assay.recipe.fitted import Fitted
from assay.recipe.recipe import Recipe
from assay.recipe.runner import FittedStep
from assay.steps import step_from_spec

FORMAT = 1
FITTED, RECIPE, ARRAYS = "fitted.json", "recipe.yaml", "arrays"
EDITABLE_RECIPE = Editable(RECIPE, FITTED, "recipe_digest")


class FolderShelf:
    """Large state, as Parquet files named after their content, so that damage is noticed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / ARRAYS

    def put(self, frame: pl.DataFrame) -> str:
        frame.write_parquet(content := BytesIO())
        name = self._name(content.getvalue())
        self.folder.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(content.getvalue())
        return name

    def get(self, name: str) -> pl.DataFrame:
        path = self.folder / Path(name).name
        if not path.is_file() or self._name(content := path.read_bytes()) != name:
            raise ValueError(f"{ARRAYS}/{name} is missing or has been altered")
        return pl.read_parquet(content)

    @staticmethod
    def _name(content: bytes) -> str:
        return f"{hashlib.sha256(content).hexdigest()[:20]}.parquet"


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[annotation], config=ConfigDict(ser_json_inf_nan="strings"))


def dump(value: Any, annotation: Any, shelf: Shelf | None = None) -> Any:
    """A value of a storable type (see `assay.core.stored`) as JSON data."""
    return json.loads(_adapter(annotation).dump_json([value], context=shelf))[0]


def undump(stored: Any, annotation: Any, shelf: Shelf | None = None) -> Any:
    """The reverse of `dump`."""
    return _adapter(annotation).validate_python([stored], context=shelf)[0]


@cache
def state_type(step: type[Step]) -> Any:
    return get_type_hints(step.fit, include_extras=True).get("return", Any)


def to_document(fitted: Fitted, shelf: Shelf | None = None) -> dict[str, Any]:
    """A fitted recipe as JSON data. Without a shelf it holds everything itself."""
    return {
        "format": FORMAT,
        "seed": fitted.seed,
        "recipe": fitted.recipe.spec(),
        "reading": dump(fitted.reading, Reading),
        "input": dump(list(fitted.input), list[Column]),
        "output": dump(list(fitted.output), list[Column]),
        "steps": [
            {
                "step": {key: value for key, value in step.step.spec().items() if key != "reason"},
                "columns": step.columns,
                "added": step.added,
                "formula": step.formula,
                "notes": step.notes,
                "state": dump(step.state, state_type(type(step.step)), shelf),
            }
            for step in fitted.steps
        ],
        "baseline": dump(fitted.baseline, Baseline | None),
    }


def from_document(document: Any, shelf: Shelf | None = None) -> Fitted:
    """The reverse of `to_document`."""

    def fitted_step(entry: dict[str, Any]) -> FittedStep:
        step = step_from_spec(entry["step"])
        state = undump(entry["state"], state_type(type(step)), shelf)
        columns, added, notes = (undump(entry[key], list[str]) for key in ("columns", "added", "notes"))
        return FittedStep(step, columns, state, added, str(entry["formula"]), notes)

    with stored_document(document, "fitted recipe", FORMAT):
        return Fitted(
            Recipe.from_spec(document["recipe"]),
            [fitted_step(entry) for entry in document["steps"]],
            Schema(undump(document["input"], list[Column])),
            Schema(undump(document["output"], list[Column])),
            undump(document["reading"], Reading),
            undump(document["baseline"], Baseline | None),
            int(document["seed"]),
        )


@contextmanager
def stored_document(document: Any, what: str, newest: int) -> Iterator[None]:
    """Check a document's format version, and report any failure to read it inside as damage."""
    if not isinstance(document, dict) or "format" not in document:
        raise AssayError(f"this is not a {what}: it has no format version.")
    check_format(document, what, newest)
    try:
        yield
    except AssayError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split()[:25])
        raise AssayError(f"this {what} is damaged ({cause}). Restore it from a copy, or fit it again.") from None


def write_into(folder: Path, fitted: Fitted) -> None:
    """Write the files of a fitted recipe into a folder that is being made."""
    text = fitted.recipe.to_yaml()
    document = to_document(fitted, FolderShelf(folder)) | EDITABLE_RECIPE.stamp(text)
    (folder / FITTED).write_bytes(to_json(document, indent=1))
    (folder / RECIPE).write_text(text, "utf-8")


def check_replaceable(folder: Path) -> None:
    """Refuse a place for a fitted recipe that holds anything but an earlier one."""
    if folder.exists() and not (folder.is_dir() and {p.name for p in folder.iterdir()} <= {FITTED, RECIPE, ARRAYS}):
        raise AssayError(f"{folder} exists, and holds more than a fitted recipe. Save under another name.")
    if edited := EDITABLE_RECIPE.edited(folder):
        raise AssayError(f"{edited} was edited by hand, and would be lost. Save under another name.")


def save(fitted: Fitted, folder: Path) -> None:
    """Write a fitted recipe as a folder, replacing an earlier one but nothing else."""
    check_replaceable(folder)
    with replacing(folder) as temporary:
        temporary.mkdir()
        write_into(temporary, fitted)


def load(path: Path) -> Fitted:
    """Read a fitted recipe from its folder, or from its `fitted.json`."""
    with reading_whole(path):
        file = path / FITTED if path.is_dir() else path
        if not file.is_file() or file.suffix.lower() != ".json":
            near = [run for run in (path.parent, path.parent / f"{path.stem}.assay") if (run / FITTED).is_file()]
            raise AssayError(
                f"{path} holds no fitted recipe. "
                f"Give the run folder that `assay prepare` wrote ({near[-1] if near else 'NAME.assay'})."
            )
        document = read_json(file)
        if isinstance(document, dict) and document.get("kind") == "rule model":
            raise AssayError(f"{path} is a rule model, not a fitted recipe. Use it with `assay predict`.")
        with located(str(file)):
            return from_document(document, FolderShelf(file.parent))
