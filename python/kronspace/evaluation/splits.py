"""Divide labelled samples into training samples and probes."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.validation import as_targets, check_number

Split = tuple[NDArray[np.intp], NDArray[np.intp]]

MOST_BY_DEFAULT = 20


def random_splits(
    y: ArrayLike, train_per_class: int | None = None, n_splits: int = 20, seed: int = 0
) -> list[Split]:
    """Train on random samples of each class and test on the rest.

    Parameters
    ----------
    y : array of shape (n_samples,)
        Labels.
    train_per_class : int, optional
        By default half of each class: at least 1 and at most 20.
    n_splits : int
        A shorter run has the first splits of a longer one.
    seed : int
        The same seed gives the same splits.

    Returns
    -------
    list of (train, test)
        Sorted sample indices.
    """
    check_number("The number of splits", n_splits, 1, integer=True)
    check_number("seed", seed, 0, integer=True)
    classes, quotas = _quotas(y, train_per_class)
    rng = np.random.default_rng(seed)
    return [_take(classes, quotas, rng.random(len(classes))) for _ in range(n_splits)]


def first_split(y: ArrayLike, train_per_class: int | None = None) -> list[Split]:
    """Train on the first samples of each class and test on the rest.

    The parameters are those of `random_splits`, and the result is a list of one split.
    """
    classes, quotas = _quotas(y, train_per_class)
    return [_take(classes, quotas, np.arange(len(classes)))]


def _quotas(y: ArrayLike, train_per_class: int | None) -> tuple[NDArray, NDArray]:
    """Each sample's class number, and each class's number of training samples."""
    labels, classes, sizes = as_targets(y, np.size(y))
    if train_per_class is None:
        return classes, np.clip(sizes // 2, 1, MOST_BY_DEFAULT)
    check_number("train_per_class", train_per_class, 1, integer=True)
    if sizes.min() < train_per_class:
        raise ValueError(
            f"cannot train on {train_per_class} samples a class: "
            f"class {str(labels[sizes.argmin()])!r} has only {sizes.min()}"
        )
    return classes, np.full(len(labels), train_per_class)


def _take(classes: NDArray, quotas: NDArray, priority: NDArray) -> Split:
    """Train on each class's quota of the samples that come first by `priority`."""
    order = np.lexsort((priority, classes))
    in_order = classes[order]
    place = np.arange(len(order)) - np.searchsorted(in_order, in_order)
    trains = place < quotas[in_order]
    return np.sort(order[trains]), np.sort(order[~trains])
