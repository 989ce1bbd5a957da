import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import oracle
from kronspace import NearestNeighborClassifier


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n_probes", [1, 60])
def test_agrees_with_scikit_learn(metric, n_probes):
    X, y = oracle.labelled((5,), sizes=(90, 70))
    probes = np.random.default_rng(1).normal(size=(n_probes, 5))
    ours = NearestNeighborClassifier(5, metric=metric).fit(X, y)
    theirs = KNeighborsClassifier(5, metric=metric).fit(X, y)
    assert_array_equal(ours.predict(probes), theirs.predict(probes))
    for found, expected in zip(ours.kneighbors(probes), theirs.kneighbors(probes), strict=True):
        assert_allclose(found, expected)


def test_a_tied_vote_goes_to_the_nearest():
    model = NearestNeighborClassifier(2).fit([[0], [3]], ["a", "b"])
    assert model.predict([[1], [2]]).tolist() == ["a", "b"]


def test_k_by_cross_validation_outvotes_label_noise():
    X, y = oracle.labelled((2,), sizes=(40, 40))
    y[::7] = 1 - y[::7]
    k = NearestNeighborClassifier("cv").fit(X, y).n_neighbors_
    rates = [
        cross_val_score(NearestNeighborClassifier(k), X, y, cv=LeaveOneOut()).mean()
        for k in range(1, 11)
    ]
    assert k == np.argmax(rates) + 1 > 1


def test_a_black_sample_attracts_only_its_like():
    model = NearestNeighborClassifier(metric="cosine").fit([[0, 0], [1, 0]], ["black", "x"])
    assert model.predict([[1, 9], [0, 0]]).tolist() == ["x", "black"]


def test_rank_of_counts_classes():
    model = NearestNeighborClassifier().fit([[0], [1], [2], [3]], ["a", "a", "b", "c"])
    assert model.rank_of([[0]] * 4, ["a", "b", "c", "new"]).tolist() == [1, 2, 3, 4]


def test_the_gallery_is_a_copy():
    X = np.array([[0.0], [1.0]])
    model = NearestNeighborClassifier().fit(X, [0, 1])
    X[0] = 9
    assert model.predict([[0.0]]) == 0
