import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import correlate2d
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from kronspace import MPCA, Gabor, _core
from kronspace.faces._augmentations import halves


def direct(image, gabor):
    """Gabor's docstring, with one 2-D correlation for each filter."""
    logs = np.log(image / image.mean() + gabor.offset)
    magnitudes = []
    for frequency in gabor.frequencies:
        deviation = gabor.sigma / frequency
        radius = int(np.ceil(4 * deviation))
        y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        envelope = np.exp(-(x**2 + y**2) / (2 * deviation**2))
        envelope /= envelope.sum()
        padded = np.pad(logs, radius, gabor.border)
        for angle in np.pi * np.arange(gabor.orientations) / gabor.orientations:
            wave = np.exp(1j * frequency * (x * np.cos(angle) + y * np.sin(angle)))
            kernel = frequency**gabor.slope * envelope * (wave - (envelope * wave).sum())
            magnitudes.append(np.abs(correlate2d(padded, kernel, "valid")))
    cells = np.stack(magnitudes, axis=-1)
    for axis, size in enumerate(image.shape):
        if size > 1:
            even = np.arange(0, size - 1, 2)
            cells = (cells.take(even, axis) + cells.take(even + 1, axis)) / 2
    energy = np.sqrt(np.square(cells).mean(axis=-1, keepdims=True))
    features = np.sqrt(cells / (energy + gabor.damping * energy.mean()))
    return features / np.linalg.norm(features)


def pictures(*shape):
    return np.random.default_rng(0).integers(0, 256, shape).astype(np.uint8)


def test_defaults_equal_a_direct_convolution(isa):
    image = pictures(32, 32)
    assert_allclose(Gabor().transform([image])[0], direct(image, Gabor()), atol=1e-6)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    height=st.integers(1, 21),
    width=st.integers(3, 37),
    gabor=st.builds(
        Gabor,
        frequencies=st.lists(st.floats(1.2, 3.1), min_size=1, max_size=2),
        orientations=st.integers(1, 9),
        sigma=st.floats(1, 3),
        offset=st.floats(0.01, 1),
        slope=st.floats(-1, 2),
        damping=st.floats(0.05, 3),
        border=st.sampled_from(["reflect", "edge"]),
    ),
)
def test_any_size_and_setting_equals_a_direct_convolution(isa, height, width, gabor):
    images = pictures(2, height, width)
    for features, image in zip(gabor.transform(images), images, strict=True):
        # Squares, since the root magnifies the rounding of a response near zero.
        assert_allclose(features**2, direct(image, gabor) ** 2, rtol=1e-3, atol=1e-6)


@parametrize_with_checks([Gabor((2.0,), 2)])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X.astype(np.float32) * 1e-15,
        lambda X: X * 1e300,
        lambda X: np.asfortranarray(X / 255),
        lambda X: X.astype(np.int16),
        np.ndarray.tolist,
    ],
)
def test_scale_type_and_layout_do_not_matter(change):
    X = pictures(3, 20, 18)
    assert_allclose(Gabor().transform(change(X)), Gabor().transform(X), atol=1e-5)


def test_same_bits_at_any_thread_count_and_place_in_the_batch():
    X = pictures(70, 19, 23)
    with threadpool_limits(1):
        alone = Gabor().transform(X)
    with threadpool_limits(3):
        assert_array_equal(Gabor().transform(X[::-1]), alone[::-1])


def test_images_of_one_shade_give_zeros():
    X = pictures(3, 16, 16)
    X[0], X[2] = 0, 200
    lengths = np.linalg.norm(Gabor().transform(X).reshape(3, -1), axis=1)
    assert_allclose(lengths, [0, 1, 0], rtol=1e-5)


def test_mirrored_features_are_those_of_mirrored_images():
    X = pictures(2, 32, 32)
    _, mirrored = halves(Gabor().transform(X), 8)
    assert_allclose(mirrored, Gabor().transform(X[..., ::-1])[:, :, :8], atol=1e-6)


def test_flat_rows_are_folded_for_a_tensor_method():
    X = pictures(6, 12, 10)
    steps = make_pipeline(Gabor(sample_shape=(12, 10)), MPCA((2, 2, 3))).fit(X.reshape(6, -1))
    assert [len(U) for U in steps[-1].factors_] == [6, 5, 32]


@pytest.mark.parametrize(
    ("pixel", "message"), [(-1, "Negative.*image 2"), (np.nan, "2 contains NaN"), (np.inf, "2 con")]
)
def test_bad_pixels_are_refused_by_image(pixel, message):
    X = pictures(4, 8, 8).astype(float)
    X[2, 3, 3] = pixel
    with pytest.raises(ValueError, match=message):
        Gabor().transform(X)


@pytest.mark.parametrize(
    "setting",
    [
        {"frequencies": ()},
        {"frequencies": 1.0},
        {"frequencies": (1e-300,)},
        {"frequencies": (4,)},
        {"orientations": 2**70},
        {"sigma": 1e9},
        {"sigma": np.nan},
        {"offset": 0},
        {"slope": "steep"},
        {"damping": -1},
        {"border": "wrap"},
    ],
    ids=str,
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Gabor(**setting).fit(pictures(2, 8, 8))


def test_colour_and_other_sizes_are_refused():
    with pytest.raises(ValueError, match="grey"):
        Gabor().transform(pictures(2, 8, 8, 3))
    with pytest.raises(ValueError, match=r"X\[None\]"):
        Gabor().fit(pictures(2, 8, 8)).transform(pictures(8, 8))


def test_the_kernel_survives_what_python_would_refuse(isa):
    def kernel(X, **changes):
        usual = {"frequencies": [0.01], "orientations": 3, "sigma": 0.5, "offset": 1, "slope": 0}
        return _core.gabor(X, **{**usual, **changes}, damping=0, reflect=True)

    for pixel in (np.nan, -np.inf, -5.0):
        assert kernel(np.array([[[pixel, 1], [2, 3]]])).shape == (1, 3)
    assert kernel(np.ones((0, 1, 1))).shape == (0, 3)
    for X in (np.ones((2, 3)), np.ones((2, 0, 3)), np.ones((2, 3, 4))[..., ::2]):
        with pytest.raises(ValueError, match="must"):
            kernel(X)
    with pytest.raises(ValueError, match="orientations"):
        kernel(np.ones((1, 2, 2)), orientations=-1)
