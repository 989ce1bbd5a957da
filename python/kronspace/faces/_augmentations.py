"""Other views of a face, for training: shifted by a pixel, and seen in a mirror."""

from collections.abc import Iterator

import numpy as np

from .. import _core
from .._utils.types import Array

SHIFTS = ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))
_MOST_ASYMMETRY = 0.4  # upright faces have up to 0.3, and digits about 0.7


def shifted(faces: Array) -> Iterator[Array]:
    """The images moved by each of `SHIFTS`, with their edges repeated."""
    _, height, width = faces.shape
    padded = np.pad(faces, ((0, 0), (1, 1), (1, 1)), mode="edge")
    for down, right in SHIFTS:
        yield padded[:, 1 - down : 1 - down + height, 1 - right : 1 - right + width]


def halves(tensors: Array, orientations: int) -> tuple[Array, Array]:
    """The left half of Gabor tensors, and that of the mirror images' tensors.

    A mirror reverses the columns and turns the direction θ into π − θ, so nothing is refiltered.
    """
    n, height, width, n_filters = tensors.shape
    band, direction = np.divmod(np.arange(n_filters), orientations)
    columns = width - 1 - np.arange(width // 2)
    mirrored = columns[:, None] * n_filters + band * orientations + -direction % orientations
    return tensors[:, :, : width // 2], tensors.reshape(n, height, -1).take(mirrored, axis=2)


def mirrors_keep_class(left: Array, right: Array, labels: Array) -> bool:
    """Whether the classes differ little in what a mirror changes, beside what it leaves."""
    _, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
    n, n_classes = len(labels), len(counts)
    if n_classes in (1, n):  # the data cannot tell, and faces are the usual case
        return True

    def between_and_within(features: Array) -> tuple[float, float]:
        origin = np.zeros(features[0].size)
        total, squares = _core.moments(features, origin)
        sums = _core.class_sums(features, origin, labels, n_classes)
        explained = (np.square(sums).sum(axis=1) / counts).sum()
        return explained - np.square(total).sum() / n, squares.sum() - explained

    changed, noise = between_and_within(left - right)
    kept, _ = between_and_within(left + right)
    by_chance = noise * (n_classes - 1) / (n - n_classes)
    return bool(changed - by_chance <= _MOST_ASYMMETRY * kept)
