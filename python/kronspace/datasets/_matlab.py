"""Read the arrays of a MATLAB file up to version 7.

SciPy's reader trusts the type codes in a file and crashes on some damaged ones, and it cannot tell
how large a file's cells and structs unpack. So the file is inflated and checked here first.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ._reading import check_unpacked_size, parsing

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_VALUE_TYPES = {*range(1, 8), 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _SPARSE = 1, 2, 5
_PLAIN_CLASSES = range(4, 16)  # text, sparse and numeric arrays
_COMPLEX = 0x800


def read_matlab(path: Path) -> dict[str, np.ndarray]:
    import scipy.io

    check_unpacked_size(path.stat().st_size, path, held=True)
    data = path.read_bytes()
    if 0 not in data[:4]:  # else version 4, which has neither compression nor type codes
        data = _inflated(data, path)
    with parsing(path, "MATLAB file"):
        return dict(_flatten(scipy.io.loadmat(io.BytesIO(data), simplify_cells=True), path))


def cell_array(name: str, cells: list[Any]) -> Iterator[tuple[str, np.ndarray]]:
    """A cell array of names, or of images of one size, as one array; nothing for any other."""
    if len({np.shape(cell) for cell in cells}) == 1 and (array := np.array(cells)).dtype != object:
        yield name, array


def _flatten(fields: dict[str, Any], path: Path, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flatten(value, path, f"{prefix}{name}.")
        elif hasattr(value, "toarray"):
            check_unpacked_size(math.prod(value.shape) * value.dtype.itemsize, path, held=True)
            (sparse := value.tocsc()).check_format()
            if (np.diff(sparse.indptr) < 0).any():  # not checked above if it has no values
                raise ValueError(f"{name} is damaged")
            yield prefix + name, sparse.toarray()
        elif isinstance(value, np.ndarray) and value.dtype == object:
            yield from cell_array(prefix + name, list(value.ravel()))
        elif isinstance(value, int | float):
            yield prefix + name, np.array([value])
        elif isinstance(value, np.ndarray):  # the rows of a char matrix are padded with spaces
            yield prefix + name, np.char.rstrip(value) if value.dtype.kind == "U" else value


def _inflated(data: bytes, path: Path) -> bytes:
    """The same file with no compression in it."""
    with parsing(path, "MATLAB file"):
        if not (order := {b"IM": "<", b"MI": ">"}.get(data[_HEADER_BYTES - 2 : _HEADER_BYTES])):
            raise ValueError("it does not start as one")
        stored = list(_elements(memoryview(data)[_HEADER_BYTES:], order))
        sizes = [
            struct.unpack(order + "4xI", zlib.decompressobj().decompress(body[:1024], 8))[0]
            if code == _COMPRESSED
            else len(body)
            for code, body in stored
        ]
    check_unpacked_size(sum(sizes), path, held=True)
    pieces: list[bytes | memoryview] = [data[:_HEADER_BYTES]]
    with parsing(path, "MATLAB file"):
        for (code, body), size in zip(stored, sizes, strict=True):
            if code == _COMPRESSED:
                stream = zlib.decompressobj()
                body = memoryview(stream.decompress(body, size + 16))[8 : 8 + size]
                if not stream.eof or len(body) < size:
                    raise ValueError("a variable is damaged")
            _check_array(body, order)
            pieces += [struct.pack(order + "II", _MATRIX, size), body]
    return b"".join(pieces)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type code and the body of each element of a run."""
    while len(data):
        code, size = struct.unpack_from(order + "II", data)
        if code >> 16:  # a small element shares eight bytes with its tag
            code, size, start, end = code & 0xFFFF, code >> 16, 4, 8
        else:
            start, end = 8, 8 + size + (0 if code == _COMPRESSED else -size % 8)
        if start + size > min(end, len(data)):
            raise ValueError("it is cut off or damaged")
        yield code, data[start : start + size]
        data = data[end:]


def _check_array(body: memoryview, order: str) -> None:
    """An array is its flags, shape and name, and then its values or the arrays inside it."""
    if not (parts := list(_elements(body, order))):
        return
    flags = struct.unpack_from(order + "I4x", parts[0][1])[0]
    kind, is_valid = flags & 0xFF, len(parts[0][1]) == 8
    if kind in _PLAIN_CLASSES:
        is_valid &= len(parts[1][1]) >= 8  # two axes at least
        is_valid &= len(parts) == (6 if kind == _SPARSE else 4) + bool(flags & _COMPLEX)
    elif kind in (_CELL, _STRUCT):
        is_valid &= math.prod(np.frombuffer(parts[1][1], order + "u4").tolist()) <= len(body)
    for code, part in parts:
        if code == _MATRIX and kind not in _PLAIN_CLASSES:
            _check_array(part, order)
        else:
            is_valid &= code in _VALUE_TYPES
    if not is_valid:
        raise ValueError("a variable is damaged")
