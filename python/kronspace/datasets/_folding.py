"""Fold flattened samples back into images, and resize them."""

import math
from pathlib import Path

import numpy as np

from .._utils.memory import require_memory
from .._utils.text import listed, shape_text
from ..images import read_image
from ._dataset import Dataset, noted
from ._reading import Request, option
from ._stacking import resize_sample

_SHORTEST_SIDE = 5
_WIDEST_ASPECT = 4
_SAMPLES_TRIED = 64
_CLEARLY_SMOOTH = 0.7


def shaped(data: Dataset, path: Path, request: Request) -> Dataset:
    """Fold flat samples, then resize them."""
    X, notes, size, shape = data.X, [], request.size, request.shape
    if X.ndim == 2:
        if shape is None and isinstance(size, tuple) and math.prod(size) == X.shape[1]:
            shape = size
        X, note = fold(X, shape, request.by_columns, path)
        notes.append(note)
    elif shape not in (None, X.shape[1:]):
        raise ValueError(f"{path} is not stored flat: its samples are {shape_text(X.shape[1:])}")
    if isinstance(size, tuple) and size != X.shape[1:]:
        X = _resized(X, size, path, request.color)
        notes.append(f"resized to {shape_text(size)}")
    if not isinstance(X, np.memmap):
        require_memory(0 if X.flags.c_contiguous else X.nbytes, f"Reading {path}", "Use .npy.")
        X = np.ascontiguousarray(X, X.dtype.newbyteorder("="))
    return noted(data, *notes, X=X)


def _resized(X: np.ndarray, size: tuple[int, int], path: Path, color: bool) -> np.ndarray:
    # MATLAB stores doubles as bytes where it can, and a mask would be rounded to two levels.
    as_floats = X.dtype == np.uint8 and (path.suffix.lower() == ".mat" or X.max() <= 1)
    to_grey = X.ndim == 4 and X.shape[3] <= 4 and not color

    def resized(sample: np.ndarray) -> np.ndarray:
        sample = sample.astype(np.float32) if as_floats else sample
        return resize_sample(read_image(sample) if to_grey else sample, size, path)

    first = resized(X[0])
    require_memory(len(X) * first.nbytes, "Resizing", f"Give a smaller {option('size')}.")
    return np.fromiter(map(resized, X), np.dtype((first.dtype, first.shape)), len(X))


def fold(
    X: np.ndarray, shape: tuple[int, ...] | None, by_columns: bool, path: Path
) -> tuple[np.ndarray, str]:
    """Give flat samples their shape, guessing only a square, and say what was done."""
    if shape is None:
        shape = _guess_shape(X, by_columns, path)
    if math.prod(shape) != X.shape[1]:
        raise ValueError(
            f"{path} has {X.shape[1]:,} values a sample, which do not fill {shape_text(shape)}"
        )
    if len(shape) == 1:
        return X, f"samples kept as vectors; {option('shape')} folds them"
    note = f"folded to {shape_text(shape)} by {'columns' if by_columns else 'rows'}"
    if by_columns:
        return X.reshape(len(X), *shape[::-1]).transpose(0, *range(len(shape), 0, -1)), note
    return X.reshape(len(X), *shape), note


def likely_shapes(X: np.ndarray, by_columns: bool) -> list[tuple[int, int]]:
    """The sizes that flat images could have, the likeliest first; none if they are no images."""
    n = X.shape[1]
    runs = {run for side in _shorter_sides(n) for run in (side, n // side)}
    some = X[:: -(-len(X) // _SAMPLES_TRIED)].astype(np.float64)
    ranked = sorted((_roughness(some, run), run) for run in runs)
    if not ranked or ranked[0][0] > _CLEARLY_SMOOTH:
        return []
    return [(run, n // run) if by_columns else (n // run, run) for _, run in ranked]


def _shorter_sides(n: int) -> list[int]:
    sides = range(_SHORTEST_SIDE, math.isqrt(n) + 1)
    return [side for side in sides if n % side == 0 and n <= _WIDEST_ASPECT * side**2]


def _guess_shape(X: np.ndarray, by_columns: bool, path: Path) -> tuple[int, ...]:
    n, side = X.shape[1], math.isqrt(X.shape[1])
    if not (choices := likely_shapes(X, by_columns)):
        # Nothing looks like a picture. Square images are the custom in MATLAB files all the same.
        return (side, side) if by_columns and side**2 == n and side >= _SHORTEST_SIDE else (n,)
    if choices[0] == (side, side):
        return choices[0]
    raise ValueError(
        f"{path} does not record the size of its images of {n:,} pixels. Give {option('shape')} "
        f"as one of {listed(map(shape_text, choices))} (the likeliest first), or {n} for vectors"
    )


def _roughness(X: np.ndarray, run: int) -> float:
    """How much values differ `run` places apart, against half as far again.

    In images stored in runs of that length, the first are neighbours and the second are not.
    """
    with np.errstate(all="ignore"):
        near, far = (np.abs(X[:, step:] - X[:, :-step]).mean() for step in (run, run + run // 2))
    return near / far if 0 < far < np.inf else 1.0
