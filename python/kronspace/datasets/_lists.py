"""Read a list of image paths and labels."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..images import ImageFile
from ._dataset import Dataset, noted
from ._label_vectors import as_labels, is_label_file, read_label_file
from ._labels import SAMPLE_SUFFIX
from ._reading import HOW_TO_LABEL, Request
from ._stacking import refuse_scans, unread
from ._tables import Row, Table, describe_columns
from ._values import is_number, read_values


def read_table(path: Path, request: Request) -> Dataset:
    """The labels, groups and sets are columns, or files of their own."""
    apart = {role: name for role, name in request.named.items() if is_label_file(name)}
    changes: dict[str, Any] = dict.fromkeys(apart)
    has_labels = request.labels_apart or "labels" in apart
    data = _read_rows(path, replace(request, labels_apart=has_labels, **changes))
    for role, name in apart.items():
        variable = read_label_file(name, request.encoding)
        if not variable.is_vector or variable.size != len(data.X):
            raise ValueError(f"{name} ({variable}) is not the {role} of {len(data.X):,} samples")
        field = {"y" if role == "labels" else role: as_labels(variable.read(), name)}
        data = noted(data, f"{role} from {name}", **field)
    return data


def _read_rows(path: Path, request: Request) -> Dataset:
    """A table that names images is a list of them; any other holds the samples' values."""

    @cache
    def find(cell: str) -> Path | None:
        file = path.parent / cell.replace("\\", "/")
        return file if os.path.isfile(file) else None  # noqa: PTH113 (Path's raises on long text)

    def is_file(cell: str) -> bool:
        return not is_number(cell) and find(cell) is not None

    table = Table(path, request.encoding)
    for is_path in (is_file, SAMPLE_SUFFIX.search) if request.shape is None else ():
        table = table.split_for(is_path)
        if any(is_path(cell.strip()) for cells in table.first_rows() for cell in cells):
            return _read_list(table, find, request)
    table = table.split_for(is_number, ",;\t|")
    is_split = any(len(cells) > 1 for cells in table.first_rows()[-3:])
    return read_values(table if is_split else replace(table, delimiter=" "), request)


def _read_list(table: Table, find: Callable[[str], Path | None], request: Request) -> Dataset:
    rows = list(table.rows())
    header, body, at_path = _layout(table, rows, find)
    filled = {column for _, cells in body for column, cell in enumerate(cells) if cell}
    headings = {c: "".join(header[c : c + 1]) for c in sorted(filled - {at_path})}
    if not headings and not request.labels_apart:
        raise ValueError(f"{table.path} has paths but no label column: add one, or {HOW_TO_LABEL}")
    columns = table.columns(headings, request)
    if "labels" not in columns and not request.labels_apart:
        rest = [c for c in headings if c != columns.get("groups")] or list(headings)
        rest = [c for c in rest if c != columns.get("sets")] or rest
        if len(rest) > 1:
            _refuse_extra_cells(table, body, len(header) or min(len(cells) for _, cells in body), 0)
            raise table.which("labels", headings)
        if columns.get("groups") == rest[0] and request.groups is None:
            del columns["groups"]  # patients and controls, say
        columns = {"labels": rest[0], **columns}
    if header and "labels" in columns:
        at_label = columns["labels"]
        _refuse_extra_cells(table, body, len(header), max(at_label, at_path) + 1)
        if any(cells[at_label : at_label + 1] == [headings[at_label]] for _, cells in body):
            raise ValueError(f"{table.path}: there is no file {header[at_path]}")  # no header

    files = []
    for line, cells in body:
        name = "".join(cells[at_path : at_path + 1])
        if (file := find(name)) is None:
            raise table.error(line, f"there is no file {name!r}")
        files.append(ImageFile.on_disk(file))
    refuse_scans(files[:1])
    found = {
        role: _one_spelling([table.label(row, column, role, row[1][at_path]) for row in body])
        for role, column in columns.items()
    }
    return unread(files, found, describe_columns(columns))


def _layout(
    table: Table, rows: list[Row], find: Callable[[str], Path | None]
) -> tuple[list[str], list[Row], int]:
    """The header, the rows below it, and the column of paths: the one that names most files."""
    named = Counter(c for _, cells in rows for c, cell in enumerate(cells) if cell and find(cell))
    if not named:
        cell = next((cell for _, cells in rows for cell in cells if SAMPLE_SUFFIX.search(cell)), "")
        raise ValueError(
            f"{table.path} has no row with a label and the path of an existing image: "
            f"{cell} is not in {table.path.parent.resolve()}"
        )
    at_path = named.most_common(1)[0][0]
    paths = ("".join(cells[at_path : at_path + 1]) for _, cells in rows)
    first = next(i for i, cell in enumerate(paths) if find(cell) or SAMPLE_SUFFIX.search(cell))
    for line, cells in rows[:first]:  # a title or a header names no image
        if any(SAMPLE_SUFFIX.search(piece) for piece in re.split(r"[,;|\s]", " ".join(cells))):
            raise table.error(line, "this row is not laid out as the others are")
    above = [cells for _, cells in rows[:first] if sum(map(bool, cells)) > 1]
    header = above[-1] if above else []
    return header, [row for row in rows[first:] if row[1] != header], at_path


def _one_spelling(labels: list[str]) -> np.ndarray:
    """Where a list has both 7 and 7.0, they are one class."""
    present = set(labels)
    whole = {label: re.sub(r"(?<=\d)\.0+$", "", label) for label in present}
    return np.array([whole[label] if whole[label] in present else label for label in labels])


def _refuse_extra_cells(table: Table, body: list[Row], width: int, n_used: int) -> None:
    """A delimiter inside a name moves the cells after it. Trailing delimiters do no harm."""
    is_ragged = len({len(cells) for _, cells in body}) > 1
    for line, cells in body:
        if len(cells) > width and any(cells[n_used if is_ragged and n_used else width :]):
            raise table.error(
                line,
                f"there are {len(cells)} cells, where {width} are expected. Put a name that has "
                f"{table.delimiter!r} in quotation marks",
            )
