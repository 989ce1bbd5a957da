"""Read a table that has a sample's values in each row."""

import array
import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from operator import itemgetter

import numpy as np

from .._utils.memory import require_memory
from .._utils.text import listed
from ._dataset import Dataset, assembled
from ._label_vectors import as_labels, numbers_if_all
from ._names import GROUP_WORDS
from ._reading import Request, option
from ._tables import LABEL_HEADINGS, LINES_SAMPLED, Row, Table, describe_columns

is_number = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?").fullmatch

_FORMATTED_NUMBER = re.compile(r"[-+−($€£ ]*\d[\d.,\s]*[%)$€£]?")  # an error, and not text
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_DECIMAL_COMMA = str.maketrans(",.", ".,")
_INDEX_HEADINGS = ("", "#", "id", "index", "unnamed: 0")
_NOT_VALUES = {*LABEL_HEADINGS, *GROUP_WORDS, "id", "index"} - {"y"}
_SUMMARIES = {"total", "sum", "mean", "average"}
_ORDERED_HEADINGS = 8  # fewer values may rise by chance
_BYTES_PER_CHARACTER = 4  # a value of 8 bytes takes at least a digit and a delimiter


def read_values(table: Table, request: Request) -> Dataset:
    """The first rows show which columns are values, and which are labels or other text."""
    header, first_rows = _layout(table)
    width = max(
        c + 1 for cells in (header, first_rows[0][1]) for c, cell in enumerate(cells) if cell
    )
    padded = ([*cells, *[""] * width][:width] for _, cells in first_rows)
    sample = dict(enumerate(zip(*padded, strict=True)))
    headings = {c: "".join(header[c : c + 1]) for c in sample}

    numeric = {c for c, cells in sample.items() if any(map(_is_numeric, cells))}
    numeric -= {c for c, heading in headings.items() if heading.casefold() in _NOT_VALUES}
    columns = table.columns(headings, request)
    if _is_index(sample[0], header):
        del sample[0]
    sample = {c: cells for c, cells in sample.items() if c not in columns.values()}
    if "labels" not in columns:
        columns |= _label_column(table, sample, numeric, headings, request)
    if not (at_values := [c for c in sample if c in numeric and c not in columns.values()]):
        raise ValueError(f"{table.path} has neither the paths of images nor columns of values")

    body = (row for row in table.rows() if row[0] >= first_rows[0][0] and row[1] != header)
    has_commas = any(_shows_decimal_comma(cell) for c in at_values for cell in sample[c])
    X, texts = _parse(table, body, width, at_values, columns, has_commas)
    found = {role: as_labels(numbers_if_all(each), table.path) for role, each in texts.items()}
    unused = sorted(headings.keys() - {*at_values, *columns.values()})
    passed = f"passed over column {listed(headings[c] or c + 1 for c in unused)}" if unused else ""
    return assembled(X, found, describe_columns(columns), passed)


def _parse(
    table: Table,
    body: Iterable[Row],
    width: int,
    at_values: list[int],
    columns: dict[str, int],
    has_commas: bool,
) -> tuple[np.ndarray, dict[str, list[str]]]:
    """The values, as bytes if they are grey levels, and the text of the other columns in use."""
    n_bytes = _BYTES_PER_CHARACTER * table.path.stat().st_size
    require_memory(n_bytes, f"Reading {table.path}", "A .npy file is read from disk as needed.")
    values, pick = array.array("d"), itemgetter(*at_values, 0)  # with one more, to give a tuple
    texts: dict[str, list[str]] = {role: [] for role in columns}
    for line, cells in body:
        if len(cells) < width or any(cells[width:]):
            raise table.error(line, f"{width} cells are expected, not {len(cells)}")
        picked = pick(cells)[:-1]
        try:
            values.extend(
                map(float, [c.translate(_DECIMAL_COMMA) for c in picked] if has_commas else picked)
            )
        except ValueError:
            c = at_values[len(values) % len(at_values)]
            raise table.error(
                line, f"{cells[c]!r:.40} in column {c + 1} is no plain number"
            ) from None
        for role, column in columns.items():
            texts[role].append(table.label((line, cells), column, role))
    if cells[0].casefold() in _SUMMARIES and texts.get("labels", []).count(cells[0]) < 2:
        raise table.error(line, f"the row {cells[0]} is no sample: delete it")
    X = np.frombuffer(values).reshape(-1, len(at_values))
    are_levels = X.min() >= 0 and X.max() <= 255 and np.array_equal(X, X.astype(np.uint8))
    return X.astype(np.uint8) if are_levels else X, texts


