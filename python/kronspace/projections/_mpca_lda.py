"""MPCA, then LDA on its features."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from .. import _core
from .._engine.base import TensorProjection, projector
from .._engine.blocks import Blocks
from .._engine.moments import class_means, moments
from .._engine.validation import Targets, as_targets, check_number
from .._utils.fields import Fields, array, of
from .._utils.types import Array, rounding_noise
from ._lda import discriminants
from ._mpca import Ranks, VarianceProblem
from ._whiten import check_shrinkage


def by_fisher_ratio(X: Blocks, targets: Targets) -> Array:
    """The features' indices, by falling ratio of between-class to within-class scatter."""
    mean, total, precision = moments(X)
    between = np.einsum("c,cj->j", targets.counts, class_means(X, mean, targets) ** 2)
    # The share of the total orders features as the ratio does, and is finite without any spread.
    share = between / (total + rounding_noise(precision) * total.max())
    return np.argsort(-share, kind="stable")


class MPCALDA(TensorProjection):
    """MPCA, then linear discriminant analysis of the flattened cores.

    `project` gives MPCA's cores, and `transform` the discriminant features. The cores share one
    unit, so, unlike in `LDA`, they are not rescaled.

    Parameters
    ----------
    ranks, max_iter, tol, sample_shape
        As in `MPCA`.
    n_features : int or None
        Keep at most so many entries of the cores, those with the highest Fisher ratio.
    n_components, shrinkage
        As in `LDA`.

    Attributes
    ----------
    selected_ : ndarray
        The entries of the flat core that LDA was given.
    components_ : ndarray of shape (n_components, prod(ranks_))
        The features are `flat_core @ components_.T`.
    shrinkage_ : float
        The amount used.
    """

    _stored: ClassVar[Fields] = {
        "selected_": array("i", "_"),
        "components_": array("f", "_ _"),
        "shrinkage_": of(float),
    }

    _supervised = True

    def __init__(
        self,
        ranks: Ranks = 0.97,
        *,
        n_features: int | None = None,
        n_components: int | None = None,
        shrinkage: float | str = "auto",
        max_iter: int = 1,
        tol: float | None = None,
        sample_shape: Sequence[int] | None = None,
    ) -> None:
        self.ranks = ranks
        self.n_features = n_features
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.max_iter = max_iter
        self.tol = tol
        self.sample_shape = sample_shape

    def _prepare(self, X: Blocks, y: Any) -> tuple[VarianceProblem, Targets]:
        check_number("n_features", self.n_features, 1, integer=True, options=(None,))
        check_shrinkage(self.shrinkage)
        targets = as_targets(y, len(X), at_least=2)
        return VarianceProblem.prepare(X, self.ranks, self.max_iter, self.tol), targets

    def _solve(self, problem: tuple[VarianceProblem, Targets]) -> None:
        variance, targets = problem
        self._set_fitted(variance.modes, *variance.maximize(self.ranks, self.max_iter, self.tol))
        cores = variance.modes.given.pipe(projector(self.factors_, self.mean_))

        size = cores.size
        selected = np.arange(size)
        if self.n_features is not None:
            selected = np.sort(by_fisher_ratio(cores, targets)[: self.n_features])
            cores = cores.pipe(lambda block: block.take(selected, axis=1))

        directions, self.shrinkage_ = discriminants(
            cores, targets, self.n_components, self.shrinkage
        )
        self.selected_ = selected
        self.components_ = np.zeros((directions.shape[1], size))
        self.components_[:, selected] = directions.T

    def _features(self, block: Array) -> Array:
        cores = self._cores(block)
        return _core.product(cores, self.components_.T.astype(cores.dtype, copy=False))
