"""Scores of classes from the distances to their nearest samples: for one probe, and for a set."""

import numpy as np
from scipy.special import log_softmax

from .. import _core
from .._utils.types import Array

_HELD_OUT = 256  # samples that choose the exponent: enough for one number, at a linear cost
_EXPONENTS = np.geomspace(0.25, 256, 31)
_USUAL_EXPONENT = 10  # the best one lies near it on faces, digits, speech and spectra
_PRIOR_WEIGHT = 2  # a log-normal prior whose standard deviation is a factor of 1.6
_WRONG_LABELS = 1e-3  # the share assumed, so that one such sample does not decide the exponent


def log_probabilities(distances: Array, exponent: float) -> Array:
    """Of classes whose probabilities are proportional to `distances ** -exponent`, by row."""
    limits = np.finfo(float)
    return log_softmax(-exponent * np.log(distances.clip(limits.tiny, limits.max)), axis=1)


def fit_exponent(gallery: Array, labels: Array) -> float:
    """The likeliest exponent, when gallery rows are left out one at a time.

    The prior decides where the rows cannot: with one per class, or with classes that a
    discriminant has pulled apart.
    """
    n_classes, n_held = labels.max() + 1, min(len(labels), _HELD_OUT)
    held = np.linspace(0, len(labels) - 1, n_held).astype(np.intp)
    apart = labels.copy()
    apart[held] = n_classes + np.arange(n_held)  # a class each, so that each can skip itself
    found = _core.class_distances(gallery, apart, gallery[held], False)
    distances, among_held = np.split(found, [n_classes], axis=1)
    np.fill_diagonal(among_held, np.inf)
    np.minimum.at(distances.T, labels[held], among_held.T)

    def cost(exponent: float) -> float:
        right = log_probabilities(distances, exponent)[np.arange(n_held), labels[held]]
        likelihood = np.logaddexp(right, np.log(_WRONG_LABELS / n_classes)).sum()
        return _PRIOR_WEIGHT * np.log(exponent / _USUAL_EXPONENT) ** 2 - likelihood

    return float(min(_EXPONENTS, key=cost))
