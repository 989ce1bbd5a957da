"""Whatever users pass to the recogniser as images: told apart, and read as small grey crops."""

import io
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._engine.validation import as_array, as_blocks, check_shape
from .._utils.types import Array, Shape
from ..images import is_encoded
from ..preprocessing import Resize
from ..preprocessing._gabor import require_brightness
from ._photograph import MAX_CROP_SIDE, Photograph, map_photographs

FACE_SHAPE = (32, 32)
_LONGEST_BARE_IMAGE = 4  # as a ratio of sides; a longer 2-D array is more likely flat samples
_MIN_TINT = 0.03  # the least difference between the channels' means, as a share of them
_MIN_SIDE = 8  # pixels; with fewer, an axis of up to four entries is not taken for channels
_CROP_DETAIL = 512  # a large file is decoded no smaller than this before it is resized to a crop

Images: TypeAlias = Array | list[Photograph]
"""Grey images of one size, as (n_images, height, width), or any images, not yet read."""


def as_images(
    X: Any, sample_shape: Sequence[int] | None = None, n_labels: int | None = None
) -> Images:
    """One or many paths, files, bytes, PIL images or arrays, as a sequence of images.

    Where an array could be one image or several, the number of their labels decides, if known.
    """
    if is_encoded(X) or isinstance(X, Photograph):
        return _photographs([X])
    if not np.iterable(X):
        raise TypeError(
            f"Images must be arrays, paths, files or PIL images, not {type(X).__name__}"
        )
    kind = getattr(getattr(X, "dtype", np.dtype(object)), "kind", "f")
    if kind not in "biufc" and not hasattr(X, "columns"):
        X = list(X)
        if not _is_one_array(X):
            return _photographs(X)
    return _from_array(X, sample_shape, n_labels)


def as_photographs(images: Images) -> list[Photograph]:
    return images if isinstance(images, list) else _photographs(images)


def as_crops(images: Images, shape: Shape) -> Array:
    """(n_images, *shape): each image whole, whatever its proportions."""
    if not len(images):
        return np.empty((0, *shape), np.uint8)
    if not isinstance(images, list):
        require_brightness(images, range(len(images)))
        return _resized(images, shape)

    def crop(image: Photograph) -> Array:
        return _resized(image.read(_CROP_DETAIL).pixels[None], shape)

    is_large = min(images[0].size) > MAX_CROP_SIDE
    return np.concatenate(map_photographs(crop, images, "Reading images", threads=is_large))


def _photographs(sources: Any) -> list[Photograph]:
    return [
        source if isinstance(source, Photograph) else Photograph(_prepared(source), index)
        for index, source in enumerate(sources)
    ]


def _prepared(source: Any) -> Any:
    """A source that can be read again, and whose channels, if it is an array, come last."""
    if hasattr(source, "read") and not (hasattr(source, "seekable") and source.seekable()):
        return io.BytesIO(source.read())
    if not is_encoded(source) and _has_channels_first(np.shape(source)):
        return np.moveaxis(np.asanyarray(source), 0, -1)
    return source


def _has_channels_last(shape: Shape) -> bool:
    """As opposed to a batch of very narrow grey images."""
    return len(shape) == 3 and shape[2] <= 4 and min(shape[:2]) >= _MIN_SIDE


def _has_channels_first(shape: Shape) -> bool:
    return len(shape) == 3 and shape[0] in (1, 3, 4) and min(shape[1:]) >= _MIN_SIDE


def _is_one_array(items: list) -> bool:
    """Whether these are numbers or rows of pixels, and not images."""
    if not items or any(
        item is None or is_encoded(item) or isinstance(item, Photograph) for item in items
    ):
        return False
    return np.ndim(items[0]) < 2 or _has_channels_last((len(items), *np.shape(items[0])))


def _from_array(X: Any, sample_shape: Sequence[int] | None, n_labels: int | None) -> Images:
    if getattr(X, "shape", ())[:1] == (0,):
        return []
    X = np.asarray(as_array(X))
    if sample_shape is not None:
        shape = check_shape("sample_shape", sample_shape)
        if X.shape[1:] in (shape, (math.prod(shape),)):
            return _from_array(X.reshape(-1, *shape), None, len(X))
    if X.ndim == 2 and (n_labels or 1) > 1:
        raise ValueError(
            f"X of shape {X.shape} is one image, but y has {n_labels} labels. "
            "If its rows are flattened images, set sample_shape to their (height, width)."
        )
    if X.ndim == 2 and _looks_flat(X):
        raise ValueError(
            f"X has shape {X.shape}. If its rows are flattened images, set sample_shape to their "
            "(height, width); if it is one image, pass [X]."
        )
    if X.ndim == 2 or _has_channels_last(X.shape):
        return _photographs([X])
    if _has_channels_first(X.shape) and (n_labels == 1 if n_labels else _are_channels(X)):
        return _photographs([X])
    return X if X.ndim == 3 else _photographs(X)


def _looks_flat(X: Array) -> bool:
    """Whether the rows of a 2-D array are more likely flattened images than those of one image."""
    height, width = X.shape
    if max(X.shape) > _LONGEST_BARE_IMAGE * min(X.shape):
        return True
    if max(X.shape) <= MAX_CROP_SIDE:
        return False
    some, side = np.arange(0, height, height // 16), math.isqrt(width)
    rows = X[some].astype(np.float32)

    def along(lag: int) -> float:
        return np.abs(rows[:, lag:] - rows[:, :-lag]).mean()

    def down(lag: int) -> float:
        return np.abs(rows - X[(some + lag) % height]).mean()

    # A flattened image nearly repeats itself after each of its own rows.
    periods = [k for k in range(max(_MIN_SIDE, side // 2), 2 * side + 1) if width % k == 0]
    if any(along(k) < min(0.7 * along(k // 2), 2 * along(1)) for k in periods):
        return True
    # Or the rows could be square images, and are hardly more like their neighbours than the rest.
    return bool(height != width == side**2 and down(1) > 0.6 * down(height // 2))


def _are_channels(X: Array) -> bool:
    """Whether a 3-D array is the red, green and blue of one image, and not three grey images.

    Channels are equal, or else they differ in brightness and share their finest details.
    """
    if len(X) < 3 or (X[3:] != X.max()).any():
        return False
    planes = X[:3, :: max(1, X.shape[1] // 256)].astype(np.float32)
    means = planes.mean(axis=(1, 2))
    if not np.ptp(means) > _MIN_TINT * means.mean():
        return bool(np.ptp(planes) > 0 and (planes == planes[0]).all())
    details = np.diff(np.diff(planes, axis=1), axis=2).reshape(3, -1)
    with np.errstate(invalid="ignore", divide="ignore"):
        agreement = np.corrcoef(details).min()
    # Tiny crops of one pose under several lights, as in CMU PIE, reach 0.94.
    return bool(agreement > (0.95 if X.shape[1:] == FACE_SHAPE else 0.75))


def _resized(images: Array, shape: Shape) -> Array:
    if images.shape[1:] == shape:
        return as_blocks(images).load()
    return Resize(shape).transform(images)
