"""Which of the faces in a labelled photograph is that of the person named."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._utils.types import SINGLE, Array
from ..projections import Whiten
from ._alignment import Framing
from ._embedding import FaceEmbedding
from ._photograph import FRAMING, PHOTOGRAPH_RECIPE, Face, Photograph, Search, find_faces

_MAX_TO_LEARN_FROM = 384  # crops; enough for a whitening that only has to tell a few faces apart
_SHRINKAGE = 0.3  # of that whitening, as in the gallery
_MAX_WITNESSES = 32  # of a person's photographs, those that each face is compared with
_MAX_AGREEMENT = 0.5  # more is a second copy of one picture, and no better evidence
_MARGIN = 0.02  # by which a smaller face must agree better than the largest


def find_subjects(
    photographs: Sequence[Photograph],
    labels: Array,
    framing: Framing = FRAMING,
    earlier: Mapping[Any, Array] | None = None,
) -> list[Face | None]:
    """The face of the person named in each photograph. Their `earlier` crops help to choose."""
    found, rows = find_faces(photographs, Search.SUBJECTS, framing), defaultdict(list)
    for row, name in enumerate(labels.tolist()):
        if found[row]:
            rows[name].append(row)
    albums = [
        [np.stack([face.crop for face in found[row]]) for row in theirs]
        + [crop[None] for crop in (earlier or {}).get(name, [])[:_MAX_WITNESSES]]
        for name, theirs in rows.items()
    ]
    subjects: list[Face | None] = [None] * len(found)
    for theirs, choices in zip(rows.values(), choose_subjects(albums), strict=True):
        for row, choice in zip(theirs, choices, strict=False):
            subjects[row] = found[row][choice]
    return subjects


def choose_subjects(albums: Sequence[Sequence[Array]]) -> list[list[int]]:
    """For each photograph, the index of the face that is most like the person's other photographs.

    An album is one person's photographs, and a photograph is its aligned crops, the largest first.
    """
    in_doubt = [len(album) > 1 and max(map(len, album)) > 1 for album in albums]
    choices = [[0] * len(album) for album in albums]
    if any(in_doubt):
        order = np.argsort(np.logical_not(in_doubt), kind="stable")
        embedding = FaceEmbedding(**PHOTOGRAPH_RECIPE)
        whiten = _fit(embedding, [albums[k] for k in order])
        for k in np.flatnonzero(in_doubt).tolist():
            features = whiten.transform(embedding.transform(np.concatenate(albums[k])))
            ends = np.cumsum([len(faces) for faces in albums[k]])
            choices[k] = _agreeing(np.split(_core.unit_length(features, SINGLE), ends[:-1]))
    return choices


def _fit(embedding: FaceEmbedding, albums: Sequence[Sequence[Array]]) -> Whiten:
    """Fit the embedding, and a whitening to which a face that has company is someone new."""
    crops: list[Array] = []
    labels: list[int] = []
    for person, album in enumerate(albums):
        for faces in album[:_MAX_WITNESSES]:
            labels += range(len(crops), len(crops) + len(faces)) if len(faces) > 1 else [~person]
            crops += list(faces)
    X, y = np.stack(crops[:_MAX_TO_LEARN_FROM]), np.array(labels[:_MAX_TO_LEARN_FROM])
    copies = embedding.fit(X, y).augment(X)
    whiten = Whiten(_SHRINKAGE).set_output(transform="default")
    return whiten.fit(np.concatenate(copies), y.repeat(copies.shape[1]))


def _agreeing(album: list[Array]) -> list[int]:
    """The same for one album of unit vectors. Photographs with few faces count for the most."""
    witnesses = np.argsort([len(faces) for faces in album], kind="stable")[:_MAX_WITNESSES]
    choices = []
    for index, faces in enumerate(album):
        others = [album[k] for k in witnesses if k != index]
        best = np.minimum([(faces @ other.T).max(axis=1) for other in others], _MAX_AGREEMENT)
        agreement = np.average(best, axis=0, weights=[len(other) ** -2 for other in others])
        agreement[0] += _MARGIN
        choices.append(int(agreement.argmax()))
    return choices
