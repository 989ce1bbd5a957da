"""Which modes a method solves, which eigenvectors it keeps, and what they hold."""

import numpy as np

from .. import _core
from .._engine.modes import Spectrum
from .._utils.types import Array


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
