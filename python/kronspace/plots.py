"""Plots of results and of fitted estimators.

Each function draws on `ax`, by default pyplot's current axes, and returns it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from ._utils.text import plot_text, shape_text
from .evaluation import Curve, OpenSetResult, Result

__all__ = [
    "plot_basis",
    "plot_convergence",
    "plot_open_set",
    "plot_rank_rates",
    "plot_rates",
    "plot_sweep",
]

RATE = "Recognition rate (%)"


def plot_rates(results: Result | Iterable[Result], ax: Axes | None = None) -> Axes:
    """Each method's mean rate and standard deviation, over a dot for each split."""
    ax, rows = _axes(ax), _listed(results)
    for row, result in enumerate(rows):
        ax.plot(100 * result.per_split, [row] * len(result.per_split), ".", color="0.75")
        ax.errorbar(100 * result.accuracy, row, xerr=100 * result.std, fmt="oC0", capsize=3)
    ax.set_yticks(range(len(rows)), [plot_text(result.method) for result in rows])
    ax.set(xlabel=RATE, ylim=(len(rows) - 0.5, -0.5))
    return ax


def plot_rank_rates(results: Result | Iterable[Result], ax: Axes | None = None) -> Axes:
    """The cumulative match curve: each method's mean rank-k rate against k."""
    ax = _axes(ax)
    for result in _listed(results):
        rates = 100 * result.rank_rates.mean(axis=0)
        ax.plot(np.arange(len(rates)) + 1, rates, ".-", label=plot_text(result.method))
    return _finish(ax, "Rank", RATE)


def plot_sweep(
    curves: Curve | Iterable[Curve], ax: Axes | None = None, *, error: bool = False, **style: Any
) -> Axes:
    """Mean rate against dimension, in a band of one standard deviation.

    Parameters
    ----------
    curves : Curve or iterable of Curve
        From `evaluation.sweep`.
    ax : Axes, optional
    error : bool
        Show the error rate instead.
    **style
        Passed to `Axes.plot`.
    """
    ax = _axes(ax)
    for curve in _listed(curves):
        x = [shape_text(d) if isinstance(d, tuple) else d for d in curve.dimensions]
        rates, band = 100 * (1 - curve.accuracy if error else curve.accuracy), 100 * curve.std
        (line,) = ax.plot(x, rates, **{"marker": ".", "label": plot_text(curve.method), **style})
        low, high = np.clip([rates - band, rates + band], 0, 100)
        ax.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    return _finish(ax, "Dimension", "Error rate (%)" if error else RATE)


def plot_open_set(result: OpenSetResult, ax: Axes | None = None) -> Axes:
    """Known people named rightly against strangers accepted, as the threshold varies."""
    ax = _axes(ax)
    curve = 100 * result.curve_false_accept, 100 * result.curve_identified.mean(axis=0)
    ax.plot(*curve, label="any threshold, mean over splits")
    calibrated = 100 * result.false_accept, 100 * result.identified
    ax.plot(*calibrated, "o", markersize=4, label="calibrated threshold, each split")
    ax.set_xscale("symlog", linthresh=1, linscale=0.5)
    ax.set_xticks(ticks := [0, 1, 2, 5, 10, 20, 50, 100], map(str, ticks))
    return _finish(ax, "Strangers accepted (%)", "Known people named rightly (%)")


def plot_convergence(
    estimators: BaseEstimator | Mapping[str, BaseEstimator],
    ax: Axes | None = None,
    *,
    mode: int | None = None,
) -> Axes:
    """What each sweep of a fitted alternating estimator changed.

    Parameters
    ----------
    estimators : estimator, or mapping from names to estimators
    ax : Axes, optional
    mode : int, optional
        Show how far this mode's factor moved. By default, show the objective's step as a share
        of its last value.
    """
    ax = _axes(ax)
    if not isinstance(estimators, Mapping):
        estimators = {type(estimators).__name__: estimators}
    for name, estimator in estimators.items():
        sweeps, steps = step_differences(_learner(estimator, "objective_"), mode)
        ax.plot(sweeps, steps, ".-", label=plot_text(name))
    ax.set_yscale("symlog", linthresh=1e-6 if mode is None else 1e-4)
    return _finish(ax, "Sweep", "Relative step of the objective" if mode is None else "Factor step")


