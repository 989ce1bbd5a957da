"""Tell strangers from known people: the score of a match, and the threshold on it."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .._utils.types import Array

MIN_TO_CALIBRATE = 10
"""With fewer people, those held out say too little about strangers."""

_USUAL_RATE = 0.05  # the false-accept rate for which the default threshold was measured


class Scoring(NamedTuple):
    """The constants that turn features into answers. A model file holds its own."""

    shrinkage: float = 0.3
    """Of the whitening. Ledoit and Wolf's rule would take augmented copies for new samples."""
    rival_weight: float = 0.75
    """The share of the second best similarity that a score loses."""
    lone_power: float = 50.0
    """One person has no others to differ from, so the plain cosine is used. For faces it lies
    near 1, and this power spreads it over the range of the usual scores."""
    default_floor: float = 0.21
    default_slope: float = 0.3
    """The default threshold is `floor + slope / √people`: about the highest 95th percentile of
    strangers' scores on ORL, PIE, Yale and Yale B."""
    default_for_two: float = 0.34
    """Two people's templates are opposite, which leaves strangers a single direction."""

    def scores(self, similarities: Array) -> Array:
        """The best similarity of each row, less most of the second.

        A stranger's best similarity rises as people are enrolled. The second rises with it, so
        their difference keeps its distribution.
        """
        if similarities.shape[1] == 1:
            return similarities[:, 0]
        second, best = np.partition(similarities, -2, axis=1)[:, -2:].T
        return best - self.rival_weight * np.maximum(second, 0)

    def threshold(
        self, rate: float, n_people: int, scores: Array | None, n_calibrated: int
    ) -> float:
        """The score that a share `rate` of strangers exceed, against `n_people`.

        `scores` are those of strangers against `n_calibrated` people, if any were measured.
        """
        default = self.default_threshold(n_people) * _tail(rate) / _tail(_USUAL_RATE)
        if scores is None:
            return default
        resolved = max(rate, 1 / (len(scores) + 1))  # the scores say nothing of rarer strangers
        quantile = float(np.quantile(scores, 1 - resolved, method="weibull"))
        measured = max(quantile, 0.0) * _tail(rate) / _tail(resolved)
        if n_people != n_calibrated and min(n_people, n_calibrated) < MIN_TO_CALIBRATE:
            return max(measured, default)
        rise = self.default_threshold(n_people) / self.default_threshold(n_calibrated)
        return measured * max(1, rise)

    def default_threshold(self, n_people: int) -> float:
        """The threshold at the usual rate, where no strangers were measured."""
        if n_people == 2:
            return self.default_for_two
        return self.default_floor + self.default_slope / math.sqrt(max(n_people, 3))


def _tail(rate: float) -> float:
    """Scores fall off like the size of a normal variable, which exceeds this at that rate."""
    return -NormalDist().inv_cdf(rate / 2)
