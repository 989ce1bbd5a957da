"""Images in, names out: the recogniser reads faces, and hands them to a gallery."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted

from .. import model_files
from .._utils.fields import Fields, of
from .._utils.text import listed
from .._utils.types import Array
from ..classification import Gallery, Match
from ..classification._gallery import labels_for
from ..preprocessing._gabor import is_blank
from ._embedding import FaceEmbedding, compact
from ._reading import as_faces


class Recognizer(ClassifierMixin, BaseEstimator):
    """Name the people in cropped, roughly aligned pictures of faces. It is no access control.

    Images are resized to 32×32, and pass through `Gabor` and `MPCA` into a `Gallery`, which keeps
    these crops and learns again from them as people come and go. Training adds shifted copies, and
    treats a face and its mirror image alike unless the training data speaks against that.

    Every method takes one image or many: arrays, paths, open files or PIL images, of any sizes,
    grey or colour, on any scale where 0 is black.

    Parameters
    ----------
    false_accept_rate : float
        The share of strangers' images that may get a name. It can be changed after `fit`.
    sample_shape : tuple or None
        How to fold flat rows into images, in C order.

    Attributes
    ----------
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
    """

    _stored: ClassVar[Fields] = {"gallery_": of(Gallery)}
    _personal: ClassVar[bool] = True

    def __init__(
        self, false_accept_rate: float = 0.05, *, sample_shape: Sequence[int] | None = None
    ) -> None:
        self.false_accept_rate = false_accept_rate
        self.sample_shape = sample_shape

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.positive_only = True
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the people named by `y` from the images `X`, and calibrate the threshold.

        Warns if there are fewer than 10 people, which is too few to calibrate.
        """
        gallery = Gallery(self.false_accept_rate, embedding=FaceEmbedding())
        self.gallery_ = gallery.fit(*self._labelled(X, y))
        return self

    def identify(self, images: Any, runners_up: int = 0) -> list[Match]:
        """One `Match` for each image, with up to `runners_up` further candidates."""
        return self._gallery().identify(self._faces(images), runners_up)

    def verify(self, images: Any, name: Any) -> Array:
        """For each image, whether `identify` gives it this name, which must be known."""
        return self._gallery().verify(self._faces(images), name)

    def predict(self, X: Any) -> Array:
        """The nearest known person for each image. Unlike `identify`, it names strangers too."""
        return self._gallery().predict(self._faces(X))

    def decision_function(self, X: Any) -> Array:
        """Each image's similarity to each of `classes_`; for two, the second less the first."""
        return self._gallery().decision_function(self._faces(X))

    def transform(self, images: Any) -> Array:
        """Unit vectors, `(n_images, n_features)`, whose dot products are similarities.

        They serve to compare or cluster people who are not enrolled. A blank image gives zeros.
        Vectors made before and after a change of the model cannot be compared.
        """
        return self._gallery().transform(self._faces(images))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of images that `predict` names rightly."""
        return self._gallery().score(self._faces(X), y, sample_weight)

    def enroll(self, X: Any, y: Any, *, force: bool = False) -> Self:
        """Add images, with one name `y` for all or one each. A known name is added to.

        An image that the person already has is passed over. Warns if a new name looks like a known
        person.

        Raises
        ------
        ValueError
            If images clearly show someone other than the person named, unless `force` is true.
        """
        self._gallery().enroll(*self._labelled(X, y), force=force)
        return self

    def forget(self, name: Any) -> Self:
        """Erase a person's name, crops and template, and learn again without them."""
        self._gallery().forget(name)
        return self

    def calibrate(self, strangers: Any) -> Self:
        """Set the threshold from images of people who are not enrolled, the more the better.

        Their crops are kept. Images that clearly show a known person are left out, with a warning.
        """
        gallery, faces = self._gallery(), self._faces(strangers)
        gallery.calibrate(compact(faces[_informative(faces)]))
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

    def _faces(self, images: Any) -> Array:
        return as_faces(images, self.sample_shape)

    def _labelled(self, X: Any, y: Any) -> tuple[Array, Array]:
        """The crops to keep, and their labels."""
        faces = self._faces(X)
        if len(faces) == 1 < np.size(y) and np.ndim(X) == 2:
            raise ValueError(
                f"X of shape {np.shape(X)} is one image, but y has {np.size(y)} labels. "
                "If its rows are flattened images, set sample_shape to their (height, width)."
            )
        labels = labels_for(y, len(faces))
        kept = _informative(faces)
        if lost := set(labels.tolist()) - set(labels[kept].tolist()):
            names = listed(sorted(map(repr, lost)))
            warnings.warn(f"Every image of {names} is blank, so none is enrolled", stacklevel=3)
        return compact(faces)[kept], labels[kept]


def _informative(faces: Array) -> Array:
    """Which images to learn from. A blank one lies far from all faces, and would spoil a mean."""
    kept = ~is_blank(faces)
    if not kept.any():
        raise ValueError("Every image is blank: all its pixels are equal")
    return kept