def _layout(table: Table) -> tuple[list[str], list[Row]]:
    """The header, and the first rows below it. A title has no more than one cell."""
    rows = [row for row in islice(table.rows(), LINES_SAMPLED) if sum(map(bool, row[1])) > 1]
    counts = [sum(map(_is_numeric, cells)) for _, cells in rows]
    if not any(counts):
        raise ValueError(
            f"{table.path} has no row with a label and the path of an image, and none of values"
        )
    first = next(i for i, count in enumerate(counts) if 2 * count > max(counts))
    first += len(rows) > first + 1 and _is_numbered_header(rows[first][1], rows[first + 1][1])
    header = rows[first - 1][1] if first else []
    body = [row for row in rows[first:] if row[1] != header]
    if header and header[0].startswith("#"):  # as NumPy's savetxt writes it
        header = [header[0].lstrip("# "), *header[1:]][len(header) > len(body[0][1]) :]
    return header, body


def _is_numeric(cell: str) -> bool:
    return bool(is_number(cell) or _FORMATTED_NUMBER.fullmatch(cell))


def _shows_decimal_comma(cell: str) -> bool:
    """1,234 does not, as it could be a thousand and more."""
    return "," in cell and bool(is_number(cell)) and not _THOUSANDS.fullmatch(cell)


def _numbers(cells: Sequence[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells if is_number(cell)]


def _is_numbered_header(cells: list[str], below: list[str]) -> bool:
    """Columns may be headed by their numbers, or by wavelengths or times."""

    def is_ordered(numbers: list[float]) -> bool:
        steps = {(b > a) - (b < a) for a, b in pairwise(numbers)}
        is_counted = len(numbers) > 2 and numbers == list(range(len(numbers)))
        return is_counted or (len(numbers) >= _ORDERED_HEADINGS and steps in ({1}, {-1}))

    is_headed = any(cell in _NOT_VALUES for cell in map(str.casefold, {*cells} - {*below}))
    return is_headed or (is_ordered(_numbers(cells)) and not is_ordered(_numbers(below)))


def _is_index(cells: Sequence[str], header: list[str]) -> bool:
    """Whether a first column only counts the rows."""
    if header:
        return header[0].casefold() in _INDEX_HEADINGS and len(set(cells)) == len(cells)
    return len(cells) > 3 and _numbers(cells) in ([*range(k, len(cells) + k)] for k in (0, 1))


def _label_column(
    table: Table,
    sample: dict[int, tuple[str, ...]],
    numeric: set[int],
    headings: dict[int, str],
    request: Request,
) -> dict[str, int]:
    """The only column that is text or, at either end, whole numbers; if its values repeat."""
    text = [c for c, cells in sample.items() if c not in numeric and any(cells)]
    ends = {min(sample), max(sample)} & numeric if sample else set()
    whole = [c for c in sorted(ends) if all(x.is_integer() for x in _numbers(sample[c]))]
    has_header = any(headings.values())
    choices = text + whole if has_header else text or whole
    if len(choices) == 1 and len(set(cells := sample[choices[0]])) < len(cells):
        # Among counts or pixels, or under another heading, whole numbers are no sign of labels.
        others = (x for c in sample if c not in ends for x in _numbers(sample[c]))
        if text or not (has_header or all(x.is_integer() for x in others)):
            return {"labels": choices[0]}
    if request.labels_apart or not choices:
        return {}
    otherwise = f", or as a file of labels; or give {option('per_class')}"
    raise table.which("labels", {c: headings[c] for c in choices}, otherwise)
