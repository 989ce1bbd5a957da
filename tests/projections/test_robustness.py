"""The supervised defaults, on training sets that a few samples would spoil."""

import dask.array as da
import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_wine, make_blobs
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import kronspace as ks
import oracle
from kronspace.evaluation import random_splits
from memory import peak_growth

DEFAULTS = [ks.MPCALDA(), ks.LDA(), ks.Whiten(), ks.MarginProjection(), ks.LBMMC(), ks.TSA()]
DEFAULTS += [ks.MMC(), ks.LPP(supervised=True)]
X, y = oracle.labelled((8, 6), sizes=(6, 2, 7, 5, 6))
each_default = pytest.mark.parametrize("method", DEFAULTS, ids=repr)


def hot_pixel(X, row):
    X = X.astype(float)
    X[row, 3, 4] = 65535
    return X


def another_scale(X, row):
    X = X.astype(float)
    X[row] *= 257
    return X


def with_copies(originals, n=400):
    rows = np.flatnonzero(y == 2)[np.arange(n) % originals]
    noise = np.random.default_rng(0).normal(scale=0.05, size=(n, *X.shape[1:]))
    return np.concatenate([X, X[rows] + noise]), np.concatenate([y, y[rows]])


@each_default
@pytest.mark.parametrize("spoil", [hot_pixel, another_scale])
@pytest.mark.parametrize("label", [0, 1], ids=["of six", "of two"])
def test_an_outlier_is_left_out(method, spoil, label):
    row = np.flatnonzero(y == label)[0]
    model = clone(method).fit(spoil(X, row), y)
    assert model.left_out_.tolist() == [row]
    without = clone(method).fit(np.delete(X, row, axis=0), np.delete(y, row))
    assert_allclose(model.transform(X), without.transform(X), atol=1e-9)


@each_default
@pytest.mark.parametrize("originals", [1, 4])
def test_near_copies_are_left_out(method, originals):
    samples, labels = with_copies(originals)
    kept = np.delete(labels, clone(method).fit(samples, labels).left_out_)
    assert_array_equal(kept[kept != 2], y[y != 2])
    assert 7 <= np.count_nonzero(kept == 2) <= 12


def test_published_forms_and_explicit_shares_keep_every_sample():
    spoiled = hot_pixel(X, 0)
    for model in (ks.MarginProjection.published(2), ks.LDA(robust=False)):
        assert not len(model.fit(spoiled, y).left_out_)
    factors = (method(0.97).fit(spoiled, y).factors_ for method in (ks.MPCALDA, ks.MPCA))
    for pair in zip(*factors, strict=True):
        assert_array_equal(*pair)


@pytest.mark.parametrize("size", [2, 40])
@pytest.mark.parametrize("stretch", [1, 1000], ids=["round", "along a line"])
def test_large_classes_and_far_classes_are_kept(size, stretch):
    samples, labels = make_blobs([1500, 20, 20, 2], size, center_box=(-50, 50), random_state=0)
    samples[labels == 3] += 1e4
    samples[:, 0] *= stretch
    assert not len(ks.LDA().fit(samples, labels).left_out_)


@pytest.mark.parametrize("size", [1, 2, 4, 6])
def test_discrete_values_are_no_copies(size):
    labels = np.repeat([0, 1, 2], [1000, 15, 15])
    samples = np.random.default_rng(0).integers(0, 2, (len(labels), size))
    assert not len(ks.LDA().fit(samples, labels).left_out_)


def test_near_copies_in_a_table():
    samples, labels = load_wine(return_X_y=True)
    rows = np.r_[: len(labels) : 6, np.zeros(2000, int)]
    noisy = samples[rows] * np.random.default_rng(0).normal(1, 0.001, (len(rows), 13))
    assert len(ks.LDA().fit(noisy, labels[rows]).left_out_) > 1980


def test_every_source_leaves_out_the_same(tmp_path):
    samples, labels = with_copies(2)
    samples = hot_pixel(samples, 5)
    expected = ks.MPCALDA().fit(samples, labels)
    with h5py.File(tmp_path / "samples.h5", "w") as file:
        for source in (file.create_dataset("X", data=samples), da.from_array(samples, 100)):
            model = ks.MPCALDA().fit(source, labels)
            assert_array_equal(model.left_out_, expected.left_out_)
            assert_allclose(model.transform(X), expected.transform(X), atol=1e-8)


@pytest.mark.parametrize("method", [*DEFAULTS, ks.MPCA()], ids=repr)
def test_a_refit_that_fails_changes_nothing(method):
    model = clone(method).fit(X, y)
    before = model.transform(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((len(y), 3, 3), np.nan), y)
    assert_array_equal(model.transform(X), before)


def test_mpca_lda_on_a_table_of_mixed_units():
    model = make_pipeline(ks.MPCALDA(), ks.NearestNeighborClassifier())
    assert cross_val_score(model, *load_wine(return_X_y=True)).mean() > 0.95


def test_mpca_lda_on_noise_is_bounded():
    noise = np.random.default_rng(0).integers(0, 256, (600, 128, 128), np.uint8)
    model = ks.MPCALDA()
    assert peak_growth(lambda: model.fit(noise, np.arange(600) % 10)) < 100e6
    assert 1900 < np.prod(model.ranks_) <= 2048


@pytest.mark.parametrize("spoil", [hot_pixel, another_scale])
def test_orl_with_an_outlier(data, spoil):
    orl = ks.datasets.load(data / "orl/ORL_32x32.mat")
    ((train, test),) = random_splits(orl.y, 5, 1)
    model = make_pipeline(ks.MPCALDA(), ks.NearestNeighborClassifier(metric="cosine"))
    clean, spoiled = (
        model.fit(samples, orl.y[train]).score(orl.X[test], orl.y[test])
        for samples in (orl.X[train], spoil(orl.X[train], 17))
    )
    assert spoiled >= max(clean - 0.02, 0.9)
