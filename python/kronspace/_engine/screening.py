"""Find the training samples that would spoil a scatter matrix: outliers and near-copies.

A scatter is a sum of squares, so one sample with a hot pixel or on another scale can outweigh all
the others, and so can one sample that is repeated thousands of times.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core
from .._utils.types import DOUBLE, Array, Shape
from .blocks import MAX_BLOCK_VALUES, Blocks
from .validation import Targets

OUTLIER_DISTANCE = 6
"""In median distances from the median sample. Faces in harsh light reach about 3."""

MAX_OUTLIER_SHARE = 0.1
"""If more samples than this lie far out, that is the nature of the data, and they are kept."""

OVERSIZE = 4
"""Near-copies are sought in classes of more than so many times the median class's size."""

COPY_DISTANCES = (0.5, 0.25, 0.125)
"""At which near-copies are sought, as shares of the distance within an ordinary class."""

_MEDIAN_SAMPLES = 15  # the centre need only lie among the ordinary samples
_CANDIDATES = 128  # of a class; any large heap of copies holds some of them


def usable_rows(X: Blocks, targets: Targets) -> Array:
    """A mask of the samples to learn from. Every class keeps at least one."""
    usable = ~_outliers(X, targets)
    median_size = np.sort(targets.counts)[(len(targets.counts) - 1) // 2]
    oversize = targets.counts > OVERSIZE * median_size
    if oversize.any():
        ordinary = _within_class_distances(X, targets, usable & ~oversize[targets.y_encoded])
        for k in np.flatnonzero(oversize):
            members = np.flatnonzero(usable & (targets.y_encoded == k))
            copies = members[_near_copies(select(X, members), ordinary)]
            usable[copies] = False
            usable[_some(copies, median_size - 1)] = True  # the class may simply be a tight one
    return usable


def _outliers(X: Blocks, targets: Targets) -> Array:
    """The samples that lie far from the centre, by the standard of their class and of most."""
    y = targets.y_encoded
    some = _flat(X, np.sort(_some(np.argsort(y, kind="stable"), _MEDIAN_SAMPLES)))
    distances = _distances(X, np.sort(some, axis=0)[None, len(some) // 2])
    middles = targets.counts.cumsum() - targets.counts + (targets.counts - 1) // 2
    class_medians = distances[np.lexsort((distances, y))[middles]]
    usual = np.maximum(class_medians[y], np.median(class_medians))
    far = (distances > OUTLIER_DISTANCE * usual) & (usual > 0)
    return far & (np.count_nonzero(far) <= max(1, MAX_OUTLIER_SHARE * len(X)))


def _within_class_distances(X: Blocks, targets: Targets, among: Array) -> Array:
    """Some distances between two samples of one class, or of any if there are no such."""
    rows = np.flatnonzero(among)
    rows = np.sort(rows[np.argsort(targets.y_encoded[rows], kind="stable")][:_CANDIDATES])
    y, distances = targets.y_encoded[rows], _pairwise(_flat(X, rows))
    same = np.tril(y[:, None] == y, -1)
    return distances[same] if same.any() else distances.ravel()


def _near_copies(X: Blocks, ordinary: Array) -> Array:
    """The samples of a class that repeat another, given the distances in `ordinary` classes."""
    candidates = _some(np.arange(len(X)), _CANDIDATES)
    samples = _flat(X, candidates)
    distances = _pairwise(samples)
    for radius in np.median(ordinary) * np.array(COPY_DISTANCES):
        close, nearby = (np.tril(distances <= r, -1) for r in (radius, 1.5 * radius))
        # Copies lie in heaps with room around them. A class that is only dense has no such gap:
        # even along one line, half as much distance again takes in 40% more pairs.
        in_heaps = close.sum() >= len(samples) and nearby.sum() <= 1.2 * close.sum()
        # Discrete values make heaps in every class, so these must hold four times the usual share.
        usual = np.mean(ordinary <= radius) + min(1 / len(ordinary), 0.1)
        if in_heaps and close.sum() > 4 * usual * math.comb(len(samples), 2):
            originals = ~close.any(axis=1)
            copies = _distances(X, samples[originals]) <= radius
            copies[candidates[originals]] = False
            return copies
    return np.zeros(len(X), bool)


def _some(rows: Array, count: int) -> Array:
    """Up to `count` of the rows, in their order, drawn so that no period in them matters."""
    return rows[np.sort(np.random.default_rng(0).permutation(len(rows))[:count])]


def _flat(X: Blocks, rows: Array) -> Array:
    return X.take(rows).reshape(len(rows), -1).astype(X.precision, copy=False)


def _pairwise(samples: Array) -> Array:
    centered = samples.astype(DOUBLE) - samples[0]
    return np.sqrt(_core.pairwise(centered, centered))


def _distances(X: Blocks, points: Array) -> Array:
    """From each sample to the nearest of the points."""
    return np.asarray(X.map(lambda block: _core.nearest(points, block, 1, False)[0][:, 0]))


@dataclass(frozen=True)
class _Rows:
    """Some rows of an array, read when they are sliced."""

    array: Any
    rows: Array

    @property
    def shape(self) -> Shape:
        return (len(self.rows), *self.array.shape[1:])

    @property
    def dtype(self) -> np.dtype:
        return self.array.dtype

    def __getitem__(self, which: Array | slice) -> Array:
        rows = self.rows[which]
        if rows[-1] - rows[0] < 2 * len(rows):  # on disk, a run is read faster than its parts
            return self.array[rows[0] : rows[-1] + 1][rows - rows[0]]
        return self.array[rows]


def select(X: Blocks, rows: Array) -> Blocks:
    """The samples at these rising indices. Only a small array in memory is copied."""
    if len(rows) == len(X):
        return X
    if X.distributed or (X.in_memory and X.array.size <= MAX_BLOCK_VALUES):
        return replace(X, array=X.array[rows])
    return replace(X, array=_Rows(X.array, rows))
