"""Turn any picture into an upright grey array."""

import os
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 80_000_000
"""The most pixels that an image may have."""

ImageSource: TypeAlias = str | os.PathLike[str] | IO[bytes] | Image.Image | ArrayLike

_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "JPEG2000")
_LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R 601, as in Pillow


def read_image(source: ImageSource, *, name: str | None = None) -> np.ndarray:
    """Read one picture, upright and grey.

    Parameters
    ----------
    source : path, binary file, PIL image or array
        An array is `(height, width)`, or `(height, width, channels)` with RGB or RGBA channels.
    name : str, optional
        What errors call the picture; by default its path.

    Returns
    -------
    ndarray of shape (height, width)
        Files and PIL images give uint8, or float32 on the same scale of 0 to 255 if they have
        16 bits. Arrays and floating-point files keep their scale.

    Raises
    ------
    ValueError
        If the picture is cut off, damaged or larger than `MAX_PIXELS`.
    """
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            return _decode(file, name or os.fspath(source))
    if isinstance(source, Image.Image):
        return _decode(source, name or getattr(source, "filename", "") or "the image")
    if hasattr(source, "read"):
        return _decode(source, name or str(getattr(source, "name", "the image")))
    return _grey_array(np.asarray(source), name or "the image")


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample a grey image to `(height, width)`; uint8 stays uint8, and the rest gives float32."""
    if image.dtype != np.uint8:
        image = image.astype(np.float32, copy=False)
    if image.shape == size:
        return image
    return np.array(Image.fromarray(image).resize(size[::-1], Image.Resampling.BILINEAR))


def _decode(source: Any, name: str) -> np.ndarray:
    try:
        image = source if isinstance(source, Image.Image) else Image.open(source, formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
        return _grey(ImageOps.exif_transpose(image) if is_turned else image)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise ValueError(
            f"{name} has more than the limit of {MAX_PIXELS:,} pixels: crop or shrink it"
        ) from None
    except UnidentifiedImageError:
        raise ValueError(
            f"{name} is empty, damaged or in none of the formats {', '.join(_FORMATS)}"
        ) from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise a dozen types
        raise ValueError(f"{name} is cut off or damaged: {error}") from error


def _grey(image: Image.Image) -> np.ndarray:
    if image.mode == "F":
        return np.array(image)
    if image.mode.startswith("I"):
        return np.asarray(image, dtype=np.float32) / np.float32(257)
    if image.mode == "LAB":
        return np.array(image.getchannel("L"))
    if not image.has_transparency_data:
        return np.array(image if image.mode == "L" else image.convert("L"))
    grey, alpha = image.convert("RGBA").convert("LA").split()
    if (
        len(set(alpha.getextrema())) > 1
    ):  # a cut-out: what lies under its clear pixels is no part of it
        grey = Image.composite(grey, Image.new("L", grey.size, 255), alpha)
    return np.array(grey)


def _grey_array(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"{name} must be a path, a PIL image or an array of real numbers, not of {array.dtype}"
        )
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise ValueError(
            f"{name} has shape {array.shape}, "
            "but an image is (height, width) or (height, width, 3 or 4)"
        )
    if array.ndim == 2:
        return array
    if array.shape[2] > 1 and array.dtype == np.uint8:
        return _grey(Image.fromarray(array))
    return array[..., :3] @ _LUMA if array.shape[2] > 2 else array[..., 0]
