"""Accuracy over repeated splits."""

import math
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.linalg import lapack
from .._engine.validation import check_number
from .._utils.progress import Advance
from ._answers import answer
from ._choice import Matching
from ._experiment import Experiment, Splits, TestSet, one_test_set, plan
from ._fitting import fit, reshape, steps_of
from ._jobs import run
from .methods import Estimator, Method, build, describe, resolve
from .results import Predictions, Result
from .splits import Split


def evaluate(
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    sets: ArrayLike | None = None,
    train_per_class: int | None = None,
    splits: Splits = 20,
    seed: int = 0,
    test: TestSet | None = None,
    max_rank: int = 1,
    n_jobs: int | None = None,
    progress: Advance | None = None,
) -> Result:
    """Measure a method's accuracy over repeated splits.

    Parameters
    ----------
    estimator : str, Method, classifier or transformer
        A name from `METHODS`, a `Method` with options, or any scikit-learn estimator. A
        transformer is followed by the nearest neighbour. It is cloned for each split.
    X : array of shape (n_samples, *sample_shape)
        Flattened for a step that takes only flat samples, and folded back for a tensor method.
        For a `Recognizer`, it may be a list of image files.
    y : array of shape (n_samples,)
    groups : array of shape (n_samples,), optional
        The subject, run or day of each sample. No group lies on both sides of a split, or of a
        fold inside the estimator.
    sets : array of shape (n_samples,), optional
        The sequence or video of each sample. Each set of probes gets one answer, and no set lies
        on both sides of a split. With `test`, it has one entry for each test sample.
    train_per_class : int, optional
        Random training samples per class. By default half of each class, and at most 20.
    splits : int, list of (train, test) indices, or scikit-learn splitter
        The number of random splits, or the splits themselves.
    seed : int
        Draws the splits, and fills any `random_state` left as None.
    test : (X, y) or Dataset, optional
        Separate probes. Training then uses all of `X` once, unless `train_per_class` or
        ready-made `splits` select from it. A `Dataset` brings its own groups and sets.
    max_rank : int
        Also measure the rank-k rates up to this k.
    n_jobs : int, optional
        Splits run at once, through joblib. The results do not depend on it.
    progress : callable, optional
        Called with no arguments after each split. `show_progress` draws a bar without it.

    Returns
    -------
    Result

    Warns
    -----
    UserWarning
        If identical samples have two labels or lie on both sides of a split, if probes have a
        label that was not trained on, or if the groups leave a class untested.
    """
    name, method = describe(estimator), resolve(estimator)
    experiment = plan(X, y, groups, sets, train_per_class, splits, seed, one_test_set(test))
    return measure(name, method, experiment, max_rank, n_jobs, progress)[0]


def compare(
    estimators: Iterable[Estimator] | Mapping[str, Estimator],
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    sets: ArrayLike | None = None,
    train_per_class: int | None = None,
    splits: Splits = 20,
    seed: int = 0,
    test: TestSet | Mapping[str, TestSet] | None = None,
    max_rank: int = 1,
    n_jobs: int | None = None,
    progress: Advance | None = None,
) -> list[Result]:
    """`evaluate` several methods on the same splits.

    Parameters
    ----------
    estimators : iterable, or mapping from names of your own
    test : (X, y), Dataset, or mapping from names to them, optional
        Several test sets share the fit of each split.

    Returns
    -------
    list of Result
        One for each method and test set, with each method's results together.
    """
    if isinstance(estimators, Mapping):
        methods = [(name, resolve(estimator)) for name, estimator in estimators.items()]
    else:
        methods = [(describe(estimator), resolve(estimator)) for estimator in estimators]
    experiment = plan(X, y, groups, sets, train_per_class, splits, seed, test)
    measured = (measure(*method, experiment, max_rank, n_jobs, progress) for method in methods)
    return [result for results in measured for result in results]


def measure(
    name: str,
    estimator: Estimator,
    experiment: Experiment,
    max_rank: int = 1,
    n_jobs: int | None = None,
    progress: Advance | None = None,
) -> list[Result]:
    """`evaluate`, on an experiment that is already planned: one result for each test set."""
    check_number("max_rank", max_rank, 1, integer=True)
    labels = np.concatenate([each.y for each in (experiment.data, *experiment.tests.values())])
    max_rank = min(max_rank, len(np.unique(labels)))
    jobs = [(resolve(estimator), experiment, split, max_rank) for split in experiment.splits]
    by_test = zip(*run(name, _trials, jobs, n_jobs, progress), strict=True)
    return [_result(name, *pair) for pair in zip(experiment.test_names, by_test, strict=True)]


class _Trial(NamedTuple):
    """One split, on one test set."""

    rank_rates: NDArray
    fit_seconds: float
    predict_seconds: float
    matching: Matching | None
    n_features: int | None
    predictions: Predictions
    test_ratio: float


def _trials(
    estimator: Estimator, experiment: Experiment, split: Split, max_rank: int
) -> list[_Trial]:
    """Fit once, and answer each test set."""
    training, trials = experiment.training(split), []
    # A small PCA would leave BLAS's threads spinning on the cores that the kernels need next.
    with lapack(reshape(training.X)) if isinstance(estimator, Method) else nullcontext():
        pipeline, matching = build(estimator, training, experiment.seed)
        started = perf_counter()
        model = fit(steps_of(pipeline), training)
        fit_seconds = perf_counter() - started
        n_features = math.prod(model.classifier.sample_shape_) if matching else None
        for rows, probes in experiment.probes(split):
            started = perf_counter()
            rates, answers = answer(model, probes, rows, max_rank)
            seconds, ratio = perf_counter() - started, len(rows) / len(training.y)
            trials.append(_Trial(rates, fit_seconds, seconds, matching, n_features, answers, ratio))
    return trials


def _result(name: str, test: str | None, trials: Iterable[_Trial]) -> Result:
    rates, fits, tests, matching, n_features, answers, ratios = map(list, zip(*trials, strict=True))
    arrays = np.array(rates), np.array(fits), np.array(tests)
    return Result(name, *arrays, matching, n_features, answers, test, float(np.mean(ratios)))
