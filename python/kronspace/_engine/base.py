"""What the transformers share: scikit-learn's conventions, and projecting by fitted factors."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import Tags

from .. import _core
from .._utils.fields import INPUT_FIELDS, SHAPE, Fields, array, each, of
from .._utils.types import Array, precision_of
from .alternating import Solution
from .blocks import Blocks, Kernel
from .modes import Modes
from .validation import new_samples, training_samples


class Transformer(TransformerMixin, BaseEstimator):
    """Takes samples of any order, and keeps float32."""

    _stored: ClassVar[Fields] = INPUT_FIELDS | {"sample_shape_": SHAPE}

    _supervised: ClassVar[bool] = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.target_tags.required = self._supervised
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Stateless(Transformer):
    """Learns nothing, so `transform` works without `fit`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class FeatureExtractor(ClassNamePrefixFeaturesOutMixin, Transformer):
    """Fitted once it has a `mean_`, it turns each block of samples into flat features."""

    _stored: ClassVar[Fields] = {"mean_": array("f", "*size")}

    mean_: Array

    def transform(self, X: Any) -> Array:
        """The features of each sample, `(n_samples, n_features)`; lazy for a Dask array."""
        return new_samples(self, X, "mean_").map(self._features)

    def _features(self, block: Array) -> Array:
        raise NotImplementedError

    @property
    def _n_features_out(self) -> int:
        return self._features(np.zeros((1, *self.mean_.shape))).shape[1]


def projector(factors: Sequence[Array], center: Array | None) -> Kernel:
    """The kernel that gives the flat cores of samples less `center`."""
    shape = [len(U) for U in factors]
    return lambda X: _core.project(
        X.reshape(-1, *shape), factors, precision_of(X.dtype), center=center
    )


class TensorProjection(FeatureExtractor):
    """A method that learns one factor a mode.

    `_prepare` does the work that is the same for all ranks, and `_solve` does the rest.

    Attributes
    ----------
    factors_ : list of ndarray
        One `(size_k, rank_k)` matrix for each mode.
    ranks_ : tuple of int
        The shape of a core.
    mean_ : ndarray
        The mean training sample.
    n_iter_ : int
        The number of iterations over the modes.
    objective_ : ndarray
        The objective after each mode's update, from when every mode has its rank.
    factor_steps_ : ndarray of shape (n_iter_, order)
        How far each factor moved in each iteration: the Frobenius norm, with signs matched.
    """

    _stored: ClassVar[Fields] = {
        "factors_": each(list, array("f", "_ _")),
        "ranks_": SHAPE,
        "n_iter_": of(int),
        "objective_": array("f", "_"),
        "factor_steps_": array("f", "_ _"),
    }

    _dimension: ClassVar[str] = "ranks"
    _centers_cores: ClassVar[bool] = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from samples `X`, `(n_samples, *sample_shape)`, and their labels `y`."""
        self._solve(self._prepare(training_samples(self, X), y))
        return self

    def fit_path(self, X: Any, y: Any, dimensions: Iterable[Any]) -> Iterator[Self]:
        """Yield a fitted copy for each value of `ranks`, doing the work that they share once."""
        prepared, problem = clone(self), None
        for dimension in dimensions:
            setattr(prepared, self._dimension, dimension)
            problem = problem or prepared._prepare(training_samples(prepared, X), y)
            fitted = copy.copy(prepared)
            fitted._solve(problem)
            yield fitted

    def project(self, X: Any) -> Array:
        """The core tensor of each sample, `(n_samples, *ranks_)`."""
        cores = new_samples(self, X, "mean_").map(self._cores)
        return cores.reshape(-1, *self.ranks_)

    def _prepare(self, X: Blocks, y: Any) -> Any:
        raise NotImplementedError

    def _solve(self, problem: Any) -> None:
        raise NotImplementedError

    def _set_fitted(
        self, modes: Modes, solution: Solution, ranks: Sequence[int | None] | None
    ) -> None:
        ranks = ranks or [None] * len(modes.shape)
        self.factors_ = [
            modes.to_input_space(k, U, ranks[k]) for k, U in enumerate(solution.factors)
        ]
        self.ranks_ = tuple(U.shape[1] for U in self.factors_)
        self.mean_ = modes.mean
        self.n_iter_ = len(solution.steps)
        self.objective_ = np.array(solution.objective, dtype=float)
        self.factor_steps_ = np.array(solution.steps, dtype=float).reshape(-1, len(ranks))

    def _cores(self, block: Array) -> Array:
        return projector(self.factors_, self.mean_ if self._centers_cores else None)(block)

    def _features(self, block: Array) -> Array:
        return self._cores(block)
