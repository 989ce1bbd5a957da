"""Plots of what `evaluation` measured."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes

from .._utils.text import plot_text, shape_text
from ..evaluation import Curve, OpenSetResult, Result
from ._axes import axes, finish

RATE = "Accuracy (%)"
MAX_NAMED_CLASSES = 30  # more names would overlap along an axis; only some are then shown
MAX_NUMBERED_CLASSES = 12  # in a larger matrix, the figures would not fit their cells


def plot_rates(results: Result | Iterable[Result], ax: Axes | None = None) -> Axes:
    """Each method's mean accuracy and standard deviation, over a dot for each split."""
    ax, rows = axes(ax), _listed(results)
    for row, result in enumerate(rows):
        ax.plot(100 * result.per_split, [row] * len(result.per_split), ".", color="0.75")
        ax.errorbar(100 * result.accuracy, row, xerr=100 * result.std, fmt="oC0", capsize=3)
    ax.set_yticks(range(len(rows)), [plot_text(result.title) for result in rows])
    ax.set(xlabel=RATE, ylim=(len(rows) - 0.5, -0.5))
    return ax


def plot_rank_rates(results: Result | Iterable[Result], ax: Axes | None = None) -> Axes:
    """The cumulative match curve: each method's mean rank-k rate against k."""
    ax = axes(ax)
    for i, result in enumerate(_listed(results)):
        rates = 100 * result.rank_rates.mean(axis=0)
        line = ".-" if i < len(rcParams["axes.prop_cycle"]) else ".--"  # the colours repeat
        ax.plot(np.arange(len(rates)) + 1, rates, line, label=plot_text(result.title))
    return finish(ax, "Rank k", "Class among the first k (%)")


def plot_confusion(result: Result, ax: Axes | None = None) -> Axes:
    """The confusion matrix over all splits: the share of each class's probes given each label."""
    ax = axes(ax)
    labels, counts = result.confusion()
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    ax.figure.colorbar(image, ax=ax, label="Share of the true class (%)")
    ticks = range(0, len(labels), math.ceil(len(labels) / MAX_NAMED_CLASSES))
    names = [plot_text(labels[i]) for i in ticks]
    numbered = len(labels) <= MAX_NUMBERED_CLASSES
    size, crowded = "medium" if numbered else "xx-small", not numbered or max(map(len, names)) > 2
    ax.set_xticks(ticks, names, fontsize=size, rotation=90 * crowded)
    ax.set_yticks(ticks, names, fontsize=size)
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.grid(False)
    for row, column in np.argwhere(shares.round()) if numbered else ():
        share = shares[row, column]
        colour = "white" if share > 50 else "black"
        ax.text(column, row, f"{share:.0f}", color=colour, size="small", ha="center", va="center")
    return ax


def plot_sweep(
    curves: Curve | Iterable[Curve], ax: Axes | None = None, *, error: bool = False, **style: Any
) -> Axes:
    """Mean accuracy against dimension, in a band of one standard deviation.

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
        (line,) = ax.plot(x, rates, **{"marker": ".", "label": plot_text(curve.title), **style})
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
