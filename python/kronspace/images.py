"""Turn any picture into an upright array, grey or in colour."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image, UnidentifiedImageError

from . import _core
from ._utils.progress import stage

MAX_PIXELS = 80_000_000
"""The most pixels that an image may have."""

_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "JPEG2000", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R 601, as in Pillow
_DRAFT_MARGIN = 1.5  # a JPEG is decoded this much larger than needed, so that it does not alias
_TURNS = {  # what undoes each EXIF orientation; those from 5 up exchange the sides
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class ImageFile:
    """A picture on disk or in an archive, which is not read until it is needed.

    Attributes
    ----------
    name : str
        Its path, for messages.
    open : callable
        Gives a new binary file at each call.
    """

    name: str
    open: Callable[[], IO[bytes]] = field(repr=False)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def on_disk(cls, path: str | os.PathLike[str]) -> "ImageFile":
        """The picture at this path."""
        return cls(os.fspath(path), partial(_open_binary, Path(path)))


ImageSource: TypeAlias = (
    str | os.PathLike[str] | bytes | IO[bytes] | ImageFile | Image.Image | ArrayLike
)


class Reduced(NamedTuple):
    """A picture that was shrunk as it was read.

    Attributes
    ----------
    pixels : ndarray of shape (height, width), or (height, width, 3) in colour
    full_size : (height, width)
        The size of the original, upright.
    scale : int
        How many of the original's pixels lie along the side of one of these.
    """

    pixels: np.ndarray
    full_size: tuple[int, int]
    scale: int


def is_encoded(source: object) -> bool:
    """Whether this is a path, a file, its bytes or a PIL image, and not an array of pixels."""
    kinds = str | os.PathLike | bytes | bytearray | ImageFile | Image.Image
    return isinstance(source, kinds) or hasattr(source, "read")


def read_image(
    source: ImageSource,
    *,
    name: str | None = None,
    color: bool = False,
    size: tuple[int, int] | None = None,
    pages: bool = False,
) -> np.ndarray:
    """Read one picture, upright.

    Parameters
    ----------
    source : path, binary file, bytes, ImageFile, PIL image or array
        An array is `(height, width)`, or `(height, width, channels)` with RGB or RGBA channels.
    name : str, optional
        What errors call the picture; by default its path.
    color : bool
        Give red, green and blue along a last axis, instead of grey.
    size : (height, width), optional
        Resize the picture. A large JPEG is shrunk as it is decoded, which is much faster.
    pages : bool
        Stack the equal pages of a TIFF along a third axis, instead of taking the first.

    Returns
    -------
    ndarray of shape (height, width), or (height, width, 3) in colour
        Files and PIL images give uint8, or float32 on the same scale of 0 to 255 if they have
        more than 8 bits. Arrays and floating-point files keep their scale.

    Raises
    ------
    ValueError
        If the picture is cut off, damaged or larger than `MAX_PIXELS`.
    """
    if not is_encoded(source):
        pixels = _from_array(source, name or "the image", color)
        return resize(pixels, size) if size else pixels
    with _opened(source, name) as image:
        box = None
        if size and image is not source:
            side = round(_DRAFT_MARGIN * max(size))
            _, box = image.draft(None if color else "L", (side, side)) or (None, None)
        planes = []
        for _ in _equal_pages(image) if pages and image.format == "TIFF" else [image]:
            page, orientation = _plain(image, color), _orientation(image)
            if size:
                stored = size if orientation >= 5 else size[::-1]
                page = page.resize(stored, Image.Resampling.BILINEAR, box)
            planes.append(_upright(page, orientation, color))
        return planes[0] if len(planes) == 1 else np.stack(planes, axis=2)


def read_reduced(
    source: ImageSource, longer_side: int, *, name: str | None = None, color: bool = False
) -> Reduced:
    """Read a photograph upright, shrunk by a whole factor, which is fastest.

    Parameters
    ----------
    source, name, color
        As for `read_image`. An array is not shrunk.
    longer_side : int
        The longer side is not shrunk below this many pixels.

    Returns
    -------
    Reduced
    """
    if not is_encoded(source):
        pixels = read_image(source, name=name, color=color)
        return Reduced(pixels, pixels.shape[:2], 1)
    with _opened(source, name) as image:
        width, height = image.size
        most, scale = max(1, max(width, height) // longer_side), 1
        least = max(1, width // most), max(1, height // most)
        if image is not source and (drafted := image.draft(None, least)):
            scale = round(width / drafted[1][2])
        plain, orientation = _plain(image, color), _orientation(image)
        if (rest := most // scale) > 1:
            plain, scale = plain.reduce(rest), scale * rest
        full_size = (width, height) if orientation >= 5 else (height, width)
        return Reduced(_upright(plain, orientation, color), full_size, scale)


def map_images(
    function: Callable[[Any], _Result], items: Sequence[Any], description: str = "Reading images"
) -> Iterator[_Result]:
    """Call a function on each picture, on all cores, with a bar under `show_progress`.

    Returns
    -------
    iterator
        The results, in order. The first error stops the rest.
    """
    n_threads = min(_core.max_threads(), len(items))
    with ExitStack() as stack:
        advance = stack.enter_context(stage(description, len(items)))
        results: Iterator[_Result] = map(function, items)
        if n_threads > 1:
            pool = ThreadPoolExecutor(n_threads)
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(function, items)
        for result in results:
            yield result
            advance()


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resample the first two axes to `(height, width)`.

    Returns
    -------
    ndarray of shape (height, width, ...)
        uint8 stays uint8, and the rest gives float32.
    """
    if image.dtype != np.uint8:
        image = image.astype(np.float32, copy=False)
    if image.shape[:2] == size:
        return image
    if image.ndim > 2:
        return np.stack([resize(plane, size) for plane in np.moveaxis(image, -1, 0)], axis=-1)
    return np.array(Image.fromarray(image).resize(size[::-1], Image.Resampling.BILINEAR))


