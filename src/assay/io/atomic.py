"""Files and folders that appear whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from assay.core.errors import AssayError


@contextmanager
def replacing_all(*targets: Path) -> Iterator[list[Path]]:
    """Give a temporary path, with the same name, for each target in one folder; on success they replace the targets.

    A target whose temporary path is left unmade is removed.
    """
    try:
        targets[0].parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".assay-", dir=targets[0].parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            yield [new / target.name for target in targets]
            for target in targets:
                if target.is_dir() or (target.exists() and not (new / target.name).exists()):
                    shutil.move(target, old / target.name)
                if (new / target.name).exists():
                    (new / target.name).replace(target)
    except OSError as error:
        raise AssayError(f"cannot write {targets[0]}: {error.strerror or error}.") from None


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """`replacing_all` for one file or folder."""
    with replacing_all(target) as (temporary,):
        yield temporary
