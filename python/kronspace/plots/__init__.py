"""Plots of results and of fitted estimators.

Each function draws on `ax`, by default pyplot's current axes, and returns it.
"""

from ._models import plot_basis, plot_convergence, plot_weights, step_differences
from ._results import plot_confusion, plot_open_set, plot_rank_rates, plot_rates, plot_sweep

__all__ = [
    "plot_basis",
    "plot_confusion",
    "plot_convergence",
    "plot_open_set",
    "plot_rank_rates",
    "plot_rates",
    "plot_sweep",
    "plot_weights",
    "step_differences",
]
