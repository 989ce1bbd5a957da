"""The measurements behind Zhan, Yin and Liu's tables and figures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from ..evaluation import Curve, Method, Result, compare, sweep
from ..evaluation.splits import Split
from ..preprocessing import UnitLength
from ..projections import TSA, MarginProjection
from ._common import Track

# The paper's name for each method, and ours.
METHODS = {
    "Baseline": "baseline",
    "MMC": "mmc",
    "TSA": "tsa",
    "LBMMC": "lbmmc",
    "Algorithm 1": "margin",
    "Algorithm 2": "margin",
}
FORMS = ("published", "default")
SIDES = range(1, 33)
FEWER_SIDES = (*range(2, 17, 2), 20, 24, 28, 32)
MMC_DIMENSIONS = range(10, 401, 10)
CONVERGENCE_RANK, CONVERGENCE_SWEEPS = 10, 20


@dataclass
class Setting:
    """One column of the paper's tables."""

    name: str
    train_per_class: int
    measured: dict[tuple[str, str], Curve | Result]  # by method and form

    @property
    def title(self) -> str:
        return f"{self.name}, {self.train_per_class} a person"


def measure(
    X: NDArray, y: NDArray, splits: list[Split], n_jobs: int | None, label: str, track: Track | None
) -> dict[tuple[str, str], Curve | Result]:
    """Every method in both forms: a curve where its dimension is searched, else one rate."""
    n_train = len(splits[0][0])
    searched: dict[tuple[str, str], Sequence[int]] = {
        ("MMC", "published"): [d for d in MMC_DIMENSIONS if d < n_train] or [n_train - 1],
        ("TSA", "published"): SIDES,
        ("LBMMC", "published"): SIDES,
        ("Algorithm 1", "published"): SIDES,
        ("Algorithm 1", "default"): FEWER_SIDES,
    }
    progress = track(label, len(METHODS) * len(FORMS) * len(splits)) if track else None
    shared: dict = {"splits": splits, "n_jobs": n_jobs, "progress": progress}
    measured: dict[tuple[str, str], Curve | Result] = {}
    for row, name in METHODS.items():
        for form in FORMS:
            method = Method(name, published=form == "published", unit_length=True, metric="cosine")
            if dimensions := searched.get((row, form)):
                measured[row, form] = replace(sweep(method, X, y, dimensions, **shared), method=row)
            else:
                measured[row, form] = compare({row: method}, X, y, **shared)[0]
    return measured


def converge(X: NDArray, y: NDArray) -> dict[str, BaseEstimator]:
    """The alternating methods, run on past their stopping rule, in float64."""
    X = UnitLength().fit_transform(X.astype(np.float64))
    estimators = {
        "TSA": TSA.published(CONVERGENCE_RANK),
        "Algorithm 1": MarginProjection.published(CONVERGENCE_RANK),
        "Algorithm 1, default": MarginProjection(CONVERGENCE_RANK),
    }
    return {
        name: estimator.set_params(max_iter=CONVERGENCE_SWEEPS, tol=None).fit(X, y)
        for name, estimator in estimators.items()
    }
