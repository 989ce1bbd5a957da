"""Accuracy against dimension."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils import gen_batches

from .._engine.validation import is_integer
from .._utils.progress import Advance
from ..datasets import Dataset
from ._answers import predict, true_labels
from ._choice import Matching
from ._experiment import Experiment, Splits, TestSet, one_test_set, plan
from ._fitting import Model, fit, fit_transformers, named_steps, transform
from ._jobs import run
from .methods import Estimator, Method, build, describe, resolve
from .results import sample_std, title
from .splits import Split

DIMENSION_PARAMETERS = ("ranks", "n_components")
MODELS_AT_ONCE = 10  # each holds a gallery, and all share one reading of a block of probes
BLOCK_VALUES = 1 << 21  # of probes: about what the last level of cache holds
MIN_BLOCK_PROBES = 256  # with fewer, a call costs more than the cache saves


@dataclass(frozen=True, repr=False, eq=False)
class Curve:
    """One method's accuracy, from 0 to 1, at each dimension and on each split.

    Attributes
    ----------
    method : str
    dimensions : list
    per_split : array of shape (n_splits, n_dimensions)
    matching : list
        For each split, the `unit_length` and `metric` used; None for a classifier.
    test : str or None
        The name of the test set, if it has one.
    """

    method: str
    dimensions: list
    per_split: NDArray
    matching: list[Matching | None]
    test: str | None = None

    @property
    def title(self) -> str:
        """The method's name, with that of any test set."""
        return title(self.method, self.test)

    @property
    def accuracy(self) -> NDArray:
        """The mean accuracy at each dimension."""
        return self.per_split.mean(axis=0)

    @property
    def std(self) -> NDArray:
        """The sample standard deviation over splits at each dimension."""
        return sample_std(self.per_split)

    @property
    def best_dimension(self) -> Any:
        """Where the mean accuracy peaks. It is picked on the probes: its rate is not held out."""
        return self.dimensions[self.accuracy.argmax()]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        return {
            "method": self.method,
            "test": self.test,
            "dimensions": self.dimensions,
            "accuracy": self.accuracy.tolist(),
            "std": self.std.tolist(),
            "per_split": self.per_split.tolist(),
            "matching": [used and used._asdict() for used in self.matching],
        }

    def __repr__(self) -> str:
        points = zip(self.dimensions, self.accuracy, strict=True)
        return f"{self.title}: " + ", ".join(f"{rate:.1%} at {d}" for d, rate in points)


def sweep(
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    dimensions: Iterable,
    *,
    parameter: str | None = None,
    groups: ArrayLike | None = None,
    sets: ArrayLike | None = None,
    train_per_class: int | None = None,
    splits: Splits = 20,
    seed: int = 0,
    test: TestSet | None = None,
    n_jobs: int | None = None,
    progress: Advance | None = None,
) -> Curve:
    """Measure a method's accuracy at each of several dimensions.

    On each split, the steps before the one that varies are fitted once. A step with `fit_path`
    also builds its graph and its first eigenvectors once. Any choice of unit length and metric
    is made once a split, at the middle dimension for a named method.

    The other parameters are those of `evaluate`.

    Parameters
    ----------
    dimensions : iterable
        The values to try, such as `range(1, 33)` or `[(4, 8), (8, 16)]`. An integer rank is
        clipped to the size of each mode.
    parameter : str, optional
        The parameter that takes them. By default the first `ranks` or `n_components` along
        the pipeline. Any other serves too, such as `"n_neighbors"` or `"lda__n_components"`.

    Returns
    -------
    Curve
    """
    method = describe(estimator), resolve(estimator)
    experiment = plan(X, y, groups, sets, train_per_class, splits, seed, one_test_set(test))
    return trace(*method, experiment, dimensions, parameter, n_jobs, progress)[0]


