import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.io import loadmat
from sklearn.decomposition import PCA

import oracle
from kronspace import MPCA


def test_matlabs_factors_on_gait(isa, data):
    X = np.moveaxis(loadmat(data / "gait/Gal.mat")["fea3D"], -1, 0)
    expected = loadmat(data / "gait/mpca_baseline.mat")["tUs"].ravel()
    for found, matlab in zip(MPCA().fit(X).factors_, expected, strict=True):
        oracle.assert_same_columns(found, matlab.T, atol=1e-9)


@pytest.mark.parametrize(
    ("ranks", "sweeps", "center"),
    [((3, 2), 2, True), ((3, 2), 0, True), ((None, 2), 1, True), ((3, 2), 4, False)],
    ids=["MPCA", "BDPCA", "2DPCA", "GLRAM"],
)
def test_relatives_are_settings(ranks, sweeps, center):
    X, _ = oracle.labelled((5, 4))
    model = MPCA(ranks, max_iter=sweeps, center=center).fit(X)
    factors = [np.eye(5) if U is None else U for U in oracle.mpca(X, ranks, sweeps, center)]
    for found, expected in zip(model.factors_, factors, strict=True):
        oracle.assert_same_columns(found, expected)
    assert_allclose(model.project(X), oracle.cores(X - center * X.mean(axis=0), model.factors_))


@given(
    st.lists(st.sampled_from([1, 2, 3, 5, 7]), min_size=1, max_size=5),
    st.sampled_from(["u1", "i2", "f8", ">f8"]),
    st.sampled_from("CF"),
)
def test_any_shape_dtype_and_layout(shape, dtype, order):
    X = np.random.default_rng(0).integers(0, 256, size=(12, *shape)).astype(dtype, order=order)
    ranks = [(size + 1) // 2 for size in shape]
    model = MPCA(ranks, max_iter=2).fit(X)
    for found, expected in zip(model.factors_, oracle.mpca(X.astype(float), ranks, 2), strict=True):
        oracle.assert_same_columns(found, expected, atol=1e-8)
    assert np.all(np.diff(model.objective_) > -1e-9 * model.objective_[-1])
    assert model.objective_[-1] == pytest.approx(np.sum(model.transform(X) ** 2))


@pytest.mark.parametrize("size", [6, 500])
def test_order_1_is_pca(size):
    X, _ = oracle.labelled((size,))
    expected = PCA(0.9, svd_solver="full").fit(X).components_.T
    oracle.assert_same_columns(MPCA(0.9).fit(X).factors_[0], expected)


def test_full_ranks_reconstruct_features_or_cores():
    X, _ = oracle.labelled((40, 1, 2), sizes=(3, 2))
    model = MPCA((40, 1, 2)).fit(X)
    unseen = X[::-1] ** 2
    assert_allclose(model.inverse_transform(model.transform(unseen)), unseen, atol=1e-10)
    assert_allclose(model.inverse_transform(model.project(unseen)), unseen, atol=1e-10)


def test_tolerance_stops_early():
    X, _ = oracle.labelled((5, 4))
    model = MPCA(2, max_iter=500, tol=1e-6).fit(X)
    assert 1 < model.n_iter_ == len(model.factor_steps_) < 500


@pytest.mark.parametrize("ranks", [(3, 2, 2), (None, 2, 3), (None, None, None), 0.8])
@pytest.mark.parametrize("max_iter", [0, 2])
def test_eigenvalues_and_the_variance_kept(ranks, max_iter):
    X = np.pad(oracle.labelled((5, 3, 4))[0], [(0, 0), (0, 1), (0, 0), (0, 0)])
    model = MPCA(ranks, max_iter=max_iter).fit(X)
    centered = X - X.mean(axis=0)
    for mode, values in enumerate(model.eigenvalues_):
        expected = np.linalg.eigvalsh(oracle.scatter(centered, [], mode))[::-1]
        assert_allclose(values, expected, atol=1e-9)
    share = np.square(model.transform(X)).sum() / np.square(centered).sum()
    assert model.variance_kept_ == pytest.approx(share)
