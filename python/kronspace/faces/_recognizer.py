"""Images in, names out: the recogniser reads faces, and hands them to a gallery."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import model_files
from .._engine.validation import check_choice
from .._utils.fields import INPUT_FIELDS, Fields, of
from .._utils.types import Array
from ..classification import Gallery, Match
from ..classification._gallery import labels_for
from ..classification._scoring import accuracy
from ._photograph import Box
from ._reader import FaceReader
from ._reading import Images, as_images


class Recognizer(ClassifierMixin, BaseEstimator):
    """Name the people in photographs, or in cropped pictures of faces. It is no access control.

    Faces in photographs are found and aligned; cropped faces are resized to 32×32. The crops pass
    through `Gabor` and `MPCA` into a `Gallery`, which keeps them and learns again from them as
    people come and go. Training adds shifted copies, and treats a face and its mirror image alike
    unless cropped training images speak against that.

    Every method takes one image or many: arrays, paths, open files, their bytes or PIL images, of
    any sizes, grey or colour, on any scale where 0 is black.

    Parameters
    ----------
    false_accept_rate : float
        The share of strangers' images that may get a name. It can be changed after `fit`.
    detect : "auto" or bool
        True finds and aligns the faces, which needs the extra `photos`. False takes every image
        for a crop. With "auto", `fit` makes a model of photographs if the images have over 128
        pixels on their shorter side and show faces, and else a model of crops that refuses scenes.
    sample_shape : tuple or None
        How to fold flat rows into images, in C order.

    Attributes
    ----------
    detect_ : bool
        Whether this is a model of photographs, and not of crops.
    gallery_ : Gallery
        The people, their crops and all that was learned from them.
    classes_ : ndarray of shape (n_people,)
        The names, sorted.
    counts_ : ndarray of shape (n_people,)
        How many distinct images each person has.
    threshold_ : float
        The score above which a match is accepted, for the present rate and people.
    mirror_ : bool
        Whether mirror images are treated alike.
    gabor_, mpca_, whiten_ : estimators
        The steps.
    sums_, templates_, center_, stranger_scores_, n_calibrated_
        As in `Gallery`.

    References
    ----------
    Wu, Peng and Yu, "YuNet: a tiny millisecond-level face detector", *Machine Intelligence
    Research* 20, 2023, describe the detector.
    """

    _stored: ClassVar[Fields] = {"gallery_": of(Gallery), "reader_": of(FaceReader), **INPUT_FIELDS}
    _personal: ClassVar[bool] = True

    def __init__(
        self,
        false_accept_rate: float = 0.05,
        *,
        detect: bool | str = "auto",
        sample_shape: Sequence[int] | None = None,
    ) -> None:
        self.false_accept_rate = false_accept_rate
        self.detect = detect
        self.sample_shape = sample_shape

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.positive_only = True
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the people named by `y` from the images `X`, and calibrate the threshold.

        Where a photograph shows several faces, the one that is most like the person's other
        photographs is taken, or else the largest. Warns of photographs that show no face, which
        are left out, and if there are fewer than 10 people, which is too few to calibrate.
        """
        check_choice("detect", self.detect, "auto", True, False)
        fresh = type(self)(**self.get_params())  # a fit that fails changes nothing
        if hasattr(X, "columns"):
            validate_data(fresh, X, skip_check_array=True)
        images, labels = fresh._labelled(X, y)
        fresh.reader_ = FaceReader.for_training(images, self.detect)
        gallery = Gallery(self.false_accept_rate, embedding=fresh.reader_.embedding())
        fresh.gallery_ = gallery.fit(*fresh._reader().subjects(images, labels, gallery))
        for name in INPUT_FIELDS:
            self.__dict__.pop(name, None)
        self.__dict__.update(vars(fresh))
        return self

    def identify(self, images: Any, runners_up: int = 0) -> list[Match]:
        """One `Match` for each image's largest face, with up to `runners_up` further candidates.

        For a photograph that shows no face, `label`, `nearest` and `box` are None.
        """
        crops, boxes = self._reader().largest(self._images(images))
        matches = self._gallery().identify(crops, runners_up)
        return _placed(matches, boxes) if self.detect_ else matches

    def identify_all(self, photo: Any, runners_up: int = 0) -> list[Match]:
        """A `Match` for every face in one photograph, the largest first.

        Raises
        ------
        ValueError
            If this is a model of crops, which finds no faces.
        """
        crops, boxes = self._reader().every(self._images(photo))
        return _placed(self._gallery().identify(crops, runners_up), boxes)

    def verify(self, images: Any, name: Any) -> Array:
        """For each image, whether `identify` gives it this name, which must be known."""
        return self._gallery().verify(self._faces(images), name)

    def predict(self, X: Any) -> Array:
        """The nearest known person for each image. Unlike `identify`, it names strangers too.

        A photograph that shows no face gives None, in an array of objects.
        """
        return self._nearest(self._images(X))

    def decision_function(self, X: Any) -> Array:
        """Each image's similarity to each of `classes_`; for two, the second less the first."""
        return self._gallery().decision_function(self._faces(X))

    def transform(self, images: Any) -> Array:
        """Unit vectors, `(n_images, n_features)`, whose dot products are similarities.

        They serve to compare or cluster people who are not enrolled. A blank image, or a photograph
        without a face, gives zeros. Vectors made before and after a change of the model cannot
        be compared.
        """
        return self._gallery().transform(self._faces(images))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of images that `predict` names rightly."""
        images, labels = self._labelled(X, y)
        return accuracy(self._nearest(images), labels, sample_weight)

    def enroll(self, X: Any, y: Any, *, force: bool = False) -> Self:
        """Add images, with one name `y` for all or one each. A known name is added to.

        An image that the person already has is passed over. Warns if a new name looks like a known
        person.

        Raises
        ------
        ValueError
            If images clearly show someone other than the person named, unless `force` is true.
        """
        gallery = self._gallery()
        gallery.enroll(*self._reader().subjects(*self._labelled(X, y), gallery), force=force)
        return self

    def forget(self, name: Any) -> Self:
        """Erase a person's name, crops and template, and learn again without them."""
        self._gallery().forget(name)
        return self

    def calibrate(self, strangers: Any) -> Self:
        """Set the threshold from images of people who are not enrolled, the more the better.

        Their crops are kept. Images that clearly show a known person are left out, with a warning.
        """
        self._gallery().calibrate(self._reader().strangers(self._images(strangers)))
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, as `kronspace.save` does."""
        check_is_fitted(self)
        model_files.save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model file, which must hold a `Recognizer`."""
        return cls._checked(model_files.load(path), path)

    @classmethod
    def _checked(cls, model: Any, path: str | os.PathLike[str]) -> Self:
        if not isinstance(model, cls):
            raise ValueError(f"{path} holds a {type(model).__name__}, not a Recognizer")
        return model

    detect_ = property(lambda self: self._reader().detect)
    classes_ = property(lambda self: self._gallery().classes_)
    counts_ = property(lambda self: self._gallery().counts_)
    threshold_ = property(lambda self: self._gallery().threshold_)
    mirror_ = property(lambda self: self._gallery().embedding_.mirror_)
    gabor_ = property(lambda self: self._gallery().embedding_.gabor_)
    mpca_ = property(lambda self: self._gallery().embedding_.mpca_)
    whiten_ = property(lambda self: self._gallery().whiten_)
    sums_ = property(lambda self: self._gallery().sums_)
    templates_ = property(lambda self: self._gallery().templates_)
    center_ = property(lambda self: self._gallery().center_)
    stranger_scores_ = property(lambda self: self._gallery().stranger_scores_)
    n_calibrated_ = property(lambda self: self._gallery().n_calibrated_)

    def _gallery(self) -> Gallery:
        """The fitted gallery, at the present false-accept rate."""
        if "gallery_" not in vars(self):
            check_is_fitted(self)
        self.gallery_.false_accept_rate = self.false_accept_rate
        return self.gallery_

    def _reader(self) -> FaceReader:
        """The fitted reader. With `detect=False`, even after `fit`, it refuses no scene."""
        if "reader_" not in vars(self):
            check_is_fitted(self)
        return self.reader_ if self.detect else self.reader_.trusting()

    def _images(self, X: Any, n_labels: int | None = None) -> Images:
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            validate_data(self, X, skip_check_array=True, reset=False)
        return as_images(X, self.sample_shape, n_labels)

    def _faces(self, images: Any) -> Array:
        return self._reader().largest(self._images(images))[0]

    def _nearest(self, images: Images) -> Array:
        crops, boxes = self._reader().largest(images)
        names = self._gallery().predict(crops)
        if self.detect_ and None in boxes:
            return np.where([box is None for box in boxes], np.array(None), names.astype(object))
        return names

    def _labelled(self, X: Any, y: Any) -> tuple[Images, Array]:
        images = self._images(X, None if y is None or np.isscalar(y) else len(np.asarray(y)))
        return images, labels_for(y, len(images))


def _placed(matches: list[Match], boxes: Sequence[Box | None]) -> list[Match]:
    return [
        replace(match, box=box) if box else Match(None, None, 0.0, 0.0)
        for match, box in zip(matches, boxes, strict=True)
    ]
