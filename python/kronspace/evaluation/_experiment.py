"""Turn the arguments of `evaluate` and `sweep` into checked data and splits."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import BaseCrossValidator, check_cv

from .. import datasets
from .._engine.validation import as_blocks, as_labels, is_integer
from ._models import fingerprints, flatten
from .splits import Split, random_splits

Splits: TypeAlias = int | Iterable[tuple[ArrayLike, ArrayLike]] | BaseCrossValidator


class Experiment(NamedTuple):
    """Samples, their labels, and the splits that every method sees."""

    X: NDArray
    y: NDArray
    splits: list[Split]


def plan(
    X: ArrayLike,
    y: ArrayLike,
    train_per_class: int | None,
    splits: Splits,
    seed: int,
    test: tuple[ArrayLike, ArrayLike] | None,
) -> Experiment:
    """Check the data, draw or check the splits, and warn of whatever bends a rate."""
    X, y = _checked(X, y)
    if not is_integer(splits):
        if train_per_class is not None:
            raise ValueError("train_per_class cannot be combined with ready-made splits")
        pairs = list(check_cv(splits).split(X, y))
    elif test is not None and train_per_class is None:
        pairs = [(np.arange(len(y)), [])]
    else:
        pairs = random_splits(y, train_per_class, cast(int, splits), seed)

    if test is not None:
        probes, truth = _checked(*test)
        if probes.shape[1:] != X.shape[1:]:
            raise ValueError(
                f"test samples have shape {probes.shape[1:]}, training samples {X.shape[1:]}"
            )
        pairs = [(_indices(train, len(y)), len(y) + np.arange(len(truth))) for train, _ in pairs]
        X, y = np.concatenate([X, probes]), np.concatenate([y, truth])

    experiment = Experiment(X, y, [(_indices(a, len(y)), _indices(b, len(y))) for a, b in pairs])
    _check_splits(experiment)
    _warn_of_duplicates(experiment)
    return experiment


def _checked(X: ArrayLike, y: ArrayLike) -> tuple[NDArray, NDArray]:
    samples = np.asarray(as_blocks(X).map(lambda block: block))  # `map` refuses NaN and infinity
    return samples, as_labels(y, len(samples))


def _indices(values: ArrayLike, n_samples: int) -> NDArray[np.intp]:
    """One side of a split, given as indices or as a mask."""
    try:
        return np.arange(n_samples)[np.ravel(values) if np.size(values) else slice(0)]
    except IndexError as error:
        raise ValueError(f"a split does not fit the {n_samples} samples: {error}") from None


def _check_splits(experiment: Experiment) -> None:
    _, y, splits = experiment
    if not splits:
        raise ValueError("there are no splits to evaluate")
    for train, test in splits:
        if not len(train):
            raise ValueError("a split has no training samples")
        if not len(test):
            raise ValueError("no samples are left to test on: train on fewer samples a class")
        if shared := np.intersect1d(train, test).size:
            raise ValueError(f"a split both trains and tests on {shared} of the samples")
    if unseen := max(np.isin(y[test], y[train], invert=True).sum() for train, test in splits):
        warnings.warn(
            f"up to {unseen} probes a split have a label with no training sample; "
            "they count as errors",
            stacklevel=4,
        )


def _warn_of_duplicates(experiment: Experiment) -> None:
    X, y, splits = experiment
    glimpse = flatten(X)[:, :: X[0].size // 32 | 1]  # spares most samples the full comparison
    _, which, counts = np.unique(fingerprints(glimpse), return_inverse=True, return_counts=True)
    suspects = np.flatnonzero(counts[which] > 1)
    groups = [suspects[group] for group in datasets.duplicates(X[suspects])]
    if conflicts := sum(len(set(y[group])) > 1 for group in groups):
        warnings.warn(f"samples that appear under two or more labels: {conflicts}", stacklevel=4)
    original = np.arange(len(y))
    for group in groups:
        original[group] = group[0]
    if leaks := sum(np.isin(original[test], original[train]).sum() for train, test in splits):
        n_probes = sum(len(test) for _, test in splits)
        warnings.warn(
            f"probes identical to a training sample: {leaks} of {n_probes} over all splits "
            f"({leaks / n_probes:.1%}); they inflate the rates",
            stacklevel=4,
        )
