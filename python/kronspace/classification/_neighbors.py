"""Matching by nearest neighbours."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from .. import _core
from .._engine.blocks import Blocks
from .._engine.validation import (
    as_labels,
    as_targets,
    check_choice,
    check_number,
    new_samples,
    training_samples,
)
from .._utils.fields import INPUT_FIELDS, SHAPE, Fields, array, labels, of
from .._utils.memory import require_memory
from .._utils.types import Array

_MOST_NEIGHBORS_TRIED = 10


def vote(labels: Array) -> Array:
    """The commonest label of each row. A tie goes to the one that comes first, the nearest."""
    if labels.shape[1] == 1:
        return labels[:, 0]
    rows = np.arange(len(labels))
    ballots = labels + rows[:, None] * (labels.max() + 1)
    _, which, counts = np.unique(ballots, return_inverse=True, return_counts=True)
    return labels[rows, counts[which].argmax(axis=1)]


class NearestNeighborClassifier(ClassifierMixin, BaseEstimator):
    """Exact k-nearest neighbours of flattened samples.

    Equal distances go to the earlier training sample, and a tied vote to the nearest neighbour.

    Parameters
    ----------
    n_neighbors : int or "cv"
        "cv" takes the k from 1 to 10 with the fewest leave-one-out errors on the training set.
    metric : "euclidean" or "cosine"
        Under "cosine" a sample of zeros is at right angles to every other kind.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    n_neighbors_ : int
        The k used.
    """

    _stored: ClassVar[Fields] = INPUT_FIELDS | {
        "sample_shape_": SHAPE,
        "gallery_": array("f", "n_samples _"),
        "labels_": array("i", "n_samples"),
        "classes_": labels("_"),
        "cosine_": of(bool),
        "n_neighbors_": of(int),
    }

    def __init__(self, n_neighbors: int | str = 1, *, metric: str = "euclidean") -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Keep a copy of the samples `X`, and their labels `y`."""
        samples = training_samples(self, X)
        check_choice("metric", self.metric, "euclidean", "cosine")
        check_number(
            "n_neighbors", self.n_neighbors, 1, len(samples), integer=True, options=("cv",)
        )
        targets = as_targets(y, len(samples))
        require_memory(
            16 * len(samples) * samples.size, "The gallery", "Project the samples first."
        )
        cosine, precision = self.metric == "cosine", samples.precision

        def rows(block: Array) -> Array:
            if cosine:
                return _core.unit_length(block, precision, mark_zeros=True)
            return block.reshape(len(block), -1).astype(precision)

        self.gallery_ = np.asarray(samples.map(rows))
        self.classes_, self.labels_, self.cosine_ = targets.classes, targets.y_encoded, cosine
        cross_validate = self.n_neighbors == "cv"
        self.n_neighbors_ = self._best_k(samples) if cross_validate else int(self.n_neighbors)
        return self

    def _best_k(self, samples: Blocks) -> int:
        n = len(samples)
        most = min(_MOST_NEIGHBORS_TRIED, n - 1)
        if most < 2:
            return 1
        nearest = self._search(samples, most + 1)[1]
        itself_last = np.argsort(nearest == np.arange(n)[:, None], axis=1, kind="stable")
        labels = self.labels_[np.take_along_axis(nearest, itself_last, axis=1)]
        hits = [np.count_nonzero(vote(labels[:, :k]) == self.labels_) for k in range(1, most + 1)]
        return int(np.argmax(hits)) + 1

    def _search(self, probes: Blocks, k: int) -> tuple[Array, Array]:
        def search(block: Array) -> Array:
            return np.concatenate(_core.nearest(self.gallery_, block, k, self.cosine_), axis=1)

        found = np.asarray(probes.map(search))
        return found[:, :k], found[:, k:].astype(np.intp)

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[Array, Array]:
        """Distances to, and indices of, the nearest training samples: `(n_samples, k)` each.

        The cosine distance is one minus the cosine.
        """
        probes = new_samples(self, X, "n_neighbors_")
        check_number(
            "n_neighbors", n_neighbors, 1, len(self.labels_), integer=True, options=(None,)
        )
        squared, indices = self._search(probes, n_neighbors or self.n_neighbors_)
        return squared / 2 if self.cosine_ else np.sqrt(squared), indices

    def predict(self, X: Any) -> Array:
        """The label that each sample's neighbours vote for."""
        nearest = self._search(new_samples(self, X, "n_neighbors_"), self.n_neighbors_)[1]
        return self.classes_[vote(self.labels_[nearest])]

    def rank_of(self, X: Any, y: Any) -> Array:
        """The place, from 1, of each sample's true class when classes are ordered by distance.

        A label that was not in `fit` comes after all the classes.
        """
        probes = new_samples(self, X, "n_neighbors_")
        index = {name: i for i, name in enumerate(self.classes_.tolist())}
        truth = np.array([index.get(name, -1) for name in as_labels(y, len(probes)).tolist()])

        def ranks(block: Array, true: Array) -> Array:
            found = _core.class_ranks(self.gallery_, self.labels_, block, true, self.cosine_)
            return np.where(found > 0, found, np.nan)

        return np.asarray(probes.map(ranks, truth)).astype(np.intp)
