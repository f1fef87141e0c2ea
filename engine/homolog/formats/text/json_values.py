"""Values out of a JSON label file, checked. Each `ValueError` is worded for the user."""

import math
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from homolog.formats.text.numbers import LARGEST, NumberReader
from homolog.formats.text.source import Source

_NUMBERS = NumberReader()


@contextmanager
def reading(source: Source, where: str) -> Iterator[None]:
    """Name the record in whatever is found wrong with it."""
    try:
        yield
    except ValueError as error:
        raise source.error(str(error), where) from error


def field(record: object, key: str) -> Any:
    if not isinstance(record, dict) or record.get(key.lower()) is None:
        raise ValueError(f"“{key}” is missing. Add it, or export the file again.")
    return record[key.lower()]


def items(record: object, key: str, *, optional: bool = False) -> list[Any]:
    if optional and isinstance(record, dict) and record.get(key) is None:
        return []
    value = field(record, key)
    if not isinstance(value, list):
        raise ValueError(f"“{key}” must be a list. Correct it, or export the file again.")
    return value


def text(value: object) -> str:
    """A name or an id, which files give as text or as a number."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str | int | float) or not str(value).strip():
        raise ValueError(f"{str(value)[:40]!r} is not a name. Correct it.")
    return unicodedata.normalize("NFC", str(value).strip())


def number(value: object) -> float | None:
    """None for null and NaN."""
    if isinstance(value, (float, int)) and -LARGEST <= value <= LARGEST:
        return float(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    return _NUMBERS.read(str(value).strip())


def size(record: dict[str, Any], width_key: str, height_key: str) -> tuple[int, int] | None:
    width, height = number(record.get(width_key)), number(record.get(height_key))
    return (int(width), int(height)) if width and height and min(width, height) >= 1 else None


def position(x: object, y: object) -> tuple[float, float]:
    across, down = number(x), number(y)
    if across is None or down is None:
        raise ValueError("a point needs both x and y. Correct it.")
    return across, down
