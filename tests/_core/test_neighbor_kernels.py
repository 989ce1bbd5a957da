"""The neighbour kernels against SciPy, on every instruction set that this CPU has."""

import importlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from kronspace import _core

seeds = st.integers(0, 2**32 - 1)
precisions = st.sampled_from(["f4", "f8"])
lengths = st.sampled_from([1, 2, 7, 16, 33, 100, 257, 530])


@pytest.fixture(scope="module", params=_core.available_isas())
def core(request):
    return importlib.import_module(_core._module_name(request.param))


@given(lengths, lengths, lengths, precisions, st.sampled_from([1e-15, 1, 1e9]), seeds)
def test_nearest_is_exact(core, n, m, size, precision, scale, seed):
    rng = np.random.default_rng(seed)
    # Far-apart clusters whose members differ by less than float32 products can see, and copies.
    points = rng.normal(size=(3, size))[rng.integers(3, size=n + m)] + 50
    points = (points + rng.normal(size=points.shape) * (1e-4 if seed % 2 else 1)) * scale
    gallery, probes = np.split(points.astype(precision), [n])
    gallery = gallery[rng.integers(n, size=n)]
    k = min(n, seed % 4 + 1)
    distances = cdist(probes, gallery)
    order = np.argsort(distances, axis=1, kind="stable")

    found, rows = core.nearest(gallery, probes, k, False)
    assert_array_equal(rows, order[:, :k])
    assert_allclose(found, np.sort(distances, axis=1)[:, :k], rtol=1e-12)
    labels = rng.integers(min(n, 5), size=n)
    truth = rng.choice(labels, size=m)
    ranks = [list(dict.fromkeys(labels[o])).index(t) + 1 for o, t in zip(order, truth, strict=True)]
    assert_array_equal(core.class_ranks(gallery, labels, probes, truth, False), ranks)


def test_nearest_with_outliers_past_float32(core):
    gallery, probes = np.random.default_rng(0).normal(size=(2, 200, 5))
    gallery[1], probes[3], probes[4] = 1e60, 0.9e60, 1e-60
    rows = core.nearest(gallery, probes, 1, False)[1]
    assert_array_equal(rows[:, 0], cdist(probes, gallery).argmin(axis=1))
