"""Measure, on people who are held out in turn, how strangers and known people score."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._utils.types import Array
from .templates import Comparison, Space
from .thresholds import MIN_TO_CALIBRATE, USUAL_RATE, Scoring

_LOW_QUANTILE = 0.02  # of the agreements: rare enough that a true sample is seldom below it

_AGREEMENT_SHARE = 0.5
"""Where a person's samples agree closely, as from one sitting, strangers come closer too. With few
people their 95th percentile is up to this share of the agreement, on Caltech's photographs."""

_MAX_RAISE = 1.3
"""Measured scores are raised toward that floor by at most this, which bad luck can explain."""

_MAX_DEFAULT = 0.95  # a default threshold must leave some room for true matches
_LONE_AGREEMENT = 0.6  # to which the power brings one person's samples, as 50 does for faces

_PENALTY_SHARE = 0.4
"""Held-out people are charged only this share of their penalties. With all of it, the threshold
would fall by as much as the penalties had raised the bar."""

_OUTSTANDING = 4
"""A score can be put down to a mistake in the labels only if it is so many times the median."""

_TWIN_AGREEMENT = 0.8
"""Someone has a second name if their median score is above this share of the agreement."""

_MISLABELLED_SCORE = 0.4
"""A sample is mislabelled if it scores this, and more than its agreement, against another."""


class Fold(NamedTuple):
    """Some people's samples, in a space that was learned without them."""

    labels: Array
    agreements: Array
    comparison: Comparison
    """With the templates of the other people."""
    others: Array
    """Their labels."""


def measured(scoring: Scoring, folds: Sequence[Fold], n_features: int) -> Scoring:
    """The scoring, with what the held-out samples show of lengths and agreement."""
    length = float(np.median(np.concatenate([fold.comparison.probe_lengths for fold in folds])))
    found = np.concatenate([fold.agreements for fold in folds])
    if not np.isnan(found).all():
        low, usual = np.nanquantile(found, [_LOW_QUANTILE, 0.5]).clip(0, 1).tolist()
        scoring = scoring._replace(agreement=usual, low_agreement=low)
    by_chance = 3 / math.sqrt(n_features)  # three standard deviations of a random cosine
    minimum = min(max(_AGREEMENT_SHARE * scoring.agreement, by_chance), _MAX_DEFAULT)
    return scoring._replace(usual_length=length or math.inf, min_default=minimum)


def stranger_scores(scoring: Scoring, folds: Sequence[Fold]) -> Array:
    """The held-out samples' scores, sorted, less those that come of mistakes in the labels."""
    parts = [
        (labels, agreement, others[found.nearest], found.scores(scoring, _PENALTY_SHARE))
        for labels, agreement, found, others in folds
    ]
    labels, agreement, nearest, scores = map(np.concatenate, zip(*parts, strict=True))
    counts = np.bincount(labels)
    medians = scores[np.lexsort((scores, labels))][counts.cumsum() - 1 - counts // 2]
    outstanding = _OUTSTANDING * np.median(medians)
    is_twin = medians > max(_TWIN_AGREEMENT * scoring.agreement, outstanding)

    # A sample under the wrong name makes both people look like each other.
    pairs = np.minimum(labels, nearest) * len(counts) + np.maximum(labels, nearest)
    mixed_up = pairs[scores > np.maximum(max(_MISLABELLED_SCORE, outstanding), agreement)]
    kept = ~is_twin[labels] & ~np.isin(pairs, mixed_up)
    # One person's scores go together, so a few people understate the tail.
    scores = np.sort(scores[kept] if kept.any() else scores) * (1 + 1 / len(counts))
    # A dozen people may hold no look-alikes, so the floor of smaller galleries only fades.
    floor = _AGREEMENT_SHARE * scoring.agreement * math.sqrt(MIN_TO_CALIBRATE / len(counts))
    usual = float(np.quantile(scores, 1 - USUAL_RATE, method="weibull"))
    return scores * min(floor / usual, _MAX_RAISE) if 0 < usual < floor else scores


def lone_power(space: Space, features: Array) -> float:
    """The power of the cosine that suits one person's features, if they are of an unknown kind."""
    cosine = float(np.median(agreements(space.vectors(features).directions)))
    return math.log(_LONE_AGREEMENT, cosine) if 0 < cosine < 1 else space.scoring.lone_power


def agreements(directions: Array, labels: Array | None = None) -> Array:
    """Each sample's mean cosine with the others of its label, or of all. NaN if there are none."""
    labels = np.zeros(len(directions)) if labels is None else labels
    _, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
    sums = _core.class_sums(directions, np.zeros(directions.shape[1]), labels, len(counts))
    n_others = counts[labels] - 1
    with_others = np.einsum("ij,ij->i", directions, sums[labels] - directions)
    return with_others / np.where(n_others, n_others, np.nan)
