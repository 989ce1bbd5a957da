"""Decide, on training data alone, whether unit length and cosine matching suit it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import make_pipeline

from ..classification import NearestNeighborClassifier
from ..preprocessing import UnitLength
from ._models import fingerprints, fit_transform
from .splits import Split

METRICS = ("cosine", "euclidean")
# Unit length and cosine each discard a dimension. Out of so few, that has to earn its place.
FEW_DIMENSIONS = 4
ENOUGH_PROBES = 300  # no more folds are fitted once so many samples have been held out
LARGE_SAMPLE, THINNED_SIZE = 64 * 64, 32


class Matching(NamedTuple):
    """Whether samples are scaled to unit length, and how their features are compared."""

    unit_length: bool
    metric: str

    def __str__(self) -> str:
        return f"unit length, {self.metric}" if self.unit_length else self.metric


def choose(
    steps: Sequence[BaseEstimator],
    X: NDArray,
    y: NDArray,
    unit_length: bool | None,
    metric: str | None,
) -> Matching:
    """Fill in what is None: the usual setting around `steps`, unless another is clearly better."""
    scalings = [X[0].size > FEW_DIMENSIONS, X[0].size <= FEW_DIMENSIONS]
    scalings = scalings if unit_length is None else [unit_length]
    metrics = [metric] if metric else METRICS
    usual = Matching(scalings[0], metrics[0])
    if len(scalings) == len(metrics) == 1:
        return usual

    misses: dict[Matching, list[bool]] = defaultdict(list)
    for train, held in _folds(X, y):
        try:
            fold = {s: _features(steps, s, X[train], y[train], X[held]) for s in scalings}
        except ValueError:  # too few samples without this fold; the real fit names other faults
            continue
        for scaling, (gallery, probes) in fold.items():
            for name in metrics:
                matcher = NearestNeighborClassifier(metric=name).fit(gallery, y[train])
                misses[Matching(scaling, name)].extend(matcher.predict(probes) != y[held])
        few_features = fold[scalings[0]][0][0].size <= FEW_DIMENSIONS
        usual = Matching(scalings[0], metrics[-1] if few_features else metrics[0])
    better = [m for m in misses if _clearly_fewer(np.array(misses[m]), np.array(misses[usual]))]
    return min(better, key=lambda m: sum(misses[m]), default=usual)


def thinned(X: NDArray) -> NDArray:
    """Large tensors at evenly spaced positions only: enough to choose on, and far quicker."""
    if X.ndim < 3 or X[0].size <= LARGE_SAMPLE:
        return X
    strides = [slice(None, None, math.ceil(size / THINNED_SIZE)) for size in X.shape[1:]]
    return np.ascontiguousarray(X[:, *strides])


def _features(
    steps: Sequence[BaseEstimator],
    unit_length: bool,
    X: NDArray,
    y: NDArray,
    probes: NDArray,
) -> tuple[NDArray, NDArray]:
    scale = UnitLength() if unit_length else "passthrough"
    return fit_transform(clone(make_pipeline(scale, *steps)), X, y, probes)


def _clearly_fewer(misses: NDArray[np.bool_], usual: NDArray[np.bool_]) -> bool:
    """Whether two or more errors go, and they are half of all or pass a sign test at 2σ."""
    gain = int(usual.sum()) - int(misses.sum())
    return gain > 1 and (2 * gain >= usual.sum() or gain**2 > 4 * (misses != usual).sum())


def _folds(X: NDArray, y: NDArray) -> Iterator[Split]:
    """Stratified folds that depend on the samples, not on their order or their scale."""
    classes = np.unique(y, return_inverse=True)[1]
    # Copies are dropped: held out, they would be recognised by any setting.
    order = np.unique(np.column_stack([classes, fingerprints(X)]), axis=0, return_index=True)[1]
    can_spare = np.bincount(classes[order])[classes[order]] > 1
    n_folds = 5 if len(order) < 60 else 3
    fold_of = np.where(can_spare, np.arange(len(order)) % n_folds, -1)
    n_held = 0
    for fold in range(n_folds):
        held = fold_of == fold
        if held.any() and n_held < ENOUGH_PROBES:
            yield order[~held], order[held]
        n_held += held.sum()
