"""Fit and question any scikit-learn estimator in one way."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline


def flatten(X: NDArray) -> NDArray:
    """One row a sample."""
    return X.reshape(X.shape[0], -1)


def fingerprints(X: NDArray) -> NDArray:
    """One number a sample, which copies share and other samples seldom do."""
    flat = flatten(X)
    weights = np.random.default_rng(0).normal(size=flat.shape[1])
    return np.multiply(flat, weights, order="C").sum(axis=1)  # rounds every row alike


def seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """An unfitted copy, with `seed` in every `random_state` that was left open."""
    copy = clone(estimator)
    parameters = copy.get_params().items()
    unset = [k for k, value in parameters if k.split("__")[-1] == "random_state" and value is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


def refused_tensors(error: ValueError) -> bool:
    """Whether this is scikit-learn's refusal of samples that are not flat."""
    return str(error).startswith("Found array with dim")


def fit(model: BaseEstimator, X: NDArray, y: NDArray) -> Callable[[NDArray], NDArray]:
    """Fit `model`, on flat samples if it takes no others. Return what gives probes that form."""
    try:
        model.fit(X, y)
    except ValueError as error:
        if not refused_tensors(error):
            raise
        model.fit(flatten(X), y)
        return flatten
    return lambda probes: probes


def fit_transform(
    model: BaseEstimator, X: NDArray, y: NDArray, probes: NDArray
) -> tuple[NDArray, NDArray]:
    """Fit a transformer as `fit` does, and return the features of `X` and of the probes."""
    prepare = fit(model, X, y)
    return model.transform(prepare(X)), model.transform(prepare(probes))


def rank_rates(model: BaseEstimator, X: NDArray, y: NDArray, max_rank: int) -> NDArray:
    """For k = 1 to `max_rank`, the share of probes with their class among the first k answers.

    The first answer is the prediction, and the other classes follow by their scores.
    """
    right = model.predict(X) == y
    if max_rank == 1:
        return np.array([right.mean()])
    ranks = np.ones(len(y))
    if not right.all():
        ranks[~right] = np.maximum(_ranks(model, X[~right], y[~right]), 2)
    ranks[~np.isin(y, model.classes_)] = np.inf
    return (ranks[:, None] <= np.arange(1, max_rank + 1)).mean(axis=0)


def _ranks(model: BaseEstimator, X: NDArray, y: NDArray) -> NDArray:
    """The 1-based rank of each probe's class. Ties count against it."""
    if isinstance(model, Pipeline):
        return _ranks(model[-1], model[:-1].transform(X) if len(model) > 1 else X, y)
    if hasattr(model, "rank_of"):
        return model.rank_of(X, y)
    score = getattr(model, "decision_function", None) or getattr(model, "predict_proba", None)
    if score is None:
        raise ValueError(
            f"{type(model).__name__} has no rank_of, decision_function or predict_proba, "
            "so it gives no rates past rank 1"
        )
    scores = score(X)
    if scores.ndim == 1:  # two classes
        scores = np.column_stack([-scores, scores])
    own = np.where(model.classes_ == y[:, None], scores, -np.inf).max(axis=1, keepdims=True)
    return (scores >= own).sum(axis=1)
