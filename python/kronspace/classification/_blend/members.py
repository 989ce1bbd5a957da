"""The steps of the members' pipelines that are not public estimators.

They take float32 samples in memory and labels from 0, and check neither. Each `decision_function`
gives `(n_samples, n_classes)` scores, even for two classes.
"""

from typing import ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator

from ... import _core
from ..._engine.blocks import Blocks
from ..._engine.linalg import eigensolve, lapack
from ..._engine.moments import class_means
from ..._engine.validation import Targets, as_blocks
from ..._utils.fields import Fields, array, each, of
from ..._utils.types import DOUBLE, SINGLE, Array
from .._neighbors import NearestNeighborClassifier
from .folds import take_turns

MAX_LANDMARKS = 2048
"""Up to so many samples kernel ridge regression is exact. Beyond, it takes linear time."""

MODE_SHRINKAGE = 0.5
"""The whitening only prepares for a projection that whitens again, so half of it is enough."""

MODE_ITERATIONS = 3
"""After these the factors barely move."""

_WIDTH_ROWS = 32  # landmarks whose distances to all the others give the median


def means_of(X: Array, y: Array) -> Array:
    """(n_classes, size): each class's flat mean."""
    counts = np.bincount(y)
    return class_means(as_blocks(X), np.zeros(X[0].size), Targets(counts, y, counts))


class NearestMean(BaseEstimator):
    """Scores a class by minus half the squared distance to its mean, up to a term for the probe.

    The noise in the mean of n samples adds `variance / n` to every squared distance from it. That
    is taken off, as in many dimensions it would keep a small class from ever being chosen.
    """

    _stored: ClassVar[Fields] = {
        "means_": array("f", "n_classes _"),
        "intercept_": array("f", "n_classes"),
    }

    def fit(self, X: Array, y: Array) -> Self:
        means, counts = means_of(X, y), np.bincount(y)
        lengths = np.square(means).sum(axis=1)
        within = _core.moments(X, np.zeros(X[0].size))[1].sum() - counts @ lengths
        variance = within / max(len(y) - len(counts), 1)
        self.means_, self.intercept_ = means.astype(SINGLE), (variance / counts - lengths) / 2
        return self

    def decision_function(self, X: Array) -> Array:
        return _core.product(X.reshape(len(X), -1), self.means_.T) + self.intercept_


class NearestSample(NearestNeighborClassifier):
    """Scores a class by minus the distance to its nearest sample."""

    def decision_function(self, X: Array) -> Array:
        return -self.class_distances(X)


class KernelRidge(BaseEstimator):
    """Kernel ridge regression on centred one-hot labels.

    The kernel is `1 + exp(−(distance / width) ** exponent)`, where the width is the median distance
    and the 1 stands for an intercept. With more samples than `MAX_LANDMARKS`, kernels are placed on
    so many of them, and all the samples are fitted by least squares (Nyström's method).
    """

    _stored: ClassVar[Fields] = {
        "landmarks_": array("f", "n_landmarks _"),
        "width_": of(float),
        "coef_": array("f", "n_landmarks _"),
    }

    def __init__(self, exponent: int, ridge: float) -> None:
        self.exponent = exponent
        self.ridge = ridge

    def fit(self, X: Array, y: Array) -> Self:
        picks = np.sort(take_turns(y)[:MAX_LANDMARKS])
        self.landmarks_ = X[picks].reshape(len(picks), -1)
        squares = _core.pairwise(self.landmarks_, self.landmarks_)
        some = squares[:: len(picks) // _WIDTH_ROWS + 1]
        self.width_ = float(np.sqrt(np.median(some[some > 0]))) if some.any() else 1.0
        K, shares = self._kernel(squares), np.bincount(y) / len(y)

        def normal_equations(block: Array, labels: Array) -> tuple[Array, Array]:
            k = self._kernels(block).astype(DOUBLE)
            return _core.gram(k.T), _core.class_sums(k, np.zeros(len(K)), labels, len(shares)).T

        if len(picks) == len(X):
            A, sums = K, y[:, None] == np.arange(len(shares))
        else:
            A, sums = Blocks(X, X.shape[1:]).map_reduce(normal_equations, y)
            A += self.ridge * K
        A.flat[:: len(A) + 1] += self.ridge
        targets = (sums - np.outer(sums.sum(axis=1), shares)).astype(A.dtype)
        with lapack(A):  # not by Cholesky: among many copies, rounding can leave A indefinite
            factors = linalg.lu_factor(A.T, overwrite_a=True, check_finite=False)
            self.coef_ = linalg.lu_solve(factors, targets, check_finite=False).astype(SINGLE)
        return self

    def decision_function(self, X: Array) -> Array:
        return _core.product(self._kernels(X), self.coef_)

    def _kernels(self, X: Array) -> Array:
        return self._kernel(_core.pairwise(X.reshape(len(X), -1), self.landmarks_))

    def _kernel(self, squares: Array) -> Array:
        return 1 + np.exp(squares ** (self.exponent / 2) / -(self.width_**self.exponent))


def laplace_ridge() -> KernelRidge:
    """Nearly interpolates, which serves best on discriminant features."""
    return KernelRidge(exponent=1, ridge=0.01)


def gaussian_ridge() -> KernelRidge:
    """Smoother, for classes that overlap in few dimensions."""
    return KernelRidge(exponent=2, ridge=0.1)


class WhitenModes(BaseEstimator):
    """Whitens each mode by its own within-class scatter, with the other modes whitened.

    This is the flip-flop estimate of a covariance that is a Kronecker product, with shrinkage.
    """

    _stored: ClassVar[Fields] = {"factors_": each(list, array("f", "_ _"))}

    def fit(self, X: Array, y: Array) -> Self:
        residuals = _core.residuals(X, means_of(X, y), SINGLE, labels=y).reshape(X.shape)
        self.factors_ = [np.eye(size) for size in X.shape[1:]]
        for mode in [*range(X.ndim - 1)] * MODE_ITERATIONS if residuals.any() else ():
            others = [None if k == mode else U for k, U in enumerate(self.factors_)]
            values, vectors = eigensolve(*_core.scatters(residuals, others, [mode], SINGLE))
            shrunk = (1 - MODE_SHRINKAGE) * values / values.mean() + MODE_SHRINKAGE
            self.factors_[mode] = vectors / np.sqrt(shrunk)
        return self

    def transform(self, X: Array) -> Array:
        return _core.project(X, self.factors_, SINGLE).reshape(X.shape)
