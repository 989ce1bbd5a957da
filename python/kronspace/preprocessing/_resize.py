"""Resampling, as a product along each mode."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from .. import _core
from .._engine.base import Stateless
from .._engine.blocks import Blocks
from .._engine.validation import as_blocks, check_shape
from .._utils.memory import require_memory
from .._utils.types import Array, precision_of


@lru_cache(maxsize=16)
def _resampling(old: int, new: int) -> Array | None:
    """(old, new) weights of a triangle filter, which widens on shrinking so as not to alias."""
    if old == new:
        return None
    step = old / new
    offsets = np.arange(old)[:, None] + 0.5 - (np.arange(new) + 0.5) * step
    weights = np.maximum(0, 1 - np.abs(offsets) / max(step, 1))
    return weights / weights.sum(axis=0)


class Resize(Stateless):
    """Resample images bilinearly, with antialiasing, as a product along each mode.

    Takes an array of images, or a list of images of any sizes. Further modes, such as colour,
    stay as they are.

    Parameters
    ----------
    shape : tuple
        The new `(height, width)`, or the new sizes of any number of leading modes.
    sample_shape : tuple or None
        How to fold flat rows, in C order.
    """

    def __init__(
        self, shape: Sequence[int] = (32, 32), *, sample_shape: Sequence[int] | None = None
    ) -> None:
        self.shape = shape
        self.sample_shape = sample_shape

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters."""
        check_shape("shape", self.shape)
        return self

    def transform(self, X: Any) -> Array:
        """The images at their new size."""
        ragged = isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object)
        if not ragged or len({np.shape(image) for image in X}) < 2:
            return self._resize(as_blocks(list(X) if ragged else X, self.sample_shape))
        images = [
            replace(as_blocks(np.asarray(image)[None]), offset=i) for i, image in enumerate(X)
        ]
        return as_blocks([self._resize(image)[0] for image in images]).load()

    def _resize(self, images: Blocks) -> Array:
        new, old = check_shape("shape", self.shape), images.shape
        if len(old) < len(new):
            raise ValueError(
                f"X has samples of shape {old}, which cannot be resized to {new}. "
                "For a single image, pass X[None]; for flat rows, set sample_shape."
            )
        new += old[len(new) :]
        sizes = np.array([old, new], dtype=float)
        n_values = 4 * sizes.prod(axis=0).max() + min(len(images), 1000) * sizes[1].prod()
        require_memory(8 * n_values, f"Resizing to {new}", "Choose a smaller shape.")
        factors = list(map(_resampling, old, new))
        return images.map(
            lambda block: _core.project(block, factors, precision_of(block.dtype)).reshape(-1, *new)
        )
