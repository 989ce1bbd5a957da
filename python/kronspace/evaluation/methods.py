"""The one table of named methods, and the pipelines made from it."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from ..classification import NearestNeighborClassifier, TensorClassifier
from ..datasets import Dataset
from ..faces import Recognizer
from ..preprocessing import Equalize, Resize, UnitLength
from ..projections import LBMMC, LDA, LPP, MMC, MPCA, MPCALDA, TSA, MarginProjection
from ._choice import METRICS, Matching, choose, thinned
from ._fitting import reshape, seeded

Ranks = int | float | tuple[int, ...] | None
Steps = Callable[[Any], list[BaseEstimator]]  # takes the ranks, which the steps check

PAPER_SIZE = (32, 32)  # the MPCA+LDA paper's text has lost its image size
PAPER_FEATURES = 11  # what that paper keeps before LDA
PAPER_VARIANCE = 0.97  # the share of each mode that MPCA keeps in Lu's code
PCA_VARIANCE = 0.99  # so that PCA drops little but noise


class Recipe(NamedTuple):
    """The steps that make features, for given ranks, and how the features are matched.

    Where `matching` is None, cross-validation chooses it.
    """

    steps: Steps
    matching: Matching | None = None
    n_neighbors: int | str = 1


def _count(ranks: Ranks) -> Any:
    """The dimension of a method on flat vectors: as many features as `ranks` give."""
    return math.prod(ranks) if isinstance(ranks, tuple) else ranks


def _pixels(ranks: Ranks) -> list[BaseEstimator]:
    return [FunctionTransformer(reshape)]


def _pca(ranks: Ranks, usual: float) -> list[BaseEstimator]:
    return [*_pixels(ranks), PCA(_count(ranks) or usual, svd_solver="full")]


def _variance(X: NDArray, y: NDArray) -> NDArray:
    return X.var(axis=0)


def _published_mpca(ranks: Ranks) -> list[BaseEstimator]:
    return (
        [MPCA(ranks)] if ranks else [MPCA(PAPER_VARIANCE), SelectKBest(_variance, k=PAPER_FEATURES)]
    )


def _published_mpca_lda(ranks: Ranks) -> list[BaseEstimator]:
    n_features = None if ranks else PAPER_FEATURES
    return [MPCALDA(ranks or PAPER_VARIANCE, n_features=n_features, shrinkage=0, robust=False)]


def _margin_paper(steps: Steps) -> Recipe:
    """Zhan et al. do not mention unit length, but their figures for MMC and TSA need it."""
    return Recipe(steps, Matching(unit_length=True, metric="cosine"))


def _mpca_paper(steps: Steps) -> Recipe:
    return Recipe(
        lambda ranks: [Resize(PAPER_SIZE), Equalize(), *steps(ranks)],
        Matching(unit_length=False, metric="euclidean"),
        n_neighbors="cv",
    )


# Name: the default form, and the published one.
_TABLE: dict[str, tuple[Recipe, Recipe]] = {
    "baseline": (Recipe(_pixels), Recipe(_pixels, Matching(unit_length=False, metric="cosine"))),
    "pca": (
        Recipe(lambda ranks: _pca(ranks, PCA_VARIANCE)),
        _mpca_paper(lambda ranks: _pca(ranks, PAPER_FEATURES)),
    ),
    "pca-lda": (
        # Standardised, the components of noise would weigh as much as the leading ones.
        Recipe(lambda ranks: [*_pca(ranks, PCA_VARIANCE), LDA(standardize=False)]),
        _mpca_paper(lambda ranks: [*_pca(ranks, PAPER_FEATURES), LDA(shrinkage=0, robust=False)]),
    ),
    "mpca": (
        Recipe(lambda ranks: [MPCA(ranks) if ranks else MPCA()]),
        _mpca_paper(_published_mpca),
    ),
    "mpca-lda": (
        Recipe(lambda ranks: [MPCALDA(ranks) if ranks else MPCALDA()]),
        _mpca_paper(_published_mpca_lda),
    ),
    "lpp": (
        Recipe(lambda ranks: [LPP(ranks, supervised=True)]),
        _margin_paper(lambda ranks: [LPP.published(ranks, supervised=True)]),
    ),
    "mmc": (
        Recipe(lambda ranks: [MMC(_count(ranks))]),
        _margin_paper(lambda ranks: [MMC.published(_count(ranks))]),
    ),
    "lbmmc": (
        Recipe(lambda ranks: [LBMMC(ranks)]),
        _margin_paper(lambda ranks: [LBMMC.published(ranks)]),
    ),
    "tsa": (
        Recipe(lambda ranks: [TSA(ranks)]),
        _margin_paper(lambda ranks: [TSA.published(ranks)]),
    ),
    "margin": (
        Recipe(lambda ranks: [MarginProjection(ranks)]),
        _margin_paper(lambda ranks: [MarginProjection.published(ranks)]),
    ),
}

# These scale and match for themselves, and have no dimension to set.
CLASSIFIERS: dict[object, type] = {"classifier": TensorClassifier, "recognizer": Recognizer}

METHODS = (*_TABLE, *map(str, CLASSIFIERS))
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
        if self.published and self.projection not in _TABLE:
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
            steps = _TABLE[self.projection][self.published].steps(self.ranks)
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
            recipe = _TABLE[self.projection][self.published]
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
