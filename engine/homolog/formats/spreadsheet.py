"""The one CSV writer. Text stays text: a spreadsheet never runs a cell of ours as a formula."""

import csv
import os
import re
from collections.abc import Generator, Iterable, Sequence
from decimal import Decimal
from functools import cache
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any

from homolog.atomic import atomic_write
from homolog.errors import SaveError
from homolog.learning.progress import finish

_PIECES_AT_ONCE = 64
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEGATIVE = re.compile(r"-[0-9]{0,15}\.?[0-9]{1,15}")
# At some of these a spreadsheet may start a new cell, and with it a formula.
_OTHER_SEPARATOR = re.compile(r"[;\x00-\x1f]")


def write_csv(path: str | os.PathLike[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows, the header first, as UTF-8. Pass numbers as numbers; None and NaN leave a cell empty."""
    finish(write_steps(path, map(csv_line, rows)))


def write_steps(path: str | os.PathLike[str], pieces: Iterable[str | bytes]) -> Generator[None, None, None]:
    """Write text or bytes, whole or not at all. Yields now and then, where it can be stopped."""
    with atomic_write(path) as file:
        for number, piece in enumerate(pieces):
            try:
                file.write(piece.encode() if isinstance(piece, str) else piece)
            except UnicodeEncodeError as error:
                raise SaveError(
                    f"Could not write {path}: a name in {piece[:200]!a} is not valid text. Rename it."
                ) from error
            if number % _PIECES_AT_ONCE == 0:
                yield


def csv_line(cells: Iterable[object], *, quote_all: bool = False, separator: str = ",") -> str:
    texts = [number_text(cell) if type(cell) is float and cell == cell else _cell(cell) for cell in cells]
    quoted = quote_all or _OTHER_SEPARATOR.search("".join(texts)) is not None
    return str(_writer(separator, quoted).writerow(texts))


@cache
def _writer(separator: str, quoted: bool) -> Any:
    """Its `writerow` returns the line. No Python runs within it, so threads may share it."""
    quoting: Any = csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL
    return csv.writer(SimpleNamespace(write=str), delimiter=separator, quoting=quoting, lineterminator="\n")


def number_text(value: float) -> str:
    """The shortest text that reads back exactly, with a dot and no exponent."""
    text = repr(float(value) + 0.0)
    return format(Decimal(text), "f") if "e" in text else text.removesuffix(".0")


def plain_cell(text: str) -> str | float:
    """A latitude stays a number, where other text that starts with a minus would be guarded."""
    return float(text) if _NEGATIVE.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """Undo the apostrophe that keeps text from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    if value is None or value != value:
        return ""
    if isinstance(value, int | Integral):
        return str(int(value))
    return number_text(float(value)) if isinstance(value, Real) else _cell(str(value))
