"""Rerun the experiments of the two papers, and write a report of each."""

from .margin_paper import margin
from .mpca_paper import mpca_lda

__all__ = ["margin", "mpca_lda"]
