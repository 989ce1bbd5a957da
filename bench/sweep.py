"""Time `evaluation.sweep` beside a plain loop of fit and score, and check that the rates agree.

    python bench/sweep.py [DATA] [--train-per-class 20] [--repeats 3]

Without DATA, it generates 68 classes of 60 images of 32×32.
"""

import argparse
from functools import partial
from time import perf_counter

import numpy as np
from sklearn.pipeline import make_pipeline

import kronspace as ks
from kronspace.evaluation import random_splits, sweep

SIDES = range(2, 21, 2)
CASES = {
    "MarginProjection": (ks.MarginProjection, SIDES),
    "MarginProjection.published": (ks.MarginProjection.published, SIDES),
    "LBMMC.published": (ks.LBMMC.published, SIDES),
    "TSA.published": (ks.TSA.published, SIDES),
    "MMC.published": (ks.MMC.published, range(10, 101, 10)),
    "MPCA": (ks.MPCA, SIDES),
}


def generated():
    """Smooth class patterns under smooth noise."""
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(68), 60)
    images = 0.3 * rng.normal(size=(68, 32, 32))[y] + rng.normal(size=(len(y), 32, 32))
    return 100 + images.cumsum(axis=1).cumsum(axis=2), y


def pipeline(projection):
    return make_pipeline(ks.UnitLength(), projection, ks.NearestNeighborClassifier(metric="cosine"))


def by_loop(make, dimensions, X, y, split):
    training, probes = ((X[side], y[side]) for side in split)
    return [pipeline(make(d)).fit(*training).score(*probes) for d in dimensions]


def by_sweep(make, dimensions, X, y, split):
    return sweep(pipeline(make()), X, y, dimensions, splits=[split]).accuracy


def best_time(function, repeats):
    seconds = []
    for _ in range(repeats):
        started = perf_counter()
        rates = function()
        seconds.append(perf_counter() - started)
    return min(seconds), rates


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", help="a set of images of at least 20×20")
    parser.add_argument("--train-per-class", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if options.data:
        loaded = ks.datasets.load(options.data)
        X, y = loaded.X, loaded.y
    else:
        X, y = generated()
    [split] = random_splits(y, options.train_per_class, 1)

    print(f"{len(split[0])} training samples, {len(split[1])} probes, {len(SIDES)} dimensions")
    print(f"{'':28}{'loop (s)':>10}{'sweep (s)':>10}{'ratio':>7}")
    for name, case in CASES.items():
        (slow, expected), (fast, rates) = (
            best_time(partial(way, *case, X, y, split), options.repeats)
            for way in (by_loop, by_sweep)
        )
        np.testing.assert_allclose(rates, expected, err_msg=name)
        print(f"{name:28}{slow:10.3f}{fast:10.3f}{slow / fast:7.1f}")


if __name__ == "__main__":
    main()
