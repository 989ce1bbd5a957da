"""Pick the reader for a source."""

import errno
import os
import warnings
from collections import defaultdict
from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Literal

import numpy as np

from .._utils.text import counted, listed, shape_text
from ..images import MAX_PIXELS, ImageFile
from ._arrays import read_arrays
from ._dataset import Dataset, duplicates, noted
from ._folding import shaped
from ._image_sets import read_image_set
from ._lists import read_table
from ._reading import Request, Size, option
from ._stacking import is_array, refuse_scans, stack

NAMED_SETS = ("digits", "olivetti")
"""The sets that `load` knows by name."""

_COMMON_OPTIONS = {"source", "size", "color", "lazy"}
_FILE_OPTIONS = {"groups", "sets", "per_class", "encoding"}
_TABLE_OPTIONS = {*_FILE_OPTIONS, "shape", "pixel_order", "labels"}
_OPTIONS_OF = {
    "named": set(),
    **{kind: {*_FILE_OPTIONS, "label_pattern"} for kind in ("folder", ".zip")},
    **dict.fromkeys((".csv", ".tsv", ".txt"), _TABLE_OPTIONS),
    ".npy": {*_TABLE_OPTIONS, "sample_axis"},
    **{
        kind: {*_TABLE_OPTIONS, "sample_axis", "samples"}
        for kind in (".mat", ".npz", ".h5", ".hdf5")
    },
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
    groups: str | os.PathLike[str] | Literal[False] | None = None,
    sets: str | os.PathLike[str] | None = None,
    per_class: int | None = None,
    color: bool = False,
    lazy: bool = False,
) -> Dataset:
    """Read a set of labelled samples.

    Parameters
    ----------
    source : path or name
        A folder or zip archive of images, with a folder for each class or the label in each
        name; a CSV file of paths or values, and labels; a .mat, .npz, .npy or HDF5 file;
        `"digits"`, which scikit-learn bundles; or `"olivetti"`, which it downloads.
    size : (height, width), int or "auto", optional
        Resize every image. `"auto"` brings images of several sizes to their usual one.
    shape : tuple of int, optional
        The shape of samples that are stored flat. Only squares are recognised without it.
    pixel_order : {"rows", "columns"}, optional
        How they were flattened. By default, by columns in a .mat file and by rows elsewhere.
    samples : str, optional
        The variable that holds the samples.
    labels : str, optional
        The variable or the column that holds the labels, or a .npy or text file of them.
    sample_axis : int, optional
        The axis that counts the samples. By default, the first or last, as the labels' count shows.
    label_pattern : str, optional
        A regular expression whose first group is the label. It is searched for in each file's
        name or, if it has a slash, in its path below `source`.
    encoding : str, optional
        The encoding of a text file, or of the names in an archive, that is not in Unicode.
    groups : str or False, optional
        The subject, run or day of each sample: given like `labels` or, for a folder or archive,
        like `label_pattern`. By default, a variable or column called `groups` or `group`;
        `False` or `"none"` ignores it.
    sets : str, optional
        The sequence or video of each sample, given like `groups`.
    per_class : int, optional
        For a source with no labels: each class is a run of so many samples. They count from 0.
    color : bool
        Keep the red, green and blue of images as a last mode.
    lazy : bool
        Unless a size is given, leave image files unread: `X` holds an `ImageFile` for each.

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
    given = {name for name, value in locals().items() if value is not None} - _COMMON_OPTIONS
    path, kind = _locate(source)
    groups = False if groups == "none" else groups
    if unused := given - _OPTIONS_OF[kind] - ({"groups"} if groups is False else set()):
        raise ValueError(f"{option(min(unused))} does not apply to {source}")
    if pixel_order not in (None, "rows", "columns"):
        raise ValueError(f"the pixel order must be rows or columns, not {pixel_order!r}")
    request = Request(
        size=_check_size(size),
        shape=None if shape is None else _lengths(shape, "shape"),
        by_columns=pixel_order == "columns" if pixel_order else kind == ".mat",
        color=color,
        samples=samples,
        labels=None if labels is None else str(labels),
        groups=groups if groups is None or groups is False else str(groups),
        sets=None if sets is None else str(sets),
        per_class=None if per_class is None else _lengths([per_class], "count per class")[0],
        sample_axis=sample_axis,
        label_pattern=label_pattern,
        encoding=encoding,
        labels_apart=per_class is not None,
    )

    if kind == "named":
        data = _named_set(str(source))
    elif kind in ("folder", ".zip"):
        data = read_image_set(path, request)
    elif kind in (".csv", ".tsv", ".txt"):
        data = read_table(path, request)
    else:
        data = read_arrays(path, request)
    if per_class:
        data = _in_runs(data, per_class, path)
    if data.y is not None and data.y.dtype.kind == "U":
        _warn_of_spellings(data.y)
    if not data.files:
        data = shaped(data, path, request)
    elif lazy and not isinstance(request.size, tuple) and not is_array(data.X[0]):
        return data
    else:
        data = stack(data, request)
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
        refuse_scans([ImageFile.on_disk(path)] if path.is_file() else [])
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


def _named_set(name: str) -> Dataset:
    from sklearn import datasets

    if name == "digits":
        digits = datasets.load_digits()
        return Dataset(
            digits.images, digits.target, notes=("handwritten digits, from scikit-learn",)
        )
    try:
        faces = datasets.fetch_olivetti_faces()
    except OSError as error:
        raise OSError(f"scikit-learn could not download olivetti: {error}") from error
    note = "the ORL faces of AT&T Cambridge, from scikit-learn"
    return Dataset(faces.images, faces.target, notes=(note,))


def _in_runs(data: Dataset, per_class: int, path: Path) -> Dataset:
    """Label consecutive runs of samples, unless that would overrule the source's own labels."""
    if data.y is not None and len(set(data.y.tolist())) > 1:
        if set(np.unique(data.y, return_counts=True)[1]) == {per_class}:
            return data
        raise ValueError(
            f"{path} has labels ({data.notes[0]}), and {option('per_class')} is for sets with none"
        )
    if len(data.X) % per_class:
        raise ValueError(f"{path} has {len(data.X):,} samples, which are not runs of {per_class}")
    return noted(data, f"labels from runs of {per_class}", y=np.arange(len(data.X)) // per_class)


def _warn_of_spellings(y: np.ndarray) -> None:
    """Ana and ana may be one person. A and a are two letters."""
    spellings = defaultdict(list)
    for label in np.unique(y).tolist():
        spellings[label.rstrip(".").casefold()].append(label)
    if alike := [" and ".join(v) for key, v in spellings.items() if len(v) > 1 and len(key) > 1]:
        warnings.warn(f"labels spelled alike are kept apart: {listed(alike, 3)}", stacklevel=3)


def _warn_of_conflicts(data: Dataset) -> None:
    conflicts = [group for group in duplicates(data.X) if len(set(data.y[group])) > 1]
    if conflicts:
        group = conflicts[0]
        first, other = group[0], group[np.argmax(data.y[group] != data.y[group[0]])]
        warnings.warn(
            f"{counted(len(conflicts), 'sample is', 'samples are')} duplicated under different "
            f"labels, which lowers the accuracy: {data.name_of(first)} ({data.y[first]}) equals "
            f"{data.name_of(other)} ({data.y[other]})",
            stacklevel=3,
        )
