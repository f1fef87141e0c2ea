"""The one CSV writer. Text stays text: a spreadsheet never runs a cell of ours as a formula."""

import os
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Integral, Real

from homolog.atomic import atomic_write
from homolog.errors import SaveError

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def write_csv(path: str | os.PathLike[str], rows: Iterable[Sequence[object]]) -> None:
    """Write rows, the header first, as UTF-8. Pass numbers as numbers; None and NaN leave a cell empty."""
    write_text(path, map(csv_line, rows))


def write_text(path: str | os.PathLike[str], pieces: Iterable[str]) -> None:
    with atomic_write(path) as file:
        for piece in pieces:
            try:
                file.write(piece.encode())
            except UnicodeEncodeError as error:
                raise SaveError(
                    f"Could not write {path}: a name in {piece[:200]!a} is not valid text. Rename it."
                ) from error


def csv_line(cells: Iterable[object], *, quote_all: bool = False) -> str:
    return ",".join([_cell(value, quote_all) for value in cells]) + "\n"


def number_text(value: float) -> str:
    """The shortest text that reads back exactly, with a dot and no exponent."""
    text = repr(float(value) + 0.0)
    return format(Decimal(text), "f") if "e" in text else text.removesuffix(".0")


def unguarded(cell: str) -> str:
    """Undo the apostrophe that keeps text from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object, quoted: bool) -> str:
    if value is None or value != value:
        text = ""
    elif isinstance(value, str) or not isinstance(value, float | Real):
        text = str(value)
        text = "'" + text if _FORMULA.match(text) else text
        quoted = quoted or _NEEDS_QUOTES.search(text) is not None
    else:
        text = str(int(value)) if isinstance(value, Integral) else number_text(float(value))
    return '"' + text.replace('"', '""') + '"' if quoted else text
