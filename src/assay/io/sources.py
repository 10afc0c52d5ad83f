"""Which files a source stands for."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from assay.core.errors import AssayError
from assay.io.loaded import Data


def check_output(output: Path, inputs: Iterable[Data]) -> None:
    """Refuse an output, a file or a folder, whose writing would replace one of the inputs."""
    for source in inputs:
        if isinstance(source, str | PathLike) and output.exists() and (path := Path(source)).exists():
            same = any(output.samefile(place) for place in (path, *path.resolve().parents))
            if same:
                raise AssayError(
                    f"writing {output} would replace the input {path}. Choose another name for the output."
                )
