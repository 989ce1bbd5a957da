"""The USF gait benchmark, in the form of Lu, Plataniotis and Venetsanopoulos (2008)."""

import runpy
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_selection import f_classif
from sklearn.preprocessing import normalize

from kronspace import MPCA, NearestNeighborClassifier, datasets

EXAMPLE = Path(__file__).parents[2] / "examples/gait.py"
# What Lu's program prints for MPCA, for probes A to G (GRResultsVerify.txt in its distribution).
LU_RANK_1 = [90.14, 82.93, 70.73, 34.33, 30.23, 20.90, 20.93]
LU_RANK_5 = [97.18, 92.68, 85.37, 56.72, 48.84, 55.22, 51.16]


def with_weighted_angles(features, weights, axis):
    """Unit vectors whose cosine is proportional to Lu's `sum(a * b / weights) / (|a| |b|)`.

    The gallery makes up its length along one extra axis, and the probes along another.
    """
    vectors = normalize(features) * np.sqrt(weights.min() / weights)
    return np.c_[vectors, np.outer(np.sqrt(1 - np.sum(vectors**2, axis=1)), np.eye(2)[axis])]


def test_mpca_gives_lus_rates(data):
    gallery = datasets.load(data / "gait/Gal.mat")
    mpca = MPCA(0.97, max_iter=1).fit(gallery.X)
    cores = mpca.project(gallery.X).astype(float)
    eigenvalues = [np.sum(cores**2, axis=tuple({0, 1, 2, 3} - {axis})) for axis in (1, 2, 3)]
    weights = np.sqrt(reduce(np.multiply.outer, eigenvalues)).ravel()
    known = cores.reshape(len(cores), -1)
    by_fisher_ratio = np.argsort(-f_classif(known, gallery.y)[0])

    best = []
    for name in "ABCDEFG":
        probes = datasets.load(data / f"gait/Prb{name}.mat")
        features, rates = mpca.transform(probes.X).astype(float), []
        for dimension in range(30, 601, 30):
            kept = by_fisher_ratio[:dimension]
            matcher = NearestNeighborClassifier(metric="cosine")
            matcher.fit(with_weighted_angles(known[:, kept], weights[kept], 0), gallery.y)
            vectors = with_weighted_angles(features[:, kept], weights[kept], 1)
            ranked = matcher.classes_[matcher.set_distances(vectors, probes.y).argsort(axis=1)]
            right = ranked == np.unique(probes.y)[:, None]
            rates.append([100 * right[:, :rank].any(axis=1).mean() for rank in (1, 5)])
        best.append(np.max(rates, axis=0))  # he picks the dimension for each set of probes
    assert np.mean(best, axis=0)[0] == pytest.approx(50.03, abs=0.01)
    assert_allclose(np.transpose(best), [LU_RANK_1, LU_RANK_5], atol=0.01)


def test_the_example_is_ahead_of_lu(data, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["gait.py", str(data / "gait")])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    _, *probes, mean = map(str.split, capsys.readouterr().out.splitlines())
    assert [row[0] for row in probes] == list("ABCDEFG")
    assert float(mean[1]) >= 57


def test_the_example_asks_for_its_data(monkeypatch, capsys):
    monkeypatch.delenv("KRONSPACE_DATA", raising=False)
    monkeypatch.setattr("sys.argv", ["gait.py"])
    with pytest.raises(SystemExit):
        runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "required: folder" in capsys.readouterr().err
