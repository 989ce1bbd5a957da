"""Lock a model file, and replace it in one step with its permissions kept."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock

_OWNER_ALONE, _EVERYONE = 0o600, 0o666


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Keep other writers from a model file until the block ends. A thread may nest this.

    Yields the file's real path, with links resolved.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(Path(path).parent))
    if target.exists():
        if not target.is_file():
            raise ValueError(f"{path} is not a regular file: give the name of a model file")
        # A rename would get past the file's permissions, and root gets past `access`.
        if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise PermissionError(errno.EACCES, "The file is read-only", os.fspath(path))
    lock = target.with_name(f".{target.name}.lock")
    if lock.exists() and not os.access(lock, os.R_OK | os.W_OK):  # a lock in use is open to all
        lock.unlink(missing_ok=True)
    with FileLock(lock, mode=_EVERYONE, is_singleton=True):
        yield target


def replace_file(target: Path, pieces: Iterable[bytes | memoryview], *, private: bool) -> None:
    """Write beside a locked file, sync, and rename. A new `private` file is its owner's alone."""
    draft = target.with_name(f".{target.name}.tmp")
    mode = _OWNER_ALONE if private or target.exists() else _EVERYONE
    try:
        draft.unlink(missing_ok=True)  # left by a save that was killed
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if target.exists():
                _copy_owners(target.stat(), draft)
                shutil.copystat(target, draft)  # the mode, and any access control list
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # the rename is a change to the folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _copy_owners(old: os.stat_result, draft: Path) -> None:
    new = draft.stat()
    if old.st_uid != new.st_uid and os.geteuid() == 0:
        os.chown(draft, old.st_uid, -1)
    if old.st_gid != new.st_gid:
        try:
            os.chown(draft, -1, old.st_gid)
        except PermissionError:
            if (old.st_mode >> 3 ^ old.st_mode) & 0o7:  # the group's rights differ from others'
                cause = "You are not in the file's group, which a save must keep"
                raise PermissionError(errno.EPERM, cause) from None