def _open_binary(path: Path) -> IO[bytes]:
    return path.open("rb")


@contextmanager
def _opened(source: Any, name: str | None) -> Iterator[Image.Image]:
    """The picture, not yet decoded. Whatever goes wrong in decoding it names the file."""
    if isinstance(source, str | os.PathLike):
        source = ImageFile.on_disk(source)
    name = name or str(
        getattr(source, "name", "") or getattr(source, "filename", "") or "the image"
    )
    with ExitStack() as stack:
        if isinstance(source, ImageFile):
            source = stack.enter_context(source.open())
        elif isinstance(source, bytes | bytearray):
            source = io.BytesIO(source)
        try:
            image = source if isinstance(source, Image.Image) else _open(source)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise ValueError(
                f"{name} has more than the limit of {MAX_PIXELS:,} pixels: crop or shrink it"
            ) from None
        except UnidentifiedImageError:
            raise ValueError(
                f"{name} is empty, damaged or in none of the formats {', '.join(_FORMATS)}, HEIC"
            ) from None
        except ImportError as error:
            raise ValueError(
                f'{name} is a HEIC picture, which needs pip install "kronspace[photos]"'
            ) from error
        except MemoryError:
            raise
        except Exception as error:  # Pillow's decoders raise a dozen types
            raise ValueError(f"{name} is cut off or damaged: {error}") from error


def _open(file: IO[bytes]) -> Image.Image:
    if not (hasattr(file, "seekable") and file.seekable()):
        file = io.BytesIO(file.read())
    file.seek(8)
    if file.read(4) not in _HEIF_BRANDS:
        return Image.open(file, formats=_FORMATS)
    import pillow_heif

    pillow_heif.register_heif_opener()
    return Image.open(file, formats=["HEIF", "AVIF"])


def _equal_pages(image: Any) -> Iterator[None]:
    """Turns to each page of a TIFF that has the size of the first, and so is no thumbnail."""
    size = image.size
    for page in range(image.n_frames):
        image.seek(page)
        if image.size == size:
            yield


def _plain(image: Image.Image, color: bool) -> Image.Image:
    """Decoded, with 8 bits of grey or RGB, or with grey in floating point."""
    image.load()
    if image.mode.startswith("I"):
        tags = getattr(image, "tag_v2", {})
        white = 2 ** min(16, *tags.get(ExifTags.Base.BitsPerSample, [16])) - 1
        levels = np.asarray(image, dtype=np.float32)
        if tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # zero is white
            levels = white - levels
        return Image.fromarray(levels / np.float32(white / 255))
    if image.mode == "LAB" and not color:
        return image.getchannel("L")
    mode = "RGB" if color else "L"
    if image.mode != "F" and image.has_transparency_data:
        image = image.convert("RGBA")
        if len(set((alpha := image.getchannel("A")).getextrema())) > 1:
            # A cut-out: what lies under its clear pixels is no part of it.
            return Image.composite(image.convert(mode), Image.new(mode, image.size, "white"), alpha)
    return image if image.mode in (mode, "F") else image.convert(mode)


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation of a decoded picture; 1 if its EXIF is unreadable."""
    try:
        orientation = int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Pillow's parser raises several types, too
        return 1
    return orientation if orientation in _TURNS else 1


def _upright(image: Image.Image, orientation: int, color: bool) -> np.ndarray:
    pixels = np.array(image.transpose(_TURNS[orientation]) if orientation > 1 else image)
    return np.dstack([pixels] * 3) if color and pixels.ndim == 2 else pixels


def _from_array(source: Any, name: str, color: bool) -> np.ndarray:
    if np.ma.is_masked(source):
        raise ValueError(f"{name} has masked values; fill them first")
    array = np.asarray(source)
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"{name} must be a path, a PIL image or an array of real numbers, not "
            + (f"an array of {array.dtype}" if array.ndim else type(source).__name__)
        )
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise ValueError(
            f"{name} has shape {array.shape}, "
            "but an image is (height, width) or (height, width, 3 or 4)"
        )
    channels = np.atleast_3d(array)
    if channels.shape[2] > 1 and array.dtype == np.uint8:
        return np.array(_plain(Image.fromarray(array), color))
    if channels.shape[2] > 2:
        return channels[..., :3] if color else channels[..., :3] @ _LUMA
    return channels[..., [0, 0, 0]] if color else channels[..., 0]
