"""Learn a gallery's space from its people, and how strangers score in it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from .. import _core
from .._engine.linalg import require_solvable
from .._utils.progress import stage
from .._utils.types import Array
from ..projections import Whiten
from ..projections._whiten import whitening_of
from ._gallery_people import Person, stacked
from ._templates import Space, augmented, person_means, person_sums
from ._thresholds import MIN_TO_CALIBRATE, Scoring

_FOLDS = 5
_FEW = 4  # features a row, from which a low-rank whitening is the quicker and the smaller


class Lesson(NamedTuple):
    """What is learned from some people."""

    space: Space
    sums: Array
    """(n_people, n_features): each person's sum of features."""
    stranger_scores: Array | None
    """Of each person against the others, sorted. None if there are too few people."""


def learn(people: Sequence[Person], embedding: Any) -> Lesson:
    """Fit a clone of the embedding, and whiten its features by their within-person scatter."""
    samples, labels = stacked(people)
    if embedding is not None:
        embedding = clone(embedding).fit(samples, labels)
    scoring = Scoring(**getattr(embedding, "gallery_scoring", None) or {})
    copies = augmented(embedding, samples)
    sums = person_sums(copies, labels)
    means = person_means(sums, np.bincount(labels))

    n_folds = _FOLDS if len(people) >= MIN_TO_CALIBRATE else 0
    folds = np.arange(len(people)) % _FOLDS
    whitenings = _whitenings(copies, labels, means, folds, scoring.shrinkage)
    space = Space.around(means, embedding, next(whitenings), scoring)
    scores = []
    with stage("Calibrating", n_folds) as advance:
        for fold, whiten in zip(range(n_folds), whitenings, strict=False):
            rest = Space.around(means[folds != fold], embedding, whiten, scoring)
            templates = rest.directions(means[folds != fold])
            strangers = rest.directions(copies[folds[labels] == fold, 0])
            scores.append(scoring.scores(rest.similarities(strangers, templates)))
            advance()
    if not scores:
        return Lesson(space, sums, None)
    # One person's scores go together, so a few people understate the tail.
    return Lesson(space, sums, np.sort(np.concatenate(scores)) * (1 + 1 / len(people)))


def _whitenings(
    copies: Array, labels: Array, means: Array, folds: Array, shrinkage: float
) -> Iterator[Whiten]:
    """The whitening of all the people, and then of those outside each fold."""
    _, n_copies, size = copies.shape
    rows, labels = copies.reshape(-1, size), labels.repeat(n_copies)
    left_out = [folds[labels] == fold for fold in range(-1, _FOLDS)]
    if _FEW * len(rows) < size:
        return (_low_rank(rows[~out], labels[~out], shrinkage) for out in left_out)

    # The within-person scatter is a sum over people, so one pass gives it for every fold.
    require_solvable(size, "The within-person scatter", "Use fewer features.")

    def scatter(chosen: Array) -> Any:
        indices = np.flatnonzero(chosen)
        if not len(indices):
            return 0
        residuals = _core.residuals(rows, means, rows.dtype, labels=labels[indices], rows=indices)
        return _core.gram(residuals.T)

    parts = [scatter(out) for out in left_out]
    whole = sum(parts)
    return (
        whitening_of(whole - part, int((~out).sum()), shrinkage)
        for part, out in zip(parts, left_out, strict=True)
    )


def _low_rank(rows: Array, labels: Array, shrinkage: float) -> Whiten:
    if (rows == rows[0]).all():  # nothing to learn, and any two lone samples give the identity
        rows, labels = np.eye(2, rows.shape[1]), np.arange(2)
    return Whiten(shrinkage, robust=False).fit(rows, labels)
