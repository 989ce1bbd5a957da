"""The descriptions of a sample that the members see. None of them depends on the labels."""

import math
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from ..._utils.fields import Fields, array, of, or_none
from ..._utils.types import SINGLE, Array, Shape
from ...preprocessing import Gabor, Resize
from ...projections import MPCA
from .folds import varies

MAX_VALUES = 4096
MAX_RANK = 256
"""MPCA brings larger samples and longer modes down to these, which bounds the members' cost."""

MAX_CHANNELS = 64
"""The logarithm of a covariance costs the cube of its size, for each sample."""

POWER_FLOOR = 1e-3
"""Added before a logarithm, as a share of the mean variance, so that silence stays finite."""

IMAGE_SIDES = (8, 32)
"""The smallest side that has texture, and the one that the Gabor filters are made for."""

TEXTURE_RANK = 10


class Values(BaseEstimator):
    """The centred samples, reduced by MPCA if they are large."""

    _stored: ClassVar[Fields] = {"mean_": array("f", "*_"), "mpca_": or_none(of(MPCA))}

    @staticmethod
    def suits(shape: Shape) -> bool:
        return True

    def fit(self, X: Array) -> Self:
        self.mean_, self.mpca_ = X.mean(axis=0), None
        if (ranks := self._ranks(X)) != X.shape[1:]:
            self.mpca_ = MPCA(ranks, max_iter=0).fit(self.transform(X))
        return self

    def transform(self, X: Array) -> Array:
        centered = (X - self.mean_).astype(SINGLE)
        return centered if self.mpca_ is None else self.mpca_.project(centered)

    @staticmethod
    def _ranks(X: Array) -> Shape:
        shape = X.shape[1:]
        if len(shape) == 1:
            return shape if shape[0] <= MAX_VALUES else (len(X),)
        candidates = (tuple(min(size, cap) for size in shape) for cap in range(MAX_RANK, 1, -1))
        return next((r for r in candidates if math.prod(r) <= MAX_VALUES), shape)


class Power(BaseEstimator):
    """How the values vary within a sample, whatever their order.

    If the shortest mode looks like channels, this is the matrix logarithm of their covariance.
    Otherwise it is the logarithm of the variance at each index of each mode.
    """

    _stored: ClassVar[Fields] = {}

    @staticmethod
    def suits(shape: Shape) -> bool:
        return len(shape) > 1

    def fit(self, X: Array) -> Self:
        return self

    def transform(self, X: Array) -> Array:
        shape = X.shape[1:]
        if (size := min(shape)) <= MAX_CHANNELS and 2 * size**2 <= X[0].size:
            channels = self._slices(X, shape.index(size))
            variances, axes = np.linalg.eigh(channels @ channels.mT)
            logarithm = (axes * self._log(variances)[:, None]) @ axes.mT
            return np.ascontiguousarray(logarithm[:, *np.triu_indices(size)], SINGLE)
        slices = (self._slices(X, mode) for mode in range(len(shape)))
        powers = [self._log(np.einsum("nij,nij->ni", each, each)) for each in slices]
        return np.hstack(powers, dtype=SINGLE)

    @staticmethod
    def _slices(X: Array, mode: int) -> Array:
        """(n_samples, size, rest): the values at each index of a mode, less their mean."""
        slices = np.moveaxis(X, mode + 1, 1).reshape(len(X), X.shape[mode + 1], -1)
        return slices - slices.mean(axis=2, keepdims=True)

    @staticmethod
    def _log(variances: Array) -> Array:
        mean = variances.mean(axis=1, keepdims=True)
        return np.log(variances + POWER_FLOOR * mean + np.finfo(SINGLE).tiny)


class Texture(BaseEstimator):
    """Gabor magnitudes of the image that the two longest modes form, reduced by MPCA."""

    _stored: ClassVar[Fields] = {"black_": of(float), "mpca_": or_none(of(MPCA))}

    @staticmethod
    def suits(shape: Shape) -> bool:
        return sum(size >= IMAGE_SIDES[0] for size in shape) > 1

    def fit(self, X: Array) -> Self:
        self.black_, self.mpca_ = min(0.0, float(X.min())), None
        if varies(tensors := self.transform(X)):
            ranks = [min(size, TEXTURE_RANK) for size in tensors.shape[1:]]
            self.mpca_ = MPCA(ranks, max_iter=0).fit(tensors)
        return self

    def transform(self, X: Array) -> Array:
        images = X.mean(axis=tuple(1 + np.argsort(X.shape[1:], kind="stable")[:-2]))
        small = Resize([min(side, IMAGE_SIDES[1]) for side in images.shape[1:]]).transform(images)
        tensors = Gabor().transform(np.maximum(small - self.black_, 0))
        return tensors if self.mpca_ is None else self.mpca_.project(tensors)
