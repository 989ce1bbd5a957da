"""Find the images of a folder or a zip archive, and their labels."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._utils.text import listed
from ..images import ImageFile
from ._archives import members
from ._dataset import Dataset
from ._labels import IMAGE_SUFFIX, Parts, by_pattern, clean_label, composed, labels_of
from ._reading import Request, natural_key, option
from ._stacking import is_array, refuse_scans, unread

_HIDDEN = re.compile(r"\..*|__MACOSX|@eaDir|\$RECYCLE\.BIN|Icon\r", re.DOTALL)
_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|copying)\b.*|.*\.(txt|md|csv|json|xml|html|ini|db|log|py|lock|npy)", re.I
)
_SIGNATURE = re.compile(
    rb"\xff\xd8|\x89PNG|P[1-6]\s|GIF8|BM....\0\0\0\0|II[*+]\0|MM\0[*+]|RIFF....WEBP|\0\0\0\x0cjP"
    rb"|....ftyp(avif|hei[cx]|mif1)",
    re.DOTALL,
)
_ARRAYS_PER_IMAGE = 4  # with more .npy files than this, the images are previews and not the samples


class _Entry(NamedTuple):
    """A file, and its path below the folder or archive."""

    parts: Parts
    file: ImageFile

    def is_image(self) -> bool:
        """By its extension or its first bytes. An empty file counts, so that it is reported."""
        if IMAGE_SUFFIX.search(self.parts[-1]):
            return True
        if _DOCUMENT.fullmatch(self.parts[-1]):
            return False
        with self.file.open() as opened:
            start = opened.read(12)
        return not start or bool(_SIGNATURE.match(start))


def image_files(paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Expand files and folders to image files.

    Parameters
    ----------
    paths : path or iterable of paths

    Returns
    -------
    list of Path
        The images in and below each folder, in natural order. Any other path is kept as given,
        so that reading it reports what is wrong with it.
    """
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if path.is_dir():
            found += [Path(e.file.name) for e in _in_order(filter(_Entry.is_image, _walk(path)))]
        else:
            found.append(path)
    return found


def read_image_set(source: Path, request: Request) -> Dataset:
    """The labelled files of a folder or an archive, unread."""
    found = list(_walk(source) if source.is_dir() else _unzip(source, request.encoding))
    entries = _samples(found, source)
    others = sorted({entry.parts for entry in found} - {entry.parts for entry in entries})
    passed = f"passed over {listed(map('/'.join, others), 3)}" if others else ""
    try:
        labels, rule = labels_of(
            [e.parts for e in entries], request.label_pattern, source.is_file()
        )
    except ValueError:
        if not request.labels_apart:
            raise
        labels, rule = [""] * len(entries), ""

    strays = [e.file.name for e, label in zip(entries, labels, strict=True) if label is None]
    if 2 * len(strays) >= len(entries):
        raise ValueError(
            f"{source} has images both in folders and beside them ({listed(strays, 2)}): "
            f"move them, or give {option('label_pattern')}"
        )
    if strays:
        warnings.warn(f"left out, as no folder gives a label: {listed(strays, 3)}", stacklevel=3)
    kept = [entry for entry, label in zip(entries, labels, strict=True) if label is not None]
    texts = {"labels": [label for label in labels if label is not None]}
    for role, pattern in request.named.items():
        texts[role] = by_pattern([entry.parts for entry in kept], pattern, role.removesuffix("s"))
        rule += f", {role} by the pattern {pattern}"
    clean = cache(clean_label)
    columns = {role: np.array([*map(clean, each)]) for role, each in texts.items()}
    return unread([entry.file for entry in kept], columns, rule, passed)


def _samples(found: list[_Entry], source: Path) -> list[_Entry]:
    images = list(filter(_Entry.is_image, found))
    arrays = [entry for entry in found if is_array(entry.file)]
    if not images and not arrays:
        refuse_scans(entry.file for entry in found)
        others = f", only {listed((entry.parts[-1] for entry in found), 4)}" if found else ""
        raise ValueError(f"{source} holds no images{others}")
    return _in_order(arrays if len(arrays) > _ARRAYS_PER_IMAGE * len(images) else images)


def _in_order(entries: Iterable[_Entry]) -> list[_Entry]:
    key = cache(natural_key)
    return sorted(entries, key=lambda entry: [*map(key, entry.parts)])


def _walk(folder: Path, above: Parts = (), ancestors: tuple[Path, ...] = ()) -> Iterator[_Entry]:
    if (real := folder.resolve()) in ancestors:  # a link back up the tree
        return
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not _HIDDEN.fullmatch(entry.name)]
    for entry in visible:
        parts = (*above, composed(entry.name))
        if entry.is_dir():
            yield from _walk(folder / entry.name, parts, (*ancestors, real))
        elif entry.is_file() or entry.is_symlink():  # a broken link is reported, not dropped
            yield _Entry(parts, ImageFile.on_disk(folder / entry.name))


def _unzip(path: Path, encoding: str | None) -> Iterator[_Entry]:
    for inside, file in members(path, encoding):
        parts = tuple(part for part in inside.split("/") if part not in ("", "."))
        if parts and not inside.endswith("/") and not any(map(_HIDDEN.fullmatch, parts)):
            yield _Entry(parts, file)
