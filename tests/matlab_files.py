"""Write MATLAB's files in each of its versions."""

from itertools import count

import h5py
import numpy as np
import scipy.io
import scipy.sparse


def by_columns(X):
    return np.array([picture.ravel("F") for picture in X])


def cells(items, columns=None):
    """A cell array, filled row by row."""
    array = np.fromiter(items, object)
    return array if columns is None else array.reshape(-1, columns)


def save_v73(path, variables):
    """As MATLAB does: HDF5 after a text header, with the axes reversed and text as UTF-16."""
    numbers = count()

    def put(name, value):
        kind, attributes = "double", {}
        if isinstance(value, dict):
            kind, node = "struct", file.create_group(name)
            for field, inner in value.items():
                put(f"{name}/{field}", inner)
        elif scipy.sparse.issparse(value):
            node, value = file.create_group(name), value.tocsc()
            node["data"], node["ir"] = value.data, value.indices.astype("u8")
            node["jc"] = value.indptr.astype("u8")
            attributes = {"MATLAB_sparse": np.uint64(value.shape[0])}
        else:
            if isinstance(value, str):
                kind, value = "char", np.array([[ord(c) for c in value]], np.uint16)
            elif (value := np.asarray(value)).dtype == object:
                kind = "cell"
                references = [put(f"#refs#/{next(numbers)}", cell).ref for cell in value.flat]
                value = np.array(references, h5py.ref_dtype).reshape(value.shape)
            if value.size == 0:
                value, attributes = np.zeros(2, "u8"), {"MATLAB_empty": 1}
            node = file.create_dataset(name, data=np.atleast_2d(value).T)
        node.attrs.update(MATLAB_class=np.bytes_(kind), **attributes)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "v5": scipy.io.savemat,
    "v7": lambda path, variables: scipy.io.savemat(path, variables, do_compression=True),
    "v7.3": save_v73,
}
