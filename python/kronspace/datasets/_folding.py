"""Fold flattened samples back into images."""

import math
from pathlib import Path

import numpy as np

from .._utils.text import listed, shape_text
from ._reading import option

_SHORTEST_SIDE = 5
_WIDEST_ASPECT = 4
_SAMPLES_TRIED = 64
_CLEARLY_SMOOTH = 0.7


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
