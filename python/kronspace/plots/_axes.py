"""What all plots share."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    ax.grid(alpha=0.3)
    return ax


def finish(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    """Label the axes, keep whole-number ticks whole, and add the legend."""
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if all(np.asarray(line.get_xdata()).dtype.kind == "i" for line in ax.lines):
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    # Handles are passed because Matplotlib would hide a name that starts with an underscore.
    ax.legend(handles=[line for line in ax.lines if not str(line.get_label()).startswith("_child")])
    return ax
