"""Arrays as users really bring them, through every projection."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import kronspace as ks
import oracle
from kronspace import _core
from memory import peak_growth

GRAPH = [ks.MarginProjection(), ks.MarginProjection(2), ks.LBMMC(), ks.TSA()]
GRAPH.append(ks.MarginProjection(n_landmarks=50))
SUPERVISED = [*GRAPH, ks.MMC(), ks.LDA(), ks.MPCALDA(), ks.LPP(supervised=True)]
ALL = [*SUPERVISED, ks.MPCA(), ks.Whiten(), ks.LPP()]
PUBLISHED = [method.published(2) for method in (ks.MarginProjection, ks.LBMMC, ks.TSA, ks.MMC)]
pytestmark = pytest.mark.filterwarnings("error")


def each(methods):
    return pytest.mark.parametrize("method", methods, ids=repr)


def classifier(method, metric="euclidean"):
    return make_pipeline(clone(method), ks.NearestNeighborClassifier(metric=metric))


def pixels(shape=(4, 6), **options):
    X, y = oracle.labelled(shape, **options)
    return (X * 25 + 100).clip(0, 255).round(), y


@each(ALL + PUBLISHED)
@pytest.mark.parametrize("y", [[0, 1, 2, 2], [0, 1, 2, 3]])
@pytest.mark.parametrize("copies", [1, 3])
def test_classes_of_one_sample_or_of_copies(method, y, copies):
    X, y = np.repeat(pixels()[0][:4], copies, axis=0), np.repeat(y, copies)
    assert_array_equal(classifier(method).fit(X, y).predict(X), y)


@each(SUPERVISED)
def test_one_class_is_refused(method):
    with pytest.raises(ValueError, match="at least two classes"):
        clone(method).fit(pixels()[0], [7] * 18)


@each([*GRAPH, *PUBLISHED[:3], ks.MPCA(), ks.MPCALDA()])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_constant_border_is_not_preferred(method, dtype):
    X, y = pixels()
    model = clone(method).fit(
        np.pad(X, [(0, 0), (1, 1), (1, 1)], constant_values=0.1).astype(dtype), y
    )
    for U in model.factors_:
        assert_allclose(U[[0, -1]], 0, atol=1e-9)


@each([ks.MarginProjection(6), ks.LBMMC(6), ks.TSA(6), ks.MPCA(6), ks.MPCALDA(6)])
def test_null_directions_fill_a_rank_in_a_fixed_order(method):
    X, y = pixels()
    X = np.pad(X, [(0, 0), (2, 2), (0, 0)])
    U, V = (clone(method).fit(X[::step], y[::step]).factors_[0] for step in (1, -1))
    assert_allclose(U, V, atol=1e-8)
    assert_allclose(U[2:-2, 4:], 0, atol=1e-9)
    assert np.linalg.matrix_rank(U) == 6


@each([method for method in ALL if getattr(method, "ranks", None) != 2])
def test_a_direction_without_within_class_spread(method):
    X, y = [[0], [1], [1]], [0, 1, 1]
    assert classifier(method).fit(X, y).predict(X).tolist() == y


@each(ALL)
def test_equal_samples_and_a_black_one(method):
    X, y = pixels()
    with pytest.raises(ValueError, match="all equal"):
        clone(method).fit(np.full_like(X, 0.1), y)
    X[3] = 0
    assert np.isfinite(make_pipeline(ks.UnitLength(), clone(method)).fit_transform(X, y)).all()


@each(ALL)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("scale", [1e-25, 1e-15, 1 / 255, 1e6, 1e20])
def test_the_scale_does_not_matter(method, dtype, scale):
    X, y = pixels()
    probes = pixels(seed=1)[0]
    expected = classifier(method).fit(X, y).predict(probes)
    model = classifier(method).fit((X * scale).astype(dtype), y)
    assert_array_equal(model.predict((probes * scale).astype(dtype)), expected)


@each([ks.MPCA(), ks.MarginProjection(), ks.MarginProjection(2), ks.TSA(), ks.MMC()])
def test_data_far_from_zero(method):
    X, y = pixels()
    near, far = (clone(method).fit(X + offset, y) for offset in (0, 1e8))
    for U, V in zip(near.factors_, far.factors_, strict=True):
        assert_allclose(U @ U.T, V @ V.T, atol=1e-7)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


FORMS = {
    **{name: lambda X, name=name: X.astype(name) for name in ("u1", "i2", "u8", "f2", ">f8", "O")},
    "bool": lambda X: X > 125,
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=2)[:, ::-1, ::2],
    "read-only": read_only,
    "lists": np.ndarray.tolist,
    "list of arrays": list,
}


@each([*ALL, ks.UnitLength(), ks.Equalize(), ks.Resize((3, 3))])
def test_any_dtype_and_layout(method):
    X, y = pixels()
    for name, form in FORMS.items():
        given = form(X)
        plain = np.array(given, dtype=float, order="C")
        found, expected = (clone(method).fit_transform(A, y) for A in (given, plain))
        assert_allclose(found, expected, atol=1e-9, err_msg=name)
        assert_array_equal(given, plain)


@each([*ALL, ks.UnitLength(), ks.Equalize(), ks.NearestNeighborClassifier()])
def test_bad_samples_are_named(method):
    X, y = pixels()
    model = clone(method).fit(X, y)
    use = getattr(model, "transform", None) or model.predict
    for value in (np.nan, np.inf, -np.inf):
        for sample in (0, 11):
            bad = X.copy()
            bad[sample, 2, 5] = value
            for call in (use, lambda X: clone(method).fit(X, y)):
                with pytest.raises(ValueError, match=f"NaN or infinity, first in sample {sample}$"):
                    call(bad)
    with pytest.raises(ValueError, match=r"\(6, 4\).*\(4, 6\)"):
        use(X.transpose(0, 2, 1))
    with pytest.raises(ValueError, match=r"X\[None\]"):
        use(X[0])
    with pytest.raises(ValueError, match="0 sample"):
        clone(method).fit(X[:0], y[:0])
    with pytest.raises(ValueError, match="Sample 1 has shape"):
        use([X[0], X[1].T])


@pytest.mark.parametrize(
    ("method", "y", "message"),
    [
        (ks.MPCA((2, 7)), None, "mode 1 must be an integer from 1 to its size, 6; got 7"),
        (ks.MPCA(1.5), None, "share"),
        (ks.MPCA((2, 2, 2)), None, "one for each mode"),
        (ks.MPCA(sample_shape=(6, 4)), None, "sample_shape"),
        (ks.TSA(0.9), [0, 1] * 9, "ranks must be an integer"),
        (ks.MarginProjection(within_weight="auto"), [0, 1] * 9, "'balanced' or a number"),
        (ks.LDA(), [0, 1] * 4, "18 samples, but y has 8"),
        (ks.LDA(), [0, 0.5] * 9, "continuous"),
        (ks.LDA(), [0, np.nan] * 9, "Sample 1 has the label nan|sample 1 has the label nan"),
        (ks.LDA(), ["a", None] * 9, "sample 1 has the label None"),
        (ks.LDA(), [1, "1"] * 9, "mixes text and numbers"),
    ],
)
def test_bad_parameters_and_labels_are_named(method, y, message):
    with pytest.raises(ValueError, match=message):
        method.fit(pixels()[0], y)


@each([ks.MPCA(), ks.MarginProjection(), ks.MPCALDA(), ks.TSA(), ks.LBMMC()])
def test_flat_rows_with_sample_shape(method):
    X, y = pixels()
    flat = clone(method).set_params(sample_shape=(4, 6)).fit(X.reshape(18, 24), y)
    assert_array_equal(flat.transform(X.reshape(18, 24)), clone(method).fit_transform(X, y))


def test_the_measure_of_memory_sees_the_kernels():
    rows = np.ones((4000, 1))
    assert peak_growth(lambda: _core.pairwise(rows, rows)) > 120e6


@each([method for method in ALL if not getattr(method, "n_landmarks", None)])
@pytest.mark.parametrize(("n", "shape"), [(6, (256, 256)), (6, (65536,)), (2000, (3, 64))])
def test_memory_stays_near_the_datas_size(method, n, shape):
    X = np.random.default_rng(0).random((n, *shape))
    model = clone(method)
    if "max_iter" in model.get_params():
        model.set_params(max_iter=1, tol=None)
    peak = peak_growth(lambda: model.fit_transform(X, np.arange(n) % 2))
    assert peak < 12 * X.nbytes + 8 * n**2  # the exact graph keeps its distances


@pytest.mark.parametrize(
    "names", [[2**60, 2**60 + 1], ["Zoë", "李"], [-1, 40], [-1, 2**63 + 1], [True, False]]
)
def test_labels_come_back_exactly(names):
    y = names * 9
    assert classifier(ks.MPCALDA()).fit(X := pixels()[0], y).predict(X).tolist() == y


@each([method for method in ALL if not getattr(method, "n_landmarks", None)] + PUBLISHED)
def test_row_order_and_threads_do_not_matter(method):
    X, y = pixels((8, 6), sizes=(60, 20, 45))
    X = X + X[..., ::-1] * np.random.default_rng(0).choice([-1, 1], size=(len(X), 1, 1))
    X, y = np.concatenate([X, X[..., ::-1]]), np.tile(y, 2)  # mirror-symmetric, so signs are hard
    model = clone(method)
    params = model.get_params()
    first = model.fit(X, y).transform(X)
    order = np.random.default_rng(1).permutation(len(X))
    with threadpool_limits(1):
        assert_allclose(model.fit(X[order], y[order]).transform(X), first, atol=1e-7)
    assert model.get_params() == params
