"""The accuracy of the projections' defaults: on clean data, and on spoiled training sets.

KRONSPACE_DATA=FOLDER python bench/projections_accuracy.py [--splits N]

The folder must hold orl/ORL_32x32.mat, yale/Yale_32x32.mat, yaleb/YaleB_32x32.mat and pie/PIE.zip.
"""

import argparse
import os
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline

import kronspace as ks
from kronspace.evaluation import random_splits
from measure import once

FILES = {
    "ORL": "orl/ORL_32x32.mat",
    "Yale B": "yaleb/YaleB_32x32.mat",
    "Yale": "yale/Yale_32x32.mat",
    "PIE": "pie/PIE.zip",
}


def clean(X, y, rng):
    return X, y


def hot_pixel(X, y, rng):
    X[tuple(rng.integers(X.shape))] = 65535
    return X, y


def another_scale(X, y, rng):
    X[rng.integers(len(X))] *= 257
    return X, y


def near_copies(X, y, rng):
    rows = np.full(2000, rng.integers(len(X)))
    return np.concatenate([X, rng.normal(X[rows], 2)]), np.concatenate([y, y[rows]])


def accuracy(steps, X, y, per_class, n_splits, spoil=clean):
    model = clone(make_pipeline(*steps, ks.NearestNeighborClassifier(metric="cosine")))
    rng, scores = np.random.default_rng(0), []
    for train, test in random_splits(y, per_class, n_splits):
        model.fit(*spoil(X[train].astype(float), y[train], rng))
        scores.append(model.score(X[test], y[test]))
    return f"{100 * np.mean(scores):.1f}"


def table(header, rows):
    print("|", " | ".join(header), "|\n|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    n_splits, folder = parser.parse_args().splits, Path(os.environ["KRONSPACE_DATA"])
    loaded = {name: ks.datasets.load(folder / file) for name, file in FILES.items()}
    sets = {name: (data.X, data.y) for name, data in loaded.items()}

    def spoiled(method):
        orl = [
            accuracy([method], *sets["ORL"], 5, n_splits, s)
            for s in (clean, hot_pixel, another_scale)
        ]
        steps = [ks.UnitLength(), method]
        pie = [accuracy(steps, *sets["PIE"], 5, n_splits, s) for s in (clean, near_copies)]
        return [f"`{method}`", *orl, *pie]

    methods = [ks.MPCALDA(), ks.LDA(), ks.MarginProjection(), ks.LPP(supervised=True)]
    header = ["Method", "ORL", "with a hot pixel", "with a 16-bit image", "PIE", "with near-copies"]
    table(header, map(spoiled, methods))

    settings = [("ORL", 3), ("Yale B", 5), ("Yale", 6), ("PIE", 5), ("PIE", 20)]
    forms = {"Pixels": []} | {
        f"`{method}`": [method]
        for method in (
            ks.LPP(),
            ks.LPP(supervised=True),
            ks.MPCALDA(),
        )
    }
    table(
        ["Method", *(f"{name}, {n}" for name, n in settings)],
        (
            [
                name,
                *(accuracy([ks.UnitLength(), *steps], *sets[s], n, n_splits) for s, n in settings),
            ]
            for name, steps in forms.items()
        ),
    )

    wine = load_wine(return_X_y=True)
    results = ks.evaluation.compare(
        {m: m for m in ("baseline", "mpca-lda")}, *wine, splits=n_splits
    )
    print("Wine:", *results, sep="\n")
    noise = np.random.default_rng(0).integers(0, 256, (10_000, 128, 128), np.uint8)
    fit = once(lambda: ks.MPCALDA().fit(noise, np.arange(len(noise)) % 100))
    print(f"MPCALDA on 10,000 noise images of 128×128: {fit.peak_bytes / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
