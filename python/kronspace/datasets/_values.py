"""Read a table that has a sample's values in each row."""

import array
import re
from itertools import islice, pairwise
from operator import itemgetter

import numpy as np

from .._utils.memory import require_memory
from .._utils.text import listed
from ._arrays import as_labels
from ._dataset import Dataset, assembled
from ._reading import Request, option
from ._tables import LABEL_HEADINGS, LINES_SAMPLED, Row, Table, describe_columns, numbers_if_all

is_number = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?").fullmatch

_INDEX_HEADINGS = ("", "#", "id", "index", "unnamed: 0")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_BYTES_PER_CHARACTER = 4  # a value of 8 bytes takes at least a digit and a delimiter


def read_values(table: Table, request: Request) -> Dataset:
    """The first rows show which columns are values, and which are labels or other text."""
    header, first_rows = _layout(table)
    width = max(
        len(cells) - cells[::-1].index(next(filter(None, cells[::-1])))
        for _, cells in first_rows[:1]
    )
    width = max(width, max((c + 1 for c, name in enumerate(header) if name), default=0))
    sample = [[*cells, *[""] * width][:width] for _, cells in first_rows]
    by_column = dict(enumerate(zip(*sample, strict=True)))
    headings = {c: "".join(header[c : c + 1]) for c in by_column}
    numeric = [c for c, cells in by_column.items() if any(map(is_number, cells))]
    if 0 in numeric and _is_index(by_column[0], header):
        numeric.remove(0)
        del by_column[0]

    columns = table.columns(headings, request)
    if "labels" not in columns:
        rest = {
            c: cells for c, cells in by_column.items() if any(cells) and c not in columns.values()
        }
        columns |= _label_column(table, rest, numeric, headings, request)
    at_values = [c for c in numeric if c not in columns.values()]
    if not at_values:
        raise ValueError(f"{table.path} has neither the paths of images nor columns of values")

    has_commas = _has_decimal_commas([cells[c] for cells in sample for c in at_values])
    require_memory(
        _BYTES_PER_CHARACTER * table.path.stat().st_size, f"Reading {table.path}", "Use .npy."
    )
    values, pick = array.array("d"), itemgetter(*at_values, at_values[0])
    texts: dict[str, list[str]] = {role: [] for role in columns}
    for line, cells in table.rows():
        if line < first_rows[0][0] or cells == header:
            continue
        if len(cells) < width or any(cells[width:]):
            raise table.error(line, f"there are {len(cells)} cells, where {width} are expected")
        picked = pick(cells)[:-1]
        try:
            values.extend(
                map(float, (c.replace(",", ".") for c in picked) if has_commas else picked)
            )
        except ValueError:
            c = at_values[len(values) % len(at_values)]
            raise table.error(line, f"{cells[c]!r} in column {c + 1} is not a number") from None
        for role, column in columns.items():
            texts[role].append(table.label((line, cells), column, role))

    X: np.ndarray = np.frombuffer(values).reshape(-1, len(at_values))
    if X.min() >= 0 and X.max() <= 255 and np.array_equal(X, levels := X.astype(np.uint8)):
        X = levels
    found = {role: as_labels(numbers_if_all(each), table.path) for role, each in texts.items()}
    unused = [headings[c] or c + 1 for c in headings.keys() - {*at_values, *columns.values()}]
    passed = f"passed over column {listed(unused)}" if unused else ""
    return assembled(X, found, describe_columns(columns), passed)


def _layout(table: Table) -> tuple[list[str], list[Row]]:
    """The header, and the first rows below it. A title has no more than one cell."""
    rows = [row for row in islice(table.rows(), LINES_SAMPLED) if sum(map(bool, row[1])) > 1]
    counts = [sum(bool(is_number(cell)) for cell in cells) for _, cells in rows]
    if not any(counts):
        raise ValueError(
            f"{table.path} has no row with a label and the path of an image, and none of values"
        )
    first = next(i for i, count in enumerate(counts) if 2 * count > max(counts))
    first += len(rows) > first + 1 and _is_numbered_header(rows[first][1], rows[first + 1][1])
    header = rows[first - 1][1] if first else []
    if header and header[0].startswith("#"):  # as NumPy's savetxt writes it
        header = [header[0].lstrip("# "), *header[1:]][len(header) > len(rows[first][1]) :]
    return header, [row for row in rows[first:] if row[1] != rows[first - 1][1] or not first]


def _numbers(cells: list[str] | tuple[str, ...]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells if is_number(cell)]


def _is_numbered_header(cells: list[str], below: list[str]) -> bool:
    """Columns may be headed by their numbers, or by wavelengths or times."""

    def is_ordered(row: list[str]) -> bool:
        steps = {np.sign(b - a) for a, b in pairwise(_numbers(row))}
        return len(_numbers(row)) >= 8 and steps in ({1}, {-1})

    is_counted = len(numbers := _numbers(cells)) > 2 and numbers == list(range(len(numbers)))
    is_headed = any(cell.casefold() in LABEL_HEADINGS for cell in cells)
    return is_headed or ((is_counted or is_ordered(cells)) and not is_ordered(below))


def _is_index(cells: tuple[str, ...], header: list[str]) -> bool:
    if header:
        return header[0].casefold() in _INDEX_HEADINGS
    return len(cells) > 3 and _numbers(cells) in ([*range(k, len(cells) + k)] for k in (0, 1))


def _label_column(
    table: Table,
    by_column: dict[int, tuple[str, ...]],
    numeric: list[int],
    headings: dict[int, str],
    request: Request,
) -> dict[str, int]:
    """The only column of text, or else the only one of whole numbers if it is at an end."""
    text = [c for c in by_column if c not in numeric]
    whole = [c for c in by_column if all(x.is_integer() for x in _numbers(by_column[c]))]
    ends = [c for c in by_column if c in (min(by_column), max(by_column))]
    if len(text) == 1 or (not text and len(whole) == 1 and whole[0] in ends):
        return {"labels": (text or whole)[0]}
    choices = text or [c for c in ends if c in whole]
    if request.per_class or not choices:
        return {}
    otherwise = f"; if none does, give {option('per_class')}"
    raise table.which("labels", {c: headings[c] for c in choices}, otherwise)


def _has_decimal_commas(cells: list[str]) -> bool:
    """Only if a value shows it: 1,234 could be a thousand and more."""
    shown = any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells)
    return shown and not any("." in cell for cell in cells)
