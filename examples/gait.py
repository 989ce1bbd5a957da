"""Recognise people by their walk, on the USF gait benchmark as Haiping Lu prepared it.

docs/sets.md describes the data, and how these settings were chosen.
"""

import argparse
import os
from pathlib import Path

import numpy as np
from scipy.ndimage import affine_transform
from sklearn.pipeline import make_pipeline

from kronspace import MPCALDA, Gabor, NearestNeighborClassifier, datasets

# A silhouette is scaled to a fixed height, so a shadow or a new shoe moves the whole body in it.
STRETCHES = (1, 0.95, 1.05)

parser = argparse.ArgumentParser(description=__doc__)
research_data = os.environ.get("KRONSPACE_DATA")
parser.add_argument(
    "folder",
    type=Path,
    nargs="?" if research_data else None,
    default=research_data and Path(research_data, "gait"),
    help="holds Gal.mat and PrbA.mat to PrbG.mat (default: $KRONSPACE_DATA/gait)",
)
folder = parser.parse_args().folder


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's mean silhouette over time, and its person."""
    data = datasets.load(folder / f"{name}.mat")
    return data.X.mean(axis=-1, dtype=np.float32), data.y


# Learn the features from stretched copies too, so that they ignore such changes.
gallery, people = load("Gal")
copies = [affine_transform(gallery, np.diag([1, stretch, 1]), order=1) for stretch in STRETCHES]
features = make_pipeline(Gabor(sigma=2, offset=2), MPCALDA((12, 8, 20), shrinkage=0.3))
features.fit(np.concatenate(copies), np.tile(people, len(copies)))
matcher = NearestNeighborClassifier(metric="cosine").fit(features.transform(gallery), people)

print("Probe  Rank 1 (%)  Rank 5 (%)")
rates = []
for name in "ABCDEFG":
    probes, sequences = load(f"Prb{name}")  # a sequence is named by its person
    distances = matcher.set_distances(features.transform(probes), sequences)
    right = matcher.classes_[distances.argsort(axis=1)] == np.unique(sequences)[:, None]
    rates.append([100 * right[:, :rank].any(axis=1).mean() for rank in (1, 5)])
    print("{:5} {:11.1f} {:11.1f}".format(name, *rates[-1]))
print("Mean  {:11.1f} {:11.1f}".format(*np.mean(rates, axis=0)))
