"""Delimited tables as spreadsheets and people save them."""

import csv
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from homolog.errors import FormatError
from homolog.formats.spreadsheet import unguarded
from homolog.formats.text.numbers import MISSING, NumberReader, is_number
from homolog.formats.text.source import Source
from homolog.images.calibration import unit_symbol
from homolog.images.listing import is_image_name

_DELIMITERS = ",;\t|"
_TOTALS = ("total", "totals", "grand total")
_SAMPLED_CELLS = 20_000
_SAMPLED_ROWS = 5
_END = "\ue000"  # appended to the text: if it lands inside a cell, a quotation was never closed
UNIT = r"[\s_./]*[(\[]?(?<![a-z])(?P<unit>px|pixels?|[mcnuµμ]m|microns?|inch(?:es)?)[)\]]?"
_UNIT = re.compile(UNIT + "$", re.IGNORECASE)
_TWO_NUMBERS = re.compile(r"[0-9]+[\s;|]+-?[0-9]+")
_FORCED_TEXT = re.compile(r'="(.*)"')


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def where(self) -> str:
        return f"line {self.line}"

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Table:
    """The rows from a header on. Cells are stripped, and blank rows are passed over."""

    def __init__(self, source: Source, delimiter: str, start: int) -> None:
        self.source = source
        self._delimiter = delimiter
        self._start = start
        self.total_lines: set[int] = set()  # met so far
        self.header = next(self.all_rows())
        self._units_line = 0
        with suppress(FormatError):  # the rows say so themselves, when they are read
            for row in islice(self.all_rows(), 1, 2) if self.has_titles else ():
                self._take_units(row)

    def _take_units(self, row: Row) -> None:
        """A row of units or of dashes below the titles belongs to them."""
        if all(_UNIT.fullmatch(cell) or not cell.strip("-–—:") for cell in row.cells):
            units = (unit_of(row.cell(column)) for column in range(len(self.header.cells)))
            titles = [
                f"{title} ({unit})" if unit else title
                for title, unit in zip(self.header.cells, units, strict=True)
            ]
            self.header, self._units_line = self.header._replace(cells=titles), row.line

    @classmethod
    def find(cls, source: Source, is_header: Callable[[list[str]], bool]) -> "Table | None":
        """Look for a header near the top, with any usual delimiter."""
        for start, line in enumerate(source.head):
            for more in source.head[start + 1 :] if line.startswith('"') else ():
                line += more if line.count('"') % 2 else ""  # a title with a line break in it
            for delimiter in _delimiters(line, source.head[start + 1 :]):
                if is_header(_split(line, delimiter)):
                    return cls(source, delimiter, start)
        return None

    @classmethod
    def any(cls, source: Source) -> "Table | None":
        """Whatever its titles: from the line above the first with two numbers, or from that line itself."""
        first = cls.find(source, _has_a_position)
        if first is None:
            return None
        for start in reversed(range(first._start)):
            if cells := _split(source.head[start], first._delimiter):
                is_header = len(cells) >= len(first.header.cells) and cells[0] != "#"
                return cls(source, first._delimiter, start) if is_header else first
        return first

    @cached_property
    def has_titles(self) -> bool:
        cells = self.header.cells
        return sum(map(is_number, cells)) < 2 and not all(is_number(c) or c.lower() in MISSING for c in cells)

    @staticmethod
    def required(table: "Table | None", source: Source, wanted: str) -> "Table":
        if table is None:
            raise source.error(f"has no header with {wanted}. Add one, or choose another format.")
        return table

    @property
    def title_lines(self) -> list[int]:
        above = enumerate(self.source.head[: self._start], 1)
        return [number for number, line in above if line.strip(',;\t| \n"') and not line.startswith("sep=")]

    def all_rows(self) -> Iterator[Row]:
        lines = chain(islice(self.source.lines(own_ends=True), self._start, None), ["\n", _END])
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        line = self._start + 1
        try:
            for cells in reader:
                if cells and cells[-1].endswith(_END):
                    if cells != [_END]:
                        raise csv.Error
                elif tidy := _tidy(cells):
                    yield Row(line, tidy)
                line = self._start + reader.line_num + 1
        except csv.Error as error:
            cause = "a quotation mark is opened and never closed. Close it or remove it."
            raise self.source.error(cause, f"line {line}") from error

    def rows(self, header_rows: int = 1, width: int | None = None) -> Iterator[Row]:
        """The rows below the header, none of them wider than it."""
        width = width or len(self.header.cells)
        for row in islice(self.all_rows(), header_rows, None):
            if row.line == self._units_line:
                continue
            if len(row.cells) > width:
                raise self.error(
                    f"there are {len(row.cells)} values, but the header has {width}. If numbers have "
                    "decimal commas or a name holds the separator, put it in quotes or use semicolons.",
                    row,
                )
            if row.cells[0].lower().rstrip(":") in _TOTALS and not any(map(is_image_name, row.cells)):
                self.total_lines.add(row.line)
            elif row.cells != self.header.cells or not header_rows:  # repeated where files were joined
                yield row

    def columns(self, aliases: Mapping[str, Collection[str]]) -> dict[str, int]:
        """Where each role is. Two columns under the one title are refused."""
        found = find_columns(self.header.cells, aliases)
        titles = [title_key(cell) for cell in self.header.cells]
        for column in found.values():
            if titles.count(titles[column]) > 1:
                cause = f"two columns are called “{self.header.cells[column]}”. Rename or remove one."
                raise self.error(cause, self.header)
        return found

    def column_of_images(self, besides: Collection[int] = ()) -> int | None:
        """The first column that holds an image's name, for a table whose titles do not tell."""
        cells = (cell for row in islice(self.rows(), _SAMPLED_ROWS) for cell in enumerate(row.cells))
        return next((column for column, text in cells if column not in besides and is_image_name(text)), None)

    def other_titles(self, used: Collection[int]) -> list[str]:
        return [title for column, title in enumerate(self.header.cells) if title and column not in used]

    def error(self, cause: str, row: Row) -> FormatError:
        return self.source.error(cause, row.where)

    def text(self, row: Row, column: int | None) -> str:
        """A name or a path. With a line break and a row's separators, it is rows that a quote swallowed."""
        text = row.cell(column)
        if ("\n" in text or "\r" in text) and text.count(self._delimiter) >= len(self.header.cells) - 1:
            raise self.error("a name in quotation marks runs on to the next line. Close the quotation.", row)
        return text

    def number(self, row: Row, column: int | None) -> float | None:
        try:
            return self._numbers.read(row.cell(column))
        except ValueError as error:
            raise self.error(str(error), row) from error

    def position(self, row: Row, x_column: int, y_column: int) -> tuple[float, float] | None:
        x, y = self.number(row, x_column), self.number(row, y_column)
        if x is not None and y is not None:
            return x, y
        if x is None and y is None:
            return None
        axis, column = ("x", x_column) if x is None else ("y", y_column)
        raise self.error(f"a point has no {axis} (column {column + 1}). Give both x and y, or neither.", row)

    @cached_property
    def _numbers(self) -> NumberReader:
        cells = islice((cell for row in self.all_rows() for cell in row.cells), _SAMPLED_CELLS)
        marked = (cell for cell in cells if cell[-1:].isdigit() and ("," in cell or "." in cell))
        return NumberReader(marked, usual_mark="," if self._delimiter == ";" else None)


