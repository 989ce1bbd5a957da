"""The printed equations, transcribed pair by pair in NumPy: slow, and independent."""

import itertools

import numpy as np
from scipy.linalg import eigh


def project(x, factors, skip=None):
    """Eq. 1 for one sample of any order."""
    for mode, U in enumerate(factors):
        if mode != skip and U is not None:
            x = np.moveaxis(np.tensordot(U, x, (0, mode)), 0, mode)
    return x


def cores(X, factors):
    return np.array([project(x, factors) for x in X])


def unfolded(x, factors, mode):
    return np.moveaxis(project(x, factors, skip=mode), mode, 0).reshape(x.shape[mode], -1)


def scatter(X, factors, mode, Z=None, weights=None):
    Z = X if Z is None else Z
    weights = np.ones(len(X)) if weights is None else weights
    S = sum(
        w * unfolded(x, factors, mode) @ unfolded(z, factors, mode).T
        for x, z, w in zip(X, Z, weights, strict=True)
    )
    return (S + S.T) / 2


def sigma(X):
    return np.mean([np.linalg.norm(a - b) for a, b in itertools.combinations(X, 2)]) / 2


def laplacian_scatters(X, y, factors, mode, width=None):
    """Eqs. 7, 19 and 21: the total and the within-class scatter."""
    n, width = len(X), width or sigma(X)
    total = within = np.zeros((X.shape[mode + 1],) * 2)
    for i, j in itertools.product(range(n), repeat=2):
        w = np.exp(-np.sum((X[i] - X[j]) ** 2) / (2 * width**2))
        A = unfolded(X[i] - X[j], factors, mode)
        total = total + w * A @ A.T / (2 * n**2)
        if y[i] == y[j]:
            within = within + w * A @ A.T / (2 * n * np.sum(y == y[i]))
    return total, within


def margin_scatter(X, y, factors, mode, alpha=2, width=None):
    """Eqs. 31 and 32."""
    total, within = laplacian_scatters(X, y, factors, mode, width)
    return total - alpha * within


def margin(X, y, factors, alpha=2, width=None):
    """Eq. 33: J_row + J_col, or in any order the first mode's margin and the last's."""
    return sum(
        np.trace(factors[k].T @ margin_scatter(X, y, factors, k, alpha, width) @ factors[k])
        for k in (0, len(factors) - 1)
    )


def top(S, rank, B=None):
    return eigh(S, B)[1][:, ::-1][:, :rank]


def algorithm_1(X, y, ranks, sweeps, alpha=2, width=None):
    factors = [None] * len(ranks)
    for _, mode in itertools.product(range(sweeps), reversed(range(len(ranks)))):
        span = top(margin_scatter(X, y, factors, mode, alpha, width), ranks[mode])
        P = span @ span.T
        factors[mode] = top(P @ scatter(X, [], mode) @ P, ranks[mode])
    return factors


def tsa(X, y, ranks, sweeps, width=None):
    factors = [None] * len(ranks)
    for _, mode in itertools.product(range(sweeps), reversed(range(len(ranks)))):
        total, within = laplacian_scatters(X, y, factors, mode, width)
        vectors = top(-within, ranks[mode], total)
        factors[mode] = vectors / np.linalg.norm(vectors, axis=0)
    return factors


def mpca(X, ranks, sweeps, center=True):
    X = X - X.mean(axis=0) if center else X
    factors = [rank and top(scatter(X, [], mode), rank) for mode, rank in enumerate(ranks)]
    for _, mode in itertools.product(range(sweeps), range(len(ranks))):
        factors[mode] = ranks[mode] and top(scatter(X, factors, mode), ranks[mode])
    return factors


def class_scatters(F, y):
    """The between-class and within-class covariances of flat samples."""
    means = np.array([F[y == label].mean(axis=0) for label in y])
    between, within = means - F.mean(axis=0), F - means
    return between.T @ between / len(F), within.T @ within / len(F)


def assert_same_columns(found, expected, atol=1e-9):
    """Equal up to the sign of each column."""
    assert found.shape == expected.shape
    signs = np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose(found * signs, expected, rtol=0, atol=atol)


def labelled(shape, sizes=(5, 2, 7, 4), seed=0):
    """Samples in unequal, unsorted classes whose means differ."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return rng.normal(size=(len(sizes), *shape))[y] + rng.normal(size=(len(y), *shape)) + 1, y
