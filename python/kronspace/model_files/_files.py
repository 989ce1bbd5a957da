"""Atomic saves, under a lock."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from ._format import decode, encode


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write an estimator to a model file.

    The file is replaced in one step: if the save fails or is killed, the old one stays.

    Parameters
    ----------
    estimator : estimator
        Any estimator of this package, or a `Pipeline` of them.
    path : path
    """
    with _locked(path) as target:
        draft = target.with_name(f".{target.name}.tmp")
        try:
            draft.unlink(missing_ok=True)  # left by a save that was killed
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.writelines(encode(estimator))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
        finally:
            draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator from a model file. Nothing in the file is run.

    Parameters
    ----------
    path : path

    Returns
    -------
    estimator

    Raises
    ------
    ValueError
        If the file is damaged, in a newer format, or not a model.
    """
    return decode(Path(path))


@contextmanager
def editing(path: str | os.PathLike[str]) -> Iterator[Any]:
    """Load a model, and save it when the block ends without an exception.

    Other edits and saves of the same file wait meanwhile, so that no change is lost.

    Parameters
    ----------
    path : path

    Yields
    ------
    estimator
    """
    Path(path).stat()  # leave no lock beside a mistyped name
    with _locked(path):
        model = load(path)
        yield model
        save(model, path)


@contextmanager
def _locked(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Hold the lock of a model file, which a thread may take again; yields its real path."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(Path(path).parent))
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} is not a regular file: give the name of a model file")
    with FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True):
        yield target
