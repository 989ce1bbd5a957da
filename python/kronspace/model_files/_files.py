"""Save, load and edit model files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ._disk import locked, replace_file
from ._format import decode, encode


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write an estimator to a model file.

    The file is replaced in one step: if the save fails or is killed, the old one stays. An
    existing file keeps its permissions. A new file of a `Recognizer` or a `Gallery` holds people's
    samples, so only its owner may read it.

    Parameters
    ----------
    estimator : estimator
        Any estimator of this package, or a `Pipeline` of them.
    path : path

    Raises
    ------
    PermissionError
        If the file is read-only.
    """
    pieces = list(encode(estimator))
    parts = [estimator, *estimator.get_params().values()]
    private = any(getattr(part, "_personal", False) for part in parts)
    with locked(path) as target:
        try:
            replace_file(target, pieces, private=private)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error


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
    with locked(path):
        model = load(path)
        yield model
        save(model, path)
