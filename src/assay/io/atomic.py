"""Files and folders that appear whole and together, or not at all.

Everything is first made in a hidden folder beside its target. Renaming `new` to `ready` there is the moment of
commitment: before it, a failure leaves the targets untouched; after it, only renames remain, and if the process is
killed among them, the next run that opens these targets finishes them.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import polars as pl

from assay.core.confinement import permitted
from assay.core.errors import AssayError, warn


class InDoubt(AssayError):
    """A database was told to commit, and did not say whether it had."""


@contextmanager
def replacing_all(*targets: Path, commit: Callable[[], None] | None = None) -> Iterator[list[Path]]:
    """Give a temporary path, with the same name, for each target in one folder; on success they replace the targets.

    Runs that share their last target take turns. `commit` ends a database's transaction at the moment of commitment.
    """
    scratch = _scratch(targets[-1])
    for place in (*targets, scratch):
        permitted(place)
    try:
        scratch.parent.mkdir(parents=True, exist_ok=True)
        with _turn(targets[-1]):
            _settle(scratch)
            (scratch / "new").mkdir(parents=True)
            try:
                yield [scratch / "new" / target.name for target in targets]
                for target in targets:
                    _check_place(scratch / "new" / target.name, target)
                with _doubtful(targets[-1], commit):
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


def replace_text(target: Path, text: str) -> None:
    """Write one file of text, whole or not at all."""
    with replacing(target) as temporary:
        temporary.write_text(text, "utf-8")


@contextmanager
def reading_whole(last_target: Path) -> Iterator[None]:
    """Look at targets while no run is replacing them, having finished any write that was killed after it committed."""
    with ExitStack() as turn:
        if last_target.name and last_target.parent.exists():
            with suppress(OSError):  # A folder that cannot be written to can still be read.
                turn.enter_context(_turn(last_target))
                _settle(_scratch(last_target))
            if _scratch(last_target, "doubt").exists():
                warn(f"A run was cut off as its database committed, so the table may be newer than {last_target}.")
        yield


def _scratch(target: Path, ending: str = "partial") -> Path:
    return target.absolute().with_name(f".{target.name[:200]}.{ending}")


@contextmanager
def _doubtful(target: Path, commit: Callable[[], None] | None) -> Iterator[None]:
    """A database and a folder cannot commit as one, so a mark stands for as long as they might disagree."""
    mark = _scratch(target, "doubt")
    if commit:
        earlier = mark.exists()
        mark.touch()
        try:
            commit()
        except AssayError as error:
            if not (earlier or isinstance(error, InDoubt)):
                mark.unlink()
            raise
    yield
    mark.unlink(missing_ok=True)


@contextmanager
def _turn(target: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    # Beside the target, it is the same lock for every user, container and machine that can write there.
    lock = FileLock(path := _scratch(target, "lock"), mode=0o666)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        warn(f"Waiting for another run that is writing {target}.")
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # Whoever then gets the lock of a file that is gone tries again with a new one.
            path.unlink()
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
