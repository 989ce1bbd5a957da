"""Turn the arguments of `evaluate` and `sweep` into checked data and splits."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import BaseCrossValidator, check_cv

from .._engine.duplicates import first_copies
from .._engine.validation import as_blocks, as_groups, as_labels, is_integer
from .._utils.text import counted, listed
from ..datasets import Dataset
from ..faces._reading import as_images, as_photographs
from ..images import is_encoded
from ._groups import uses_groups
from .splits import Split, first_split, random_splits

Splits: TypeAlias = int | Iterable[tuple[ArrayLike, ArrayLike]] | BaseCrossValidator
TestSet: TypeAlias = tuple[ArrayLike, ArrayLike] | Dataset


@dataclass(frozen=True, eq=False)
class Experiment:
    """Labelled samples, the splits that every method sees, and any separate test sets.

    Where there are test sets, by name, they take the place of each split's probes.
    """

    data: Dataset
    splits: list[Split]
    tests: Mapping[str | None, Dataset]
    seed: int

    @property
    def test_names(self) -> list[str | None]:
        return list(self.tests) or [None]

    def training(self, split: Split) -> Dataset:
        return subset(self.data, split[0])

    def probes(self, split: Split) -> Iterator[tuple[NDArray, Dataset]]:
        """The probes of each test set in turn, with their indices."""
        for source, rows in self.probe_rows(split):
            yield rows, source if self.tests else subset(source, rows)

    def probe_rows(self, split: Split) -> list[tuple[Dataset, NDArray]]:
        """Where the probes of each test set lie."""
        separate = [(test, np.arange(len(test.y))) for test in self.tests.values()]
        return separate or [(self.data, split[1])]

    def summary(self) -> str:
        """The number and the sizes of the splits, in one line."""
        sides = [(len(split[0]), *_count_probes(self.probe_rows(split))) for split in self.splits]
        n_train, n_probes, n_sets = np.mean(sides, axis=0).round().astype(int).tolist()
        text = f"{counted(len(sides), 'split')} of {'about ' * (len(set(sides)) > 1)}"
        text += f"{counted(n_train, 'training sample')} and {counted(n_probes, 'probe')}"
        if n_sets:
            text += f" in {counted(n_sets, 'set')}"
        if self.data.groups is not None and not self.tests:
            noun = "set" if self.data.groups is self.data.sets else "group"
            text += f", split by {noun} ({counted(len(np.unique(self.data.groups)), noun)})"
        return text

    def __sizeof__(self) -> int:
        return self.data.X.nbytes  # so that Dask sends it to a worker once, not with every split


def _count_probes(sources: list[tuple[Dataset, NDArray]]) -> tuple[int, int]:
    """The number of probes, and of their sets."""
    sets = [np.unique(source.sets[rows]) for source, rows in sources if source.sets is not None]
    return sum(len(rows) for _, rows in sources), sum(map(len, sets))


def subset(data: Dataset, rows: NDArray) -> Dataset:
    groups, sets = (None if values is None else values[rows] for values in (data.groups, data.sets))
    return Dataset(data.X[rows], data.y[rows], groups=groups, sets=sets)


def plan(
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    sets: ArrayLike | None = None,
    train_per_class: int | None = None,
    splits: Splits = 20,
    seed: int = 0,
    test: TestSet | Mapping[str, TestSet] | None = None,
    *,
    first: bool = False,
) -> Experiment:
    """Check the data, draw or check the splits, and warn of whatever distorts the accuracy."""
    named: Mapping = test if isinstance(test, Mapping) else {} if test is None else {None: test}
    if len(named) > 1 and sets is not None:
        raise ValueError("with several test sets, give each its own sets, as a Dataset")
    tests = {name: _test_set(given, sets) for name, given in named.items()}
    data = _checked(X, y, groups, None if tests else sets)
    if data.groups is None:  # the samples of a set are too alike to lie on both sides
        data = replace(data, groups=data.sets)
    if tests:  # a file may give the labels as numbers, and a folder as text
        common = np.concatenate([each.y[:0] for each in (data, *tests.values())]).dtype
        data = replace(data, y=data.y.astype(common))
        tests = {name: replace(each, y=each.y.astype(common)) for name, each in tests.items()}

    apart, n_samples = None if tests else data.groups, len(data.y)
    if not is_integer(splits):
        if train_per_class is not None:
            raise ValueError("train_per_class cannot be combined with ready-made splits")
        cv = check_cv(splits)
        if uses_groups(cv) and data.groups is None:
            raise ValueError(f"{type(cv).__name__} needs groups")
        pairs = list(cv.split(data.X, data.y, data.groups if uses_groups(cv) else None))
    elif first:
        pairs = first_split(data.y, train_per_class, groups=apart)
    elif tests and train_per_class is None:
        pairs = [(np.arange(n_samples), [])]
    else:
        pairs = random_splits(data.y, train_per_class, cast(int, splits), seed, groups=apart)

    indices = [(_indices(a, n_samples), _indices([] if tests else b, n_samples)) for a, b in pairs]
    experiment = Experiment(data, indices, tests, seed)
    _check_splits(experiment)
    for message in (*_label_warnings(experiment), *_duplicate_warnings(experiment)):
        warnings.warn(message, stacklevel=3)
    return experiment


def one_test_set(test: TestSet | None) -> TestSet | None:
    if isinstance(test, Mapping):
        raise TypeError("test must be one test set here; compare takes several")
    return test


def _checked(X: Any, y: Any, groups: Any, sets: Any) -> Dataset:
    if isinstance(X, list | tuple | np.ndarray) and len(X) and is_encoded(X[0]):
        samples = np.array(as_photographs(as_images(X)))  # each is searched for faces only once
    else:
        samples = np.asarray(as_blocks(X).map(lambda block: block))  # refuses NaN and infinity
    labels = as_labels(y, len(samples))
    if groups is not None:
        names, which, _ = as_groups(groups, len(labels))
        groups = names[which]
    if sets is not None:
        names, which, _ = as_groups(sets, len(labels), "sets")
        sets, first = names[which], np.unique(which, return_index=True)[1]
        if (mixed := labels != labels[first[which]]).any():
            raise ValueError(
                f"set {sets[mixed][0]} holds samples of more than one class. Each set, such as a "
                "sequence or a video, needs a name of its own and one label"
            )
    return Dataset(samples, labels, groups=groups, sets=sets)


def _test_set(given: TestSet, sets: ArrayLike | None) -> Dataset:
    if isinstance(given, Dataset):
        return _checked(given.X, given.y, given.groups, given.sets if sets is None else sets)
    X, y = given
    return _checked(X, y, None, sets)


def _indices(values: ArrayLike, n_samples: int) -> NDArray[np.intp]:
    """One side of a split, given as indices or as a mask."""
    try:
        return np.arange(n_samples)[np.ravel(values) if np.size(values) else slice(0)]
    except IndexError as error:
        raise ValueError(f"a split does not fit the {n_samples} samples: {error}") from None


def _check_splits(experiment: Experiment) -> None:
    data = experiment.data
    if not experiment.splits:
        raise ValueError("there are no splits to evaluate")
    for test in experiment.tests.values():
        if test.X.shape[1:] != data.X.shape[1:]:
            raise ValueError(
                f"test samples have shape {test.X.shape[1:]}, training samples {data.X.shape[1:]}"
            )
    for train, test_rows in experiment.splits:
        if not len(train):
            raise ValueError("a split has no training samples")
        if shared := np.intersect1d(train, test_rows).size:
            raise ValueError(f"a split both trains and tests on {shared} of the samples")
        for source, rows in experiment.probe_rows((train, test_rows)):
            if not len(rows):
                raise ValueError("no samples are left to test on: train on fewer samples per class")
            _check_apart("set", data.sets, train, source.sets, rows)
            _check_apart("group", data.groups, train, source.groups, rows)


def _check_apart(
    noun: str, trained: NDArray | None, train: NDArray, tested: NDArray | None, test: NDArray
) -> None:
    if trained is None or tested is None:
        return
    if shared := sorted(set(trained[train].tolist()) & set(tested[test].tolist())):
        raise ValueError(
            f"a split has {counted(len(shared), noun)} on both sides ({listed(shared, 4)}), which "
            f"inflates the accuracy. Split by {noun}"
            + ", or ignore the groups with --groups none"
            * (noun == "group")
        )


def _label_warnings(experiment: Experiment) -> Iterator[str]:
    y, groups = experiment.data.y, experiment.data.groups
    unseen = max(
        np.isin(source.y[rows], y[split[0]], invert=True).sum()
        for split in experiment.splits
        for source, rows in experiment.probe_rows(split)
    )
    if unseen:
        yield (
            f"up to {unseen} probes a split have a label with no training sample; "
            "they count as errors"
        )
    if groups is not None and not experiment.tests:
        tested = np.unique(np.concatenate([test for _, test in experiment.splits]))
        if untested := np.setdiff1d(y, y[tested]).tolist():
            yield f"classes that lie in too few groups to be tested: {listed(untested)}"


def _duplicate_warnings(experiment: Experiment) -> Iterator[str]:
    if experiment.data.X.dtype == object:  # unread pictures
        return
    everything = [experiment.data, *experiment.tests.values()]
    X = np.concatenate([each.X for each in everything]) if experiment.tests else everything[0].X
    y, original = np.concatenate([each.y for each in everything]), first_copies(X)
    if conflicts := len(np.unique(original[y != y[original]])):
        yield f"samples that appear under two or more labels: {conflicts}"
    separate = np.arange(len(experiment.data.y), len(y))
    sides = [(train, separate if experiment.tests else test) for train, test in experiment.splits]
    if leaks := sum(np.isin(original[test], original[train]).sum() for train, test in sides):
        n_probes = sum(len(test) for _, test in sides)
        yield (
            f"probes identical to a training sample: {leaks} of {n_probes} over all splits "
            f"({leaks / n_probes:.1%}); they inflate the accuracy"
        )
