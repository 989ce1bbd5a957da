"""Estimators that learn a subspace."""

from ._lda import LDA
from ._lpp import LPP
from ._margin import MarginProjection
from ._mmc import LBMMC, MMC
from ._mpca import MPCA
from ._mpca_lda import MPCALDA
from ._tsa import TSA
from ._whiten import Whiten

__all__ = ["LBMMC", "LDA", "LPP", "MMC", "MPCA", "MPCALDA", "TSA", "MarginProjection", "Whiten"]
