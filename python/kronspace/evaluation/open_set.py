"""Open-set rates: how often strangers get a name, and known people their own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from .._utils.progress import Advance
from ._experiment import Experiment, Splits, plan
from ._jobs import run
from .results import mean_and_sd
from .splits import Split

# False-accept rates: in steps of 0.1% up to 1%, and then of 1%.
_GRID = np.concatenate([np.arange(10) / 1000, np.arange(1, 101) / 100])


@dataclass(frozen=True, repr=False, eq=False)
class OpenSetResult:
    """Rates, from 0 to 1, on each split.

    Attributes
    ----------
    false_accept : array of shape (n_splits,)
        The share of strangers' images that got a name, at the recogniser's own threshold.
    identified : array of shape (n_splits,)
        The share of known people's probes that got their own name, at that threshold.
    curve_false_accept : array of shape (n_points,)
        Rising false-accept rates.
    curve_identified : array of shape (n_splits, n_points)
        The share identified at the lowest threshold that keeps the probes within each of them.
    """

    false_accept: NDArray
    identified: NDArray
    curve_false_accept: NDArray
    curve_identified: NDArray

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON: means over the splits, and the two rates of each split."""
        return {
            "false_accept": float(self.false_accept.mean()),
            "identified": float(self.identified.mean()),
            "false_accept_per_split": self.false_accept.tolist(),
            "identified_per_split": self.identified.tolist(),
            "curve_false_accept": self.curve_false_accept.tolist(),
            "curve_identified": self.curve_identified.mean(axis=0).tolist(),
        }

    def __repr__(self) -> str:
        return (
            f"identified: {mean_and_sd(self.identified)} %, "
            f"strangers accepted: {mean_and_sd(self.false_accept)} %"
        )


def open_set(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    train_per_class: int | None = None,
    splits: Splits = 20,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Advance | None = None,
) -> OpenSetResult:
    """Train on a random half of the people in each split; all images of the rest are strangers'.

    Parameters
    ----------
    estimator : Recognizer
        Or any classifier with its `identify`. It is cloned for each split.
    X, y, groups, train_per_class, splits, seed, n_jobs, progress
        As for `evaluate`. The seed also picks the strangers.

    Returns
    -------
    OpenSetResult
    """
    if not hasattr(estimator, "identify"):
        raise ValueError(f"open-set rates need a Recognizer, not {type(estimator).__name__}")
    experiment = plan(X, y, groups, None, train_per_class, splits, seed)
    return measure_open_set(estimator, experiment, n_jobs, progress)


def measure_open_set(
    estimator: Any, experiment: Experiment, n_jobs: int | None, progress: Advance | None = None
) -> OpenSetResult:
    """`open_set`, on an experiment that is already planned."""
    X, y, groups = experiment.data.X, experiment.data.y, experiment.data.groups
    rng = np.random.default_rng(experiment.seed)
    jobs = []
    for train, test in experiment.splits:
        people = np.unique(y[train])
        known = np.isin(y, rng.permutation(people)[: (len(people) + 1) // 2])
        own = train[known[train]], test[known[test]]
        strangers = np.flatnonzero(~known) if groups is None else test[~known[test]]
        if not (len(strangers) and len(own[1])):
            raise ValueError("open-set rates need two or more people, and probes of those trained")
        jobs.append((estimator, X, y, own, strangers))
    trials = run(type(estimator).__name__, _trial, jobs, n_jobs, progress)
    false_accept, identified, curves = map(np.array, zip(*trials, strict=True))
    return OpenSetResult(false_accept, identified, _GRID.copy(), curves)


def _trial(
    estimator: Any, X: NDArray, y: NDArray, own: Split, strangers: NDArray
) -> tuple[float, float, NDArray]:
    train, test = own
    model = clone(estimator).fit(X[train], y[train])
    others = model.identify(X[strangers])
    probes = list(zip(model.identify(X[test]), y[test].tolist(), strict=True))
    false_accept = np.mean([match.label is not None for match in others])
    identified = np.mean([match.label == name for match, name in probes])

    # A threshold at the (k + 1)th highest score of a stranger lets k of them in.
    falling = np.array([*sorted((match.score for match in others), reverse=True), -np.inf])
    thresholds = falling[(_GRID * len(others) + 1e-9).astype(int)]
    right = np.array([match.score for match, name in probes if match.nearest == name])
    curve = (right[:, None] > thresholds).sum(axis=0) / len(probes)
    return float(false_accept), float(identified), curve
