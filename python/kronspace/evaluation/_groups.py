"""Keep groups apart inside an estimator that makes folds of its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from .._engine.validation import is_integer


def parts_of(estimator: object) -> list[BaseEstimator]:
    """An estimator, and those that it holds at any depth."""
    if not isinstance(estimator, BaseEstimator):
        return []
    held = estimator.get_params().values()
    return [estimator, *(part for part in held if isinstance(part, BaseEstimator))]


def uses_groups(splitter: object) -> bool:
    return bool(get_routing_for_object(splitter).consumes("split", ["groups"]))


def fit_by_groups(step: Any, method: str, X: NDArray, y: NDArray, groups: NDArray | None) -> Any:
    """Call a fitting method so that every `cv`, and every `fit` with `groups`, follows them."""
    if groups is None:
        return getattr(step, method)(X, y)
    if has_fit_parameter(step, "groups"):
        return getattr(step, method)(X, y, groups=groups)
    with config_context(enable_metadata_routing=True):
        for part in parts_of(step):
            if has_fit_parameter(part, "groups") and hasattr(part, "set_fit_request"):
                part.set_fit_request(groups=True)
            if splitter := _group_splitter(part, len(np.unique(groups))):
                # The outermost gets the folds themselves, as not every estimator routes groups.
                part.cv = list(splitter.split(X, y, groups)) if part is step else splitter
        if get_routing_for_object(step).consumes("fit", ["groups"]):
            return getattr(step, method)(X, y, groups=groups)
    return getattr(step, method)(X, y)


def _group_splitter(estimator: BaseEstimator, n_groups: int) -> Any:
    """Its `cv` if that follows groups, else as many folds that do. None if it makes no folds."""
    cv = estimator.get_params(deep=False).get("cv", "absent")
    if not (cv is None or is_integer(cv) or hasattr(cv, "get_n_splits")):
        return None
    if n_groups < 2:
        raise ValueError(
            f"{type(estimator).__name__} cannot make its folds: all the training samples of a "
            "split lie in one group"
        )
    cv = check_cv(cv)
    if uses_groups(cv):
        return cv
    return StratifiedGroupKFold(max(2, min(getattr(cv, "n_splits", n_groups), n_groups)))
