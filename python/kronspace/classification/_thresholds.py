"""Tell strangers from known people: the score of a match, and the threshold on it."""

import math
from statistics import NormalDist

import numpy as np

from .._utils.types import Array

FEWEST_TO_CALIBRATE = 10
"""With fewer people, those held out say too little about strangers."""

_RIVAL_WEIGHT = 0.75


def match_scores(similarities: Array) -> Array:
    """The best similarity, less most of the second.

    A stranger's best similarity rises as people are enrolled. The second rises with it, so their
    difference keeps its distribution.
    """
    if similarities.shape[1] == 1:
        return similarities[:, 0]
    second, best = np.partition(similarities, -2, axis=1)[:, -2:].T
    return best - _RIVAL_WEIGHT * np.maximum(second, 0)


def threshold(rate: float, n_people: int, scores: Array | None, n_calibrated: int) -> float:
    """The score that a share `rate` of strangers exceed, against `n_people`.

    `scores` are those of strangers against `n_calibrated` people, if any were measured.
    """
    cautious = _cautious(n_people) * _tail(rate) / _tail(0.05)
    if scores is None:
        return cautious
    resolved = max(rate, 1 / (len(scores) + 1))  # the scores say nothing of rarer strangers
    quantile = float(np.quantile(scores, 1 - resolved, method="weibull"))
    measured = max(quantile, 0.0) * _tail(rate) / _tail(resolved)
    if n_people != n_calibrated and min(n_people, n_calibrated) < FEWEST_TO_CALIBRATE:
        return max(measured, cautious)
    return measured * max(1, _cautious(n_people) / _cautious(n_calibrated))


def _cautious(n_people: int) -> float:
    """About the highest 95th percentile of strangers' scores on ORL, PIE, Yale and Yale B."""
    if n_people == 2:  # their templates are opposite, which leaves strangers a single direction
        return 0.34
    return 0.21 + 0.3 / math.sqrt(max(n_people, 3))


def _tail(rate: float) -> float:
    """Scores fall off like the size of a normal variable, which exceeds this at that rate."""
    return -NormalDist().inv_cdf(rate / 2)
