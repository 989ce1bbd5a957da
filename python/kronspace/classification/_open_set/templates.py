"""The whitened space in which samples meet each person's template, their mean."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._utils.types import SINGLE, Array, precision_of
from ...projections import Whiten
from .people import Person, stacked
from .thresholds import Scoring

_BATCH = 256  # samples whose features are held at once


def batches(n: int) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, n, _BATCH))


def features_of(embedding: Any, samples: Array) -> Array:
    """(n_samples, n_features): by a fitted embedding, or by None if the samples are features."""
    features = samples if embedding is None else np.asarray(embedding.transform(samples))
    return np.ascontiguousarray(features.reshape(len(samples), -1), precision_of(features.dtype))


def augmented(embedding: Any, samples: Array) -> Array:
    """(n_samples, n_copies, n_features): each sample's features, then those of its variants."""
    if hasattr(embedding, "augment"):
        return embedding.augment(samples)
    return features_of(embedding, samples)[:, None]


def person_sums(copies: Array, labels: Array) -> Array:
    """(n_people, n_features): each person's sum of features, averaged over the copies."""
    _, n_copies, size = copies.shape
    rows, labels = copies.reshape(-1, size), labels.repeat(n_copies)
    sums = _core.class_sums(rows, np.zeros(size), labels, labels.max() + 1)
    return (sums / n_copies).astype(copies.dtype)


def person_means(sums: Array, counts: Any) -> Array:
    return sums / np.asarray(counts, sums.dtype)[:, None]


def feature_sums(embedding: Any, people: Sequence[Person]) -> Array:
    """(n_people, n_features): the sums that these people keep, or else those of their samples."""
    sums = [0 if person.total is None else person.total for person in people]
    missing = [index for index, person in enumerate(people) if person.total is None]
    if missing:
        samples, labels = stacked([people[index] for index in missing])
        for rows in batches(len(samples)):
            first = labels[rows][0]
            parts = person_sums(augmented(embedding, samples[rows]), labels[rows] - first)
            for index, part in zip(missing[first:], parts, strict=False):
                sums[index] = sums[index] + part
    return np.array(sums)


class Vectors(NamedTuple):
    """Probes or templates in a `Space`."""

    directions: Array
    """(n, n_features), at unit length."""
    lengths: Array


class Comparison(NamedTuple):
    """Probes against people's templates."""

    similarities: Array
    """(n_probes, n_people), from −1 to 1."""
    probe_lengths: Array
    template_lengths: Array
    template_counts: Array
    crowding_penalties: Array | None = None

    @property
    def nearest(self) -> Array:
        return self.similarities.argmax(axis=1)

    def scores(self, scoring: Scoring, penalty_share: float = 1.0) -> Array:
        """The score of each probe's match with its nearest person."""
        nearest = self.nearest
        template = self.template_lengths[nearest], self.template_counts[nearest]
        penalties = scoring.penalties(self.probe_lengths, *template)
        if self.crowding_penalties is not None:
            penalties += self.crowding_penalties[nearest]
        return scoring.scores(self.similarities, penalty_share * penalties)


class Space(NamedTuple):
    """Takes samples to unit vectors whose dot products are similarities."""

    embedding: Any
    """A fitted transformer, or None."""
    whiten: Whiten
    """Its `mean_` is the centre of the people's means."""
    lone: bool
    """Whether there is only one person. Then there is no centre, and features stay plain."""
    scoring: Scoring

    @classmethod
    def around(cls, means: Array, embedding: Any, whiten: Whiten, scoring: Scoring) -> "Space":
        """The space whose origin is the centre of these people's mean features."""
        whiten = copy.copy(whiten).set_output(transform="default")  # whatever the global setting
        whiten.mean_ = means.mean(axis=0, dtype=float)
        return cls(embedding, whiten, len(means) == 1, scoring)

    def vectors(self, features: Array) -> Vectors:
        """The vector of each row of features. What an embedding leaves at 0 stays there."""
        whitened = features if self.lone else self.whiten.transform(features)
        directions = _core.unit_length(whitened, SINGLE)
        if self.embedding is not None:
            directions[~features.any(axis=1)] = 0
        return Vectors(directions, np.einsum("ij,ij->i", whitened, directions).astype(float))

    def similarities(self, directions: Array, templates: Array) -> Array:
        """(n_directions, n_templates), from −1 to 1."""
        cosines = _core.product(directions, templates.T)
        return cosines.clip(0, 1) ** self.scoring.lone_power if self.lone else cosines
