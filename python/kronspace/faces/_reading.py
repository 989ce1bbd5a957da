"""Whatever users pass to the recogniser as images, as one array of small grey ones."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from .._engine.validation import as_array, as_blocks, check_shape
from .._utils.types import Array, Shape
from ..images import read_image
from ..preprocessing import Resize
from ..preprocessing._gabor import require_brightness

FACE_SHAPE = (32, 32)
_LONGEST_BARE_IMAGE = 4  # as a ratio of sides; a longer 2-D array is more likely flat samples


def as_faces(X: Any, sample_shape: Sequence[int] | None = None) -> Array:
    """(n_images, *FACE_SHAPE), from one or many paths, files, PIL images or arrays."""
    if _is_encoded(X):
        X = [X]
    if not np.iterable(X) or isinstance(X, bytes):
        raise TypeError(
            f"Images must be arrays, paths, files or PIL images, not {type(X).__name__}"
        )
    if hasattr(X, "columns"):
        return _from_array(X, sample_shape)
    dtype = getattr(X, "dtype", np.dtype(object))
    if getattr(dtype, "kind", "f") not in "biufc":
        X = list(X)
        if not X:
            raise ValueError("There are no images")
        if _is_encoded(X[0]) or not _is_one_array(X):
            return np.stack([_from_source(source, i) for i, source in enumerate(X)])
    return _from_array(X, sample_shape)


def _is_encoded(source: Any) -> bool:
    return isinstance(source, str | os.PathLike | Image.Image) or hasattr(source, "read")


def _is_colour_image(shape: Shape) -> bool:
    """As opposed to a batch of very narrow grey ones."""
    return len(shape) == 3 and shape[2] <= 4 and min(shape[:2]) >= 8


def _is_one_array(items: list) -> bool:
    """Whether these are numbers or rows of pixels, and not images."""
    return np.ndim(items[0]) < 2 or _is_colour_image((len(items), *np.shape(items[0])))


def _from_array(X: Any, sample_shape: Sequence[int] | None) -> Array:
    X = np.asarray(as_array(X))
    if sample_shape is not None:
        shape = check_shape("sample_shape", sample_shape)
        if X.shape[1:] == (math.prod(shape),):
            return _from_array(X.reshape(-1, *shape), None)
    if X.ndim == 2 and max(X.shape) > _LONGEST_BARE_IMAGE * min(X.shape):
        raise ValueError(
            f"X has shape {X.shape}. If its rows are flattened images, set sample_shape to their "
            "(height, width); if it is one image, pass [X]."
        )
    if X.ndim == 2 or _is_colour_image(X.shape):
        return _from_source(X, 0)[None]
    if X.ndim > 3:
        return np.stack([_from_source(image, i) for i, image in enumerate(X)])
    require_brightness(X, range(len(X)))
    return _resized(X)


def _from_source(source: Any, index: int) -> Array:
    is_path = isinstance(source, str | os.PathLike)
    image = read_image(source, name=None if _is_encoded(source) else f"Image {index}")[None]
    require_brightness(image, [source if is_path else index])
    return _resized(image)[0]


def _resized(images: Array) -> Array:
    if images.shape[1:] == FACE_SHAPE:
        return as_blocks(images).load()
    return Resize(FACE_SHAPE).transform(images)


def is_blank(faces: Array) -> Array:
    """Which images are of one shade, and so show no one."""
    brightest = faces.max(axis=(1, 2))
    return brightest - faces.min(axis=(1, 2)) <= 1e-4 * brightest
