"""Tell strangers from known people: the score of a match, and the threshold on it."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ..._utils.types import Array

MIN_TO_CALIBRATE = 10
"""With fewer people, those held out say too little about strangers."""

USUAL_RATE = 0.05
"""The false-accept rate for which the default threshold was measured."""

_NEIGHBORS = 3  # of a template, whose mean similarity to it is its crowding


class Scoring(NamedTuple):
    """The numbers that turn similarities into answers. A model file holds its own."""

    shrinkage: float = 0.3
    """Of the whitening. Ledoit and Wolf's rule would take augmented copies for new samples."""
    rival_weight: float = 0.75
    """The share of the second best similarity that a score loses."""
    excess_weight: float = 0.7
    """What a score loses for the excess length of the probe and the template; see `penalties`."""
    template_discount: float = 0.9
    """Of a template's expected squared length: held-out samples are longer than learned ones."""
    crowding_weight: float = 1.4
    crowding_step: float = 0.04
    """Crowding counts from one step above the usual up to two; see `crowding_penalties`."""
    lone_power: float = 50.0
    """One person has no others to differ from, so the plain cosine is used. For faces it lies
    near 1, and this power spreads it over the range of the usual scores."""
    default_floor: float = 0.21
    default_slope: float = 0.3
    """The default threshold is `floor + slope / √people`: about the highest 95th percentile of
    strangers' scores on ORL, PIE, Yale and Yale B."""
    default_for_two: float = 0.34
    """Two people's templates are opposite, which leaves strangers a single direction."""

    # Measured on held-out people, where there are any.
    min_default: float = 0.0
    """The default threshold is at least this, which is high where strangers score high too."""
    usual_length: float = math.inf
    """The median whitened length of a sample."""
    agreement: float = 0.4
    """The median similarity of a sample to its person's others."""
    low_agreement: float = 0.05
    """The same for the few samples that agree the least."""

    def template_share(self, counts: Array) -> Array:
        """The expected squared length of the mean of so many samples, as a share of a sample's."""
        return self.agreement + (1 - self.agreement) / counts

    def penalties(
        self, probe_lengths: Array, template_lengths: Array, template_counts: Array
    ) -> Array:
        """How much of each probe's similarity to a template may be due to an offset they share.

        Another camera moves all its samples the same way, away from the centre. That makes them
        alike, whoever they show, and it makes their vectors longer than usual. So does noise.
        """
        expected = np.sqrt(self.template_discount * self.template_share(template_counts))
        probes = _excess(probe_lengths / self.usual_length)
        templates = _excess(template_lengths / self.usual_length / expected)
        return self.excess_weight * np.hypot(probes, templates)

    def crowding_penalties(self, similarities: Array) -> Array:
        """A penalty for each template whose nearest others are unusually near, from all pairs.

        Once a small gallery has learned from another camera, its vectors are no longer long. Its
        people still lie close together, and its strangers close to them.
        """
        crowding = np.sort(similarities, axis=1)[:, -1 - _NEIGHBORS : -1].mean(axis=1)
        beyond = crowding - np.median(crowding) - self.crowding_step
        return self.crowding_weight * beyond.clip(0, self.crowding_step)

    def scores(self, similarities: Array, penalties: Array) -> Array:
        """The best similarity of each row, less most of the second, and less its penalty.

        A stranger's best similarity rises as people are enrolled. The second rises with it, so
        their difference keeps its distribution. A high second has also taken off most of any
        shared offset, so the penalty falls as the second rises.
        """
        if similarities.shape[1] == 1:
            return similarities[:, 0]
        second, best = np.partition(similarities, -2, axis=1)[:, -2:].T
        second = np.maximum(second, 0)
        remaining = np.maximum(1 - second / self.rival_weight, 0)
        return best - self.rival_weight * second - (remaining * penalties).astype(best.dtype)

    def threshold(
        self, rate: float, n_people: int, scores: Array | None, n_calibrated: int
    ) -> float:
        """The score that a share `rate` of strangers exceed, against `n_people`.

        `scores` are those of strangers against `n_calibrated` people, if any were measured.
        """
        default = max(self._default(n_people), self.min_default) * _tail(rate) / _tail(USUAL_RATE)
        if scores is None:
            return default
        resolved = max(rate, 1 / (len(scores) + 1))  # the scores say nothing of rarer strangers
        quantile = float(np.quantile(scores, 1 - resolved, method="weibull"))
        measured = max(quantile, 0.0) * _tail(rate) / _tail(resolved)
        if n_people != n_calibrated and min(n_people, n_calibrated) < MIN_TO_CALIBRATE:
            return max(measured, default)
        return measured * max(1, self._default(n_people) / self._default(n_calibrated))

    def _default(self, n_people: int) -> float:
        if n_people == 2:
            return self.default_for_two
        return self.default_floor + self.default_slope / math.sqrt(max(n_people, 3))


def _excess(ratios: Array) -> Array:
    """The share of a squared length that lies beyond the expected one, from the lengths' ratio."""
    return 1 - np.maximum(ratios, 1) ** -2.0


def _tail(rate: float) -> float:
    """Scores fall off like the size of a normal variable, which exceeds this at that rate."""
    return -NormalDist().inv_cdf(rate / 2)
