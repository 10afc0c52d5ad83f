"""Files and folders that appear whole and together, or not at all.

Everything is first made in a hidden folder beside its target. Renaming `new` to `ready` there is the moment of
commitment: before it, a failure leaves the targets untouched; after it, only renames remain, and if the process is
killed among them, the next run that opens these targets finishes them.
"""

import getpass
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import polars as pl

from assay.core.errors import AssayError, warn


@contextmanager
def replacing_all(*targets: Path) -> Iterator[list[Path]]:
    """Give a temporary path, with the same name, for each target in one folder; on success they replace the targets.

    Runs that share their last target take turns.
    """
    scratch = _scratch(targets[-1])
    try:
        scratch.parent.mkdir(parents=True, exist_ok=True)
        with _turn(targets[-1]):
            _settle(scratch)
            (scratch / "new").mkdir(parents=True)
            try:
                yield [scratch / "new" / target.name for target in targets]
                for target in targets:
                    _check_place(scratch / "new" / target.name, target)
                (scratch / "new").rename(scratch / "ready")
                _settle(scratch)
            finally:  # Also after Ctrl-C among the renames.
                _settle(scratch)
    except (OSError, pl.exceptions.ComputeError) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise AssayError(f"cannot write {targets[0]}: {cause}. Nothing was replaced.") from None


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """`replacing_all` for one file or folder."""
    with replacing_all(target) as (temporary,):
        yield temporary


@contextmanager
def reading_whole(last_target: Path) -> Iterator[None]:
    """Look at targets while no run is replacing them, having finished any write that was killed after it committed."""
    with _turn(last_target) if last_target.name and last_target.parent.exists() else nullcontext():
        if last_target.name and (_scratch(last_target) / "ready").exists():
            _settle(_scratch(last_target))
        yield


def _scratch(target: Path) -> Path:
    return target.absolute().with_name(f".{target.name[:200]}.partial")


@contextmanager
def _turn(target: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    key = hashlib.sha256(os.fsencode(target.parent.resolve() / target.name)).hexdigest()[:24]
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    lock = FileLock(Path(tempfile.gettempdir(), f"assay-{user}-locks", key))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        warn(f"Waiting for another run that is writing {target}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _check_place(made: Path, target: Path) -> None:
    if target.exists() and made.exists():
        if target.is_dir() != made.is_dir():
            raise AssayError(f"{target} is a {'folder' if target.is_dir() else 'file'}. Choose another name.")
        shutil.copymode(target, made)  # A private file stays private.


def _settle(scratch: Path) -> None:
    """Move what is ready into place, and remove the rest. It can be repeated from any point."""
    if (scratch / "ready").exists():
        for made in list((scratch / "ready").iterdir()):
            target = scratch.with_name(made.name)
            if target.is_dir():
                target.rename(scratch / f"old-{made.name}")
            made.replace(target)
    shutil.rmtree(scratch, ignore_errors=True)
