"""The data sets on which `classifier.py` measures, and their splits."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import datasets as bundled

from kronspace import datasets

MAX_PROBES = 1000  # per split; more would only slow the SVC


class Source(NamedTuple):
    name: str  # a path under KRONSPACE_DATA, or the name of a function that makes the set
    sizes: tuple[int, int]  # training samples per class
    images: bool = False


DEVELOPMENT = {
    "digits": Source("digits", (5, 20), images=True),
    "Yale": Source("yale/Yale_32x32.mat", (3, 6), images=True),
    "ORL": Source("orl/ORL_32x32.mat", (2, 5), images=True),
    "Yale B": Source("yaleb/YaleB_32x32.mat", (5, 20), images=True),
    "PIE": Source("pie/PIE.zip", (5, 20), images=True),
    "wine": Source("wine", (5, 20)),
    "Japanese Vowels": Source("tensors/japanese_vowels.npz", (3, 10)),
    "BasicMotions": Source("tensors/basic_motions.npz", (5, 10)),
    "COVID serology": Source("tensors/covid_serology.npz", (5, 20)),
    "Indian Pines": Source("tensors/indian_pines_5x5.npz", (3, 10)),
    "Haxby": Source("tensors/haxby_25mm.npz", (10, 40)),
}
SOURCES = DEVELOPMENT


@cache
def load(name):
    """The samples, their labels, and their groups or None."""
    source = SOURCES[name].name
    if source == "wine":
        return *bundled.load_wine(return_X_y=True), None
    path = source if source == "digits" else Path(os.environ["KRONSPACE_DATA"], source)
    if source.endswith(".npz"):
        arrays = np.load(path)
        return arrays["X"], arrays["y"], arrays.get("groups")
    data = datasets.load(path)
    return data.X, data.y, None


def split(name, per_class, seed):
    """Training and test indices. Where there are groups, half of them supply each side."""
    _, y, groups = load(name)
    random = np.random.default_rng(seed)
    classes, allowed = np.unique(y), np.ones(len(y), bool)
    while groups is not None:
        names = random.permutation(np.unique(groups))
        allowed = np.isin(groups, names[::2])
        if all(per_class <= allowed[y == c].sum() < np.sum(y == c) for c in classes):
            break
    pools = [np.flatnonzero(allowed & (y == c)) for c in classes]
    train = np.concatenate([random.choice(pool, per_class, replace=False) for pool in pools])
    rest = np.setdiff1d(np.arange(len(y)), train) if groups is None else np.flatnonzero(~allowed)
    return np.sort(train), np.sort(random.permutation(rest)[:MAX_PROBES])
