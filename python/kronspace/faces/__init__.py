"""Pictures of faces in, names out."""

from ..classification import Match
from ._embedding import FaceEmbedding
from ._recognizer import Recognizer

__all__ = ["FaceEmbedding", "Match", "Recognizer"]
