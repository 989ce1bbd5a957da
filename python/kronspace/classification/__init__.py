"""Estimators that give samples their labels."""

from ._gallery import Gallery, Match
from ._neighbors import NearestNeighborClassifier

__all__ = ["Gallery", "Match", "NearestNeighborClassifier"]
