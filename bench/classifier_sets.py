"""The data sets on which `classifier.py` measures, and their splits."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import datasets as bundled

from kronspace import datasets

MAX_PROBES = 1000  # per split; more would only slow the SVC


def research(path, **options):
    data = datasets.load(Path(os.environ["KRONSPACE_DATA"], path), **options)
    return data.X, data.y, data.groups


def digits():
    data = bundled.load_digits()
    return data.images, data.target, None


def table(loader):
    return *loader(return_X_y=True), None


def tucker():
    """Six classes whose means share a small Tucker core's factors, in noise of unequal size."""
    random, y = np.random.default_rng(0), np.arange(1200) % 6
    factors = [np.linalg.qr(random.normal(size=(size, 3)))[0] for size in (10, 12, 8)]
    cores = random.normal(size=(6, 3, 3, 3))[y] + random.normal(size=(len(y), 3, 3, 3))
    noise = random.normal(size=(len(y), 10, 12, 8)) * np.geomspace(0.3, 2, 12)[:, None]
    return np.einsum("nabc,ia,jb,kc->nijk", cores, *factors) + noise, y, None


def waves():
    """Four channels in different units, which carry a wave of random phase; four frequencies."""
    random, y = np.random.default_rng(0), np.arange(1200) % 4
    frequencies = 0.3 + 0.05 * y + 0.01 * random.normal(size=len(y))
    wave = np.sin(np.outer(frequencies, np.arange(96)) + random.uniform(0, 7, (len(y), 1)))
    channels = wave[:, None] + 1.5 * random.normal(size=(len(y), 4, 96))
    return channels * np.array([1e-2, 1, 30, 1e3])[:, None], y, None


def counts():
    """Poisson counts, whose rates are a shared background and a rank-one tensor for each class."""
    random, y = np.random.default_rng(0), np.arange(1200) % 5
    patterns = np.einsum("ci,cj,ck->cijk", *(random.random((5, size)) for size in (7, 9, 5)))
    rates = random.gamma(2, size=(7, 9, 5)) + 2 * random.random((len(y), 1, 1, 1)) * patterns[y]
    return random.poisson(rates), y, None


def shapes():
    """Noisy images of an ellipse at a random place, in one of four proportions."""
    random, y = np.random.default_rng(0), np.arange(1200) % 4
    centers = random.uniform(9, 15, (len(y), 2, 1, 1))
    radii = np.array([[5, 5], [4, 6], [6, 4], [3, 7]])[y, :, None, None]
    inside = np.square((np.indices((24, 24)) - centers) / radii).sum(axis=1) < 1
    return inside + 0.5 * random.random(inside.shape), y, None


class Source(NamedTuple):
    load: Callable  # gives the samples, their labels, and their groups or None
    sizes: tuple[int, int]  # training samples per class
    images: bool = False


DEVELOPMENT = {
    "digits": Source(digits, (5, 20), images=True),
    "Yale": Source(partial(research, "yale/Yale_32x32.mat"), (3, 6), images=True),
    "ORL": Source(partial(research, "orl/ORL_32x32.mat"), (2, 5), images=True),
    "Yale B": Source(partial(research, "yaleb/YaleB_32x32.mat"), (5, 20), images=True),
    "PIE": Source(partial(research, "pie/PIE.zip"), (5, 20), images=True),
    "wine": Source(partial(table, bundled.load_wine), (5, 20)),
    "Japanese Vowels": Source(partial(research, "tensors/japanese_vowels.npz"), (3, 10)),
    "BasicMotions": Source(partial(research, "tensors/basic_motions.npz"), (5, 10)),
    "COVID serology": Source(partial(research, "tensors/covid_serology.npz"), (5, 20)),
    "Indian Pines": Source(partial(research, "tensors/indian_pines_5x5.npz"), (3, 10)),
    "Haxby": Source(partial(research, "tensors/haxby_25mm.npz"), (10, 40)),
}
"""The sets on which the classifier's recipe was chosen, with other splits."""

GENERATED = {
    "generated Tucker": Source(tucker, (5, 20)),
    "generated waves": Source(waves, (5, 20)),
}
"""Two of the generated problems that also shaped it."""

UNSEEN = {
    "iris": Source(partial(table, bundled.load_iris), (5, 20)),
    "breast cancer": Source(partial(table, bundled.load_breast_cancer), (5, 50)),
    "USF gait": Source(partial(research, "gait/Gal.mat"), (3, 6), images=True),
    "generated counts": Source(counts, (5, 20)),
    "generated shapes": Source(shapes, (5, 20), images=True),
}
"""Sets that had no part in that choice."""

SOURCES = DEVELOPMENT | GENERATED | UNSEEN


@cache
def load(name):
    return SOURCES[name].load()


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
