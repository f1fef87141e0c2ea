"""The one CSV writer. Text stays text: a spreadsheet never runs a cell of ours as a formula."""

import csv
import io
import os
import re
from collections.abc import Generator, Iterable, Sequence
from decimal import Decimal
from numbers import Integral, Real

from homolog.atomic import atomic_write
from homolog.errors import SaveError
from homolog.learning.progress import finish

_PIECES_AT_ONCE = 64
_FORMULA = re.compile(r"'*\s*[=+\-@]")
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
    texts, line = list(map(_cell, cells)), io.StringIO()
    quoted = quote_all or _OTHER_SEPARATOR.search("".join(texts))
    csv.writer(
        line, delimiter=separator, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL, lineterminator="\n"
    ).writerow(texts)
    return line.getvalue()


def number_text(value: float) -> str:
    """The shortest text that reads back exactly, with a dot and no exponent."""
    text = repr(float(value) + 0.0)
    return format(Decimal(text), "f") if "e" in text else text.removesuffix(".0")


def unguarded(cell: str) -> str:
    """Undo the apostrophe that keeps text from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, str) or not isinstance(value, float | Real):
        return f"'{value}" if _FORMULA.match(str(value)) else str(value)
    return str(int(value)) if isinstance(value, Integral) else number_text(float(value))
