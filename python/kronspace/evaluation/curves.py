"""Recognition rate against dimension."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from ._choice import Matching
from ._experiment import Splits, plan
from ._jobs import Progress, run
from ._models import fit, fit_transform
from .methods import Estimator, Method, build, describe, resolve
from .rates import spread
from .splits import Split

DIMENSION_PARAMETERS = ("ranks", "n_components")
MODELS_AT_ONCE = 10
BLOCK_VALUES = 1 << 21

Predictor = Callable[[NDArray], NDArray]


@dataclass(frozen=True, repr=False, eq=False)
class Curve:
    """One method's rate, from 0 to 1, at each dimension and on each split.

    Attributes
    ----------
    method : str
    dimensions : list
    per_split : array of shape (n_splits, n_dimensions)
    matching : list
        For each split, the `unit_length` and `metric` used; None for a classifier.
    """

    method: str
    dimensions: list
    per_split: NDArray
    matching: list[Matching | None]

    @property
    def accuracy(self) -> NDArray:
        """The mean accuracy at each dimension."""
        return self.per_split.mean(axis=0)

    @property
    def std(self) -> NDArray:
        """The sample standard deviation over splits at each dimension."""
        return spread(self.per_split)

    @property
    def best_dimension(self) -> Any:
        """Where the mean accuracy peaks. It is picked on the probes: its rate is not held out."""
        return self.dimensions[self.accuracy.argmax()]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        return {
            "method": self.method,
            "dimensions": self.dimensions,
            "accuracy": self.accuracy.tolist(),
            "std": self.std.tolist(),
            "per_split": self.per_split.tolist(),
            "matching": [used and used._asdict() for used in self.matching],
        }

    def __repr__(self) -> str:
        points = zip(self.dimensions, self.accuracy, strict=True)
        return f"{self.method}: " + ", ".join(f"{rate:.1%} at {d}" for d, rate in points)


def sweep(
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    dimensions: Iterable,
    *,
    parameter: str | None = None,
    train_per_class: int | None = None,
    splits: Splits = 20,
    seed: int = 0,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Curve:
    """Measure a method's recognition rate at each of several dimensions.

    On each split, the steps before the one that varies are fitted once. A step with `fit_path`
    also builds its graph and its first eigenvectors once. Any choice of unit length and metric
    is made once a split, at the middle dimension for a named method.

    The other parameters are those of `evaluate`.

    Parameters
    ----------
    dimensions : iterable
        The values to try, such as `range(1, 33)` or `[(4, 8), (8, 16)]`.
    parameter : str, optional
        The parameter that takes them. By default the first `ranks` or `n_components` along
        the pipeline. Any other serves too, such as `"n_neighbors"` or `"lda__n_components"`.
    """
    values = [d.item() if isinstance(d, np.generic) else d for d in dimensions]
    if not values:
        raise ValueError("there are no dimensions to sweep")
    name, method = describe(estimator), resolve(estimator)
    if parameter is None and isinstance(method, Method) and isinstance(method.projection, str):
        method = replace(method, ranks=values[len(values) // 2])
    X, y, pairs = plan(X, y, train_per_class, splits, seed, test)
    jobs = [(method, X, y, split, seed, parameter, values) for split in pairs]
    try:
        rates, matching = zip(*run(_sweep_split, jobs, n_jobs, progress), strict=True)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
    return Curve(name, values, np.array(rates), list(matching))


def _sweep_split(
    estimator: Method | BaseEstimator,
    X: NDArray,
    y: NDArray,
    split: Split,
    seed: int,
    parameter: str | None,
    values: list,
) -> tuple[list[float], Matching | None]:
    train, test = split
    gallery, labels, probes = X[train], y[train], X[test]
    model, matching = build(estimator, gallery, labels, seed)
    steps = list(_steps(model))
    at, name = _locate(steps, parameter)
    for _, step in steps[:at]:
        gallery, probes = fit_transform(step, gallery, labels, probes)

    path = _path(steps[at:], name, values, gallery, labels)
    rates: list[float] = []
    while predictors := list(islice(path, MODELS_AT_ONCE)):
        rates.extend(_score(predictors, probes, y[test]))
    return rates, matching


def _score(predictors: list[Predictor], probes: NDArray, truth: NDArray) -> NDArray:
    """Each one's accuracy. All answer a block of probes while it is in the cache."""
    hits = np.zeros(len(predictors))
    for rows in gen_batches(len(truth), max(256, BLOCK_VALUES // probes[0].size)):
        hits += [np.count_nonzero(predict(probes[rows]) == truth[rows]) for predict in predictors]
    return hits / len(truth)


def _steps(pipeline: Pipeline) -> Iterator[tuple[str, BaseEstimator]]:
    """The working steps, with those of nested pipelines in line."""
    for name, step in pipeline.steps:
        if isinstance(step, Pipeline):
            yield from _steps(step)
        elif step not in (None, "passthrough"):
            yield name, step


def _locate(steps: list[tuple[str, BaseEstimator]], parameter: str | None) -> tuple[int, str]:
    """The first step that has the parameter, and the parameter's name within it."""
    wanted = [parameter] if parameter else DIMENSION_PARAMETERS
    for at, (prefix, step) in enumerate(steps):
        for name in wanted:
            if (own := name.removeprefix(f"{prefix}__")) in step.get_params():
                return at, own
    raise ValueError(f"there is no parameter {' or '.join(wanted)} to sweep")


def _path(
    steps: list[tuple[str, BaseEstimator]], name: str, values: list, X: NDArray, y: NDArray
) -> Iterator[Predictor]:
    """The steps, fitted for each value of the first one's parameter."""
    (prefix, step), *rest = steps
    own_dimension = next((p for p in DIMENSION_PARAMETERS if p in step.get_params()), None)
    if rest and name == own_dimension and hasattr(step, "fit_path"):
        tail = Pipeline(rest) if len(rest) > 1 else rest[0][1]
        for fitted in step.fit_path(X, y, values):
            yield _chain(fitted.transform, clone(tail).fit(fitted.transform(X), y))
    else:
        for value in values:
            model = clone(Pipeline(steps)).set_params(**{f"{prefix}__{name}": value})
            yield _chain(fit(model, X, y), model)


def _chain(prepare: Callable[[NDArray], NDArray], model: BaseEstimator) -> Predictor:
    return lambda probes: model.predict(prepare(probes))
