"""Fit 100,000 and a million 32×32 uint8 samples from an HDF5 file, and 40,000 exactly in memory.

python bench/large_data.py [--scale 0.1]

HDF5 is read, not mapped, so the rise in resident memory is what the fit allocates.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np

import kronspace as ks
import samples
from measure import machine, once


def write(path: Path, n: int) -> tuple[h5py.Dataset, np.ndarray]:
    """n distinct samples: a tile of generated images, with fresh noise at each repeat."""
    tile, y = samples.images(min(n, 20_000), (32, 32))
    rng, X = np.random.default_rng(0), h5py.File(path, "w").create_dataset("X", (n, 32, 32), "u1")
    for start in range(0, n, len(tile)):
        X[start : start + len(tile)] = (tile ^ rng.integers(0, 8, tile.shape, "u1"))[: n - start]
    return X, np.resize(y, n)


def report(model: ks.MPCA | ks.MarginProjection, X: np.ndarray, y: np.ndarray) -> None:
    result = once(partial(model.fit, X, y))
    row = f"{len(X):,} | {model.n_iter_} | {result.median:.2f} | {result.peak_bytes / 1e6:.0f}"
    print(f"| `{model}` | {row} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="times every number of samples")
    scale = parser.parse_args().scale
    print(machine(), "\n\n| Fit | Samples | Iterations | Seconds | MB |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        sets = [write(Path(folder) / f"{n}.h5", int(n * scale)) for n in (100_000, 1_000_000)]
        for model in (ks.MPCA(), ks.MarginProjection(n_landmarks=1024)):
            for X, y in sets:
                report(model, X, y)
        X, y = (array[: int(40_000 * scale)] for array in sets[0])
        report(ks.MarginProjection(), X, y)


if __name__ == "__main__":
    main()
