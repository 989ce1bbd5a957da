"""Gabor magnitudes: features of images that change little with lighting and small shifts."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import Tags

from .. import _core
from .._engine.base import Stateless
from .._engine.validation import (
    as_blocks,
    check_choice,
    check_number,
    new_samples,
    training_samples,
)
from .._utils.memory import require_memory
from .._utils.types import Array, Shape


def require_brightness(images: Array, names: Iterable[object]) -> None:
    """Pixels must be finite and not negative. `names` are the images' indices or paths."""
    if images.dtype.kind in "bu" or (images.min() >= 0 and images.max() < np.inf):
        return
    for image, name in zip(images, names, strict=True):
        if not np.isfinite(image).all():
            raise ValueError(f"Image {name} contains NaN or infinity")
        if image.min() < 0:
            raise ValueError(
                f"Negative values in data: image {name} has a pixel of {image.min():g}. "
                "Pass brightness on any scale where 0 is black, not centred pixels."
            )


class Gabor(ClassNamePrefixFeaturesOutMixin, Stateless):
    """Turn grey images into tensors of contrast-normalised Gabor magnitudes.

    1. Pixels become `log(x / mean(x) + offset)`, so their scale does not matter.
    2. Each filter is a Gaussian of sum 1, cut at four standard deviations, times a complex wave
       less its mean. The magnitudes of the responses are averaged over 2×2 cells.
    3. Each cell is divided by `energy + damping · mean(energy)`, where its energy is the root mean
       square over the filters.
    4. The square roots are scaled to unit length. An image of one shade gives zeros.

    Nothing is learned, so `transform` works without `fit`. The result is always float32.

    Parameters
    ----------
    frequencies : tuple of float
        In radians a pixel, from 0.01 to π. The defaults suit faces of about 32×32.
    orientations : int
        How many directions a frequency has. Direction o is at `o π / orientations` from the rows.
    sigma : float
        A filter's standard deviation is `sigma / frequency` pixels.
    offset : float
        Larger values compress dark regions less.
    slope : float
        A filter's gain is `frequency ** slope`.
    damping : float
        Larger values leave more of the local contrast.
    border : "reflect" or "edge"
        How images are extended, as in `numpy.pad`.
    sample_shape : tuple or None
        How to fold flat rows, in C order. Without it they are taken as 1-D signals.

    Examples
    --------
    >>> images = np.random.default_rng(0).random((5, 32, 24))
    >>> Gabor().transform(images).shape
    (5, 16, 12, 32)
    """

    sample_shape_: Shape

    def __init__(
        self,
        frequencies: Sequence[float] = (2.0, 1.4, 1.0, 0.7),
        orientations: int = 8,
        *,
        sigma: float = math.pi,
        offset: float = 0.03,
        slope: float = 0.0,
        damping: float = 0.1,
        border: str = "reflect",
        sample_shape: Sequence[int] | None = None,
    ) -> None:
        self.frequencies = frequencies
        self.orientations = orientations
        self.sigma = sigma
        self.offset = offset
        self.slope = slope
        self.damping = damping
        self.border = border
        self.sample_shape = sample_shape

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the images, and note their shape."""
        images = training_samples(self, X)
        self._output_shape(images.shape)
        if images.in_memory:  # others are checked when they are read for use
            require_brightness(images.array, range(len(images)))
        return self

    def transform(self, X: Any) -> Array:
        """The features, `(n_samples, height // 2, width // 2, n_filters)`; flat for 1-D signals.

        Filters are ordered by frequency, then by orientation.
        """
        fitted = hasattr(self, "sample_shape_")
        images = new_samples(self, X) if fitted else as_blocks(X, self.sample_shape)
        shape = self._output_shape(images.shape)

        def features(block: Array, indices: Array) -> Array:
            require_brightness(block, indices)
            n_bytes = 4 * (len(block) + 3 * _core.max_threads()) * math.prod(shape)
            require_memory(n_bytes, "Gabor filtering", "Resize the images, or pass fewer.")
            return self._filter(block.reshape(len(block), -1, block.shape[-1])).reshape(-1, *shape)

        return images.map(features, np.arange(len(images)))

    @property
    def _n_features_out(self) -> int:
        return math.prod(self._output_shape(self.sample_shape_))

    def _output_shape(self, shape: Shape) -> Shape:
        """Also checks the parameters: their types here, and their ranges in the kernel."""
        if len(shape) > 2:
            raise ValueError(f"Gabor takes grey images, but X has samples of shape {shape}")
        if not np.iterable(self.frequencies):
            raise ValueError(f"frequencies must be a tuple of numbers; got {self.frequencies!r}")
        for frequency in self.frequencies:
            check_number("Each frequency", frequency)
        check_number("orientations", self.orientations, 1, 64, integer=True)
        for name in ("sigma", "offset", "slope", "damping"):
            check_number(name, getattr(self, name))
        check_choice("border", self.border, "reflect", "edge")
        n_filters = self._filter(np.zeros((0, 1, 1))).shape[1]
        cells = [max(size // 2, 1) for size in shape]
        return (*cells, n_filters) if len(cells) == 2 else (cells[0] * n_filters,)

    def _filter(self, images: Array) -> Array:
        return _core.gabor(
            images,
            frequencies=list(self.frequencies),
            orientations=self.orientations,
            sigma=self.sigma,
            offset=self.offset,
            slope=self.slope,
            damping=self.damping,
            reflect=self.border == "reflect",
        )
