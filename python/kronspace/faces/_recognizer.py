"""Images in, names out: a recogniser that knows strangers and enrols without a refit."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .. import _core, model_files
from .._engine.validation import Targets, as_labels, as_targets, check_number
from .._utils.fields import Fields, array, labels, of, or_none
from .._utils.memory import require_memory
from .._utils.text import counted, listed
from .._utils.types import SINGLE, Array
from ..classification._templates import (
    cosines,
    held_out_scores,
    person_means,
    person_sums,
    templates_of,
    whitening,
)
from ..classification._thresholds import FEWEST_TO_CALIBRATE, match_scores, threshold
from ..preprocessing import Gabor
from ..projections import MPCA, Whiten
from ._augmentations import SHIFTS, halves, mirrors_keep_class, shifted
from ._reading import as_faces, is_blank

_BATCH = 256  # images whose Gabor tensors are held at once
_MOST_FOR_MPCA = 2048  # images; its three small factors need no more


@dataclass(frozen=True)
class Match:
    """The answer for one image.

    Attributes
    ----------
    label : name or None
        `nearest` if the score is above the threshold, and None for a stranger.
    nearest : name
        The known person who is most alike.
    score : float
        At most 1: the similarity to `nearest`, less three quarters of the next positive one.
    similarity : float
        The similarity to `nearest`, from −1 to 1.
    runners_up : tuple of (name, similarity)
        The next most alike, if they were asked for.
    """

    label: Any
    nearest: Any
    score: float
    similarity: float
    runners_up: tuple[tuple[Any, float], ...] = ()


class Recognizer(ClassifierMixin, BaseEstimator):
    """Name the people in cropped, roughly aligned pictures of faces. It is no access control.

    Images are resized to 32×32, and pass through `Gabor`, `MPCA` and `Whiten`. Each person is one
    template, their mean, and is matched by cosine. Training adds shifted copies, and treats a face
    and its mirror image alike unless the training data speaks against that.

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
    classes_ : ndarray
        The names, sorted.
    counts_ : ndarray
        How many images each person has.
    mirror_ : bool
        Whether mirror images are treated alike.
    gabor_, mpca_, whiten_ : estimators
        The steps. `enroll` and `forget` leave them as they are.
    sums_ : ndarray
        The sum of each person's MPCA features.
    templates_, center_ : ndarray
        The people's whitened means, at unit length from their centre; and that centre.
    stranger_scores_ : ndarray or None
        The scores that set the threshold. None if there were too few people to calibrate.
    n_calibrated_ : int
        How many people were known when those were measured.
    """

    _stored: ClassVar[Fields] = {
        "gabor_": of(Gabor),
        "mpca_": of(MPCA),
        "whiten_": of(Whiten),
        "mirror_": of(bool),
        "classes_": labels("people"),
        "counts_": array("i", "people"),
        "sums_": array("f", "people size"),
        "templates_": array("f", "people size"),
        "center_": array("f", "size"),
        "stranger_scores_": or_none(array("f", "_")),
        "n_calibrated_": of(int),
    }

    stranger_scores_: Array | None

    def __init__(
        self, false_accept_rate: float = 0.05, *, sample_shape: Sequence[int] | None = None
    ) -> None:
        self.false_accept_rate = false_accept_rate
        self.sample_shape = sample_shape

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.positive_only = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the people named by `y` from the images `X`, and calibrate the threshold.

        Warns if there are fewer than 10 people, which is too few to calibrate.
        """
        self._check_rate()
        faces, people = self._labelled(X, y)
        if len(people.classes) > 1 and (faces == faces[0]).all():
            raise ValueError("All the images are equal, so nothing tells the people apart")
        n_bytes = 12 * len(SHIFTS) * len(faces) * 2880  # the views, a fold of them, and scratch
        require_memory(n_bytes, "Training", "Train on fewer images, and enroll the rest.")

        model = type(self)(**self.get_params())  # a fit that fails leaves this one as it was
        model._learn_features(faces, people.y_encoded)
        views = model._views(faces)
        model.whiten_ = whitening(views, people.y_encoded)
        model._set_people(people.classes, people.counts, person_sums(views, people))
        model.stranger_scores_, model.n_calibrated_ = None, len(people.classes)
        if len(people.classes) >= FEWEST_TO_CALIBRATE:
            means = person_means(model.sums_, model.counts_)
            model.stranger_scores_ = held_out_scores(views, people.y_encoded, means)
        else:
            warnings.warn(
                f"Too few people to calibrate the threshold ({len(people.classes)}, and it takes "
                f'{FEWEST_TO_CALIBRATE}), so a cautious one is used, which errs toward "unknown". '
                "Recognizer.calibrate sets it from images of strangers.",
                stacklevel=2,
            )
        self.__dict__.update(model.__dict__)
        return self

    @property
    def threshold_(self) -> float:
        """The score above which a match is accepted, for the present rate and people."""
        check_is_fitted(self, "classes_")
        self._check_rate()
        n_people = len(self.classes_)
        return threshold(
            self.false_accept_rate, n_people, self.stranger_scores_, self.n_calibrated_
        )

    def identify(self, images: Any, runners_up: int = 0) -> list[Match]:
        """One `Match` for each image, with up to `runners_up` further candidates."""
        check_number("runners_up", runners_up, 0, integer=True)
        least, names = self.threshold_, self.classes_.tolist()
        matches = []
        for similarities in self._compare(images):
            order = np.argsort(-similarities, axis=1, kind="stable")[:, : runners_up + 1].tolist()
            scores = match_scores(similarities).tolist()
            for row, places, score in zip(similarities, order, scores, strict=True):
                (nearest, best), *rest = [(names[k], float(row[k])) for k in places]
                label = nearest if score > least else None
                matches.append(Match(label, nearest, score, best, tuple(rest)))
        return matches

    def verify(self, images: Any, name: Any) -> Array:
        """For each image, whether `identify` gives it this name, which must be known."""
        self._index_of(name)
        return np.array([match.label == name for match in self.identify(images)])

    def predict(self, X: Any) -> Array:
        """The nearest known person for each image. Unlike `identify`, it names strangers too."""
        nearest = np.concatenate([block.argmax(axis=1) for block in self._compare(X)])
        return self.classes_[nearest]

    def decision_function(self, X: Any) -> Array:
        """Each image's similarity to each of `classes_`; for two, the second less the first."""
        similarities = np.concatenate(list(self._compare(X)))
        return np.diff(similarities)[:, 0] if len(self.classes_) == 2 else similarities

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of images that `predict` names rightly."""
        names = self.predict(X).astype(object)  # exact for huge integers, and for mixed names
        return float(np.average(names == _labels(y, len(names)), weights=sample_weight))

    def enroll(self, X: Any, y: Any) -> Self:
        """Add images, with one name `y` for all or one each. A known name is added to.

        Warns if most images of a new name are identified as one known person.
        """
        check_is_fitted(self, "classes_")
        faces, people = self._labelled(X, y)
        album = self._album()
        sums = person_sums(self._views(faces), people)
        for k, name in enumerate(people.classes.tolist()):
            if name not in album:
                self._warn_if_known(faces[people.y_encoded == k], name)
            count, total = album.get(name, (0, 0))
            album[name] = count + people.counts[k], total + sums[k]
        return self._set_album(album)

    def forget(self, name: Any) -> Self:
        """Remove a person's name and template.

        If they were in `fit`, their images still shape `mpca_` and `whiten_`: refit to erase that.
        """
        index, album = self._index_of(name), self._album()
        if len(album) == 1:
            raise ValueError(f"{name!r} is the only person known: delete the model instead")
        del album[self.classes_.tolist()[index]]
        return self._set_album(album)

    def calibrate(self, strangers: Any) -> Self:
        """Set the threshold from images of people who are not enrolled, the more the better."""
        check_is_fitted(self, "classes_")
        faces = as_faces(strangers, self.sample_shape)
        faces = faces[_informative(faces)]
        if len(faces) < 20:
            message = (
                f"A threshold from only {counted(len(faces), 'image')} is rough: use 20 or more"
            )
            warnings.warn(message, stacklevel=2)
        self.stranger_scores_ = np.sort([match.score for match in self.identify(faces)])
        self.n_calibrated_ = len(self.classes_)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, as `kronspace.save` does."""
        check_is_fitted(self, "classes_")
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

    # From images to similarities

    def _learn_features(self, faces: Array, labels: Array) -> None:
        self.gabor_ = Gabor(sigma=3.0, offset=0.25, slope=1.5, damping=2.0, border="edge")
        self.gabor_.set_output(transform="default")  # whatever scikit-learn is set to
        some = np.argsort(labels, kind="stable")[:: -(-len(faces) // _MOST_FOR_MPCA)]
        tensors = self.gabor_.transform(faces[some])
        self.mirror_ = mirrors_keep_class(*halves(tensors, self.gabor_.orientations), labels[some])
        ranks = (12, 6 if self.mirror_ else 12, 20)
        self.mpca_ = MPCA(ranks, max_iter=0, center=False).set_output(transform="default")
        self.mpca_.fit(self._folded(tensors))

    def _folded(self, tensors: Array) -> Array:
        return np.add(*halves(tensors, self.gabor_.orientations)) if self.mirror_ else tensors

    def _features(self, faces: Array) -> Array:
        return self.mpca_.transform(self._folded(self.gabor_.transform(faces)))

    def _views(self, faces: Array) -> Array:
        """(n_images, n_shifts, n_features), with the unshifted view first."""
        views = np.empty((len(faces), len(SHIFTS), np.prod(self.mpca_.ranks_)), SINGLE)
        for rows in _batches(len(faces)):
            for k, moved in enumerate(shifted(faces[rows])):
                views[rows, k] = self._features(moved)
        return views

    def _compare(self, images: Any) -> Iterator[Array]:
        """The similarities of the images to each person, a batch at a time."""
        check_is_fitted(self, "classes_")
        faces = as_faces(images, self.sample_shape)
        for rows in _batches(len(faces)):
            features = self._features(faces[rows])
            if len(self.classes_) > 1:
                found = cosines(self.whiten_.transform(features) - self.center_, self.templates_)
            else:
                # One person has no others to differ from. Plain cosines of faces all lie near 1,
                # and this power spreads them over the range of the usual scores.
                found = cosines(features, _core.unit_length(self.sums_, SINGLE)) ** 50
            found[is_blank(faces[rows])] = 0
            yield found

    # The people

    def _labelled(self, X: Any, y: Any) -> tuple[Array, Targets]:
        faces = as_faces(X, self.sample_shape)
        if len(faces) == 1 < np.size(y) and np.ndim(X) == 2:
            raise ValueError(
                f"X of shape {np.shape(X)} is one image, but y has {np.size(y)} labels. "
                "If its rows are flattened images, set sample_shape to their (height, width)."
            )
        labels = _labels(y, len(faces))
        kept = _informative(faces)
        if lost := set(labels.tolist()) - set(labels[kept].tolist()):
            names = listed(sorted(map(repr, lost)))
            warnings.warn(f"Every image of {names} is blank, so none is enrolled", stacklevel=3)
        return faces[kept], as_targets(labels[kept], kept.sum())

    def _album(self) -> dict[Any, tuple[int, Array]]:
        people = zip(self.classes_.tolist(), self.counts_, self.sums_, strict=True)
        return {name: (count, total) for name, count, total in people}

    def _set_album(self, album: dict[Any, tuple[int, Array]]) -> Self:
        names = sorted(album, key=lambda name: (type(name) is str, type(name) is bytes, name))
        counts, sums = zip(*(album[name] for name in names), strict=True)
        self._set_people(as_labels(names, len(names)), np.array(counts), np.array(sums))
        return self

    def _set_people(self, names: Array, counts: Array, sums: Array) -> None:
        self.center_, self.templates_ = templates_of(self.whiten_, person_means(sums, counts))
        self.classes_, self.counts_, self.sums_ = names, counts, sums

    def _index_of(self, name: Any) -> int:
        check_is_fitted(self, "classes_")
        names = self.classes_.tolist()
        if np.ndim(name) or name not in names:
            raise ValueError(f"{name!r} is not enrolled; the names are {listed(map(repr, names))}")
        return names.index(name)

    def _warn_if_known(self, faces: Array, name: Any) -> None:
        known, votes = Counter(match.label for match in self.identify(faces)).most_common(1)[0]
        if known is not None and 2 * votes > len(faces):
            message = f"The new name {name!r} looks like {known!r}, who is already enrolled"
            warnings.warn(message, stacklevel=3)

    def _check_rate(self) -> None:
        check_number("false_accept_rate", self.false_accept_rate, 1e-9, 0.999)


def _labels(y: Any, n_images: int) -> Array:
    """One label an image, from those or from one name for all."""
    return as_labels([y] * n_images if np.isscalar(y) else y, n_images)


def _informative(faces: Array) -> Array:
    """Which images to learn from. A blank one lies far from all faces, and would spoil a mean."""
    kept = ~is_blank(faces)
    if not kept.any():
        raise ValueError("Every image is blank: all its pixels are equal")
    return kept


def _batches(n: int) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, n, _BATCH))
