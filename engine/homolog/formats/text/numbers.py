"""Numbers as people write them, with either decimal mark."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "–", "—"})
LARGEST = 1e9

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # a fraction, or thousands
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}([{group}'’\s][0-9]{{3}})+([{mark}][0-9]*)?")
    for mark, group in (".,", ",.")
}


class NumberReader:
    """Reads one file's numbers. Those that show its decimal mark settle those that do not."""

    def __init__(self, samples: Iterable[str] = (), usual_mark: str | None = None) -> None:
        self._usual_mark = usual_mark
        self._marks: set[str] = set()
        self._groups_with_dots = False
        for sample in samples:
            if "." in self._marks and _PLAIN.fullmatch(sample):  # it can tell nothing new
                continue
            text = _tidy(sample)
            readings = [mark for mark in ".," if _value(text, mark) is not None]
            if len(readings) == 1:
                self._marks.update(readings)
                self._groups_with_dots |= readings == [","] and "." in text

    def read(self, text: str) -> float | None:
        """None for a missing value. The `ValueError` for anything unclear is worded for the user."""
        if "," not in self._marks and _PLAIN.fullmatch(text):
            value: float | None = float(text)
        elif text.lower() in MISSING:
            return None
        else:
            tidy = _tidy(text)
            marks = self._mark_of(tidy) if _EITHER.fullmatch(tidy) else ".,"
            value = next((v for mark in marks if (v := _value(tidy, mark)) is not None), None)
        if value is None:
            raise ValueError(f"“{text[:40]}” is not a number. Correct it, or leave the point out.")
        if abs(value) > LARGEST:
            raise ValueError(f"{text[:40]} is too large to be a position in an image. Correct it.")
        return value

    def _mark_of(self, text: str) -> str:
        if "." in text:
            if self._marks != {","} or self._groups_with_dots:
                return "," if self._marks == {","} else "."
        elif len(self._marks) == 1:
            return next(iter(self._marks))
        elif not self._marks and self._usual_mark:
            return self._usual_mark
        raise ValueError(
            f"“{text}” could mean {text.replace(',', '.')} or {re.sub('[.,]', '', text)}. "
            "Save the file with one decimal mark throughout and no thousands separator."
        )


def is_number(text: str) -> bool:
    return any(_value(_tidy(text), mark) is not None for mark in ".,")


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").removeprefix("'").removesuffix("px").strip()


def _value(text: str, mark: str) -> float | None:
    if _GROUPED[mark].fullmatch(text):
        return float(re.sub(rf"[^0-9+\-{mark}]", "", text).replace(mark, "."))
    if mark == "," and "." in text:
        return None
    text = text.replace(mark, ".")
    return float(text) if _PLAIN.fullmatch(text) else None
