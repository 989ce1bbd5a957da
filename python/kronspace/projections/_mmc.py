"""The maximum margin criterion, solved in one pass: for vectors (MMC) and by modes (LBMMC)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from .._engine.alternating import alternate
from .._engine.blocks import Blocks
from .._engine.validation import check_number
from .._utils.types import Array, Factors, Shape
from ._eigenvectors import modes_to_project, select_rank, trace_along
from ._laplacian import GraphProblem, Ranks
from ._margin import MarginMethod


class _OnePassMethod(MarginMethod):
    def _solve_once(self, problem: GraphProblem, ranks: list[int | None] | None) -> None:
        modes, _, solve, epsilon = problem
        unprojected = [None] * len(modes.shape)

        def update(mode: int, factors: Factors) -> tuple[Array, float]:
            values, vectors = solve(mode, unprojected)  # eqs. 24 to 27
            U = vectors[:, : select_rank(values, ranks, mode, epsilon[mode])]
            if mode != projected[-1]:
                return U, np.nan  # J is recorded only once every mode has its rank
            return U, 2 * trace_along(solve(mode, factors), U)

        projected = modes_to_project(ranks, len(unprojected))
        self._set_fitted(modes, alternate(update, unprojected, projected, 1, None), ranks)
        self._fit_whitening(modes, problem.targets.y_encoded)


class LBMMC(_OnePassMethod):
    """Laplacian bidirectional maximum margin criterion (Yang and others, 2009), for any order.

    The margin of `MarginProjection`, but each mode is solved once, with the others unprojected.
    `objective_` holds the J that the factors reach together.

    `published()` has α = 2, no whitening, and an absolute ε of −0.01.

    Parameters
    ----------
    ranks : int, tuple or None
        None keeps the eigenvalues above ε. None in a tuple leaves that mode whole.
    threshold, relative
        As in `MarginProjection`. The default ε is lower, as unprojected scatters are noisier.
    within_weight, whiten, sigma, n_landmarks, random_state, robust, sample_shape
        As in `MarginProjection`.

    References
    ----------
    W. Yang, J. Wang, M. Ren and J. Yang, "Feature extraction based on Laplacian bidirectional
    maximum margin criterion", Pattern Recognition, 2009.
    """

    def __init__(
        self,
        ranks: Ranks = None,
        *,
        within_weight: float | str = "balanced",
        whiten: bool = True,
        threshold: float = -0.1,
        relative: bool = True,
        sigma: float | None = None,
        n_landmarks: int | None = None,
        random_state: Any = 0,
        robust: bool = True,
        sample_shape: Sequence[int] | None = None,
    ) -> None:
        self.ranks = ranks
        self.within_weight = within_weight
        self.whiten = whiten
        self.threshold = threshold
        self.relative = relative
        self.sigma = sigma
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.robust = robust
        self.sample_shape = sample_shape

    def _solve(self, problem: GraphProblem) -> None:
        self._solve_once(problem, self._given_ranks(problem.modes.shape))


class MMC(_OnePassMethod):
    """Maximum margin criterion (Li, Jiang and Zhang, 2006) on flattened samples.

    Keeps the leading eigenvectors of `S_t − α S_w`, within the span of the samples. They are the
    columns of `factors_[0]`.

    `published()` has no whitening.

    Parameters
    ----------
    n_components : int or None
        By default twice as many as can have a positive margin, which is one less than the classes.
    within_weight, whiten, robust
        As in `MarginProjection`. α = 2 gives `S_b − S_w`.

    References
    ----------
    H. Li, T. Jiang and K. Zhang, "Efficient and robust feature extraction by maximum margin
    criterion", IEEE Transactions on Neural Networks, 2006.
    """

    _dimension = "n_components"
    _published: ClassVar = {"whiten": False}
    sigma, n_landmarks = np.inf, None  # a graph whose weights are all 1
    threshold, relative = 0.0, False

    def __init__(
        self,
        n_components: int | None = None,
        *,
        within_weight: float | str = 2,
        whiten: bool = True,
        robust: bool = True,
    ) -> None:
        self.n_components = n_components
        self.within_weight = within_weight
        self.whiten = whiten
        self.robust = robust

    def _prepare(self, X: Blocks, y: Any) -> GraphProblem:
        return super()._prepare(replace(X, stored_shape=(X.size,)), y)

    def _solve(self, problem: GraphProblem) -> None:
        modes, n_classes = problem.modes, len(problem.targets.classes)
        default = min(2 * (n_classes - 1), len(modes.eigenbases[0].values))
        self._solve_once(problem, self._given_ranks(modes.shape) or [default])

    def _given_ranks(self, shape: Shape) -> list[int | None] | None:
        check_number("n_components", self.n_components, 1, shape[0], integer=True, options=(None,))
        return None if self.n_components is None else [int(self.n_components)]
