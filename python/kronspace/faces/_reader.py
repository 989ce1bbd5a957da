"""From images to the crops that a gallery keeps and matches: found and aligned, or just resized."""

import warnings
from typing import ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from .._utils.fields import Fields
from .._utils.text import listed
from .._utils.types import Array
from ..classification import Gallery
from ..preprocessing._gabor import is_blank
from ._alignment import Framing
from ._embedding import FaceEmbedding, compact
from ._photograph import (
    FRAMING,
    MAX_CROP_SIDE,
    PHOTOGRAPH_RECIPE,
    Box,
    Face,
    Photograph,
    Search,
    find_faces,
    report_faceless,
)
from ._reading import FACE_SHAPE, Images, as_crops, as_photographs
from ._subjects import find_subjects
from ._yunet import MissingDetectorError

_MAX_TO_DECIDE = 40  # images that `detect="auto"` looks at
_MIN_WITH_FACES = 1 / 4  # of those; the detector sees a face in some pictures of other things too


class FaceReader(BaseEstimator):
    """How a recogniser turns images into crops. Its parameters are the recipe.

    Parameters
    ----------
    detect : bool
        Whether faces are found and aligned, or else images are resized whole.
    shape : (height, width)
        Of the crops, in pixels.
    face_width : float
        How much of a face's width an aligned crop spans.
    min_face_share : float
        Without `detect`, a large image is refused as a scene if it shows a face that covers less
        of it than this. Faces cover about 0.6 of ORL's pictures, and 0.2 of LFW's.
    needs_detector : bool
        Whether a large image is also refused if there is no detector to check it with.
    """

    _stored: ClassVar[Fields] = {}

    def __init__(
        self,
        detect: bool = False,
        shape: tuple[int, int] = FACE_SHAPE,
        face_width: float = FRAMING.width,
        min_face_share: float = 1 / 3,
        needs_detector: bool = True,
    ) -> None:
        self.detect = detect
        self.shape = shape
        self.face_width = face_width
        self.min_face_share = min_face_share
        self.needs_detector = needs_detector

    @classmethod
    def for_training(cls, images: Images, detect: bool | str) -> Self:
        """The reader that `Recognizer(detect=detect)` settles on for these training images."""
        if detect == "auto":
            detect = shows_photographs(images)
        return cls(True, FRAMING.shape) if detect else cls()

    def trusting(self) -> Self:
        """This reader, but one that takes no image for a scene."""
        return type(self)(self.detect, self.shape, self.face_width, 0.0)

    def embedding(self) -> FaceEmbedding:
        """The embedding that suits this reader's crops."""
        return FaceEmbedding(**PHOTOGRAPH_RECIPE) if self.detect else FaceEmbedding()

    def largest(self, images: Images) -> tuple[Array, list[Box | None]]:
        """Each image's crop and box. Where a photograph shows no face, the crop is black."""
        if not self.detect:
            crops = as_crops(images, self.shape)
            self._refuse_scenes(images)
            return crops, [None] * len(images)
        found = self._find(images, Search.LARGEST)
        return self._unpacked([faces[0] if faces else None for faces in found])

    def every(self, images: Images) -> tuple[Array, list[Box | None]]:
        """The crop and the box of each face in one photograph."""
        if not self.detect:
            raise ValueError(
                "This is a model of cropped faces, which finds none in a photograph: "
                "train it on photographs, or with detect=True"
            )
        if len(images) != 1:
            raise ValueError(f"identify_all takes one photograph, not {len(images)}")
        return self._unpacked([*self._find(images, Search.ALL)[0]])

    def strangers(self, images: Images) -> Array:
        """The crops to calibrate with."""
        crops, _ = self.largest(images)
        return compact(crops[self._informative(crops, images)])

    def subjects(self, images: Images, labels: Array, gallery: Gallery) -> tuple[Array, Array]:
        """The crops for a gallery to learn from, and their labels."""
        if self.detect:
            known = set(getattr(gallery, "classes_", np.empty(0)).tolist()) & set(labels.tolist())
            earlier = {name: gallery.samples_of(name) for name in known}
            faces = find_subjects(as_photographs(images), labels, self._framing, earlier)
            crops, _ = self._unpacked(faces)
        else:
            crops, _ = self.largest(images)
        kept = self._informative(crops, images)
        if lost := set(labels.tolist()) - set(labels[kept].tolist()):
            names = listed(sorted(map(repr, lost)))
            fault = "shows no face" if self.detect else "is blank"
            warnings.warn(f"Every image of {names} {fault}, so none is enrolled", stacklevel=3)
        return compact(crops)[kept], labels[kept]

    @property
    def _framing(self) -> Framing:
        return Framing(self.shape, self.face_width)

    def _find(self, images: Images, search: Search) -> list[list[Face]]:
        return find_faces(as_photographs(images), search, self._framing)

    def _unpacked(self, faces: list[Face | None]) -> tuple[Array, list[Box | None]]:
        crops = np.zeros((len(faces), *self.shape), np.uint8)
        for crop, face in zip(crops, faces, strict=True):
            crop[:] = face.crop if face else 0
        return crops, [face.box if face else None for face in faces]

    def _informative(self, crops: Array, images: Images) -> Array:
        """Which crops to learn from. A blank one is like no face, and would spoil a mean."""
        if not len(crops):
            raise ValueError("There are no images")
        kept = ~is_blank(crops)
        if self.detect:
            report_faceless(as_photographs(images), kept)
        if not kept.any():
            raise ValueError("Every image is blank: all its pixels are equal")
        return kept

    def _refuse_scenes(self, images: Images) -> None:
        large = _large(images) if self.min_face_share else []
        try:
            found = find_faces(large, Search.LARGEST)
        except MissingDetectorError as error:
            if self.needs_detector:
                raise
            warnings.warn(
                "Large images are taken for cropped faces. To have scenes refused, "
                f"{error.args[0]}; or pass detect=False (--cropped on the command line).",
                stacklevel=4,
            )
            return
        for image, faces in zip(large, found, strict=True):
            share = faces[0].box[2] * faces[0].box[3] / np.prod(image.size) if faces else 1
            if share < self.min_face_share:
                raise ValueError(
                    f"{image} is a whole scene, of which the face covers {share:.0%}, but this is "
                    "a model of cropped faces and would match the background. Train it on "
                    "photographs, or with detect=True; or take the image as it is, with "
                    "detect=False (--cropped on the command line)."
                )


def shows_photographs(images: Images) -> bool:
    """Whether a good share of these images are large and show faces. It looks at some only."""
    step = max(1, -(-len(images) // _MAX_TO_DECIDE))
    some = images[::step]
    if not (large := _large(some)):
        return False
    if sum(map(bool, find_faces(large, Search.SUBJECTS))) >= _MIN_WITH_FACES * len(some):
        return True
    if 2 * len(large) > len(some):
        warnings.warn(
            "Few or none of the images show a face, so they are learned whole, background and all. "
            "If that is meant, pass detect=False (--cropped on the command line).",
            stacklevel=4,
        )
    return False


def _large(images: Images) -> list[Photograph]:
    if not isinstance(images, list) and min(images.shape[1:]) <= MAX_CROP_SIDE:
        return []
    return [image for image in as_photographs(images) if min(image.size) > MAX_CROP_SIDE]
