"""Find the image files of a folder or a zip archive, and stack them."""

import io
import os
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import IO, Literal, TypeAlias

import numpy as np

from .._utils.memory import require_memory
from .._utils.text import counted, listed, shape_text
from ..images import read_image, resize
from ._dataset import Dataset
from ._labels import IMAGE_SUFFIX, Parts, composed, labels_of
from ._reading import MAX_IMAGE_FILE_BYTES, check_unpacked_size, natural_key, option, parsing

Size: TypeAlias = tuple[int, int] | Literal["auto"] | None

_HIDDEN = re.compile(r"\..*|__MACOSX|@eaDir|\$RECYCLE\.BIN|Icon\r", re.DOTALL)
_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|copying)\b.*|.*\.(txt|md|csv|json|xml|html|ini|db|log|py|lock)", re.I
)
_SIGNATURE = re.compile(
    rb"\xff\xd8|\x89PNG|P[1-6]\s|GIF8|BM....\0\0\0\0|II\*\0|MM\0\*|RIFF....WEBP|\0\0\0\x0cjP",
    re.DOTALL,
)
_SIZES_SAMPLED = 101


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive."""

    name: str
    parts: Parts  # the path below the folder or archive
    open: Callable[[], IO[bytes]]

    @classmethod
    def on_disk(cls, path: Path, parts: Parts = ()) -> "File":
        return cls(str(path), parts, lambda: path.open("rb"))

    def is_image(self) -> bool:
        """By its extension or its first bytes. An empty file counts, so that it is reported."""
        if IMAGE_SUFFIX.search(self.parts[-1]):
            return True
        if _DOCUMENT.fullmatch(self.parts[-1]):
            return False
        with self.open() as file:
            start = file.read(12)
        return not start or bool(_SIGNATURE.match(start))

    def read(self) -> np.ndarray:
        with self.open() as file:
            return read_image(file, name=self.name)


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
        found += [Path(file.name) for file in _images(_walk(path))] if path.is_dir() else [path]
    return found


def read_folder(folder: Path, size: Size, label_pattern: str | None) -> Dataset:
    return _labelled(list(_walk(folder)), folder, size, label_pattern)


def read_zip(path: Path, size: Size, label_pattern: str | None) -> Dataset:
    with parsing(path, "zip archive"):
        try:  # macOS and Linux write UTF-8 names without marking them
            archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(path)
    with archive:
        check_unpacked_size(sum(info.file_size for info in archive.infolist()), path, held=False)
        return _labelled(list(_members(archive)), path, size, label_pattern)


def stack(files: Sequence[File], labels: Sequence[str], size: Size, note: str) -> Dataset:
    """Decode the files into one array, one at a time."""
    X, notes = np.empty(0), [note]
    for index, file in enumerate(files):
        image = resize(file.read(), size) if isinstance(size, tuple) else file.read()
        if index > 0 and image.shape != X.shape[1:]:
            if size == "auto":
                return stack(files, labels, _usual_size(files), f"{note}; images of several sizes")
            raise ValueError(
                f"{files[0].name} is {shape_text(X.shape[1:])} but {file.name} is "
                f"{shape_text(image.shape)}: give {option('size')} to resize them all"
            )
        if index == 0 or image.itemsize > X.itemsize:  # a 16-bit image widens the whole stack
            require_memory(
                len(files) * image.nbytes,
                f"Loading {counted(len(files), 'image')} of {shape_text(image.shape)}",
                f"Give a smaller {option('size')}.",
            )
            X, earlier = np.empty((len(files), *image.shape), image.dtype), X[:index]
            X[:index] = earlier if index else 0
        X[index] = image
    if isinstance(size, tuple):
        notes.append(f"resized to {shape_text(size)}")
    return Dataset(X, np.array(labels), tuple(file.name for file in files), tuple(notes))


def _usual_size(files: Sequence[File]) -> tuple[int, int]:
    """The size of most images, or else the median one by area."""
    shapes = [file.read().shape for file in files[:: -(-len(files) // _SIZES_SAMPLED)]]
    shape, count = Counter(shapes).most_common(1)[0]
    return shape if 2 * count > len(shapes) else sorted(shapes, key=np.prod)[(len(shapes) - 1) // 2]


def _labelled(found: list[File], source: Path, size: Size, pattern: str | None) -> Dataset:
    files = _images(found)
    if not files:
        others = f", only {listed((file.parts[-1] for file in found), 4)}" if found else ""
        raise ValueError(f"{source} holds no images{others}")
    labels, rule = labels_of([file.parts for file in files], pattern, zipped=source.is_file())
    strays = [file.name for file, label in zip(files, labels, strict=True) if label is None]
    if 2 * len(strays) >= len(files):
        raise ValueError(
            f"{source} has images both in folders and beside them ({listed(strays, 2)}): "
            f"move them, or give {option('label_pattern')}"
        )
    if strays:
        warnings.warn(f"left out, as no folder gives a label: {listed(strays, 3)}", stacklevel=4)
    kept = [file for file, label in zip(files, labels, strict=True) if label is not None]
    data = stack(kept, [label for label in labels if label is not None], size, rule)
    if others_found := sorted({file.parts for file in found} - {file.parts for file in files}):
        passed = f"passed over {listed(('/'.join(parts) for parts in others_found), 3)}"
        return replace(data, notes=(*data.notes, passed))
    return data


def _images(files: Iterable[File]) -> list[File]:
    key = cache(natural_key)
    return sorted(filter(File.is_image, files), key=lambda file: [*map(key, file.parts)])


def _walk(folder: Path, above: Parts = (), ancestors: tuple[Path, ...] = ()) -> Iterator[File]:
    if (real := folder.resolve()) in ancestors:  # a link back up the tree
        return
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not _HIDDEN.fullmatch(entry.name)]
    for entry in visible:
        parts = (*above, composed(entry.name))
        if entry.is_dir():
            yield from _walk(folder / entry.name, parts, (*ancestors, real))
        elif entry.is_file() or entry.is_symlink():  # a broken link is reported, not dropped
            yield File.on_disk(folder / entry.name, parts)


def _members(archive: zipfile.ZipFile) -> Iterator[File]:
    for info in archive.infolist():
        path = composed(info.filename).replace("\\", "/")
        parts = tuple(part for part in path.split("/") if part not in ("", "."))
        if parts and not path.endswith("/") and not any(map(_HIDDEN.fullmatch, parts)):
            name = f"{archive.filename}/{path}"
            yield File(name, parts, partial(_unpack, archive, info, name))


def _unpack(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> IO[bytes]:
    if info.file_size > MAX_IMAGE_FILE_BYTES:
        raise ValueError(
            f"{name} unpacks to {info.file_size >> 20:,} MiB, past the limit of "
            f"{MAX_IMAGE_FILE_BYTES >> 20} MiB for one file: unpack the archive first"
        )
    require_memory(2 * info.file_size, f"Unpacking {name}", "Unpack the archive first.")
    with parsing(name, "member of the archive"), archive.open(info) as member:
        return io.BytesIO(member.read(info.file_size + 1))  # no further, if the size is a lie
