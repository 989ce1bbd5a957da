"""One label for each sample, from a vector, a one-hot matrix or a file of its own."""

import re
from pathlib import Path

import numpy as np

from ._array_files import read_npy
from ._labels import clean_label
from ._names import GROUP_WORDS
from ._reading import parsing
from ._tables import LABEL_HEADINGS, Table, find_column
from ._variables import Variable


def is_label_file(name: str) -> bool:
    """As opposed to the name of a variable or a column."""
    return "." in name and Path(name).expanduser().is_file()


def read_label_file(name: str, encoding: str | None) -> Variable:
    """A .npy or text file."""
    file = Path(name).expanduser()
    is_npy = file.suffix.lower() == ".npy"
    variable = Variable.of(read_npy(file) if is_npy else _read_label_list(file, encoding))
    return from_one_hot(variable)


def as_labels(y: np.ndarray, source: object) -> np.ndarray:
    """Text as str, and whole numbers as int64 whatever type stored them."""
    y = np.array(y).ravel()
    if y.dtype.kind in "US":
        with parsing(source, "file of UTF-8 labels"):
            texts = np.char.decode(y, "utf-8") if y.dtype.kind == "S" else y
        y = np.array([clean_label(text) for text in texts.tolist()])
    if (missing := y == "" if y.dtype.kind == "U" else ~np.isfinite(y)).any():
        raise ValueError(f"{source}: the label of sample {missing.argmax()} is missing")
    if y.dtype.kind in "iuf" and float(np.abs(y).max()) < 2**63 and (y == np.round(y)).all():
        return y.astype(np.int64)
    return y


def from_one_hot(variable: Variable, first: int = 0) -> Variable:
    """One-hot rows or columns, of 0 and 1 or of -1 and 1, as the numbers of their classes."""
    if not variable.is_numeric or variable.is_vector or len(variable.shape) != 2:
        return variable
    matrix = variable.read()
    is_hot = matrix == 1
    if np.isin(matrix, (-1, 0, 1)).all():
        for axis in (1, 0):
            if (is_hot.sum(axis) == 1).all():
                return Variable.of(is_hot.argmax(axis) + first)
    return variable


def numbers_if_all(texts: list[str]) -> np.ndarray:
    """Labels beside values are numbers, unless one is not, or has a leading zero."""
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d*)?([eE][+-]?\d+)?", text) for text in texts):
        return np.array(texts, float)
    return np.array(texts)


def _read_label_list(path: Path, encoding: str | None) -> np.ndarray:
    """One label on each line, or all on one line; or a table's column of labels."""
    table = Table(path, encoding).split_for(bool, ",;\t")
    rows = list(table.rows())
    if len(rows) == 1:
        cells = rows[0][1]
        rows = [(rows[0][0], [cell]) for cell in (cells if len(cells) > 1 else cells[0].split())]
    headings = dict(enumerate(rows[0][1])) if rows else {}
    column = find_column(headings, [*LABEL_HEADINGS, *GROUP_WORDS])
    for line, cells in rows:
        if any(cells[1 if column is None else len(headings) :]):
            raise table.error(line, "there are several cells, and none is headed label")
    body = rows if column is None else rows[1:]
    return numbers_if_all([table.label(row, column or 0, "labels") for row in body])
