"""Pick the reader for a source."""

import errno
import math
import os
import warnings
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Literal

import numpy as np

from .._utils.memory import require_memory
from .._utils.text import counted, shape_text
from ..images import MAX_PIXELS, read_image, resize
from ._arrays import read_arrays, read_npy
from ._dataset import Dataset, duplicates
from ._folding import fold
from ._image_sets import Size, read_folder, read_zip
from ._lists import read_list
from ._reading import option

NAMED_SETS = ("digits", "olivetti")
"""The sets that `load` knows by name."""

_ARRAY_OPTIONS = {"shape", "pixel_order", "labels", "sample_axis"}
_OPTIONS_OF = {  # besides size, which every source takes
    "named": set(),
    **{kind: {"label_pattern"} for kind in ("folder", ".zip")},
    **{kind: {"labels", "encoding"} for kind in (".csv", ".tsv", ".txt")},
    **{kind: {*_ARRAY_OPTIONS, "samples"} for kind in (".mat", ".npz", ".h5", ".hdf5")},
    ".npy": _ARRAY_OPTIONS,
}
SUFFIXES = [kind for kind in _OPTIONS_OF if kind.startswith(".")]


def load(
    source: str | os.PathLike[str],
    *,
    size: int | Sequence[int] | Literal["auto"] | None = None,
    shape: int | Sequence[int] | None = None,
    pixel_order: Literal["rows", "columns"] | None = None,
    samples: str | None = None,
    labels: str | os.PathLike[str] | None = None,
    sample_axis: int | None = None,
    label_pattern: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a set of labelled samples.

    Parameters
    ----------
    source : path or name
        A folder or zip archive of images, with a folder for each class or the label in each
        name; a CSV list of paths and labels; a .mat, .npz, .npy or HDF5 file; `"digits"`, which
        scikit-learn bundles; or `"olivetti"`, which it downloads.
    size : (height, width), int or "auto", optional
        Resize every image. `"auto"` brings images of several sizes to their usual one.
    shape : tuple of int, optional
        The shape of samples that are stored flat. Only squares are recognised without it.
    pixel_order : {"rows", "columns"}, optional
        How they were flattened. By default, by columns in a .mat file and by rows elsewhere.
    samples : str, optional
        The variable that holds the samples.
    labels : str, optional
        The variable or the column that holds the labels; for a .npy file, a second .npy file.
    sample_axis : int, optional
        The axis that counts the samples. By default, the first or last, as the labels' count shows.
    label_pattern : str, optional
        A regular expression whose first group is the label. It is searched for in each file's
        name or, if it has a slash, in its path below `source`.
    encoding : str, optional
        The encoding of a list that is not in Unicode.

    Returns
    -------
    Dataset

    Raises
    ------
    ValueError
        If a file is damaged, past a limit, or ambiguous; the message then lists the choices.

    Warns
    -----
    UserWarning
        If the same sample comes under two labels.

    Examples
    --------
    >>> load("digits")
    <Dataset: 1,797 samples of 8x8 in 10 classes of 174 to 183>
    """
    given = {name for name, value in locals().items() if value is not None} - {"source", "size"}
    path, kind = _locate(source)
    if unused := given - _OPTIONS_OF[kind]:
        raise ValueError(f"{option(min(unused))} does not apply to {source}")
    if pixel_order not in (None, "rows", "columns"):
        raise ValueError(f"the pixel order must be rows or columns, not {pixel_order!r}")
    new_size = _check_size(size)
    labels = None if labels is None else str(labels)

    if kind == "folder":
        data = read_folder(path, new_size, label_pattern)
    elif kind == ".zip":
        data = read_zip(path, new_size, label_pattern)
    elif kind in (".csv", ".tsv", ".txt"):
        data = read_list(path, new_size, labels, encoding)
    else:
        if kind == "named":
            X, y, note = _named_set(str(source))
        elif kind == ".npy":
            X, y, note = read_npy(path, labels, sample_axis)
        else:
            X, y, note = read_arrays(path, samples, labels, sample_axis)
        by_columns = pixel_order == "columns" if pixel_order else kind == ".mat"
        data = _shaped(Dataset(X, y, notes=(note,)), path, new_size, shape, by_columns)
    if data.y is not None and not isinstance(data.X, np.memmap):
        _warn_of_conflicts(data)
    return data


def _locate(source: str | os.PathLike[str]) -> tuple[Path, str]:
    path = Path(source).expanduser()
    if source in NAMED_SETS and not path.exists():
        return path, "named"
    if source == "" or not path.exists():
        reason = f"No such file, folder or named set ({', '.join(NAMED_SETS)})"
        raise FileNotFoundError(errno.ENOENT, reason, os.fspath(source))
    kind = "folder" if path.is_dir() else path.suffix.lower()
    if kind not in _OPTIONS_OF:
        raise ValueError(f"{path} is not a data set: give a folder, or one of {' '.join(SUFFIXES)}")
    return path, kind


def _lengths(value: object, name: str) -> tuple[int, ...]:
    lengths = np.atleast_1d(np.array(value, dtype=object)).tolist()
    if not lengths or not all(isinstance(n, Integral) and int(n) > 0 for n in lengths):
        raise ValueError(f"the {name} must be positive whole numbers, not {value!r}")
    return tuple(map(int, lengths))


def _check_size(size: object) -> Size:
    if size is None:
        return None
    if isinstance(size, str) and size == "auto":
        return "auto"
    lengths = _lengths(size, "size")
    if len(lengths) > 2 or lengths[0] * lengths[-1] > MAX_PIXELS:
        raise ValueError(
            f"the size must be a height and a width of {MAX_PIXELS:,} pixels at most, "
            f"not {shape_text(lengths)}"
        )
    return lengths[0], lengths[-1]


def _named_set(name: str) -> tuple[np.ndarray, np.ndarray | None, str]:
    from sklearn import datasets

    if name == "digits":
        digits = datasets.load_digits()
        return digits.images, digits.target, "handwritten digits, from scikit-learn"
    try:
        faces = datasets.fetch_olivetti_faces()
    except OSError as error:
        raise OSError(f"scikit-learn could not download olivetti: {error}") from error
    return faces.images, faces.target, "the ORL faces of AT&T Cambridge, from scikit-learn"


def _shaped(data: Dataset, path: Path, size: Size, shape: object, by_columns: bool) -> Dataset:
    """Fold flat samples, then resize them."""
    X, notes = data.X, list(data.notes)
    stored = None if shape is None else _lengths(shape, "shape")
    if X.ndim == 2:
        if stored is None and isinstance(size, tuple) and math.prod(size) == X.shape[1]:
            stored = size
        X, note = fold(X, stored, by_columns, path)
        notes.append(note)
    elif stored not in (None, X.shape[1:]):
        raise ValueError(f"{path} is not stored flat: its samples are {shape_text(X.shape[1:])}")
    if isinstance(size, tuple) and size != X.shape[1:]:
        first = resize(read_image(X[0], name=f"a sample of {path}"), size)
        require_memory(len(X) * first.nbytes, "Resizing", f"Give a smaller {option('size')}.")
        resized = (resize(read_image(sample), size) for sample in X)
        X = np.fromiter(resized, np.dtype((first.dtype, size)), len(X))
        notes.append(f"resized to {shape_text(size)}")
    if not isinstance(X, np.memmap):
        require_memory(0 if X.flags.c_contiguous else X.nbytes, f"Reading {path}", "Use .npy.")
        X = np.ascontiguousarray(X, X.dtype.newbyteorder("="))
    return Dataset(X, data.y, notes=tuple(notes))


def _warn_of_conflicts(data: Dataset) -> None:
    conflicts = [group for group in duplicates(data.X) if len(set(data.y[group])) > 1]
    if conflicts:
        group = conflicts[0]
        first, other = group[0], group[np.argmax(data.y[group] != data.y[group[0]])]
        warnings.warn(
            f"{counted(len(conflicts), 'sample is', 'samples are')} duplicated under different "
            f"labels, which bends the rate: {data.name_of(first)} ({data.y[first]}) equals "
            f"{data.name_of(other)} ({data.y[other]})",
            stacklevel=3,
        )
