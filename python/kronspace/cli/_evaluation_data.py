"""Read the training set and the test sets of `kronspace evaluate`."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._utils.text import shape_text
from ..datasets import Dataset
from ..preprocessing import Resize
from ._common import DataOptions, load_data, note

MAX_PIXELS = 128 * 128  # larger pictures would take hours to compare, and gain nothing


def load(
    source: str,
    test_sources: list[str] | None,
    test_samples: str | None,
    test_labels: str | None,
    options: DataOptions,
) -> tuple[Dataset, dict[str, Dataset]]:
    """The training set, and each test set by its name."""
    test_sources = test_sources or ([source] if test_samples else [])
    if test_labels and not test_sources:
        raise ValueError("--test-labels needs --test or --test-samples")
    training = load_data(source, _without(options, "sets") if test_sources else options)
    if _is_pictures(training) and "size" not in options:
        training = _shrunk(training)

    options = _test_options(options, test_samples, test_labels)
    tests = {}
    for name in test_sources:
        test = _load_test(name, options)
        if _is_pictures(test) and test.X.ndim == training.X.ndim:
            test = _resized(test, training.X.shape[1:3])
        if np.array_equal(test.X, training.X):
            raise ValueError(
                f"the test set {name} is the training set. If the file holds both, name its test "
                "variables with --test-samples and --test-labels"
            )
        if "per_class" in options and len(np.unique(test.y)) != len(np.unique(training.y)):
            raise ValueError(
                f"--per-class gives {name} other classes than the training set: give --test-labels"
            )
        tests[name] = test
    return training, tests


def _without(options: DataOptions, *names: str) -> DataOptions:
    return {name: value for name, value in options.items() if name not in names}


def _test_options(options: DataOptions, samples: str | None, labels: str | None) -> DataOptions:
    """The training set's options, less those that can describe only its own samples."""
    files = [name for name in ("labels", "groups") if Path(options.get(name, "")).is_file()]
    options = _without(options, *files)
    if samples:
        options = _without(options, "labels") | {"samples": samples}
    if labels:
        options = _without(options, "per_class", "label_pattern") | {"labels": labels}
    return options


def _load_test(source: str, options: DataOptions) -> Dataset:
    """A test set need not have the training set's variable of groups."""
    if "groups" in options:
        with suppress(ValueError):
            return load_data(source, options)
    return load_data(source, _without(options, "groups"))


def _is_pictures(data: Dataset) -> bool:
    return bool(data.files) and data.X.ndim > 2 and not data.files[0].lower().endswith(".npy")


def _shrunk(data: Dataset) -> Dataset:
    shape = data.X.shape[1:3]
    scale = math.sqrt(MAX_PIXELS / math.prod(shape))
    if scale >= 1:
        return data
    size = tuple(max(1, int(scale * side)) for side in shape)
    note(f"shrunk to {shape_text(size)} for speed; --size {shape_text(shape)} keeps every pixel")
    return _resized(data, size)


def _resized(data: Dataset, size: tuple[int, ...]) -> Dataset:
    """Pictures at a height and width. Their channels or pages stay."""
    if data.X.shape[1:3] == size:
        return data
    return replace(data, X=Resize(size).fit_transform(data.X))
