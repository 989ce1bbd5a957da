"""Locality preserving projections, against dense graphs and Deng Cai's results."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.io import loadmat
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.manifold._locally_linear import barycenter_kneighbors_graph
from sklearn.pipeline import make_pipeline

import oracle
from kronspace import LPP, NearestNeighborClassifier
from memory import peak_growth

FORMS = {
    "lpp": {},
    "slpp": {"supervised": True},
    "olpp": {"orthogonal": True},
    "npe": {"weights": "reconstruction"},
}


def dense_graph(X, y, sigma, weights="heat", supervised=False, **_):
    """D and L."""
    flat, identity = X.reshape(len(X), -1), np.eye(len(X))
    if weights == "reconstruction":
        errors = identity - barycenter_kneighbors_graph(flat, 5, reg=1e-15).toarray()
        return identity, errors.T @ errors
    distances = cdist(flat, flat)
    joined = y[:, None] == y if supervised else distances <= np.sort(distances)[:, [5]]
    W = (joined | joined.T) * (1 - identity)
    W *= np.exp(-(distances**2) / (2 * sigma**2)) if weights == "heat" else 1
    return np.diag(W.sum(axis=1)), np.diag(W.sum(axis=1)) - W


def dense_lpp(X, y, ranks, sigma, orthogonal=False, **options):
    X, factors = X - X.mean(axis=0), [None] * len(ranks)
    graph = dense_graph(X, y, sigma, **options)
    for mode in 3 * list(reversed(range(len(ranks)))):
        total, local = (oracle.scatter(X, factors, mode, np.tensordot(G, X, 1)) for G in graph)
        U = oracle.top(-local, 1 if orthogonal else ranks[mode], total)
        while U.shape[1] < ranks[mode]:
            N = null_space(U.T)
            U = np.hstack([U, N @ oracle.top(-N.T @ local @ N, 1, N.T @ total @ N)])
        factors[mode] = U / np.linalg.norm(U, axis=0)
    return factors


@pytest.mark.parametrize("options", [*FORMS.values(), {"weights": "binary"}], ids=str)
@pytest.mark.parametrize(
    ("shape", "ranks"), [((9,), (4,)), ((140,), (3,)), ((6, 5), (3, 2)), ((4, 3, 5), (2, 2, 3))]
)
def test_published_forms_equal_the_dense_solution(options, shape, ranks):
    X, y = oracle.labelled(shape, sizes=(90, 2, 70, 40))
    sigma = np.sqrt(X[0].size)
    found = LPP.published(ranks, sigma=sigma, **options).fit(X, y).factors_
    for U, V in zip(found, dense_lpp(X, y, ranks, sigma, **options), strict=True):
        oracle.assert_same_columns(U, V, atol=1e-8)


@pytest.mark.parametrize("form", FORMS)
def test_deng_cais_vectors(data, form):
    reference = loadmat(data / "orl/lpp_reference.mat")
    model = LPP.published(10, sigma=0.5, **FORMS[form]).fit(reference["X"], reference["y"].ravel())
    expected = reference[form] / np.linalg.norm(reference[form], axis=0)
    oracle.assert_same_columns(model.factors_[0], expected, atol=1e-8)


@pytest.mark.parametrize("supervised", [False, True])
def test_the_default_sigma_is_the_edges_root_mean_square(supervised):
    X, y = oracle.labelled((7,))
    distances = cdist(X, X)
    pairs = (y[:, None] == y) & (distances > 0)
    edges = distances[pairs] if supervised else np.sort(distances)[:, 1:6]
    assert LPP(supervised=supervised).fit(X, y).sigma_ == pytest.approx(np.sqrt(np.mean(edges**2)))


def test_with_few_samples_published_laplacianfaces_collapse_each_class():
    X, y = oracle.labelled((400,), sizes=[6] * 30)
    features = LPP.published(10, supervised=True).fit_transform(X, y)
    means = np.array([features[y == label].mean(axis=0) for label in y])
    assert_allclose(features, means, atol=1e-8)
    assert np.linalg.matrix_rank(means) == 10


@pytest.mark.parametrize("form", FORMS)
def test_the_default_works_with_fewer_samples_than_features(form):
    X, y = load_digits(return_X_y=True)
    matcher = NearestNeighborClassifier(metric="cosine")
    pixels = matcher.fit(X[:50], y[:50]).score(X[50:], y[50:])
    model = make_pipeline(LPP(**FORMS[form]), matcher).fit(X[:50], y[:50])
    assert model.score(X[50:], y[50:]) > pixels - 0.05


@pytest.mark.parametrize("form", FORMS)
def test_memory_is_linear_in_the_samples(form):
    X = np.random.default_rng(0).normal(size=(8000, 12))
    model = LPP(3, **FORMS[form])
    assert peak_growth(lambda: model.fit(X, np.arange(len(X)) % 2)) < 30e6  # a class's W is 128 MB


def test_a_sigma_that_leaves_no_weight():
    with pytest.raises(ValueError, match="larger sigma"):
        LPP(sigma=1e-3).fit(oracle.labelled((7,))[0])
