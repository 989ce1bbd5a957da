"""Measure methods on repeated splits: rates, rank-k and open-set rates, and sweeps."""

from .curves import Curve, sweep
from .methods import METHODS, Method
from .open_set import OpenSetResult, open_set
from .rates import Result, compare, evaluate
from .splits import first_split, random_splits

__all__ = [
    "METHODS",
    "Curve",
    "Method",
    "OpenSetResult",
    "Result",
    "compare",
    "evaluate",
    "first_split",
    "open_set",
    "random_splits",
    "sweep",
]
