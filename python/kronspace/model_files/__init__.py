"""Save and load estimators, with no pickle and no half-written files."""

from ._disk import locked
from ._files import editing, load, save
from ._format import is_model_file

__all__ = ["editing", "is_model_file", "load", "locked", "save"]
