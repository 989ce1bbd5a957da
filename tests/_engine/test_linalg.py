import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

from kronspace._engine.linalg import inverse_cholesky, lapack


def blas_threads():
    return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_inverse_cholesky_whitens_in_the_precision_given(dtype):
    S = np.cov(np.random.default_rng(0).normal(size=(30, 200))).astype(dtype)
    W = inverse_cholesky(S.copy())
    assert W.dtype == dtype
    assert not np.tril(W, -1).any()
    assert_allclose(W.T @ S @ W, np.eye(30), atol=100 * np.finfo(dtype).eps)


def test_blas_gets_no_more_threads_than_the_kernels_and_gets_its_own_back():
    large, small = np.broadcast_to(0.0, (2000, 2000)), np.eye(3)
    with threadpool_limits({"blas": 3, "openmp": 2}):
        before = blas_threads()  # a library that was built without threads stays at 1
        with lapack(large):
            assert max(blas_threads()) <= 2
        with lapack(small), lapack(large):
            assert blas_threads() == {1}
        assert blas_threads() == before >= {3}
