"""Read the named arrays of a .mat, .npz or HDF5 file."""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ._reading import check_unpacked_size, parsing

_MATLAB_BYTES = {"logical": 1, "int8": 1, "uint8": 1, "int16": 2, "uint16": 2, "single": 4}


def read_variables(path: Path) -> dict[str, np.ndarray]:
    """Every array of numbers or text in the file, with the axes that its writer saw."""
    if path.suffix.lower() == ".npz":
        return _read_npz(path)
    import h5py

    is_hdf5 = path.suffix.lower() != ".mat" or h5py.is_hdf5(path)
    return _read_hdf5(path) if is_hdf5 else _read_mat(path)


def _read_npz(path: Path) -> dict[str, np.ndarray]:
    with parsing(path, ".npz file"):
        archive = zipfile.ZipFile(path)
    with archive:
        check_unpacked_size(sum(info.file_size for info in archive.infolist()), path, held=True)
        variables = {}
        for name in archive.namelist():
            with parsing(f"{path}/{name}", "array of numbers or str"), archive.open(name) as file:
                variables[name.removesuffix(".npy")] = np.lib.format.read_array(file)
        return variables


def _read_mat(path: Path) -> dict[str, np.ndarray]:
    import scipy.io

    with parsing(path, "MATLAB file"):
        headers = scipy.io.whosmat(path)
    n_bytes = sum(math.prod(shape) * _MATLAB_BYTES.get(kind, 8) for _, shape, kind in headers)
    check_unpacked_size(n_bytes, path, held=True)
    with parsing(path, "MATLAB file"):
        return dict(_flatten(scipy.io.loadmat(path, simplify_cells=True)))


def _flatten(struct: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif hasattr(value, "toarray"):
            yield prefix + name, value.toarray()
        elif isinstance(value, np.ndarray) and value.dtype == object:
            yield from _cells(prefix + name, list(value.ravel()))
        elif isinstance(value, np.ndarray):  # the rows of a char matrix are padded with spaces
            yield prefix + name, np.char.rstrip(value) if value.dtype.kind == "U" else value


def _cells(name: str, cells: list[Any]) -> Iterator[tuple[str, np.ndarray]]:
    """A cell array of names, or of images of one size, as one array."""
    if len({np.shape(cell) for cell in cells}) == 1 and (array := np.array(cells)).dtype != object:
        yield name, array


def _read_hdf5(path: Path) -> dict[str, np.ndarray]:
    import h5py

    def read(node: h5py.Dataset) -> np.ndarray:
        if "MATLAB_class" not in node.attrs:
            return np.asarray(node[()].tolist() if node.dtype == object else node[()])
        values = np.asarray(node[()]).T  # MATLAB stores the axes in reverse
        if node.attrs["MATLAB_class"] == b"char":
            values = np.array(["".join(map(chr, row)).rstrip() for row in values])
        return values.squeeze()

    with parsing(path, "HDF5 or MATLAB v7.3 file"):
        file = h5py.File(path, "r")
    with file:
        nodes: dict[str, Any] = {}
        with parsing(path, "HDF5 or MATLAB v7.3 file"):
            file.visititems(nodes.__setitem__)
            nodes = {name: node for name, node in nodes.items() if isinstance(node, h5py.Dataset)}
            n_bytes = sum(math.prod(n.shape or ()) * n.dtype.itemsize for n in nodes.values())
        check_unpacked_size(n_bytes, path, held=True)
        variables: dict[str, np.ndarray] = {}
        with parsing(path, "HDF5 or MATLAB v7.3 file"):
            for name, node in nodes.items():
                name = name.replace("/", ".")
                if name.startswith("#"):  # where MATLAB keeps the contents of cells
                    continue
                if node.attrs.get("MATLAB_class") == b"cell":
                    variables.update(_cells(name, [read(file[r]) for r in node[()].ravel()]))
                else:
                    variables[name] = read(node)
        return variables
