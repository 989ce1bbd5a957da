"""Estimators that give samples their labels."""

from ._neighbors import NearestNeighborClassifier

__all__ = ["NearestNeighborClassifier"]
