"""Read the rows of a text file, as spreadsheets and people save them."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, TypeAlias

from .._utils.text import listed
from ._labels import clean_label
from ._names import GROUP_WORDS, LABEL_WORDS
from ._reading import MAX_IMAGE_FILE_BYTES, Request, option

LABEL_HEADINGS = ["label", "class", "person", "subject", "identity", "target", "name"]
LABEL_HEADINGS += sorted(LABEL_WORDS.difference(LABEL_HEADINGS))
LINES_SAMPLED = 100
"""So many lines show how a table is laid out."""

_MISSING = re.compile(r"|NaN|nan|[Nn]/[Aa]|#N/A|#[A-Z/0]+[!?]")  # empty, or a failed formula
_SPACE_AFTER_QUOTE = re.compile(r'(?<=") +(?=[,;\t|]|$)')

Row: TypeAlias = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


@dataclass(frozen=True)
class Table:
    """A text file of rows and columns, which is read a row at a time."""

    path: Path
    encoding: str | None
    delimiter: str = ","

    def split_for(self, is_wanted: Callable[[str], object], delimiters: str = ",;\t| ") -> "Table":
        """With the delimiter that sets the most wanted cells apart."""

        def count(table: Table) -> int:
            rows = (cells for cells in table.first_rows() if len(cells) > 1)
            return sum(bool(is_wanted(cell.strip())) for cells in rows for cell in cells)

        return max((Table(self.path, self.encoding, each) for each in delimiters), key=count)

    def first_rows(self) -> list[list[str]]:
        """A look at the first lines, which forgives any fault."""
        with self._open() as file:
            lines = list(islice(file, LINES_SAMPLED))
        delimiter = None if self.delimiter == " " else self.delimiter
        return [line.replace('"', "").split(delimiter) for line in lines]

    def rows(self) -> Iterator[Row]:
        """The rows that hold something, with trimmed cells."""
        with self._open() as file:
            lines = (_SPACE_AFTER_QUOTE.sub("", text) if '"' in text else text for text in file)
            if self.delimiter == " ":
                lines = (text.replace("\t", " ").strip() for text in lines)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            line = 1
            try:
                for cells in reader:
                    if reader.line_num > line and any(self._holds_rows(c, cells) for c in cells):
                        raise csv.Error("it takes in the next line")
                    if any(cells := list(map(str.strip, cells))):
                        yield line, cells
                    line = reader.line_num + 1
            except csv.Error as error:
                raise self.error(line, f"a quotation mark is not closed right ({error})") from None

    def error(self, line: int, cause: str) -> ValueError:
        return ValueError(f"{self.path}, line {line}: {cause}")

    def label(self, row: Row, column: int, role: str, sample: str = "the sample") -> str:
        """A cell that must not be missing."""
        line, cells = row
        text = clean_label(cells[column]) if column < len(cells) else ""
        if _MISSING.fullmatch(text):
            advice = f"; {option('groups')} can be none" if role == "groups" else ""
            raise self.error(line, f"{sample} has no {role.removesuffix('s')}{advice}")
        return text

    def columns(self, headings: dict[int, str], request: Request) -> dict[str, int]:
        """The columns that are asked for by heading or number, or that have the usual headings."""
        found = {}
        for role, asked in request.named.items():
            if (column := find_column(headings, [asked.casefold()])) is None:
                raise self.which(role, headings)
            found[role] = column
        free = {column: name for column, name in headings.items() if column != found.get("groups")}
        is_coordinate = find_column(headings, ["x"]) is not None
        usual = [name for name in LABEL_HEADINGS if name != "y" or not is_coordinate]
        if request.labels is None and (column := find_column(free, usual)) is not None:
            found["labels"] = column
        free = {column: name for column, name in headings.items() if column != found.get("labels")}
        column = find_column(free, sorted(GROUP_WORDS))
        if request.groups is None and column is not None:
            found["groups"] = column
        return found

    def which(self, role: str, headings: dict[int, str], otherwise: str = "") -> ValueError:
        choices = listed(name or column + 1 for column, name in headings.items())
        return ValueError(
            f"{self.path}: which column holds the {role}? Give {option(role)} as one of "
            f"{choices}{otherwise}"
        )

    def _holds_rows(self, cell: str, cells: list[str]) -> bool:
        return "\n" in cell.strip() and cell.count(self.delimiter) >= len(cells) - 1

    @contextmanager
    def _open(self) -> Iterator[IO[str]]:
        if self.path.stat().st_size > MAX_IMAGE_FILE_BYTES:
            raise ValueError(
                f"{self.path} is past the limit of {MAX_IMAGE_FILE_BYTES >> 20} MiB for a table"
            )
        with self.path.open("rb") as binary:
            is_utf16 = binary.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        encoding = self.encoding or ("utf-16" if is_utf16 else "utf-8")
        try:
            with self.path.open(encoding=encoding) as file:
                if "\0" in (start := file.read(2)):
                    raise UnicodeError("it has zero bytes")
                file.seek(0)
                file.read(1 if start.startswith("\ufeff") else 0)
                yield file
        except (UnicodeError, LookupError) as error:
            raise ValueError(
                f'{self.path} cannot be decoded ({error}): save it as "CSV UTF-8", '
                f"or give its {option('encoding')}, such as cp1252"
            ) from None


def find_column(headings: dict[int, str], wanted: Iterable[str]) -> int | None:
    """The first that is wanted, by its heading in lower case or its number from 1."""
    names = {str(column + 1): column for column in headings}
    names |= {n.casefold(): c for c, n in reversed(headings.items()) if n and not n.isdigit()}
    return next((names[name] for name in wanted if name in names), None)


def describe_columns(columns: dict[str, int]) -> str:
    return ", ".join(f"{role} from column {column + 1}" for role, column in columns.items())
