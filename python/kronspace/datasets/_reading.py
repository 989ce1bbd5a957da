"""Limits, errors and ordering that the readers share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from .._utils.memory import require_memory

MAX_UNPACKED_BYTES = 16 << 30
MAX_IMAGE_FILE_BYTES = 512 << 20

_DIGITS = re.compile(r"(\d+)")


def option(name: str) -> str:
    """An option of `load`, as both kinds of user spell it."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"


def check_unpacked_size(n_bytes: int, source: object, *, held: bool) -> None:
    """Refuse a file before it is unpacked; `held` says that all of it goes into memory."""
    if n_bytes > MAX_UNPACKED_BYTES:
        raise ValueError(
            f"{source} unpacks to {n_bytes / 2**30:,.1f} GiB, past the limit of "
            f"{MAX_UNPACKED_BYTES >> 30} GiB: use a folder of images or a .npy file"
        )
    if held:
        require_memory(n_bytes, f"Reading {source}", "A .npy file is read from disk as needed.")


@contextmanager
def parsing(source: object, kind: str) -> Iterator[None]:
    """Name the file in whatever a library raises over its bytes."""
    try:
        yield
    except (MemoryError, PermissionError, FileNotFoundError):
        raise
    except Exception as error:
        raise ValueError(f"{source} is not a readable {kind}: {error}") from error


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts ``2`` before ``10``; names that differ only in case or zeros keep a fixed order."""
    pieces = _DIGITS.split(name.casefold())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], name
