"""Keep users' text (labels, file names) as text, wherever it is shown.

For HTML, use the standard library's `html.escape`.
"""

import re
from collections.abc import Iterable

# Control characters, line separators, overrides of the writing direction, undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def printable(value: object) -> str:
    """One line for a terminal, with control characters spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def csv_cell(value: object) -> object:
    """A value for `csv.writer`; text that a spreadsheet would run gets a leading apostrophe."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return "'" + text if is_formula else text


def plot_text(value: object) -> str:
    """Text that Matplotlib does not read as mathematics."""
    return printable(value).replace("$", r"\$")


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """``1 image``, ``1,200 images``."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def shape_text(shape: Iterable[int]) -> str:
    """``112x92``, as the command line takes it."""
    return "x".join(map(str, shape))


def listed(items: Iterable[object], most: int = 8) -> str:
    """``a, b, c and 5 more``."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
