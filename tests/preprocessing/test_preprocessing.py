import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.pipeline import make_pipeline

from kronspace import MPCA, Equalize, Resize, UnitLength

rng = np.random.default_rng(0)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_unit_length_at_any_scale(scale):
    X = rng.normal(size=(5, 4, 3))
    expected = X / np.linalg.norm(X, axis=(1, 2), keepdims=True)
    assert_allclose(UnitLength().fit_transform((X * scale).astype("f4")), expected, rtol=1e-5)


def test_equalize_depends_only_on_the_order_of_values():
    X = rng.integers(0, 256, size=(5, 9, 7), dtype="u1")
    assert_allclose(Equalize().transform(np.sqrt(X / 255)), Equalize().transform(X))


@pytest.mark.parametrize("outlier", [0, 1e-320, 1.7e308])
def test_equalize_ranks_values_of_any_range(outlier):
    X = rng.normal(size=(4, 300)).round(2) * [[1], [1e-322], [0], [1e300]]
    X[:, :2] = outlier, -outlier
    assert_allclose(Equalize().transform(X), rankdata(X, "max", axis=1) / 300)


def test_resize_agrees_with_pillow_on_mixed_sizes():
    images = [rng.random(size).astype("f4") for size in [(112, 92), (7, 5), (20, 33), (20, 16)]]
    expected = [Image.fromarray(x).resize((16, 20), Image.Resampling.BILINEAR) for x in images]
    assert_allclose(Resize((20, 16)).fit_transform(images), np.array(expected), atol=1e-6)


def test_resize_keeps_colour_and_folds_flat_rows():
    X = rng.random((2, 9, 7, 3))
    assert_allclose(Resize((4, 5)).transform(X)[..., 1], Resize((4, 5)).transform(X[..., 1]))
    flat = Resize((4, 5), sample_shape=(9, 7, 3)).transform(X.reshape(2, -1))
    assert_allclose(flat, Resize((4, 5)).transform(X))


def test_resize_refuses_a_bare_image_and_names_a_bad_one():
    with pytest.raises(ValueError, match=r"X\[None\]"):
        Resize().transform(np.ones((9, 7)))
    with pytest.raises(ValueError, match="sample 1"):
        Resize().transform([np.ones((9, 7)), np.full((3, 3), np.nan)])


def test_tensors_pass_through_a_pipeline_that_gives_data_frames():
    X = rng.random((6, 9, 7))
    steps = make_pipeline(Resize((4, 5)), Equalize(), UnitLength(), MPCA(2))
    expected = steps.fit_transform(X)
    with config_context(transform_output="pandas"):
        frame = steps.fit_transform(X)
        flat = UnitLength().fit_transform(pd.DataFrame(X[0], columns=list("abcdefg")))
    assert_allclose(frame.to_numpy(), expected)
    assert list(frame) == list(steps.get_feature_names_out()) == [f"mpca{i}" for i in range(4)]
    assert list(flat) == list("abcdefg")
    assert len(steps[:1].get_feature_names_out()) == 20
