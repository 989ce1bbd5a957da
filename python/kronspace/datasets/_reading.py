"""The options, limits, errors and ordering that the readers share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeAlias

from .._utils.memory import require_memory
from .._utils.types import Shape

MAX_UNPACKED_BYTES = 16 << 30
MAX_IMAGE_FILE_BYTES = 512 << 20

_DIGITS = re.compile(r"(\d+)")

Size: TypeAlias = tuple[int, int] | Literal["auto"] | None


@dataclass(frozen=True)
class Request:
    """The options of `load`, checked. `groups` is False if none are wanted."""

    size: Size = None
    shape: Shape | None = None
    by_columns: bool = False
    color: bool = False
    samples: str | None = None
    labels: str | None = None
    groups: str | Literal[False] | None = None
    sets: str | None = None
    per_class: int | None = None
    sample_axis: int | None = None
    label_pattern: str | None = None
    encoding: str | None = None
    labels_apart: bool = False  # they come from `per_class` or another file

    @property
    def named(self) -> dict[str, str]:
        """Where the user says that the labels, the groups and the sets are."""
        roles = {"labels": self.labels, "groups": self.groups, "sets": self.sets}
        return {role: name for role, name in roles.items() if name}


def option(name: str) -> str:
    """An option of `load`, as both kinds of user spell it."""
    return f"--{name.replace('_', '-')} ({name}= in Python)"


HOW_TO_LABEL = (
    f"give {option('per_class')} if each class is a run of so many samples, or "
    f"{option('labels')} with a .npy or text file of them"
)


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
