"""Measure, on people who are held out in turn, how strangers and known people score."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._utils.types import Array
from ._templates import Comparison, Space, Vectors
from ._thresholds import Scoring

_LOW_QUANTILE = 0.02  # of the agreements: rare enough that a true sample is seldom below it

_AGREEMENT_SHARE = 0.55
"""Where a person's samples agree closely, as from one sitting, strangers come closer too. With few
people their 95th percentile is up to this share of the agreement, on Caltech's photographs."""

_MAX_DEFAULT = 0.9  # a default threshold must leave some room for true matches
_LONE_AGREEMENT = 0.6  # to which the power brings one person's samples, as 50 does for faces

_PENALTY_SHARE = 0.5
"""Held-out people are charged only this share of their penalties. With all of it, the threshold
would fall by as much as the penalties had raised the bar."""

_TWIN_AGREEMENT, _TWIN_FACTOR = 0.8, 4
"""Someone is enrolled under a second name, and is no stranger, if their median score is above that
share of the agreement and so many times that of everyone."""


class Fold(NamedTuple):
    """Some people's samples, in a space that was learned without them."""

    probes: Vectors
    labels: Array
    comparison: Comparison
    """With the other people's templates."""


def measured(scoring: Scoring, folds: Sequence[Fold]) -> Scoring:
    """The scoring, with what the held-out samples show of lengths and agreement."""
    length = float(np.median(np.concatenate([fold.probes.lengths for fold in folds])))
    found = np.concatenate([_agreements(fold.probes.directions, fold.labels) for fold in folds])
    if len(found):
        low, usual = np.quantile(found, [_LOW_QUANTILE, 0.5]).clip(0, 1).tolist()
        scoring = scoring._replace(agreement=usual, low_agreement=low)
    # The cosines of random directions have a standard deviation of 1 / √features.
    by_chance = 2 / math.sqrt(folds[0].probes.directions.shape[1])
    minimum = min(max(_AGREEMENT_SHARE * scoring.agreement, by_chance), _MAX_DEFAULT)
    return scoring._replace(usual_length=length or math.inf, min_default=minimum)


def stranger_scores(scoring: Scoring, folds: Sequence[Fold]) -> Array:
    """The held-out samples' scores, sorted."""
    scores = np.concatenate([fold.comparison.scores(scoring, _PENALTY_SHARE) for fold in folds])
    labels = np.concatenate([fold.labels for fold in folds])
    counts = np.bincount(labels)
    medians = scores[np.lexsort((scores, labels))][counts.cumsum() - 1 - counts // 2]
    limit = max(_TWIN_AGREEMENT * scoring.agreement, _TWIN_FACTOR * float(np.median(medians)))
    # One person's scores go together, so a few people understate the tail.
    return np.sort(scores[medians[labels] <= limit]) * (1 + 1 / len(counts))


def lone_power(space: Space, features: Array) -> float:
    """The power of the cosine that suits one person's features, if they are of an unknown kind."""
    found = _agreements(space.vectors(features).directions, np.zeros(len(features), int))
    cosine = float(np.median(found)) if len(found) else 0
    return math.log(_LONE_AGREEMENT, cosine) if 0 < cosine < 1 else space.scoring.lone_power


def _agreements(directions: Array, labels: Array) -> Array:
    """Each sample's mean cosine with its person's other samples, where there are any."""
    _, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
    sums = _core.class_sums(directions, np.zeros(directions.shape[1]), labels, len(counts))
    n_others = counts[labels] - 1
    with_others = np.einsum("ij,ij->i", directions, sums[labels] - directions)
    return with_others[n_others > 0] / n_others[n_others > 0]
