"""The descriptions of a sample that the members see. None of them depends on the labels.

Each takes rescaled float64 samples and gives float32. A fitted view keeps its settings, so that a
model file holds them.
"""

import math
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches

from ..._utils.fields import Fields, array, of, or_none
from ..._utils.types import SINGLE, Array, Shape
from ...preprocessing import Gabor, Resize
from ...projections import MPCA
from .folds import varies

MAX_HELD_VALUES = 1 << 27
MAX_WHITENED_VALUES = 1 << 22
MIN_REDUCED_SIZE = 4096
"""A training set with more values than the first is pooled to bound the memory, and one
with more than the second to bound the time of whitening. A sample is not cut to fit below the
third."""

MAX_LENGTH = 256
"""Longer modes are pooled to this, as each iteration over the modes costs its cube."""

MAX_CHANNELS = 64
"""The logarithm of a covariance costs the cube of its size, for each sample."""

POWER_FLOOR = 1e-3
"""Added before a logarithm, as a share of the mean variance, so that silence stays finite."""

IMAGE_SIDES = (8, 32)
"""The shortest side that has texture, and the side that the Gabor filters are made for."""

MIN_CORRELATION = 0.3
"""Between neighbours in an image, along each side. Faces have 0.9, and digits of 8×8 have 0.35."""

GABOR_OFFSET = 0.5
"""Milder than the recogniser's, which would turn the strokes on a black ground into blots."""

TEXTURE_RANK = 10
"""Of each of the three modes of a Gabor tensor, which leaves as many features as pixels."""

_GABOR_BATCH = 256  # images; their tensors are eight times as large as they are


def make_views(X: Array, n_samples: int) -> dict[str, Any]:
    """The views that suit samples like `X`, for a training set of `n_samples`; not yet fitted."""
    shape = X.shape[1:]
    pooled = shape if len(shape) == 1 else tuple(min(size, MAX_LENGTH) for size in shape)
    views = {
        "values": Values(_cut(shape, MAX_HELD_VALUES // n_samples)),
        "pooled": Values(_cut(pooled, MAX_WHITENED_VALUES // n_samples)),
    }
    if len(shape) > 1:
        views["power"] = Power()
    if _look_like_images(X):
        views["texture"] = Texture()
    return views


def _cut(shape: Shape, size: int) -> Shape:
    """The shape, with its longest modes cut by a tenth at a time until it has `size` entries."""
    while math.prod(shape) > max(size, MIN_REDUCED_SIZE):
        shape = tuple(min(length, max(shape) * 9 // 10) for length in shape)
    return shape


def _look_like_images(X: Array) -> bool:
    """Whether two modes are long enough, and the samples smooth along both."""
    if sum(size >= IMAGE_SIDES[0] for size in X.shape[1:]) < 2:
        return False
    images = _resizer(X).transform(_images(X))
    roughness = max(np.square(np.diff(images, axis=k)).mean() for k in (1, 2)) / 2
    return roughness < (1 - MIN_CORRELATION) * images.var(axis=(1, 2)).mean()


def _images(X: Array) -> Array:
    """The mean over all but the two longest modes, such as colour."""
    return X.mean(axis=tuple(1 + np.argsort(X.shape[1:], kind="stable")[:-2]))


def _resizer(X: Array) -> Resize:
    return Resize([min(side, IMAGE_SIDES[1]) for side in _images(X[:1]).shape[1:]])


class Values(BaseEstimator):
    """The centred samples, with neighbouring entries added up to bring them down to `shape`.

    MPCA would keep the noise of the training samples and drop that of the probes, and held-out
    scores would then say nothing about the probes.
    """

    _stored: ClassVar[Fields] = {"mean_": array("f", "*_")}

    def __init__(self, shape: Shape) -> None:
        self.shape = shape

    def fit(self, X: Array) -> Self:
        self.mean_ = self._pool(X.mean(axis=0, keepdims=True))
        return self

    def transform(self, X: Array) -> Array:
        return np.subtract(self._pool(X), self.mean_, out=np.empty((len(X), *self.shape), SINGLE))

    def _pool(self, X: Array) -> Array:
        for axis, length in enumerate(self.shape, 1):
            if length < X.shape[axis]:
                X = np.add.reduceat(X, np.arange(length) * X.shape[axis] // length, axis)
        return X


class Power(BaseEstimator):
    """How the values vary within a sample, whatever their phase.

    If the shortest mode looks like channels, this is the matrix logarithm of their covariance.
    Otherwise it is the logarithm of the variance at each index of each mode.
    """

    _stored: ClassVar[Fields] = {"channel_mode_": or_none(of(int)), "floor_": of(float)}

    def fit(self, X: Array) -> Self:
        size = min(shape := X.shape[1:])
        estimable = X[0].size // size >= 2 * size  # each channel has enough values
        self.channel_mode_ = shape.index(size) if estimable and size <= MAX_CHANNELS else None
        self.floor_ = POWER_FLOOR
        return self

    def transform(self, X: Array) -> Array:
        if self.channel_mode_ is None:
            slices = (self._slices(X, mode) for mode in range(X.ndim - 1))
            powers = [self._log(np.einsum("nij,nij->ni", each, each)) for each in slices]
            return np.hstack(powers, dtype=SINGLE)
        channels = self._slices(X, self.channel_mode_)
        variances, axes = np.linalg.eigh(channels @ channels.mT)
        logarithm = (axes * self._log(variances)[:, None]) @ axes.mT
        return np.ascontiguousarray(logarithm[:, *np.triu_indices(channels.shape[1])], SINGLE)

    @staticmethod
    def _slices(X: Array, mode: int) -> Array:
        """(n_samples, size, rest): the values at each index of a mode, less their mean."""
        slices = np.moveaxis(X, mode + 1, 1).reshape(len(X), X.shape[mode + 1], -1)
        return slices - slices.mean(axis=2, keepdims=True)

    def _log(self, variances: Array) -> Array:
        mean = variances.mean(axis=1, keepdims=True)
        return np.log(variances + self.floor_ * mean + np.finfo(SINGLE).tiny)


class Texture(BaseEstimator):
    """Gabor magnitudes of the image that the two longest modes form, reduced by MPCA."""

    _stored: ClassVar[Fields] = {
        "resize_": of(Resize),
        "black_": of(float),
        "gabor_": of(Gabor),
        "mpca_": or_none(of(MPCA)),
    }

    def fit(self, X: Array) -> Self:
        self.resize_, self.black_ = _resizer(X), min(0.0, float(X.min()))
        self.gabor_, self.mpca_ = Gabor(offset=GABOR_OFFSET), None
        if varies(tensors := self.transform(X)):
            ranks = [min(size, TEXTURE_RANK) for size in tensors.shape[1:]]
            self.mpca_ = MPCA(ranks, max_iter=0).fit(tensors)
        return self

    def transform(self, X: Array) -> Array:
        images = np.maximum(self.resize_.transform(_images(X)) - self.black_, 0)
        tensors = (self.gabor_.transform(images[b]) for b in gen_batches(len(X), _GABOR_BATCH))
        return np.concatenate([t if self.mpca_ is None else self.mpca_.project(t) for t in tensors])
