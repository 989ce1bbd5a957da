"""Measure methods on repeated splits: accuracy, rank-k and open-set rates, and sweeps."""

from .curves import Curve, sweep
from .methods import METHODS, Method
from .open_set import OpenSetResult, open_set
from .rates import compare, evaluate
from .results import Predictions, Result, paired_test
from .splits import first_split, random_splits

__all__ = [
    "METHODS",
    "Curve",
    "Method",
    "OpenSetResult",
    "Predictions",
    "Result",
    "compare",
    "evaluate",
    "first_split",
    "open_set",
    "paired_test",
    "random_splits",
    "sweep",
]
