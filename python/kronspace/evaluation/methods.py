"""Turn a method's name, or any estimator, into the pipeline that is measured."""

from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

from ..classification import NearestNeighborClassifier, TensorClassifier
from ..datasets import Dataset
from ..faces import Recognizer
from ..preprocessing import UnitLength
from ._choice import METRICS, Matching, choose, thinned
from ._fitting import seeded
from ._recipes import RECIPES, Ranks, Recipe

# These scale and match for themselves, and have no dimension to set.
CLASSIFIERS: dict[object, type] = {"classifier": TensorClassifier, "recognizer": Recognizer}

METHODS = (*RECIPES, *map(str, CLASSIFIERS))
"""The names that `evaluate`, `sweep` and the command line know."""


@dataclass(frozen=True)
class Method:
    """A named method with options, or any transformer in the same pipeline.

    The pipeline is `UnitLength`, the method, then the nearest neighbour by cosine. Unit length or
    cosine is dropped where cross-validation on a split's training samples shows that to be
    clearly better.

    Parameters
    ----------
    projection : str or transformer
        One of `METHODS`, or a scikit-learn transformer.
    ranks : int, tuple of int or float, optional
        The dimension of a named method: a rank for all modes or for each, or a share of the
        variance for PCA and MPCA. A method on flat vectors keeps the product of a tuple.
    published : bool
        Use the paper's own settings, preprocessing and metric.
    unit_length : bool, optional
        Fix whether samples are scaled to unit length.
    metric : {"cosine", "euclidean"}, optional
        Fix the metric.
    n_landmarks : int, optional
        A method on the Gaussian graph approximates it from so many samples, in linear time.
    """

    projection: str | BaseEstimator
    _: KW_ONLY
    ranks: Ranks = None
    published: bool = False
    unit_length: bool | None = None
    metric: str | None = None
    n_landmarks: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.projection, str):
            if self.projection not in METHODS:
                raise ValueError(
                    f"unknown method {self.projection!r}: choose from {', '.join(METHODS)}"
                )
        elif self.ranks is not None:
            raise ValueError("ranks is for named methods: set the transformer's own parameter")
        if self.published and self.projection not in RECIPES:
            raise ValueError(f"{self.name} has no published form")
        if self.metric not in (None, *METRICS):
            raise ValueError(f"metric must be one of {METRICS}, got {self.metric!r}")
        if self.ranks in (0, ()):
            raise ValueError(f"ranks must be positive, got {self.ranks}")

    @property
    def name(self) -> str:
        """The method's name, or the transformer's class name."""
        return describe(self.projection)

    def steps(self, seed: int = 0) -> list[BaseEstimator]:
        """The method's own steps, unfitted: those between `UnitLength` and the matching."""
        if self.projection in CLASSIFIERS:
            steps = [CLASSIFIERS[self.projection]()]
        elif isinstance(self.projection, str):
            steps = RECIPES[self.projection][self.published].steps(self.ranks)
        else:
            steps = [self.projection]
        steps = [seeded(step, seed) for step in steps]
        for step in steps:
            if self.n_landmarks is not None and "n_landmarks" in step.get_params():
                step.set_params(n_landmarks=self.n_landmarks)
        return steps

    def build(
        self, X: NDArray, y: NDArray, seed: int = 0, groups: NDArray | None = None
    ) -> tuple[Pipeline, Matching | None]:
        """The unfitted pipeline for these training samples, and the matching chosen for it."""
        steps = self.steps(seed)
        if self.projection in CLASSIFIERS:
            return make_pipeline(*steps), None
        recipe = Recipe(lambda ranks: steps)
        if isinstance(self.projection, str):
            recipe = RECIPES[self.projection][self.published]
            X = thinned(X) if self.ranks is None else X
        unit_length, metric = recipe.matching or (None, None)
        unit_length = unit_length if self.unit_length is None else self.unit_length
        matching = choose(steps, Dataset(X, y, groups=groups), unit_length, self.metric or metric)
        scale = [UnitLength()] if matching.unit_length else []
        matcher = NearestNeighborClassifier(recipe.n_neighbors, metric=matching.metric)
        return make_pipeline(*scale, *steps, matcher), matching


Estimator: TypeAlias = str | Method | BaseEstimator


def describe(estimator: Estimator) -> str:
    """A short name for tables and plots."""
    if isinstance(estimator, Method):
        return estimator.name
    if isinstance(estimator, Pipeline):
        return " + ".join(describe(step) for _, step in estimator.steps if step is not None)
    return estimator if isinstance(estimator, str) else type(estimator).__name__


def _kind(estimator: object) -> str | None:
    return get_tags(estimator).estimator_type if isinstance(estimator, BaseEstimator) else None


def is_transformer(estimator: object) -> bool:
    """Whether it needs a classifier after it. `KMeans` does, though it has a `predict`."""
    return hasattr(estimator, "transform") and _kind(estimator) != "classifier"


def resolve(estimator: Estimator) -> Method | BaseEstimator:
    """A `Method` for a name or a transformer; a classifier stays as it is."""
    if isinstance(estimator, Method):
        return estimator
    if isinstance(estimator, str):
        return Method(estimator)
    if is_transformer(estimator):
        return Method(estimator, unit_length=False)
    if _kind(estimator) == "classifier" or (hasattr(estimator, "predict") and not _kind(estimator)):
        return estimator
    raise TypeError(f"expected a method's name, a classifier or a transformer, got {estimator!r}")


def build(
    estimator: Method | BaseEstimator, training: Dataset, seed: int
) -> tuple[Pipeline, Matching | None]:
    """`Method.build`, for classifiers too."""
    if isinstance(estimator, Method):
        return estimator.build(training.X, training.y, seed, training.groups)
    return make_pipeline(seeded(estimator, seed)), None
