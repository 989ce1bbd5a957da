"""Rescale the values of each sample. No other estimator does."""

from typing import Any, Self

from sklearn.base import OneToOneFeatureMixin

from .. import _core
from .._engine.base import Stateless
from .._engine.validation import as_blocks, new_samples, training_samples
from .._utils.types import Array, precision_of


class _Rescaling(OneToOneFeatureMixin, Stateless):
    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the samples, and note their shape."""
        training_samples(self, X).require_finite()
        return self

    def transform(self, X: Any) -> Array:
        """The rescaled samples, in the shape in which they came."""
        samples = new_samples(self, X) if hasattr(self, "sample_shape_") else as_blocks(X)
        return samples.map(lambda block: self._rescale(block).reshape(block.shape))

    def _rescale(self, block: Array) -> Array:
        raise NotImplementedError


class UnitLength(_Rescaling):
    """Scale each sample to a Frobenius norm of 1. A sample of zeros stays as it is.

    Examples
    --------
    >>> UnitLength().fit_transform([[3, 4], [0, 0]])
    array([[0.6, 0.8],
           [0. , 0. ]])
    """

    def _rescale(self, block: Array) -> Array:
        return _core.unit_length(block, precision_of(block.dtype))


class Equalize(_Rescaling):
    """Equalise each sample's histogram: a value becomes the share of values that are no greater.

    Examples
    --------
    >>> Equalize().fit_transform([[0, 10, 10, 200]])
    array([[0.25, 0.75, 0.75, 1.  ]])
    """

    def _rescale(self, block: Array) -> Array:
        return _core.equalize(block, precision_of(block.dtype))
