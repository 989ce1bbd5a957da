"""Aligned faces for the methods that take arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._engine.validation import as_labels, check_shape
from .._utils.memory import require_memory
from .._utils.types import Array
from ..images import map_images
from ._photograph import FRAMING, Search, find_faces, report_faceless
from ._reading import as_images, as_photographs
from ._subjects import find_subjects

_MAX_SIDE = 4096  # pixels of a crop; no photograph holds more of a face


def align_faces(
    images: Any, y: Any = None, *, size: Sequence[int] = FRAMING.shape
) -> tuple[Array, Array]:
    """Find one face in each photograph, and crop it with its eyes, nose and mouth at fixed places.

    It needs the extra `photos`. Photographs that show no face are left out, with a warning.

    Parameters
    ----------
    images : paths, files, PIL images or arrays
        As `Recognizer` takes them.
    y : array of shape (n_images,), optional
        The people's names. Of several faces, the one that is most like the person's other
        photographs is then taken. Without names, the largest is.
    size : (height, width)
        Of the crops. Their width spans the face from cheek to cheek.

    Returns
    -------
    crops : uint8 array of shape (n_found, height, width)
    found : bool array of shape (n_images,)
        Which photographs gave a crop.
    """
    shape = check_shape("size", size)
    if len(shape) != 2 or max(shape) > _MAX_SIDE:
        raise ValueError(f"size must be (height, width), each up to {_MAX_SIDE}; got {size!r}")
    photographs, framing = as_photographs(as_images(images)), FRAMING._replace(shape=shape)
    require_memory(2 * len(photographs) * shape[0] * shape[1], "Cropping", "Choose a smaller size.")
    if y is None:
        faces = [
            next(iter(each), None) for each in find_faces(photographs, Search.LARGEST, framing)
        ]
    else:
        faces = find_subjects(photographs, as_labels(y, len(photographs)))
    found = np.array([face is not None for face in faces], bool)
    report_faceless(photographs, found)
    pairs = [pair for pair in zip(photographs, faces, strict=True) if pair[1]]
    crops = map_images(lambda pair: pair[0].crop(pair[1], framing), pairs, "Cropping")
    return np.stack(list(crops)), found
