import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import correlate2d
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_set_output_transform_pandas,
    parametrize_with_checks,
)
from threadpoolctl import threadpool_limits

from kronspace import MPCA, Gabor
from kronspace.preprocessing._gabor import gabor_features, is_blank, mirror_parts


def direct(image, gabor, shift=(0, 0)):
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
        cells = cells.take(np.arange(size) - shift[axis], axis, mode="clip")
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


def test_just_the_blank_images_give_zeros():
    noise = pictures(16, 16) / 255
    X = np.array([0 * noise, noise, 200 + 0 * noise, 1 + 5e-5 * noise, 1 + 2e-4 * noise])
    lengths = np.linalg.norm(Gabor().transform(X).reshape(5, -1), axis=1)
    assert_allclose(lengths, [0, 1, 0, 0, 1], rtol=1e-5)
    assert_array_equal(is_blank(X), lengths == 0)


@pytest.mark.parametrize(("shape", "orientations"), [((32, 32), 8), ((9, 38), 5), ((1, 2), 1)])
def test_mirror_parts_are_those_of_mirrored_images(isa, shape, orientations):
    X, gabor = pictures(2, *shape), Gabor(orientations=orientations)
    half = (shape[1] // 2 + 1) // 2
    left, right = (gabor.transform(images)[:, :, :half] for images in (X, X[..., ::-1]))
    kept, changed = mirror_parts(gabor.transform(X), orientations)
    assert_allclose(kept, left + right, atol=1e-5)
    assert_allclose(changed, left - right, atol=1e-5)
    assert_array_equal(gabor_features(gabor, X, fold=True)[:, 0], kept)


def test_shifts_move_the_magnitudes(isa):
    X, gabor = pictures(1, 13, 18), Gabor((2.0, 1.3), 3)
    shifts = [(0, 0), (0, 1), (-1, 0), (2, -3), (40, 0)]
    for features, shift in zip(gabor_features(gabor, X, shifts=shifts)[0], shifts, strict=True):
        assert_allclose(features, direct(X[0], gabor, shift), atol=1e-5)


def test_a_shift_equals_moving_a_pattern_that_is_clear_of_the_border():
    X, gabor = np.pad(pictures(1, 12, 12), [(0, 0), (9, 9), (9, 9)]), Gabor((2.0,))
    moved = gabor.transform(np.roll(X, (1, -1), axis=(1, 2)))
    assert_allclose(gabor_features(gabor, X, shifts=[(1, -1)])[:, 0] ** 2, moved**2, atol=1e-6)


@pytest.mark.parametrize("fold", [False, True])
def test_factors_project_each_tensor(isa, fold):
    X, options = pictures(3, 36, 38), {"shifts": [(0, 0), (1, 0)], "fold": fold}
    X[1] = 7
    tensors = gabor_features(Gabor(), X, **options)
    rng = np.random.default_rng(0)
    factors = [rng.normal(size=(size, size // 3)) for size in tensors.shape[2:]]
    expected = np.einsum("nsijk,ia,jb,kc->nsabc", tensors, *factors, optimize=True)
    assert_allclose(gabor_features(Gabor(), X, **options, factors=factors), expected, atol=1e-4)


def test_tensors_pass_through_a_pipeline_that_gives_data_frames():
    X = pictures(6, 12, 10)
    steps = make_pipeline(Gabor(), MPCA((2, 2, 3)))
    expected = steps.fit_transform(X)
    with config_context(transform_output="pandas"):
        assert_array_equal(steps.fit_transform(X).to_numpy(), expected)
    frame = steps.set_output(transform="pandas").transform(X)
    assert_array_equal(frame.to_numpy(), expected)
    assert list(frame) == list(steps.get_feature_names_out()) == [f"mpca{i}" for i in range(12)]
    assert len(steps[0].get_feature_names_out()) == 6 * 5 * 32


@pytest.mark.filterwarnings("ignore:X has feature names", "ignore:X does not have valid feature")
def test_signals_give_data_frames():
    check_set_output_transform_pandas("Gabor", Gabor((2.0,), 2))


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
