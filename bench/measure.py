"""Timing and peak memory of competing calls, in one run."""

import ctypes
import gc
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from kronspace import _core

_SETTLE = 0.12  # seconds, for the last contender's threads to stop spinning


@dataclass
class Measurement:
    answer: Any
    peak_bytes: float
    seconds: list[float] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def spread(self) -> float:
        """Half the interquartile range, as a share of the median."""
        if len(self.seconds) < 2:
            return float("nan")
        low, _, high = statistics.quantiles(self.seconds, n=4, method="inclusive")
        return (high - low) / 2 / self.median


def _status(name: str) -> int:
    return 1024 * int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def once(call: Callable[[], Any]) -> Measurement:
    """One call's answer and time, and how far it raised the resident memory (on Linux)."""
    linux = sys.platform == "linux"
    gc.collect()
    if linux:
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
        before = _status("VmRSS")
    start = time.perf_counter()
    answer = call()
    seconds = time.perf_counter() - start
    return Measurement(answer, _status("VmHWM") - before if linux else float("nan"), [seconds])


def race(calls: dict[str, Callable[[], Any]], rounds: int, turn: float) -> dict[str, Measurement]:
    """The calls take turns of `turn` seconds. The first call is a warm-up, unless it is long."""
    results = {name: once(call) for name, call in calls.items()}
    repeated = [name for name, result in results.items() if rounds and result.seconds[0] < 5]
    for name in repeated:
        results[name].seconds.clear()
    for name in repeated * rounds:
        time.sleep(_SETTLE)
        end = time.perf_counter() + turn
        while (start := time.perf_counter()) < end:
            calls[name]()
            results[name].seconds.append(time.perf_counter() - start)
    return results


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    blas = {
        f"{info['internal_api']} {info.get('architecture', '')} on {info['num_threads']} threads"
        for info in threadpool_info()
        if info["user_api"] == "blas"
    }
    cpu = names[0] if names else platform.machine()
    return (
        f"{cpu}; kronspace {_core.ISA} on {_core.max_threads()} threads; {', '.join(sorted(blas))}"
    )
