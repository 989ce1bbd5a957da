"""Find samples that are exact copies of each other."""

import hashlib

import numpy as np

from .._utils.types import Array

_GLIMPSE = 32  # values of a sample that are compared first; only samples that agree are read whole


def digest(sample: Array) -> bytes:
    """Equal for samples of one dtype and shape if, and only if, their values are."""
    return hashlib.sha256((sample + sample.dtype.type(0)).tobytes()).digest()  # -0.0 becomes 0.0


def first_copies(X: Array) -> Array:
    """For each sample, the index of the first one that equals it: its own, if it is no copy."""
    first = np.arange(len(X))
    if not len(X):
        return first
    flat = X.reshape(len(X), -1)
    glimpses = np.ascontiguousarray(flat[:, :: flat.shape[1] // _GLIMPSE | 1] + X.dtype.type(0))
    rows = glimpses.view(f"V{glimpses[0].nbytes}").ravel()
    _, which, counts = np.unique(rows, return_inverse=True, return_counts=True)
    seen: dict[bytes, int] = {}
    for index in np.flatnonzero(counts[which] > 1).tolist():
        first[index] = seen.setdefault(digest(flat[index]), index)
    return first
