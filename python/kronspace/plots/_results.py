"""Plots of what `evaluation` measured."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._utils.text import plot_text, shape_text
from ..evaluation import Curve, OpenSetResult, Result
from ._axes import axes, finish

RATE = "Recognition rate (%)"


def plot_rates(results: Result | Iterable[Result], ax: Axes | None = None) -> Axes:
    """Each method's mean rate and standard deviation, over a dot for each split."""
    ax, rows = axes(ax), _listed(results)
    for row, result in enumerate(rows):
        ax.plot(100 * result.per_split, [row] * len(result.per_split), ".", color="0.75")
        ax.errorbar(100 * result.accuracy, row, xerr=100 * result.std, fmt="oC0", capsize=3)
    ax.set_yticks(range(len(rows)), [plot_text(result.method) for result in rows])
    ax.set(xlabel=RATE, ylim=(len(rows) - 0.5, -0.5))
    return ax


def plot_rank_rates(results: Result | Iterable[Result], ax: Axes | None = None) -> Axes:
    """The cumulative match curve: each method's mean rank-k rate against k."""
    ax = axes(ax)
    for result in _listed(results):
        rates = 100 * result.rank_rates.mean(axis=0)
        ax.plot(np.arange(len(rates)) + 1, rates, ".-", label=plot_text(result.method))
    return finish(ax, "Rank", RATE)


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
    ax = axes(ax)
    for curve in _listed(curves):
        x = [shape_text(d) if isinstance(d, tuple) else d for d in curve.dimensions]
        rates, band = 100 * (1 - curve.accuracy if error else curve.accuracy), 100 * curve.std
        (line,) = ax.plot(x, rates, **{"marker": ".", "label": plot_text(curve.method), **style})
        low, high = np.clip([rates - band, rates + band], 0, 100)
        ax.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    return finish(ax, "Dimension", "Error rate (%)" if error else RATE)


def plot_open_set(result: OpenSetResult, ax: Axes | None = None) -> Axes:
    """Known people named rightly against strangers accepted, as the threshold varies."""
    ax = axes(ax)
    curve = 100 * result.curve_false_accept, 100 * result.curve_identified.mean(axis=0)
    ax.plot(*curve, label="any threshold, mean over splits")
    calibrated = 100 * result.false_accept, 100 * result.identified
    ax.plot(*calibrated, "o", markersize=4, label="calibrated threshold, each split")
    ax.set_xscale("symlog", linthresh=1, linscale=0.5)
    ax.set_xticks(ticks := [0, 1, 2, 5, 10, 20, 50, 100], map(str, ticks))
    return finish(ax, "Strangers accepted (%)", "Known people named rightly (%)")


def _listed(items: Any) -> list:
    return list(items) if isinstance(items, Iterable) else [items]
