"""The lines of a TPS record that hold numbers. Each `ValueError` is worded for the user."""

from collections.abc import Iterable

from homolog.formats.text.numbers import NumberReader
from homolog.project import Scale

Point = tuple[float, float]
CURVE_KEYWORDS = ("CURVES", "OUTLINES", "POINTS")
_ABSENT = ((-1, -1), (-999, -999), (None, None))
_NUMBERS = NumberReader(usual_mark=",")


def read_point(line: str) -> Point | None:
    texts = line.split()
    if len(texts) == 3:
        raise ValueError("a landmark has three coordinates, and Homolog works in 2D. Export them in 2D.")
    if len(texts) != 2:
        raise ValueError(f"“{line[:40]}” is not a landmark. Write x and y with a space between them.")
    x, y = map(_NUMBERS.read, texts)
    if (x, y) in _ABSENT:
        return None
    if x is None or y is None:
        raise ValueError("a landmark has only one coordinate. Give both, or -1 -1 if it is missing.")
    return x, y


def read_curves(lines: Iterable[str]) -> dict[str, list[Point | None]]:
    """The points as written, by the names "curve 1", "curve 2"... and, for closed ones, "outline 1"..."""
    curves: dict[str, list[Point | None]] = {}
    kind, points, counts = "curve", None, {"curve": 0, "outline": 0}
    for line in lines:
        keyword = line.partition("=")[0].strip().upper()
        if keyword == "POINTS":
            counts[kind] += 1
            points = curves[f"{kind} {counts[kind]}"] = []
        elif keyword in CURVE_KEYWORDS:
            kind = keyword.lower().removesuffix("s")
        elif points is None:
            raise ValueError("a curve's points have no POINTS= line above them. Add it.")
        else:
            points.append(read_point(line))
    return curves


def read_scale(text: str) -> Scale | None:
    """None unless it is a number above zero."""
    try:
        value = _NUMBERS.read(text)
    except ValueError:
        return None
    return Scale(value) if value and value > 0 else None
