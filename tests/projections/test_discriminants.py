"""Whitening, LDA and MPCA + LDA."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.covariance import ledoit_wolf
from sklearn.datasets import load_wine
from sklearn.feature_selection import f_classif
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import oracle
from kronspace import LDA, MPCA, MPCALDA, NearestNeighborClassifier, Whiten


@pytest.mark.parametrize("size", [4, 25, 90], ids=["tall", "square", "in the span"])
def test_whitening_inverts_the_ledoit_wolf_covariance(size):
    X, y = oracle.labelled((size,))
    X *= np.geomspace(1, 30, size)
    residuals = X - [X[y == label].mean(axis=0) for label in y]
    covariance, shrinkage = ledoit_wolf(residuals, assume_centered=True)
    model = Whiten().fit(X, y)
    assert model.shrinkage_ == pytest.approx(shrinkage)
    W = model.transform(np.eye(size) + X.mean(axis=0))
    assert_allclose(W.T @ covariance @ W, np.eye(size), atol=1e-9)


def test_without_shrinkage_lda_is_fishers():
    X, y = oracle.labelled((6,))
    between, within = oracle.class_scatters(X, y)
    found = LDA(shrinkage=0).fit(X, y).components_.T
    oracle.assert_same_columns(found, oracle.top(between, 3, within))


def test_lda_ignores_units():
    X, y = load_wine(return_X_y=True)
    model = make_pipeline(LDA(), NearestNeighborClassifier())
    rescaled = X * np.r_[1e9, 1e-9, np.ones(11)]
    distances = [model.fit(A, y)[-1].kneighbors(model[0].transform(A), 3)[0] for A in (X, rescaled)]
    assert_allclose(*distances, atol=1e-9)
    assert cross_val_score(model, X, y).mean() > 0.96


def test_mpca_lda_is_lda_of_the_best_cores():
    X, y = oracle.labelled((5, 4))
    model = MPCALDA((4, 3), n_features=5, n_components=2, shrinkage=0).fit(X, y)
    cores = MPCA((4, 3)).fit_transform(X)
    best = np.sort(np.argsort(-f_classif(cores, y)[0])[:5])
    assert_array_equal(model.selected_, best)
    between, within = oracle.class_scatters(cores[:, best], y)
    oracle.assert_same_columns(model.transform(X), cores[:, best] @ oracle.top(between, 2, within))


def test_too_many_components():
    with pytest.raises(ValueError, match=r"n_components must be .* from 1 to 3"):
        LDA(4).fit(*oracle.labelled((6,)))


def test_lda_without_standardising_is_that_of_mpca_lda():
    X, y = oracle.labelled((6,))
    X *= np.geomspace(1, 30, 6)
    found, expected = (m.fit_transform(X, y) for m in (LDA(standardize=False), MPCALDA((None,))))
    assert_allclose(found, expected, atol=1e-9)
    assert not np.allclose(found, LDA().fit_transform(X, y), atol=0.1)
