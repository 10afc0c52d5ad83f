"""`load`: a stored recipe."""

from os import PathLike
from pathlib import Path

from assay.recipe import storage
from assay.recipe.fitted import Fitted


def load(path: str | PathLike[str]) -> Fitted:
    """Open a fitted recipe from its run folder."""
    return storage.load(Path(path))