def trace(
    name: str,
    estimator: Estimator,
    experiment: Experiment,
    dimensions: Iterable,
    parameter: str | None = None,
    n_jobs: int | None = None,
    progress: Advance | None = None,
) -> list[Curve]:
    """`sweep`, on an experiment that is already planned: one curve for each test set."""
    values = [d.item() if isinstance(d, np.generic) else d for d in dimensions]
    if not values:
        raise ValueError("there are no dimensions to sweep")
    method = resolve(estimator)
    if parameter is None and isinstance(method, Method) and isinstance(method.projection, str):
        method = replace(method, ranks=values[len(values) // 2])
        if not method.published and hasattr(step := method.steps()[0], "ranks"):
            method = replace(method, ranks=_clipped(step, method.ranks, experiment.data.X))
    jobs = [(method, experiment, split, parameter, values) for split in experiment.splits]
    rates, matching = zip(*run(name, _sweep_split, jobs, n_jobs, progress), strict=True)
    return [
        Curve(name, values, np.array(rates)[:, :, i], list(matching), test)
        for i, test in enumerate(experiment.test_names)
    ]


def _sweep_split(
    estimator: Estimator, experiment: Experiment, split: Split, parameter: str | None, values: list
) -> tuple[NDArray, Matching | None]:
    """The accuracies, of shape (n_values, n_test_sets), and the matching used."""
    training = experiment.training(split)
    pipeline, matching = build(estimator, training, experiment.seed)
    names, steps = zip(*named_steps(pipeline), strict=True)
    at, name = _locate(names, steps, parameter)
    shared, features = fit_transformers(steps[:at], training, then=steps[at])
    tests = [replace(each, X=transform(shared, each.X)) for _, each in experiment.probes(split)]

    path, rates = _path(steps[at:], name, values, replace(training, X=features)), []
    while models := list(islice(path, MODELS_AT_ONCE)):
        rates.append(np.column_stack([_accuracies(models, probes) for probes in tests]))
    return np.concatenate(rates), matching


def _accuracies(models: list[Model], probes: Dataset) -> NDArray:
    """All models answer a block of probes while it is in the cache. Sets are not cut up."""
    X, truth = probes.X, true_labels(probes.y, probes.sets)
    length = max(MIN_BLOCK_PROBES, BLOCK_VALUES // X[0].size)
    hits = np.zeros(len(models))
    for rows in gen_batches(len(truth), length) if probes.sets is None else [slice(None)]:
        for i, model in enumerate(models):
            predicted = predict(model.classifier, model.features(X[rows]), probes.sets)
            hits[i] += np.count_nonzero(predicted == truth[rows])
    return hits / len(truth)


def _locate(
    names: Sequence[str], steps: Sequence[BaseEstimator], parameter: str | None
) -> tuple[int, str]:
    """The first step that has the parameter, and the parameter's name within it."""
    wanted = [parameter] if parameter else DIMENSION_PARAMETERS
    for at, (prefix, step) in enumerate(zip(names, steps, strict=True)):
        for name in wanted:
            if (own := name.removeprefix(f"{prefix}__")) in step.get_params():
                return at, own
    raise ValueError(f"there is no parameter {' or '.join(wanted)} to sweep")


def _clipped(step: BaseEstimator, rank: Any, X: NDArray) -> Any:
    """One rank for all modes, as a rank for each if some mode is shorter than that."""
    shape = getattr(step, "sample_shape", None) or X.shape[1:]
    if is_integer(rank) and rank > min(shape):
        return tuple(min(rank, size) for size in shape)
    return rank


def _path(
    steps: Sequence[BaseEstimator], name: str, values: list, training: Dataset
) -> Iterator[Model]:
    """The steps, fitted for each value of the first one's parameter."""
    step, *rest = steps
    if name == "ranks":
        values = [_clipped(step, value, training.X) for value in values]
    own_dimension = next((p for p in DIMENSION_PARAMETERS if p in step.get_params()), None)
    if rest and name == own_dimension and hasattr(step, "fit_path"):
        for fitted in step.fit_path(training.X, training.y, values):
            features = replace(training, X=fitted.transform(training.X))
            transformers, classifier = fit(clone(rest), features)
            yield Model([fitted, *transformers], classifier)
    else:
        for value in values:
            yield fit([clone(step).set_params(**{name: value}), *clone(rest)], training)
