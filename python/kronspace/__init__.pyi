from . import datasets as datasets
from . import evaluation as evaluation
from . import images as images
from . import model_files as model_files
from . import plots as plots
from . import reproduce as reproduce
from ._utils.progress import show_progress as show_progress
from .classification import Gallery as Gallery
from .classification import Match as Match
from .classification import NearestNeighborClassifier as NearestNeighborClassifier
from .faces import Recognizer as Recognizer
from .model_files import load as load
from .model_files import save as save
from .preprocessing import Equalize as Equalize
from .preprocessing import Gabor as Gabor
from .preprocessing import Resize as Resize
from .preprocessing import UnitLength as UnitLength
from .projections import LBMMC as LBMMC
from .projections import LDA as LDA
from .projections import LPP as LPP
from .projections import MMC as MMC
from .projections import MPCA as MPCA
from .projections import MPCALDA as MPCALDA
from .projections import TSA as TSA
from .projections import MarginProjection as MarginProjection
from .projections import Whiten as Whiten

__version__: str
