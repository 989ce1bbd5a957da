"""Read the named arrays of a .mat, .npz or HDF5 file."""

import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ._matlab import cell_array, read_matlab
from ._reading import check_unpacked_size, parsing

_HDF5 = "HDF5 or MATLAB v7.3 file"


def read_variables(path: Path) -> dict[str, np.ndarray]:
    """Every array of numbers or text in the file, with the axes that its writer saw."""
    if path.suffix.lower() == ".npz":
        return _read_npz(path)
    import h5py

    is_hdf5 = path.suffix.lower() != ".mat" or h5py.is_hdf5(path)
    return _read_hdf5(path) if is_hdf5 else read_matlab(path)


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


def _read_hdf5(path: Path) -> dict[str, np.ndarray]:
    import h5py

    def read(node: h5py.Dataset) -> np.ndarray:
        if "MATLAB_class" not in node.attrs:
            return np.asarray(node[()].tolist() if node.dtype == object else node[()])
        values = np.asarray(node[()]).T  # MATLAB stores the axes in reverse
        if node.attrs["MATLAB_class"] == b"char":
            values = np.array(["".join(map(chr, row)).rstrip() for row in values])
        return values.squeeze()

    with parsing(path, _HDF5):
        file = h5py.File(path, "r")
    with file:
        nodes: dict[str, Any] = {}
        with parsing(path, _HDF5):
            file.visititems(nodes.__setitem__)
            nodes = {name: node for name, node in nodes.items() if isinstance(node, h5py.Dataset)}
            n_bytes = sum(math.prod(n.shape or ()) * n.dtype.itemsize for n in nodes.values())
        check_unpacked_size(n_bytes, path, held=True)
        variables: dict[str, np.ndarray] = {}
        with parsing(path, _HDF5):
            for name, node in nodes.items():
                name = name.replace("/", ".")
                if name.startswith("#"):  # where MATLAB keeps the contents of cells
                    continue
                if node.attrs.get("MATLAB_class") == b"cell":
                    variables.update(cell_array(name, [read(file[r]) for r in node[()].ravel()]))
                else:
                    variables[name] = read(node)
        return variables
