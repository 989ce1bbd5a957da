"""Find the samples and the labels among a file's arrays."""

import math
from pathlib import Path

import numpy as np

from .._utils.text import listed, shape_text
from ._reading import option, parsing
from ._variables import read_variables

_LABEL_NAMES = {"y", "gnd", "label", "labels", "target", "targets", "y_true", "class", "classes"}
_MAPPED_FROM = 256 << 20  # a larger .npy file stays on disk

Found = tuple[np.ndarray, np.ndarray | None, str]  # samples first, labels, where they were


def read_arrays(path: Path, samples: str | None, labels: str | None, axis: int | None) -> Found:
    """The samples are the array that has one entry for each label, along its first or last axis."""
    variables = read_variables(path)
    contents = listed((f"{k} ({shape_text(v.shape)})" for k, v in variables.items()), 20) or "none"
    for name in (samples, labels):
        if name is not None and name not in variables:
            raise ValueError(f"{path} has no array {name}; its arrays are {contents}")
    pairs = [
        (x, y)
        for x in ([samples] if samples else variables)
        for y in ([labels] if labels else variables)
        if x != y and _is_vector(variables[y]) and _axes(variables[x], variables[y].size, axis)
        if samples or not _is_vector(variables[x])
    ]
    pairs = [(x, y) for x, y in pairs if y.rpartition(".")[2].lower() in _LABEL_NAMES] or pairs
    if not pairs:
        raise ValueError(
            f"{path} has no array of samples with a vector of as many labels; "
            f"its arrays are {contents}"
        )
    for names, kind in zip(zip(*pairs, strict=True), ("samples", "labels"), strict=True):
        if len(set(names)) > 1:
            raise ValueError(
                f"{path}: which array holds the {kind}? Give {option(kind)} as one of "
                f"{listed(dict.fromkeys(names), 20)}"
            )
    x, y = pairs[0]
    X = _samples_first(variables[x], variables[y].size, axis, path)
    return X, _as_labels(variables[y], path), f"samples from {x}, labels from {y}"


def read_npy(path: Path, labels: str | None, axis: int | None) -> Found:
    """Here `labels` names a second .npy file."""
    X = _map_npy(path)
    if X.ndim < 2 or X.dtype.kind not in "biuf":
        raise ValueError(f"{path} holds {X.dtype} of shape {X.shape}, not real-valued samples")
    if labels is None:
        return _samples_first(X, None, axis or 0, path), None, "no labels"
    y = np.array(_map_npy(Path(labels)))
    if not _is_vector(y) or not _axes(X, y.size, axis):
        raise ValueError(f"{labels} has shape {y.shape}: not one label for each of {X.shape}")
    return _samples_first(X, y.size, axis, path), _as_labels(y, labels), f"labels from {labels}"


def _map_npy(path: Path) -> np.ndarray:
    with parsing(path, ".npy file of numbers or str"):
        array = np.lib.format.open_memmap(path, mode="r")
    return array if array.nbytes > _MAPPED_FROM else np.array(array)


def _is_vector(array: np.ndarray) -> bool:
    return array.dtype.kind in "biufUS" and 0 < array.size == max(array.shape, default=0)


def _axes(X: np.ndarray, n_samples: int | None, asked: int | None) -> list[int]:
    """The axes along which X could hold that many samples."""
    if X.dtype.kind not in "biuf" or X.ndim == 0:
        return []
    axes = (
        {0, X.ndim - 1} if asked is None else {a for a in range(X.ndim) if asked in (a, a - X.ndim)}
    )
    return [axis for axis in sorted(axes) if n_samples in (None, X.shape[axis])]


def _samples_first(
    X: np.ndarray, n_samples: int | None, asked: int | None, path: Path
) -> np.ndarray:
    axes = _axes(X, n_samples, asked)
    if not axes or (len(axes) > 1 and path.suffix.lower() == ".mat"):  # elsewhere, the first
        raise ValueError(
            f"{path}: which axis of {shape_text(X.shape)} counts the samples? "
            f"Give {option('sample_axis')} as 0 (the first) or -1 (the last)"
        )
    if math.prod(X.shape) == 0:
        raise ValueError(f"{path} holds no samples: its array has shape {X.shape}")
    X = np.moveaxis(X, axes[0], 0)
    return X[:, None] if X.ndim == 1 else X


def _as_labels(y: np.ndarray, source: object) -> np.ndarray:
    """Text as str, and whole numbers as int64 whatever type stored them."""
    y = y.ravel()
    if y.dtype.kind == "S":
        with parsing(source, "file of UTF-8 labels"):
            return np.char.decode(y, "utf-8")
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise ValueError(f"{source}: the label of sample {np.argmin(np.isfinite(y))} is missing")
    if y.dtype.kind in "iuf" and float(np.abs(y).max()) < 2**63 and (y == np.round(y)).all():
        return y.astype(np.int64)
    return y
