"""Forks, threads, Ctrl-C and limits on memory. Each risky case runs in a process of its own."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info

import oracle
from kronspace import MPCA, MarginProjection

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")
uncapped = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="AddressSanitizer needs all the address space",
)
PRELUDE = """
import os, numpy as np, kronspace as ks
from kronspace import MPCA, MarginProjection, _core
X, y = np.random.default_rng(0).random((600, 20, 20)), np.arange(600) % 5
def cap(extra):
    import psutil, resource
    MarginProjection().fit(X, y)
    limit = psutil.Process().memory_info().vms + extra
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
def show(call):
    try:
        call()
    except BaseException as error:
        print(type(error).__name__, error)
"""


def run(script, **environment):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | environment
    )
    return done.stdout + done.stderr


@linux
def test_a_fit_in_a_forked_child():
    script = """
        expected = MarginProjection().fit(X, y).factors_[0]
        if os.fork() == 0:
            print(np.allclose(MarginProjection().fit(X, y).factors_[0], expected), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run(script, OMP_NUM_THREADS="2").startswith("True")


def test_fits_in_several_threads_agree_and_leave_blas_as_it_was():
    X, y = oracle.labelled((70, 9), sizes=(30, 40))

    def fit(_):
        return MarginProjection(3).fit(X, y).transform(X)

    expected, before = fit(0), threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(fit, range(12)):
            assert_allclose(found, expected, atol=1e-9)
    assert threadpool_info() == before


@linux
def test_ctrl_c_stops_a_kernel_partway():
    # Left to finish, this call would outlast the time-out many times over.
    script = """
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        many = np.random.default_rng(0).random((1_500_000, 2), dtype="f4")
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        show(lambda: _core.gaussian_graph(many, [len(many)], None, 0))
    """
    assert run(script).startswith("KeyboardInterrupt")


@linux
@uncapped
def test_jobs_past_the_memory_are_refused_with_advice():
    output = run("""
        cap(400 << 20)
        many = np.broadcast_to(X[:1], (300_000, 20, 20))
        show(lambda: MarginProjection().fit(many, np.arange(len(many)) % 2))
        show(lambda: MPCA().fit(np.broadcast_to(X[0, 0, 0], (9000, 9000))))
        show(lambda: _core.scatters(np.ones((2, 6000)), [None], [0], X.dtype))  # fails in a thread
        print(MPCA(2).fit(X).ranks_)
    """).splitlines()
    assert [line.split()[0] for line in output[:3]] == ["MemoryError"] * 3
    assert "n_landmarks" in output[0]
    assert "Resize" in output[1]
    assert "fewer or smaller samples" in output[2]
    assert output[3] == "(2, 2)"


def test_a_mode_past_the_limit_is_refused_unread():
    with pytest.raises(ValueError, match="Mode 0 has size 1,000,000, and the limit is 16,384"):
        MPCA().fit(np.broadcast_to(0.0, (10**6, 10**6)))


def test_the_instruction_set_can_be_chosen():
    assert run("print(_core.ISA)", KRONSPACE_ISA="baseline").strip() == "baseline"
    assert "this machine has baseline" in run("", KRONSPACE_ISA="mmx")


def test_threads_follow_the_cpu_quota_unless_the_user_chose(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    quota = {"LOKY_MAX_CPU_COUNT": "1"}  # joblib counts it as it counts a container's
    script = "print(_core.max_threads(), os.environ.get('OMP_NUM_THREADS'))"
    assert run(script, **quota).split() == ["1", "None"]
    assert run(script, **quota, OMP_NUM_THREADS="3").split() == ["3", "3"]
