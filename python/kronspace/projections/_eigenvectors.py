"""Which modes a method solves, which eigenvectors it keeps, and what they hold."""

import numpy as np
from scipy.sparse.linalg import eigsh

from .. import _core
from .._engine.linalg import eigensolve, lapack
from .._engine.modes import Spectrum
from .._utils.types import Array

# Lanczos beats a full eigensolve from so many rows, for up to this share of their eigenvectors.
_LANCZOS_FROM, _LANCZOS_SHARE = 128, 1 / 12


def select_rank(values: Array, ranks: list[int | None] | None, mode: int, cut: float) -> int:
    """How many eigenvectors to keep: the given rank, or those above the cut and at least one."""
    rank = ranks[mode] if ranks else None
    return rank or max(1, int(np.count_nonzero(values > cut)))


def modes_to_project(ranks: list[int | None] | None, order: int) -> list[int]:
    """The last mode first, as the paper finds V before U."""
    return [mode for mode in reversed(range(order)) if ranks is None or ranks[mode]]


def trace_along(spectrum: Spectrum, U: Array | None) -> float:
    """tr(UᵀSU) for the matrix S with this spectrum. None stands for the identity."""
    values, vectors = spectrum
    if U is None:
        return values.sum()
    return np.einsum("j,rj->", values, _core.product(U.T, vectors) ** 2)


def leading_eigenvectors(S: Array, count: int) -> Array:
    """Those of a positive semidefinite matrix, the largest eigenvalue first."""
    if len(S) < _LANCZOS_FROM or count > _LANCZOS_SHARE * len(S):
        return eigensolve(S)[1][:, :count]
    with lapack(S[:1]):
        start = np.random.default_rng(0).standard_normal(len(S))
        return eigsh(S, count, which="LA", v0=start, tol=1e-12)[1][:, ::-1]


def orthogonal_sequence(S: Array, W: Array, count: int) -> Array:
    """Each v maximises vᵀSv / vᵀv among those for which Wv is orthogonal to the earlier ones'."""
    S, vectors, constraints = S + np.trace(S) / len(S) * np.eye(len(S)), [], np.empty((len(S), 0))
    with lapack(S[:1]):
        for _ in range(count):
            vectors.append(leading_eigenvectors(S, 1)[:, 0])
            q = W.T @ (W @ vectors[-1])
            for _ in range(2):  # Gram–Schmidt is accurate when done twice
                q -= constraints @ (q @ constraints)
            q /= np.linalg.norm(q)
            constraints = np.column_stack([constraints, q])
            p = S @ q
            p -= q * (q @ p) / 2
            S -= np.column_stack([q, p]) @ np.vstack([p, q])  # (I − qqᵀ) S (I − qqᵀ)
    return np.column_stack(vectors)
