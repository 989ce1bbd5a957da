"""The plots draw the numbers that they are given."""

import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from kronspace import plots
from kronspace.evaluation import Curve, Predictions, Result


@pytest.fixture
def ax():
    return Figure().subplots()


def result(name):
    return Result(name, np.array([[0.5, 0.8], [0.7, 1.0]]), np.ones(2), np.ones(2), [None] * 2, [])


def test_rates_and_rank_rates(ax):
    assert plots.plot_rates(result("a"), ax) is ax
    assert ax.lines[0].get_xdata() == pytest.approx([50, 70])
    assert ax.lines[1].get_xdata()[0] == pytest.approx(60)
    ax.clear()
    plots.plot_rank_rates([result("a")], ax)
    assert ax.lines[0].get_xydata() == pytest.approx(np.array([[1, 60], [2, 90]]))


def test_confusion_is_in_shares_of_the_true_class(ax):
    odd = r"$\nonsense$"
    answers = Predictions(np.arange(5), np.array([odd, *"bbbb"]), np.array([odd, odd, *"bbb"]))
    plots.plot_confusion(replace(result("a"), predictions=[answers] * 2), ax)
    ax.figure.savefig(io.BytesIO())
    assert ax.images[0].get_array().tolist() == [[100, 0], [25, 75]]
    assert [text.get_text() for text in ax.texts] == ["100", "25", "75"]
    assert [text.get_text() for text in ax.get_yticklabels()] == [r"\$\nonsense\$", "b"]


def test_sweep_as_rate_and_as_error(ax):
    curve = Curve("a", [(2, 3), (4, 4)], np.array([[0.2, 0.9], [0.4, 0.7]]), [])
    plots.plot_sweep(curve, ax)
    plots.plot_sweep(curve, ax, error=True)
    assert [line.get_ydata().round().tolist() for line in ax.lines] == [[30, 80], [70, 20]]
    assert list(ax.lines[0].get_xdata()) == ["2x3", "4x4"]


@pytest.mark.parametrize("plot", [plots.plot_rates, plots.plot_rank_rates])
def test_names_stay_text(ax, plot):
    plot([result(r"$\nonsense$"), result("_mine")], ax)
    ax.figure.savefig(io.BytesIO())
    texts = ax.get_legend().get_texts() if ax.get_legend() else ax.get_yticklabels()
    assert [text.get_text() for text in texts] == [r"\$\nonsense\$", "_mine"]
