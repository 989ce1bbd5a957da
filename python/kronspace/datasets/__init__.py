"""Read labelled samples from folders, archives, lists and array files."""

from ._dataset import Dataset, duplicates
from ._image_sets import image_files
from ._load import NAMED_SETS, load
from ._sheet import contact_sheet
from ._splits import load_splits

__all__ = [
    "NAMED_SETS",
    "Dataset",
    "contact_sheet",
    "duplicates",
    "image_files",
    "load",
    "load_splits",
]
