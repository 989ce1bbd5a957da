"""Multilinear principal component analysis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._engine.alternating import Solution, alternate
from .._engine.base import TensorProjection
from .._engine.blocks import Blocks
from .._engine.modes import Modes, Solver, Spectrum, memoize
from .._engine.validation import as_blocks, check_choice, check_number, check_ranks
from .._utils.types import Array, Factors, Shape, precision_of

Ranks = float | int | Sequence[int | None]


class VarianceProblem(NamedTuple):
    """To keep as much of the samples' scatter as factors of given ranks can."""

    modes: Modes
    solve: Solver[Spectrum]

    @classmethod
    def prepare(
        cls, X: Blocks, ranks: Ranks, max_iter: int, tol: float | None, center: bool = True
    ) -> "VarianceProblem":
        _given_ranks(ranks, X.shape)
        check_number("max_iter", max_iter, 0, integer=True)
        check_number("tol", tol, 0, options=(None,))
        modes = Modes(X, center=center)
        solve = memoize(lambda k, U: modes.solve(k, *modes.scatters([k], U)), modes.eigenbases)
        return cls(modes, solve)

    def maximize(
        self, asked: Ranks, max_iter: int, tol: float | None
    ) -> tuple[Solution, list[int | None]]:
        """Lu, Plataniotis and Venetsanopoulos's algorithm. Also gives the ranks."""
        eigenbases = self.modes.eigenbases
        ranks = _given_ranks(asked, self.modes.shape) or [
            _rank_holding(asked, values) for values, _ in eigenbases
        ]

        def update(mode: int, factors: Factors) -> tuple[Array, float]:
            values, vectors = self.solve(mode, factors)
            return vectors[:, : ranks[mode]], values[: ranks[mode]].sum()

        # Each factor starts from its mode's scatter with the other modes unprojected.
        start = [eigenbases[k].vectors[:, :rank] if rank else None for k, rank in enumerate(ranks)]
        projected = [mode for mode, rank in enumerate(ranks) if rank]
        return alternate(update, start, projected, max_iter, tol), ranks


def _given_ranks(ranks: Ranks, shape: Shape) -> list[int | None] | None:
    """One rank a mode, or None if `ranks` is a share of the variance."""
    if not isinstance(ranks, float | np.floating):
        return check_ranks(ranks, shape)
    if not 0 < ranks <= 1:
        raise ValueError(f"ranks, as a share of the variance, must be in (0, 1]; got {ranks!r}")
    return None


def _rank_holding(share: Any, values: Array) -> int:
    held = values.cumsum()
    return int(held.searchsorted(share * held[-1])) + 1


class MPCA(TensorProjection):
    """Multilinear PCA (Lu, Plataniotis and Venetsanopoulos, 2008).

    Seeks orthonormal factors U_k that maximise the scatter of the cores,
    `Σ_i ‖(X_i − mean) ×_1 U_1ᵀ … ×_K U_Kᵀ‖²`, which is what `objective_` records.

    Parameters
    ----------
    ranks : float, int or tuple
        A float is the share of its unprojected scatter that each mode keeps. An integer is the
        rank of every mode. In a tuple, None leaves that mode whole: `(None, d)` is 2DPCA.
    max_iter : int
        The most iterations over the modes. 0 is BDPCA, also called (2D)²PCA.
    tol : float or None
        Stop once each factor moves less than `tol·√rank`. None runs exactly `max_iter` iterations.
    center : bool
        Whether to subtract the mean sample. False is GLRAM, and makes `mean_` zero.
    sample_shape : tuple or None
        How to fold flat rows, in C order.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 8, 6))
    >>> MPCA(ranks=(3, 2)).fit(X).project(X).shape
    (50, 3, 2)
    """

    def __init__(
        self,
        ranks: Ranks = 0.97,
        *,
        max_iter: int = 1,
        tol: float | None = None,
        center: bool = True,
        sample_shape: Sequence[int] | None = None,
    ) -> None:
        self.ranks = ranks
        self.max_iter = max_iter
        self.tol = tol
        self.center = center
        self.sample_shape = sample_shape

    def _prepare(self, X: Blocks, y: Any) -> VarianceProblem:
        check_choice("center", self.center, True, False)
        return VarianceProblem.prepare(X, self.ranks, self.max_iter, self.tol, self.center)

    def _solve(self, problem: VarianceProblem) -> None:
        self._set_fitted(problem.modes, *problem.maximize(self.ranks, self.max_iter, self.tol))

    def inverse_transform(self, X: Any) -> Array:
        """The samples, `(n_samples, *sample_shape)`, that flat features or cores stand for."""
        check_is_fitted(self, "mean_")
        mean, back = self.mean_, [U.T for U in self.factors_]

        def reconstruct(cores: Array) -> Array:
            samples = _core.project(cores, back, precision_of(cores.dtype)).reshape(-1, *mean.shape)
            samples += mean
            return samples

        return as_blocks(X, self.ranks_).map(reconstruct)
