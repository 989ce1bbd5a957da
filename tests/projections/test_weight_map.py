"""Weights on features, carried back to the samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import kronspace as ks
import oracle
from memory import peak_growth

METHODS = [ks.MPCA(), ks.MPCALDA(), ks.MPCALDA(2, n_features=2), ks.LDA(), ks.Whiten(), ks.MMC()]
METHODS += [ks.MarginProjection(), ks.MarginProjection.published(2), ks.LBMMC(), ks.TSA(), ks.LPP()]


@pytest.mark.parametrize("method", METHODS, ids=repr)
@pytest.mark.parametrize("shape", [(7,), (8, 6), (3, 4, 5)])
def test_the_map_gives_the_same_scores(method, shape):
    X, y = oracle.labelled(shape)
    model = clone(method).fit(X, y)
    features = model.transform(probes := oracle.labelled(shape, seed=1)[0])
    coef = np.random.default_rng(0).normal(size=(3, features.shape[1]))
    maps = model.weight_map(coef)
    assert maps.shape == (3, *shape)
    constants = features @ coef.T - np.tensordot(probes, maps, [range(1, X.ndim)] * 2)
    assert_allclose(constants - constants[0], 0, atol=1e-9)
    assert_allclose(model.weight_map(coef[1].tolist()), maps[1], atol=1e-12)


def test_flat_rows_give_a_folded_map():
    X, y = oracle.labelled((24,))
    model = ks.MarginProjection(2, sample_shape=(4, 6)).fit(X, y)
    assert model.weight_map(np.ones(4)).shape == (4, 6)


def test_no_matrix_of_the_samples_size_is_formed():
    X, y = oracle.labelled((200, 200))
    model = ks.MPCALDA().fit(X, y)
    assert peak_growth(lambda: model.weight_map(np.ones(3))) < 20 * X[0].nbytes


def test_bad_weights_are_named():
    with pytest.raises(NotFittedError):
        ks.MPCA().weight_map([1.0])
    model = ks.MPCA(2).fit(oracle.labelled((4, 3))[0])
    with pytest.raises(ValueError, match=r"shape \(3,\).* 4 features"):
        model.weight_map(np.ones(3))
    with pytest.raises(ValueError, match="NaN"):
        model.weight_map([0, 1, 2, np.nan])
