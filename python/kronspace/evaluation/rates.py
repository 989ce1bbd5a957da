"""Recognition rates over repeated splits."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from .._engine.linalg import lapack
from .._engine.validation import check_number
from ._choice import Matching
from ._experiment import Splits, plan
from ._jobs import Progress, run
from ._models import fit, flatten, rank_rates
from .methods import Estimator, Method, build, describe, resolve
from .splits import Split


def spread(values: NDArray) -> NDArray:
    """The sample standard deviation over splits (axis 0); zero for a single split."""
    return values.std(axis=0, ddof=int(len(values) > 1))


def mean_and_sd(rates: NDArray) -> str:
    """Rates over splits, in per cent."""
    mean = f"{100 * rates.mean():.1f}"
    return f"{mean} ± {100 * spread(rates):.1f}" if len(rates) > 1 else mean


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """One method's rates, from 0 to 1, on each split.

    Attributes
    ----------
    method : str
    rank_rates : array of shape (n_splits, max_rank)
        Column k - 1 is the share of probes whose class is among the first k answers.
    fit_seconds, predict_seconds : array of shape (n_splits,)
        The time of the final fit, and of answering all probes.
    matching : list
        For each split, the `unit_length` and `metric` used; None for a classifier.
    n_features : list
        For each split, the number of features matched; None for a classifier.
    """

    method: str
    rank_rates: NDArray
    fit_seconds: NDArray
    predict_seconds: NDArray
    matching: list[Matching | None]
    n_features: list[int | None]

    @property
    def per_split(self) -> NDArray:
        """The accuracy on each split."""
        return self.rank_rates[:, 0]

    @property
    def accuracy(self) -> float:
        """The mean accuracy."""
        return float(self.per_split.mean())

    @property
    def std(self) -> float:
        """The sample standard deviation of the accuracy over splits."""
        return float(spread(self.per_split))

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        return {
            "method": self.method,
            "accuracy": self.accuracy,
            "std": self.std,
            "per_split": self.per_split.tolist(),
            "rank_rates": self.rank_rates.mean(axis=0).tolist(),
            "fit_seconds": float(self.fit_seconds.mean()),
            "predict_seconds": float(self.predict_seconds.mean()),
            "n_features": self.n_features,
            "matching": [used and used._asdict() for used in self.matching],
        }

    def __repr__(self) -> str:
        return f"{self.method}: {mean_and_sd(self.per_split)} %"


def evaluate(
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    train_per_class: int | None = None,
    splits: Splits = 20,
    seed: int = 0,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    max_rank: int = 1,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Measure a method's recognition rate over repeated splits.

    Parameters
    ----------
    estimator : str, Method, classifier or transformer
        A name from `METHODS`, a `Method` with options, or any scikit-learn estimator. A
        transformer is followed by the nearest neighbour. It is cloned for each split.
    X : array of shape (n_samples, *sample_shape)
        Flattened for an estimator that takes only flat samples.
    y : array of shape (n_samples,)
    train_per_class : int, optional
        Random training samples a class. By default half of each class, and at most 20.
    splits : int, list of (train, test) indices, or scikit-learn splitter
        The number of random splits, or the splits themselves.
    seed : int
        Draws the splits, and fills any `random_state` left as None.
    test : (X, y), optional
        Separate probes. Training then uses all of `X` once, unless `train_per_class` or
        ready-made `splits` select from it.
    max_rank : int
        Also measure the rank-k rates up to this k.
    n_jobs : int, optional
        Splits run at once, through joblib. The rates do not depend on it.
    progress : callable, optional
        Called with no arguments after each split.

    Warns
    -----
    UserWarning
        If identical samples have two labels or lie on both sides of a split, or if probes have
        a label that was not trained on.
    """
    return compare(
        [estimator],
        X,
        y,
        train_per_class=train_per_class,
        splits=splits,
        seed=seed,
        test=test,
        max_rank=max_rank,
        n_jobs=n_jobs,
        progress=progress,
    )[0]


def compare(
    estimators: Iterable[Estimator] | Mapping[str, Estimator],
    X: ArrayLike,
    y: ArrayLike,
    *,
    train_per_class: int | None = None,
    splits: Splits = 20,
    seed: int = 0,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    max_rank: int = 1,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[Result]:
    """`evaluate` several methods on the same splits. A mapping gives them names of your own."""
    check_number("max_rank", max_rank, 1, integer=True)
    if isinstance(estimators, Mapping):
        named = [(name, resolve(estimator)) for name, estimator in estimators.items()]
    else:
        named = [(describe(estimator), resolve(estimator)) for estimator in estimators]
    X, y, pairs = plan(X, y, train_per_class, splits, seed, test)
    max_rank = min(max_rank, len(np.unique(y)))

    results = []
    for name, estimator in named:
        jobs = [(estimator, X, y, split, seed, max_rank) for split in pairs]
        try:
            trials = run(_trial, jobs, n_jobs, progress)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        rates, fits, predictions, matching, n_features = map(list, zip(*trials, strict=True))
        seconds = np.array(fits), np.array(predictions)
        results.append(Result(name, np.array(rates), *seconds, matching, n_features))
    return results


class _Trial(NamedTuple):
    rank_rates: NDArray
    fit_seconds: float
    predict_seconds: float
    matching: Matching | None
    n_features: int | None


def _trial(
    estimator: Method | BaseEstimator,
    X: NDArray,
    y: NDArray,
    split: Split,
    seed: int,
    max_rank: int,
) -> _Trial:
    train, test = split
    gallery, probes = X[train], X[test]
    # A small PCA would leave BLAS's threads spinning on the cores that the kernels need next.
    with lapack(flatten(gallery)) if isinstance(estimator, Method) else nullcontext():
        model, matching = build(estimator, gallery, y[train], seed)
        started = perf_counter()
        prepare = fit(model, gallery, y[train])
        fitted = perf_counter()
        rates = rank_rates(model, prepare(probes), y[test], max_rank)
    n_features = int(np.prod(model[-1].sample_shape_)) if matching else None
    return _Trial(rates, fitted - started, perf_counter() - fitted, matching, n_features)
