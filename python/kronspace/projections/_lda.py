"""Linear discriminant analysis."""

from typing import Any, ClassVar, Self

import numpy as np

from .. import _core
from .._engine.base import FeatureExtractor, projector
from .._engine.blocks import Blocks
from .._engine.linalg import principal_axes
from .._engine.moments import moments
from .._engine.validation import Targets, as_targets, check_number, training_samples
from .._utils.fields import Fields, array, of
from .._utils.types import DOUBLE, Array, rounding_noise
from ._whiten import Whiten


def discriminants(
    X: Blocks, targets: Targets, n_components: int | None, shrinkage: float | str
) -> tuple[Array, float]:
    """Whiten within classes, then take the principal axes of the class means.

    Gives the directions as columns, and the shrinkage used.
    """
    most = min(len(targets.classes) - 1, X.size)
    check_number("n_components", n_components, 1, most, integer=True, options=(None,))
    whitening = Whiten(shrinkage)
    means = whitening._fit(X, targets)
    axes = principal_axes(whitening._apply(means) * np.sqrt(targets.counts)[:, None])
    directions = whitening._apply(axes[:, : n_components or most].T, transposed=True).T
    return _core.flip_signs(directions), whitening.shrinkage_


class LDA(FeatureExtractor):
    """Linear discriminant analysis of flattened samples, with shrinkage.

    Each feature is first scaled to unit spread, so its unit does not matter. Where the classes
    have no spread, as with one sample each, the result is the principal axes of their means.

    Parameters
    ----------
    n_components : int or None
        At most, and by default, one less than the number of classes.
    shrinkage : "auto" or float
        Of the within-class covariance, as in `Whiten`. 0 is Fisher's own method.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The features are `(x − mean_) @ components_.T`.
    mean_ : ndarray
        The mean training sample.
    shrinkage_ : float
        The amount used.
    """

    _stored: ClassVar[Fields] = {"components_": array("f", "_ size"), "shrinkage_": of(float)}

    _supervised = True

    def __init__(self, n_components: int | None = None, *, shrinkage: float | str = "auto") -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from samples `X` and their labels `y`."""
        samples = training_samples(self, X)
        targets = as_targets(y, len(samples), at_least=2)
        mean, squares, precision = moments(samples)
        spread = np.sqrt(squares.clip(0) / len(samples))
        varies = spread > rounding_noise(samples.precision) / 8 * np.abs(mean)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)

        def standardized(block: Array) -> Array:
            centered = _core.residuals(block, mean, DOUBLE)
            centered *= scale
            return centered.astype(precision, copy=False)

        directions, self.shrinkage_ = discriminants(
            samples.pipe(standardized), targets, self.n_components, self.shrinkage
        )
        self.components_ = directions.T * scale
        self.mean_ = mean.reshape(samples.shape)
        return self

    def _features(self, block: Array) -> Array:
        return projector([self.components_.T], self.mean_)(block)
