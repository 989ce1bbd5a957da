"""Read a list of image paths and labels, as spreadsheets save it."""

import csv
import io
import json
import os
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

from .._utils.text import listed
from ._dataset import Dataset
from ._image_sets import File, Size, stack
from ._labels import IMAGE_SUFFIX, composed
from ._reading import MAX_IMAGE_FILE_BYTES, option, parsing

_LABEL_HEADINGS = ("label", "class", "person", "subject", "identity", "target", "name")
_MISSING = re.compile(r"|NaN|nan|[Nn]/[Aa]|#N/A|#[A-Z/0]+[!?]")  # empty, or a failed formula

Rows = dict[int, list[str]]  # by line number


def read_list(path: Path, size: Size, labels: str | None, encoding: str | None) -> Dataset:
    """The columns are told apart by their content: paths are what names a file."""

    @cache
    def find(cell: str) -> Path | None:
        file = path.parent / cell.replace("\\", "/")
        return file if os.path.isfile(file) else None  # noqa: PTH113 (Path's raises on long text)

    text = _text(path, encoding)
    with parsing(path, "list"):
        tables = [_rows(text, delimiter) for delimiter in ",;\t|"]
    rows = max(tables, key=lambda rows: _path_columns(rows, find).total())
    if not (columns := _path_columns(rows, find)):
        cells = [cell for row in rows.values() for cell in row if IMAGE_SUFFIX.search(cell)]
        raise ValueError(
            f"{path} has no row with a label and the path of an existing image"
            + (f": {cells[0]} is not in {path.parent.resolve()}" if cells else "")
        )
    at_path = columns.most_common(1)[0][0]
    first = next(
        line
        for line, row in rows.items()
        if find(row[at_path]) or IMAGE_SUFFIX.search(row[at_path])
    )
    above = [row for line, row in rows.items() if line < first and sum(map(bool, row)) > 1]
    header = above[-1] if above else []
    body = {line: row for line, row in rows.items() if line >= first and row != header}
    at_label = _label_column(path, header, body, at_path, labels)
    if header and any(row[at_label] == header[at_label] for row in body.values()):
        raise ValueError(f"{path}: there is no file {header[at_path]}")  # a sample, no header

    files = []
    for line, row in body.items():
        if (file := find(row[at_path])) is None:
            raise ValueError(f"{path}, line {line}: there is no file {row[at_path]!r}")
        if _MISSING.fullmatch(row[at_label]):
            raise ValueError(f"{path}, line {line}: {row[at_path]} has no label")
        files.append(File.on_disk(file))
    names = [composed(row[at_label]) for row in body.values()]
    return stack(files, names, size, f"labels from column {at_label + 1}")


def _text(path: Path, encoding: str | None) -> str:
    if path.stat().st_size > MAX_IMAGE_FILE_BYTES:
        raise ValueError(f"{path} is past the limit of {MAX_IMAGE_FILE_BYTES >> 20} MiB for a list")
    data = path.read_bytes()
    try:
        return data.decode(encoding or json.detect_encoding(data)).lstrip("\ufeff")
    except (UnicodeDecodeError, LookupError) as error:
        raise ValueError(
            f'{path} cannot be decoded ({error}): save it as "CSV UTF-8", '
            f"or give its {option('encoding')}, such as cp1252"
        ) from None


def _rows(text: str, delimiter: str) -> Rows:
    """The rows that hold something, with trimmed cells, all of one width."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    width = max((len(row) for _, row in rows), default=0)
    return {line: row + [""] * (width - len(row)) for line, row in rows if any(row)}


def _path_columns(rows: Rows, find: Callable[[str], Path | None]) -> Counter[int]:
    """How many files each column names."""
    return Counter(
        column
        for row in rows.values()
        if len(row) > 1
        for column, cell in enumerate(row)
        if cell and find(cell)
    )


def _label_column(
    path: Path, header: list[str], body: Rows, at_path: int, asked: str | None
) -> int:
    filled = {column for row in body.values() for column, cell in enumerate(row) if cell}
    names = {c: (header and header[c]) or str(c + 1) for c in sorted(filled - {at_path})}
    if not names:
        raise ValueError(f"{path} has paths but no labels")
    if asked is None and len(names) == 1:
        return next(iter(names))
    for wanted in _LABEL_HEADINGS if asked is None else [asked.casefold()]:
        for column, name in names.items():
            if wanted in (name.casefold(), str(column + 1)):
                return column
    raise ValueError(
        f"{path}: which column holds the labels? Give {option('labels')} as one of "
        f"{listed(names.values())}"
    )
