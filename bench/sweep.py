"""Time `evaluation.sweep` beside a plain loop of fit and score, and check that the rates agree.

    python bench/sweep.py [DATA] [--train-per-class 20] [--repeats 3]

Without DATA, it generates 68 classes of 60 images of 32×32.
"""

import argparse
import timeit
from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline

import kronspace as ks
import samples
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


def pipeline(projection):
    return make_pipeline(ks.UnitLength(), projection, ks.NearestNeighborClassifier(metric="cosine"))


def by_loop(make, dimensions, X, y, split):
    training, probes = ((X[side], y[side]) for side in split)
    return [pipeline(make(d)).fit(*training).score(*probes) for d in dimensions]


def by_sweep(make, dimensions, X, y, split):
    return sweep(pipeline(make()), X, y, dimensions, splits=[split]).accuracy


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
        X, y = samples.images(68 * 60, (32, 32))
    [split] = random_splits(y, options.train_per_class, 1)

    print(f"{len(split[0])} training samples, {len(split[1])} probes, {len(SIDES)} dimensions")
    print(f"{'':28}{'loop (s)':>10}{'sweep (s)':>10}{'ratio':>7}")
    for name, case in CASES.items():
        ways = [partial(way, *case, X, y, split) for way in (by_loop, by_sweep)]
        expected, rates = (way() for way in ways)
        np.testing.assert_allclose(rates, expected, err_msg=name)
        slow, fast = (min(timeit.repeat(way, number=1, repeat=options.repeats)) for way in ways)
        print(f"{name:28}{slow:10.3f}{fast:10.3f}{slow / fast:7.1f}")


if __name__ == "__main__":
    main()
