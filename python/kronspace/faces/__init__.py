"""Pictures of faces in, names out."""

from ._recognizer import Match, Recognizer

__all__ = ["Match", "Recognizer"]
