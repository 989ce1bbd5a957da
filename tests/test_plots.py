"""The plots draw the numbers that they are given."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import kronspace as ks
from kronspace import plots
from kronspace.evaluation import Curve, Result

X = np.random.default_rng(0).random((30, 6, 4))
y = np.arange(30) % 3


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


def test_convergence(ax):
    model = ks.MarginProjection((3, 2), max_iter=4, tol=None).fit(X, y)
    plots.plot_convergence(model, ax)
    plots.plot_convergence({"V": model}, ax, mode=1)
    objective, factor = ax.lines
    J = model.objective_
    assert objective.get_xydata()[-1] == pytest.approx([4, (J[-1] - J[-3]) / abs(J[-1])])
    assert factor.get_xydata()[0] == pytest.approx([2, model.factor_steps_[1, 1]])


def tile(ax, row, column):
    return np.asarray(ax.images[0].get_array())[8 * row :, 6 * column :][1:7, 1:5]


def test_basis_of_a_tensor_method(ax):
    model = make_pipeline(ks.UnitLength(), ks.MPCA((3, 2))).fit(X)
    plots.plot_basis(model, ax)
    U, V = model[-1].factors_
    expected = np.outer(U[:, 2], V[:, 1])
    assert tile(ax, 2, 1) == pytest.approx(expected / np.abs(expected).max())


def test_basis_of_a_flat_method(ax):
    model = PCA(3).fit(X.reshape(30, -1))
    with pytest.raises(ValueError, match="sample_shape"):
        plots.plot_basis(model, ax)
    plots.plot_basis(model, ax, grid=(2, 2), sample_shape=(6, 4))
    expected = model.components_[2].reshape(6, 4)
    assert tile(ax, 1, 0) == pytest.approx(expected / np.abs(expected).max())
    assert np.isnan(tile(ax, 1, 1)).all()
