"""Type aliases, and the floating-point precisions."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

Factors: TypeAlias = Sequence[Array | None]
"""One (size, rank) matrix a mode, or None for a mode that is not projected."""

Scatter: TypeAlias = Callable[[int, Factors], Array]
"""Gives a mode's scatter matrix, with the other modes projected by their factors."""

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)


def precision_of(dtype: np.dtype) -> np.dtype:
    """Products of float32 input are computed in float32, and all others in float64."""
    return SINGLE if dtype.type is np.float32 else DOUBLE


def rounding_noise(precision: np.dtype) -> float:
    """The share of a sum of squares below which a part of it is only rounding error."""
    return 16 * 2.0 ** (-23 if precision == SINGLE else -52)
