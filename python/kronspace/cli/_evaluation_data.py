"""Read the training set and the test sets of `kronspace evaluate`."""

import math
import warnings
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._utils.text import shape_text
from ..datasets import Dataset
from ..evaluation._experiment import Experiment, subset
from ..faces import align_faces
from ..faces._photograph import FRAMING, Search, find_faces
from ..faces._reader import shows_photographs
from ..faces._reading import as_images, as_photographs
from ..faces._yunet import MissingDetectorError
from ..images import read_reduced
from ._common import DataOptions, announce, note, read_data

MAX_PIXELS = 128 * 128  # larger pictures would take hours to compare


class Source(NamedTuple):
    """A data set. If it is of photographs, `data` holds the aligned face of each."""

    data: Dataset
    photographs: np.ndarray | None = None


def load(
    name: str,
    test_names: list[str] | None,
    test_samples: str | None,
    test_labels: str | None,
    options: DataOptions,
    cropped: bool,
) -> tuple[Source, dict[str, Source]]:
    """The training set, and each test set by its name."""
    test_names = test_names or ([name] if test_samples else [])
    if test_labels and not test_names:
        raise ValueError("--test-labels needs --test or --test-samples")
    training = _training(name, _without(options, "sets") if test_names else options, cropped)
    options = _options_for_tests(options, test_samples, test_labels)
    return training, {each: _test(each, options, training) for each in test_names}


def on_photographs(experiment: Experiment, sources: list[Source]) -> Experiment:
    """The same experiment, with whole photographs for the training set and each test set."""
    planned = [experiment.data, *experiment.tests.values()]
    data, *tests = (
        replace(a, X=np.asarray(b.photographs)) for a, b in zip(planned, sources, strict=True)
    )
    find_faces(list(data.X), Search.SUBJECTS)  # once, and not in every split's fit
    return replace(experiment, data=data, tests=dict(zip(experiment.tests, tests, strict=True)))


def _training(name: str, options: DataOptions, cropped: bool) -> Source:
    data = _open(name, options)
    if not cropped and _are_photographs(data):
        return _faces(name, data, options.get("size", FRAMING.shape))
    if _is_unread(data) and "size" not in options:
        shape = read_reduced(data.X[0], 1).full_size
        if (scale := math.sqrt(MAX_PIXELS / math.prod(shape))) < 1:
            options = options | {"size": tuple(max(1, int(scale * side)) for side in shape)}
            note(f"shrinking the images for speed; --size {shape_text(shape)} keeps every pixel")
    return _pixels(name, data, options)


def _test(name: str, options: DataOptions, training: Source) -> Source:
    """A test set, read in the way of the training set."""
    try:
        data = _open(name, options)
    except ValueError:  # it need not have the training set's variable of groups
        options = _without(options, "groups")
        data = _open(name, options)

    size = training.data.X.shape[1:3]
    if training.photographs is not None:
        test = _faces(name, data, size)
    else:
        resizes = _is_unread(data) and len(size) == 2
        test = _pixels(name, data, options | {"size": size} if resizes else options)
    if np.array_equal(test.data.X, training.data.X):
        raise ValueError(
            f"the test set {name} is the training set. If the file holds both, name its test "
            "variables with --test-samples and --test-labels"
        )
    if "per_class" in options and len(set(test.data.y)) != len(set(training.data.y)):
        raise ValueError(
            f"--per-class gives {name} other classes than the training set: give --test-labels"
        )
    return test


def _options_for_tests(
    options: DataOptions, samples: str | None, labels: str | None
) -> DataOptions:
    """The training set's options, less those that can describe only its own samples."""
    files = [name for name in ("labels", "groups") if Path(options.get(name, "")).is_file()]
    options = _without(options, *files)
    if samples:
        options = _without(options, "labels") | {"samples": samples}
    if labels:
        options = _without(options, "per_class", "label_pattern") | {"labels": labels}
    return options


def _without(options: DataOptions, *names: str) -> DataOptions:
    return {name: value for name, value in options.items() if name not in names}


def _open(name: str, options: DataOptions) -> Dataset:
    """The data at its full size. Image files are not read yet."""
    return read_data(name, _without(options, "size") | {"lazy": True})


def _is_unread(data: Dataset) -> bool:
    return data.X.dtype == object


def _pixels(name: str, opened: Dataset, options: DataOptions) -> Source:
    is_ready = not _is_unread(opened) and "size" not in options
    return Source(announce(name, opened if is_ready else read_data(name, options)))


def _are_photographs(data: Dataset) -> bool:
    """Image files need the detector, as in `train`. Arrays are seldom photographs, and do not."""
    if _is_unread(data):
        return shows_photographs(as_images(data.X))
    if data.X.dtype != np.uint8 or data.X.ndim < 3 or data.X.shape[3:] not in [(), (3,)]:
        return False
    try:
        return shows_photographs(as_images(data.X, n_labels=len(data.X)))
    except MissingDetectorError as error:
        warnings.warn(f"Large images are compared whole. {error}", stacklevel=2)
        return False


def _faces(name: str, data: Dataset, size: tuple[int, ...]) -> Source:
    """Each photograph's largest face. The labels take no part, as any of them may be a probe."""
    announce(name, data)
    note(f"aligning the faces at {shape_text(size)}; --cropped takes the images as they are")
    photographs = np.array(as_photographs(as_images(data.X, n_labels=len(data.X))))
    crops, found = align_faces(photographs, size=size)
    kept = subset(replace(data, X=photographs), np.flatnonzero(found))
    return Source(replace(kept, X=crops, files=tuple(compress(data.files, found))), kept.X)
