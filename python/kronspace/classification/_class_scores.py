"""Scores of classes from the distances to their nearest samples: for one probe, and for a set."""

import numpy as np
from scipy.special import log_softmax

from .. import _core
from .._engine.blocks import Blocks
from .._utils.memory import require_memory
from .._utils.types import Array
from ._search import Search, as_rows

_HELD_OUT = 256  # samples that choose the exponent: enough for one number, at a linear cost
_EXPONENTS = np.geomspace(0.25, 256, 31)
_USUAL_EXPONENT = 10  # the best one lies near it on faces, digits, speech and spectra
_PRIOR_WEIGHT = 2  # a log-normal prior whose standard deviation is a factor of 1.6
_WRONG_LABELS = 1e-3  # the share assumed, so that one such sample does not decide the exponent
_TIE_BREAK = 1e-9  # a lead in log probability that rounding cannot undo
_MAX_PIECE_VALUES = 1 << 22  # bounds the distances, and the probes, that are held at a time


def vote(labels: Array) -> Array:
    """The commonest label of each row. A tie goes to the one that comes first, the nearest."""
    if labels.shape[1] == 1:
        return labels[:, 0]
    rows = np.arange(len(labels))
    ballots = labels + rows[:, None] * (labels.max() + 1)
    _, which, counts = np.unique(ballots, return_inverse=True, return_counts=True)
    return labels[rows, counts[which].argmax(axis=1)]


def log_probabilities(search: Search, exponent: float, k: int, block: Array) -> Array:
    """Of each class, for each probe. The largest is that of the k neighbours' `vote`."""
    scores = _log_power_law(search.class_distances(block), exponent)
    rows, voters = np.arange(len(block)), search.labels[search.nearest(block, k)[1]]
    if k > 1:  # the power law shares out one more vote, so it settles only ties
        votes = np.zeros(scores.shape)
        np.add.at(votes, (rows[:, None], voters), 1)
        np.log(votes + np.exp(scores), out=scores, where=votes > 0)
    scores[rows, vote(voters)] += _TIE_BREAK
    return log_softmax(scores, axis=1)


def _log_power_law(distances: Array, exponent: float) -> Array:
    """Of classes whose probabilities are proportional to `distances ** -exponent`, by row."""
    limits = np.finfo(float)
    return log_softmax(-exponent * np.log(distances.clip(limits.tiny, limits.max)), axis=1)


def fit_exponent(gallery: Array, labels: Array) -> float:
    """The likeliest exponent, when gallery rows are left out one at a time.

    The prior decides where the rows cannot: with one per class, or with classes that a
    discriminant has pulled apart.
    """
    n_classes = labels.max() + 1
    n_held = min(len(labels), _HELD_OUT, 1 + _MAX_PIECE_VALUES // n_classes)
    held = np.linspace(0, len(labels) - 1, n_held).astype(np.intp)
    apart = labels.copy()
    apart[held] = n_classes + np.arange(n_held)  # a class each, so that each can skip itself
    found = _core.class_distances(gallery, apart, gallery[held], False)
    distances, among_held = np.split(found, [n_classes], axis=1)
    np.fill_diagonal(among_held, np.inf)
    np.minimum.at(distances.T, labels[held], among_held.T)

    def cost(exponent: float) -> float:
        right = _log_power_law(distances, exponent)[np.arange(n_held), labels[held]]
        likelihood = np.logaddexp(right, np.log(_WRONG_LABELS / n_classes)).sum()
        return _PRIOR_WEIGHT * np.log(exponent / _USUAL_EXPONENT) ** 2 - likelihood

    return float(min(_EXPONENTS, key=cost))


def set_distances(search: Search, probes: Blocks, set_of: Array) -> Array:
    """Lu's distance from each set of probes to each class. Sets are numbered from 0."""
    set_sizes, class_sizes = np.bincount(set_of), np.bincount(search.labels)
    shape = len(set_sizes), len(class_sizes)
    require_memory(32 * shape[0] * shape[1], "The result", "Pass fewer sets at a time.")
    forward, backward = np.zeros(shape), np.zeros(shape)

    def sums(distances: Array, labels: Array) -> Array:
        origin = np.zeros(distances.shape[1])
        return _core.class_sums(search.in_metric(distances), origin, labels, labels.max() + 1)

    # Sets come in order, a piece at a time, so only a piece's last set can be unfinished.
    order = np.argsort(set_of, kind="stable")
    length = max(1, _MAX_PIECE_VALUES // max(search.gallery.shape))
    last, to_last = -1, np.empty(0)
    for start in range(0, len(order), length):
        rows = np.sort(order[start : start + length])
        block, first = probes.take(rows), set_of[rows].min()
        piece, sets = as_rows(block, np.dtype(float), search.cosine), set_of[rows] - first
        if not _core.all_finite(piece):
            probes.raise_nonfinite()
        to_sets = _core.class_distances(piece, sets, search.gallery, False)
        if first == last:
            to_sets[:, 0] = np.minimum(to_sets[:, 0], to_last)
        last, to_last = first + sets.max(), to_sets[:, -1]
        forward[first : last + 1] += sums(search.class_distances(block), sets)
        backward[first : last + 1] = sums(to_sets, search.labels).T
    return forward / set_sizes[:, None] + backward / class_sizes