def step_differences(estimator: BaseEstimator, mode: int | None = None) -> tuple[NDArray, NDArray]:
    """The sweep numbers, from the second on, and the values that `plot_convergence` draws."""
    if mode is None:
        after_sweeps = np.asarray(estimator.objective_)[:: -len(estimator.factors_)][::-1]
        steps = np.diff(after_sweeps) / (abs(after_sweeps[-1]) or 1)
    else:
        steps = estimator.factor_steps_[1:, mode]
    return np.arange(len(steps)) + estimator.n_iter_ - len(steps) + 1, steps


def plot_basis(
    estimator: BaseEstimator,
    ax: Axes | None = None,
    *,
    grid: tuple[int, int] = (5, 5),
    sample_shape: Sequence[int] | None = None,
) -> Axes:
    """The learned basis images, each scaled to its own range, with zero in mid-grey.

    Parameters
    ----------
    estimator : fitted estimator or pipeline
        With `factors_`, the image in row i and column j is the outer product of the first
        mode's i-th vector and the second mode's j-th. With `components_`, as in PCA, the
        images are those, in reading order.
    ax : Axes, optional
    grid : (int, int)
        The most rows and columns to show.
    sample_shape : (int, int), optional
        The image size, for an estimator that was fitted on flat samples.
    """
    tiles = _basis_images(_learner(estimator, "factors_", "components_"), grid, sample_shape)
    tiles = tiles / np.abs(tiles).max(axis=(2, 3), keepdims=True).clip(min=np.finfo(float).tiny)
    tiles = np.pad(tiles, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=np.nan)
    ax = _axes(ax)
    ax.imshow(
        np.block([list(row) for row in tiles]),
        cmap="gray",
        vmin=-1,
        vmax=1,
        interpolation="nearest",
    )
    ax.set_axis_off()
    return ax


def _basis_images(
    learner: BaseEstimator, grid: tuple[int, int], sample_shape: Sequence[int] | None
) -> NDArray:
    """An array of shape (rows, columns, height, width); NaN fills the last row."""
    rows, columns = grid
    factors = getattr(learner, "factors_", None) or [learner.components_.T]
    if len(factors) > 1:
        return np.einsum("ai,bj->ijab", factors[0][:, :rows], factors[1][:, :columns])
    vectors = factors[0].T[: rows * columns]
    shape = sample_shape or getattr(learner, "sample_shape_", ())
    if len(shape) != 2 or np.prod(shape) != vectors.shape[1]:
        raise ValueError(
            f"give sample_shape: a height and a width that hold {vectors.shape[1]} values"
        )
    columns = min(columns, len(vectors))
    vectors = np.pad(vectors, [(0, -len(vectors) % columns), (0, 0)], constant_values=np.nan)
    return vectors.reshape(-1, columns, *shape)


def _learner(estimator: BaseEstimator, *attributes: str) -> BaseEstimator:
    """The estimator, or the first step of a pipeline, that has one of the attributes."""
    for step in estimator if isinstance(estimator, Pipeline) else [estimator]:
        if any(hasattr(step, attribute) for attribute in attributes):
            return step
    raise ValueError(f"{type(estimator).__name__} has no {' or '.join(attributes)}: is it fitted?")


def _axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    ax.grid(alpha=0.3)
    return ax


def _listed(items: Any) -> list:
    return list(items) if isinstance(items, Iterable) else [items]


def _finish(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    """Label the axes, keep whole-number ticks whole, and add the legend."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if all(np.asarray(line.get_xdata()).dtype.kind == "i" for line in ax.lines):
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    # Handles are passed because Matplotlib would hide a name that starts with an underscore.
    ax.legend(handles=[line for line in ax.lines if not str(line.get_label()).startswith("_child")])
    return ax