def read_table(path: str | os.PathLike[str]) -> tuple[list[str], list[list[str]]]:
    """The titles and the rows of any small table, as text. Every row is as wide as the header."""
    source = Source(path)
    table = Table.required(Table.find(source, lambda cells: len(cells) > 1), source, "two columns or more")
    titles = table.header.cells
    return titles, [[row.cell(column) for column in range(len(titles))] for row in table.rows()]


def unit_of(title: str) -> str:
    """Such as "mm" for "x (mm)". Empty for pixels."""
    match = _UNIT.search(title)
    return unit_symbol(match["unit"]) if match else ""


def title_key(title: str) -> str:
    """A column's title without case, spacing, punctuation or the unit."""
    return re.sub(r"[\W_]+", "", _UNIT.sub("", title.casefold()))


def find_columns(header: list[str], aliases: Mapping[str, Collection[str]]) -> dict[str, int]:
    """The column of each role that the header has. A role's earlier aliases win over its later ones."""
    titles = [title_key(cell) for cell in header]
    found: dict[str, int] = {}
    for role, names in aliases.items():
        column = next((titles.index(name) for name in names if name in titles), None)
        if column is not None:
            found[role] = column
    return found


def _has_a_position(cells: list[str]) -> bool:
    """Not if the line was split at its decimal commas."""
    return sum(map(is_number, cells)) >= 2 and not any(map(_TWO_NUMBERS.fullmatch, cells))


def _delimiters(line: str, following: list[str]) -> list[str]:
    """Those that the line may be a header with."""
    present = [delimiter for delimiter in _DELIMITERS if delimiter in line]
    if not re.search("[a-df-z]", line, re.IGNORECASE):  # bare numbers, whose commas may be decimal
        return [*present, " "]
    below = next((other for other in following if other.strip()), line)
    if present:
        return [max(present, key=lambda mark: min(len(_split(line, mark)), len(_split(below, mark))))]
    # A title has spaces too, but not as many words as the next line has values.
    return [" "] if len(line.split()) == len(below.split()) else []


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return _tidy(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
    except csv.Error:
        return []


def _tidy(cells: list[str]) -> list[str]:
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    whole = "".join(cells)
    return list(map(_as_text, cells)) if "'" in whole or "=" in whole else cells


def _as_text(cell: str) -> str:
    if not cell.startswith(("'", "=")):
        return cell
    forced = _FORCED_TEXT.fullmatch(cell)
    return forced[1] if forced else unguarded(cell)
