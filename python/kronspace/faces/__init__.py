"""Pictures of faces in, names out."""

from ..classification import Match
from ._cropping import align_faces
from ._embedding import FaceEmbedding
from ._reader import FaceReader
from ._recognizer import Recognizer

__all__ = ["FaceEmbedding", "FaceReader", "Match", "Recognizer", "align_faces"]
