"""Refuse a job that plainly cannot fit in memory, before it starts."""

from pathlib import Path

import psutil

_ALWAYS_FITS = 64 << 20  # below this, asking the system costs more than the job
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_memory() -> int:
    """Bytes that this process can still take, under the machine's and its own limits."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS"):
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            room.append(limit - used.vms)
    if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        room.append(int(text) - (used.rss - used.shared))
    return max(0, min(room))


def require_memory(n_bytes: float, job: str, advice: str) -> None:
    """Raise a MemoryError that says what to change, unless ``n_bytes`` are available."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (room := available_memory()):
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e9:.2f} GB, and {room / 1e9:.2f} GB is available. "
            f"{advice}"
        )
