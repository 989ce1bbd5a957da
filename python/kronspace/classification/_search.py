"""Exact searches of a labelled gallery, a block of probes at a time."""

from typing import Any

import numpy as np

from .. import _core
from .._utils.types import Array


def as_rows(block: Array, precision: np.dtype, cosine: bool) -> Array:
    """Samples as vectors whose Euclidean distances are in the metric's order."""
    if cosine:
        return _core.unit_length(block, precision, mark_zeros=True)
    return block.reshape(len(block), -1).astype(precision)


class Search:
    """A gallery of `as_rows`, with each row's class from 0. Distances are between such rows."""

    def __init__(self, gallery: Array, labels: Array, cosine: bool) -> None:
        self.gallery, self.labels, self.cosine = gallery, labels, cosine
        self._searched = False
        self._codes: _core.GalleryCodes | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the codes, which suit one kind of processor."""
        return type(self), (self.gallery, self.labels, self.cosine)

    def in_metric(self, distances: Array) -> Array:
        """For the cosine metric, one minus the cosine."""
        return distances**2 / 2 if self.cosine else distances

    def nearest(self, block: Array, k: int) -> tuple[Array, Array]:
        """The distances to each probe's k nearest rows, and their indices."""
        return _core.nearest(self.gallery, block, k, self.cosine, self._kept_codes())

    def class_distances(self, block: Array) -> Array:
        """Each probe's distance to the nearest row of each class."""
        codes = self._kept_codes()
        return _core.class_distances(self.gallery, self.labels, block, self.cosine, codes)

    def class_ranks(self, block: Array, truth: Array) -> tuple[Array, Array]:
        """The place of each probe's true class, and a float that is finite if the probe is."""
        codes = self._kept_codes()
        ranks = _core.class_ranks(self.gallery, self.labels, block, truth, self.cosine, codes)
        return ranks, np.where(ranks > 0, 0, np.nan)

    def _kept_codes(self) -> "_core.GalleryCodes | None":
        """The gallery's codes, from its second search on: many galleries are searched only once."""
        if self._codes is None and self._searched:
            self._codes = _core.encode_gallery(self.gallery)
        self._searched = True
        return self._codes
