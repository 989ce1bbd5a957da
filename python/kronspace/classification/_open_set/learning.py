"""Learn a gallery's space from its people, and how strangers score in it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from ... import _core
from ..._engine.linalg import require_solvable
from ..._engine.moments import moments
from ..._engine.screening import usable_rows
from ..._engine.validation import as_blocks, as_targets
from ..._utils.progress import stage
from ..._utils.types import Array
from ...projections import Whiten
from ...projections._whiten import whitening_of
from .calibration import Fold, agreements, lone_power, measured, stranger_scores
from .people import Person, stacked
from .templates import Comparison, Space, augmented, person_means, person_sums
from .thresholds import MIN_TO_CALIBRATE, Scoring

_FOLDS = 5
_FEW = 3  # features a row, from which a low-rank whitening is the quicker and the smaller

_UNKNOWN_FEATURES = {"agreement": 0.8}
"""Until it is measured, features may agree as well as a network's, so the threshold stays high."""


class Lesson(NamedTuple):
    """What is learned from some people."""

    space: Space
    sums: Array
    """(n_people, n_features): each person's sum of features."""
    stranger_scores: Array | None
    """Of each person against the others, sorted. None if there are too few people."""


def learn(people: Sequence[Person], embedding: Any) -> Lesson:
    """Fit a clone of the embedding, and whiten its features by their within-person scatter.

    Gross outliers and heaps of near-copies count toward their person's sum, and nothing else.
    """
    samples, labels = stacked(people)
    if embedding is not None:
        embedding = clone(embedding).fit(samples, labels)
    scoring = Scoring(**getattr(embedding, "gallery_scoring", _UNKNOWN_FEATURES) or {})
    copies = augmented(embedding, samples)
    sums = person_sums(copies, labels)
    usable = usable_rows(as_blocks(copies[:, 0]), as_targets(labels, len(labels)))
    if not usable.all():
        copies, labels = copies[usable], labels[usable]
    counts = np.bincount(labels)
    means = person_means(sums if usable.all() else person_sums(copies, labels), counts)

    folds = np.arange(len(people)) % _FOLDS
    whitenings = _whitenings(copies, labels, means, folds, scoring.shrinkage)
    space = Space.around(means, embedding, next(whitenings), scoring)
    if space.lone:
        if not hasattr(embedding, "gallery_scoring"):
            scoring = scoring._replace(lone_power=lone_power(space, copies[:, 0]))
        return Lesson(space._replace(scoring=scoring), sums, None)

    held_out = []
    with stage("Calibrating", folds.max() + 1) as advance:
        for fold, whiten in enumerate(whitenings):
            known, rows = folds != fold, folds[labels] == fold
            rest = Space.around(means[known], embedding, whiten, scoring)._replace(lone=False)
            probes, templates = rest.vectors(copies[rows, 0]), rest.vectors(means[known])
            similarities = rest.similarities(probes.directions, templates.directions)
            comparison = Comparison(similarities, probes.lengths, templates.lengths, counts[known])
            agreement = agreements(probes.directions, labels[rows])
            held_out.append(Fold(labels[rows], agreement, comparison, np.flatnonzero(known)))
            advance()
    scoring = measured(scoring, held_out, means.shape[1])
    scores = stranger_scores(scoring, held_out) if len(people) >= MIN_TO_CALIBRATE else None
    return Lesson(space._replace(scoring=scoring), sums, scores)


def _whitenings(
    copies: Array, labels: Array, means: Array, folds: Array, shrinkage: float
) -> Iterator[Whiten]:
    """The whitening of all the people, and then of those outside each fold."""
    _, n_copies, size = copies.shape
    rows, labels = copies.reshape(-1, size), labels.repeat(n_copies)
    left_out = [folds[labels] == fold for fold in range(-1, folds.max() + 1)]
    if _FEW * len(rows) < size or (copies[:, 0] == rows[0]).all():
        return (_low_rank(rows[~out], labels[~out], shrinkage) for out in left_out)

    # The within-person scatter is a sum over people, so one pass gives it for every fold.
    require_solvable(size, "The within-person scatter", "Use fewer features.")
    precision = moments(as_blocks(copies[:, 0])).precision

    def scatter(chosen: Array) -> Any:
        indices = np.flatnonzero(chosen)
        if not len(indices):
            return 0
        residuals = _core.residuals(rows, means, precision, labels=labels[indices], rows=indices)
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
