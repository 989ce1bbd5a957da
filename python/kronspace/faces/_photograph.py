"""One picture that is read when it is needed, and the aligned faces in it."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._utils.text import counted, listed
from .._utils.types import Array
from ..images import Reduced, image_name, image_size, map_images, read_reduced
from ..preprocessing._gabor import require_brightness
from ._alignment import Framing, aligned, similarity
from ._detection import Detection, detect_faces
from ._yunet import require_detector

MAX_CROP_SIDE = 128
"""An image whose shorter side is no longer than this is taken for a cropped face."""

FRAMING = Framing((64, 48), 0.9)
"""The recogniser's crop: from cheek to cheek, which leaves out the background."""

PHOTOGRAPH_RECIPE: dict[str, Any] = {
    "gabor": {
        "frequencies": (2.0, 1.3, 0.85, 0.55, 0.35),
        "sigma": 3.4,
        "offset": 1.0,
        "slope": 1.5,
        "damping": 0.3,
        "border": "edge",
    },
    "ranks": (16, 12, 20),
    "mirror": True,
}
"""The `FaceEmbedding` of aligned faces, as chosen on half of 79 people of LFW."""

_READ_SIDE = 960  # pixels to which the longer side is shrunk; twice that to find all faces
_MIN_USEFUL_WIDTH = 24  # pixels; a narrower face can hardly be recognised
_MIN_SUBJECT_SHARE = 1 / 40  # of a picture's longer side; narrower faces are bystanders
_MAX_LISTED = 100  # files in one message


Box: TypeAlias = tuple[int, int, int, int]
"""(left, top, width, height), in the pixels of the upright photograph."""


class Search(Enum):
    """Which faces are wanted. The search is the quicker, the fewer they are."""

    LARGEST = 0
    SUBJECTS = 1
    ALL = 2


class Face(NamedTuple):
    """Where a face is, and its aligned crop."""

    box: Box
    landmarks: Array
    crop: Array


@dataclass(eq=False)
class Photograph:
    """A picture that keeps the faces found in it, and none of its other pixels.

    Attributes
    ----------
    source : path, file, bytes, PIL image or array
    index : int
        Its place among the images given, by which messages call it if it has no name.
    """

    source: Any
    index: int = 0
    _size: tuple[int, int] | None = field(default=None, repr=False)
    _found: dict[tuple[Search, Framing], list[Face]] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return image_name(self.source) or f"Image {self.index}"

    @property
    def size(self) -> tuple[int, int]:
        """Its two sides, in either order."""
        if self._size is None:
            self._size = image_size(self.source, name=str(self))
        return self._size

    def read(self, longer_side: int) -> Reduced:
        """The grey pixels, shrunk to no less than this."""
        reduced = read_reduced(self.source, longer_side, name=str(self))
        self._size = reduced.full_size
        require_brightness(reduced.pixels[None], [image_name(self.source) or self.index])
        return reduced

    def faces(self, search: Search, framing: Framing = FRAMING) -> list[Face]:
        """The faces, the largest first. If one is small, the picture is read again, larger."""
        if (search, framing) not in self._found:
            picture, scale, found = self._detect(search, _READ_SIDE * (1 + (search is Search.ALL)))
            detail = min((_detail(face.landmarks, framing) for face in found), default=1)
            if scale > 1 > detail:
                picture, scale, found = self._detect(search, math.ceil(max(picture.shape) / detail))
            self._found[search, framing] = [
                Face(
                    _box(face, scale),
                    face.landmarks * scale,
                    aligned(picture, face.landmarks, framing, bend=True),
                )
                for face in found
            ]
        return self._found[search, framing]

    def crop(self, face: Face, framing: Framing) -> Array:
        """One of its faces in another framing, for which the picture is read again."""
        if face.crop.shape == framing.shape:
            return face.crop
        side = math.ceil(max(self.size) / _detail(face.landmarks, framing))
        picture, scale = self._bytes(side)
        return aligned(picture, face.landmarks / scale, framing, bend=True)

    def _bytes(self, longer_side: int) -> tuple[Array, int]:
        """The picture as uint8, and the factor by which it is shrunk."""
        picture, _, scale = self.read(longer_side)
        if picture.dtype != np.uint8:
            picture = np.rint(picture / (picture.max() or 1) * 255).astype(np.uint8)
        return np.ascontiguousarray(picture), scale

    def _detect(self, search: Search, longer_side: int) -> tuple[Array, int, list[Detection]]:
        picture, scale = self._bytes(longer_side)
        min_width = {
            Search.LARGEST: math.inf,
            Search.SUBJECTS: max(
                _MIN_USEFUL_WIDTH / scale, _MIN_SUBJECT_SHARE * max(picture.shape)
            ),
            Search.ALL: 0,
        }[search]
        found = detect_faces(picture, min_width)
        return picture, scale, found[:1] if search is Search.LARGEST else found


def _detail(landmarks: Array, framing: Framing) -> float:
    """How many of a picture's pixels lie along one of the crop's."""
    return abs(similarity(landmarks)[0]) * framing.spacing


def _box(face: Detection, scale: int) -> Box:
    first, last = np.round(face.corners * scale)
    return int(first.real), int(first.imag), int((last - first).real), int((last - first).imag)


def find_faces(
    photographs: Sequence[Photograph], search: Search, framing: Framing = FRAMING
) -> list[list[Face]]:
    """Each photograph's faces, sought on all cores."""
    if len(photographs):
        require_detector()  # once, and not in each thread
    return map_photographs(lambda each: each.faces(search, framing), photographs, "Finding faces")


def map_photographs(
    function: Callable[[Photograph], Any],
    photographs: Sequence[Photograph],
    description: str,
    *,
    threads: bool = True,
) -> list[Any]:
    """As `map_images`, but once for a source that is given twice: threads cannot share a file."""
    distinct = {id(each.source): each for each in photographs}
    results = map_images(function, [*distinct.values()], description, threads=threads)
    by_key = dict(zip(distinct, results, strict=True))
    return [by_key[id(each.source)] for each in photographs]


def report_faceless(photographs: Sequence[Photograph], found: Array) -> None:
    """Warn of the photographs in which no face was `found`, or raise an error if that is all."""
    if not len(photographs):
        raise ValueError("There are no images")
    names = listed(compress(photographs, ~found), _MAX_LISTED)
    if not found.any():
        raise ValueError(f"No face was found in any of the photographs: {names}")
    if not found.all():
        left_out = counted(int((~found).sum()), "photograph")
        warnings.warn(f"Left out {left_out} in which no face was found: {names}", stacklevel=3)
