"""Measure methods on repeated splits: rates, rank-k rates, and rate against dimension."""

from .curves import Curve, sweep
from .methods import METHODS, Method
from .rates import Result, compare, evaluate
from .splits import first_split, random_splits

__all__ = [
    "METHODS",
    "Curve",
    "Method",
    "Result",
    "compare",
    "evaluate",
    "first_split",
    "random_splits",
    "sweep",
]
