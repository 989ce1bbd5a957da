"""What `evaluate` measures, and the statistics drawn from it."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr
from sklearn.metrics import confusion_matrix, recall_score, roc_auc_score

from ._choice import Matching


def sample_std(values: NDArray) -> NDArray:
    """The sample standard deviation over splits (axis 0); zero for a single split."""
    return values.std(axis=0, ddof=int(len(values) > 1))


def mean_and_sd(rates: NDArray) -> str:
    """Rates over splits, in per cent."""
    mean = f"{100 * rates.mean():.1f}"
    return f"{mean} ± {100 * sample_std(rates):.1f}" if len(rates) > 1 else mean


class Predictions(NamedTuple):
    """The answers on one split. Each array has one entry for each probe, or for each set.

    Attributes
    ----------
    probes : ndarray
        The probes' indices in `X` or in their test set; with `sets`, the names of the sets.
    truth, predicted : ndarray
        Their true and predicted labels. A photograph that shows no face is answered with None.
    scores : ndarray or None
        With two classes, how far the classifier leans to the later one in sorted order.
    """

    probes: NDArray
    truth: NDArray
    predicted: NDArray
    scores: NDArray | None = None


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """One method's answers on each split. All rates are from 0 to 1.

    Attributes
    ----------
    method : str
    rank_rates : array of shape (n_splits, max_rank)
        Column k - 1 is the share of probes whose class is among the first k answers.
    fit_seconds, predict_seconds : array of shape (n_splits,)
        The time of the final fit, and of answering all probes.
    matching : list
        For each split, the `unit_length` and `metric` used; None for a classifier.
    n_features : list
        For each split, the number of features matched; None for a classifier.
    predictions : list of Predictions
        For each split, the true and the predicted labels.
    test : str or None
        The name of the test set, if it has one.
    test_ratio : float
        The number of test samples for each training sample, which `paired_test` needs.
    """

    method: str
    rank_rates: NDArray
    fit_seconds: NDArray
    predict_seconds: NDArray
    matching: list[Matching | None]
    n_features: list[int | None]
    predictions: list[Predictions] = field(default_factory=list)
    test: str | None = None
    test_ratio: float = 1.0

    @property
    def title(self) -> str:
        """The method's name, with that of any test set."""
        return title(self.method, self.test)

    @property
    def per_split(self) -> NDArray:
        """The accuracy on each split."""
        return self.rank_rates[:, 0]

    @property
    def accuracy(self) -> float:
        """The mean accuracy."""
        return float(self.per_split.mean())

    @property
    def std(self) -> float:
        """The sample standard deviation of the accuracy over splits."""
        return float(sample_std(self.per_split))

    @cached_property
    def balanced_per_split(self) -> NDArray:
        """On each split, the mean of the accuracies on each class of probes."""
        codes = (_encoded(each.truth, each.predicted)[1:] for each in self.predictions)
        return np.array(
            [recall_score(a, b, labels=np.unique(a), average="macro") for a, b in codes]
        )

    @property
    def balanced_accuracy(self) -> float:
        """The mean balanced accuracy, in which every class counts alike."""
        return float(self.balanced_per_split.mean())

    @property
    def class_counts(self) -> list[NDArray]:
        """For each split, the number of probes of each class that has any."""
        return [np.unique(each.truth, return_counts=True)[1] for each in self.predictions]

    @property
    def chance(self) -> float:
        """The mean accuracy of always naming the commonest class among the probes."""
        return float(np.mean([counts.max() / counts.sum() for counts in self.class_counts]))

    @cached_property
    def auc(self) -> float | None:
        """The mean area under the ROC curve, over the splits whose probes are of both classes.

        None unless there are two classes, and the classifier gives scores.
        """
        areas = [
            roc_auc_score(np.unique(each.truth, return_inverse=True)[1], each.scores)
            for each, counts in zip(self.predictions, self.class_counts, strict=True)
            if each.scores is not None and len(counts) == 2
        ]
        return float(np.mean(areas)) if areas else None

    def confusion(self) -> tuple[NDArray, NDArray]:
        """The confusion matrix, summed over the splits.

        Returns
        -------
        labels : array of shape (n_classes,)
        counts : array of shape (n_classes, n_classes)
            Row i and column j count the probes of class i that were given label j.
        """
        labels, truth, predicted = _encoded(
            np.concatenate([each.truth for each in self.predictions]),
            np.concatenate([each.predicted for each in self.predictions]),
        )
        return labels, confusion_matrix(truth, predicted, labels=np.arange(len(labels)))

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        return {
            "method": self.method,
            "test": self.test,
            "accuracy": self.accuracy,
            "std": self.std,
            "balanced_accuracy": self.balanced_accuracy,
            "chance": self.chance,
            "auc": self.auc,
            "per_split": self.per_split.tolist(),
            "rank_rates": self.rank_rates.mean(axis=0).tolist(),
            "fit_seconds": float(self.fit_seconds.mean()),
            "predict_seconds": float(self.predict_seconds.mean()),
            "n_features": self.n_features,
            "matching": [used and used._asdict() for used in self.matching],
        }

    def __repr__(self) -> str:
        return f"{self.title}: {mean_and_sd(self.per_split)} %"


def title(method: str, test: str | None) -> str:
    return method if test is None else f"{method} on {test}"


def _encoded(truth: NDArray, predicted: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The labels, and both arrays as indices of them: scikit-learn refuses some kinds of label."""
    both = np.concatenate([truth, predicted])
    answered = np.array([label is not None for label in both.tolist()])
    codes = np.full(len(both), -1)
    labels, codes[answered] = np.unique(both[answered], return_inverse=True)
    return labels, codes[: len(truth)], codes[len(truth) :]


def paired_test(a: Result, b: Result) -> float:
    """Test whether two methods differ in accuracy, by the corrected resampled t-test.

    Splits of one data set overlap, so their accuracies vary less than new data would. The
    variance of the mean difference over J splits is therefore taken as
    `(1 / J + n_test / n_train) · s²`, where the plain paired t-test has `s² / J`.

    A split that repeats another, as happens with few groups, counts once. If the difference is
    the same on all splits, the plain paired t-test over one split's probes is used instead.

    Parameters
    ----------
    a, b : Result
        Measured on the same two or more splits, as by one call of `compare`.

    Returns
    -------
    float
        The two-sided p-value.

    References
    ----------
    C. Nadeau and Y. Bengio, "Inference for the generalization error", Machine Learning 52, 2003.
    """
    pairs = list(zip(a.predictions, b.predictions, strict=False))
    same = all(np.array_equal(one.probes, other.probes) for one, other in pairs)
    if len(pairs) < 2 or len(a.per_split) != len(b.per_split) or a.test != b.test or not same:
        raise ValueError("a paired test needs two results on the same two or more splits")
    distinct = {
        (*one.probes.tolist(), *one.predicted.tolist(), *other.predicted.tolist()): (
            (one.predicted == one.truth).astype(int) - (other.predicted == one.truth)
        )
        for one, other in pairs
    }
    gains = list(distinct.values())  # for each split and probe: 1, 0 or -1
    differences, ratio = np.array([gain.mean() for gain in gains]), a.test_ratio
    if not np.ptp(differences):
        differences, ratio = gains[0], 0
    error = math.sqrt(1 / len(differences) + ratio) * sample_std(differences)
    if not error:
        return float(len(differences) < 2 or not differences.any())
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))
