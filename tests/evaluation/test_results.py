"""The statistics of a result, against scikit-learn's and SciPy's."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import kronspace as ks
from kronspace.evaluation import Method, compare, evaluate, paired_test, random_splits

RNG = np.random.default_rng(0)
y = np.repeat(["well", "ill"], [105, 15])
X = RNG.normal(size=(120, 6)) + 0.6 * (y == "ill")[:, None]
FOLDS = StratifiedKFold(5)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (LogisticRegression(), LogisticRegression()),
        (GaussianNB(), GaussianNB()),
        (
            Method("mpca", ranks=3, unit_length=False, metric="euclidean"),
            make_pipeline(ks.MPCA(3), ks.NearestNeighborClassifier()),
        ),
    ],
)
def test_metrics_are_scikit_learns(ours, theirs):
    result = evaluate(ours, X, y, splits=FOLDS)
    expected = cross_validate(theirs, X, y, cv=FOLDS, scoring=["balanced_accuracy", "roc_auc"])
    assert result.balanced_per_split == pytest.approx(expected["test_balanced_accuracy"])
    assert result.auc == pytest.approx(expected["test_roc_auc"].mean())

    predicted = cross_val_predict(theirs, X, y, cv=FOLDS)
    for probes, truth, answers, _ in result.predictions:
        assert (truth.tolist(), answers.tolist()) == (
            y[probes].tolist(),
            predicted[probes].tolist(),
        )
    labels, counts = result.confusion()
    assert labels.tolist() == ["ill", "well"]
    assert counts.tolist() == confusion_matrix(y, predicted).tolist()


def test_chance_is_what_naming_the_majority_scores():
    result = evaluate(DummyClassifier(), X, y, splits=FOLDS)
    assert (result.accuracy, result.chance, result.balanced_accuracy) == (0.875, 0.875, 0.5)


def test_auc_is_for_two_classes_and_any_labels_serve():
    labels = [2**70 + i % 3 for i in range(120)]
    result = evaluate("baseline", X, labels, splits=1)
    assert result.auc is None
    assert result.balanced_accuracy == pytest.approx(result.accuracy)


def test_the_paired_test_widens_students_for_overlap():
    a, b = compare([LogisticRegression(), GaussianNB()], X, y, train_per_class=10, splits=8)
    t = stats.ttest_rel(a.per_split, b.per_split).statistic
    corrected = abs(t) / np.sqrt(1 + 8 * 100 / 20)
    assert paired_test(a, b) == pytest.approx(2 * stats.t.sf(corrected, 7))
    assert paired_test(a, a) == 1


def test_repeating_a_split_is_no_evidence():
    methods, splits = [LogisticRegression(), GaussianNB()], random_splits(y, 10, 3)
    once, often = (paired_test(*compare(methods, X, y, splits=n * splits)) for n in (1, 5))
    assert once == often
    a, b = compare(methods, X, y, splits=5 * splits[:1])
    right = [1.0 * (r.predictions[0].predicted == r.predictions[0].truth) for r in (a, b)]
    assert paired_test(a, b) == pytest.approx(stats.ttest_rel(*right).pvalue)


def test_the_paired_test_needs_the_same_splits():
    a, b = (evaluate(GaussianNB(), X, y, splits=3, seed=seed) for seed in (0, 1))
    with pytest.raises(ValueError, match="the same two or more splits"):
        paired_test(a, b)
