"""`load`: a stored recipe or rule model."""

from os import PathLike
from pathlib import Path
from typing import Any

from assay.io.documents import read_json
from assay.recipe import storage


def load(path: str | PathLike[str]) -> Any:
    """Open a fitted recipe from its run folder (a `Fitted`), or a rule model from its JSON file (a `Rules`)."""
    if Path(path).is_file():
        from assay.api.rule_model import is_model, load_model

        if is_model(read_json(Path(path))):
            return load_model(path)
    return storage.load(Path(path))
