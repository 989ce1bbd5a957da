"""One template a person, from `views`: the features of each image's shifted copies.

`views` is (n_images, n_shifts, n_features), with the unshifted view first.
"""

import numpy as np

from .. import _core
from .._engine.validation import Targets
from .._utils.progress import stage
from .._utils.types import SINGLE, Array
from ..projections import Whiten
from ._thresholds import match_scores

_SHRINKAGE = 0.3  # fixed: Ledoit and Wolf's rule would take the views for independent samples
_FOLDS = 5


def person_sums(views: Array, people: Targets) -> Array:
    origin = np.zeros(views.shape[2])
    sums = _core.class_sums(views.mean(axis=1), origin, people.y_encoded, len(people.classes))
    return sums.astype(SINGLE)


def person_means(sums: Array, counts: Array) -> Array:
    return sums / counts[:, None].astype(SINGLE)


def whitening(views: Array, labels: Array) -> Whiten:
    whiten = Whiten(_SHRINKAGE).set_output(transform="default")
    return whiten.fit(views.reshape(-1, views.shape[2]), labels.repeat(views.shape[1]))


def templates_of(whiten: Whiten, means: Array) -> tuple[Array, Array]:
    """The centre of the people's whitened means, and the direction from it to each."""
    whitened = whiten.transform(means)
    center = whitened.mean(axis=0)
    return center, _core.unit_length(whitened - center, SINGLE)


def cosines(features: Array, templates: Array) -> Array:
    return _core.product(_core.unit_length(features, SINGLE), templates.T)


def held_out_scores(views: Array, labels: Array, means: Array) -> Array:
    """Score each person as a stranger, with whitening and templates made without them."""
    folds, scores = np.arange(len(means)) % _FOLDS, []
    with stage("Calibrating", _FOLDS) as advance:
        for fold in range(_FOLDS):
            known = folds[labels] != fold
            whiten = whitening(views[known], labels[known])
            center, templates = templates_of(whiten, means[folds != fold])
            strangers = whiten.transform(views[~known, 0]) - center
            scores.append(match_scores(cosines(strangers, templates)))
            advance()
    # One person's scores go together, so a few people understate the tail.
    return np.sort(np.concatenate(scores)) * (1 + 1 / len(means))
