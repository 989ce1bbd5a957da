from . import datasets as datasets
from . import evaluation as evaluation
from . import plots as plots
from ._progress import show_progress as show_progress
from .gabor import Gabor as Gabor
from .lda import LDA as LDA
from .margin import MarginProjection as MarginProjection
from .mmc import LBMMC as LBMMC
from .mmc import MMC as MMC
from .model_files import load as load
from .model_files import save as save
from .mpca import MPCA as MPCA
from .mpca_lda import MPCALDA as MPCALDA
from .neighbors import NearestNeighborClassifier as NearestNeighborClassifier
from .preprocessing import Equalize as Equalize
from .preprocessing import Resize as Resize
from .preprocessing import UnitLength as UnitLength
from .recognizer import Match as Match
from .recognizer import Recognizer as Recognizer
from .tsa import TSA as TSA
from .whitening import Whiten as Whiten

__version__: str
