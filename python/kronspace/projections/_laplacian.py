"""What the methods on the Gaussian graph share: the graph, and whitening their features."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state

from .._engine.base import TensorProjection, projector
from .._engine.blocks import Blocks
from .._engine.modes import Modes, Solver
from .._engine.validation import Targets, check_choice, check_number, check_ranks
from .._graphs.exact import ExactGraph, Graph
from .._graphs.nystrom import NystromGraph, pick_landmarks
from .._utils.fields import Fields, of, or_none
from .._utils.types import Array, Shape, rounding_noise
from ._whiten import Whiten, whitened

Ranks = int | Sequence[int | None] | None


class GraphProblem(NamedTuple):
    """A method's eigenproblems for any ranks, and where automatic ranks cut each spectrum."""

    modes: Modes
    targets: Targets
    solve: Solver[Any]
    cuts: list[float]


class GraphProjection(TensorProjection):
    """Projects `Y = UᵀXV`, in any order, by factors from the graph's Laplacian scatters.

    `project` gives the cores Y. `transform` flattens them and, with `whiten`, centres them and
    whitens them within classes.

    Attributes
    ----------
    sigma_ : float
        The width of the Gaussian weights.
    whitening_ : Whiten or None
        The fitted last step.
    """

    _stored: ClassVar[Fields] = {"sigma_": of(float), "whitening_": or_none(of(Whiten))}

    _supervised = True
    _centers_cores = False
    _published: ClassVar[dict[str, Any]]

    ranks: Ranks
    whiten: bool
    sigma: float | None
    n_landmarks: int | None
    random_state: Any

    @classmethod
    def published(cls, *args: Any, **params: Any) -> Self:
        """The method with its paper's own settings. Takes the constructor's arguments."""
        return cls(*args, **{"robust": False, **cls._published, **params})

    def _given_ranks(self, shape: Shape) -> list[int | None] | None:
        return None if self.ranks is None else check_ranks(self.ranks, shape)

    def _check_settings(self, shape: Shape) -> None:
        self._given_ranks(shape)
        check_choice("whiten", self.whiten, True, False)
        check_number("sigma", self.sigma, 1e-150, options=(None,))

    def _build_graph(self, X: Blocks, y: Any) -> tuple[Modes, Targets, Graph]:
        self._check_settings(X.shape)
        check_number("n_landmarks", self.n_landmarks, 2, integer=True, options=(None,))
        X, targets = self._labelled(X, y)

        graph: Graph
        if n_landmarks := 1 if self.sigma == np.inf else self.n_landmarks:
            random = check_random_state(0 if n_landmarks == 1 else self.random_state)
            modes = Modes(X)
            picks = pick_landmarks(targets, n_landmarks, random)
            graph = NystromGraph(modes, targets, self.sigma, picks)
        else:
            ExactGraph.require_room(X)
            modes = Modes(X)
            graph = ExactGraph(modes, targets, self.sigma)

        noise = rounding_noise(modes.precision)
        if graph.total_trace <= 1e-15 * modes.eigenbases[0].values.sum() / len(X):
            raise ValueError(
                f"sigma={graph.sigma:g} is so small, beside the samples' spread, that the graph "
                "has no weight. Set a larger sigma, or remove far outliers and copies."
            )
        if graph.within_trace <= 4 * noise * graph.total_trace:
            graph.within_trace = 0.0
        self.sigma_ = float(graph.sigma)
        return modes, targets, graph

    def _fit_whitening(self, modes: Modes, y: Array, shrinkage: float | str = "auto") -> None:
        self.whitening_ = None
        if self.whiten:
            cores = modes.given.pipe(projector(self.factors_, self.mean_))
            self.whitening_ = Whiten(shrinkage, robust=False).fit(cores, y)

    def _features(self, block: Array) -> Array:
        if self.whitening_ is None:
            return self._cores(block)
        return whitened(projector(self.factors_, self.mean_)(block), self.whitening_)

    def _weight_maps(self, coef: Array) -> Array:
        if self.whitening_ is not None:
            coef = self.whitening_.weight_map(coef)
        return super()._weight_maps(coef)
