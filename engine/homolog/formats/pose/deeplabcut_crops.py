"""The part of the picture that DeepLabCut analysed, which only a pickle beside its table tells."""

import os
import re
from pathlib import Path
from typing import Any

from homolog.formats.common.axes import IDENTITY, FileAxes
from homolog.formats.common.findings import Findings
from homolog.formats.text.numbers import LARGEST
from homolog.formats.text.pickles import entry, scan

_METADATA = re.compile(r"(.+?)(_meta|includingmetadata)\.pickle", re.IGNORECASE)
_MOST_BYTES = 2**24  # it holds only settings


def analysed_crop(found: Findings) -> FileAxes:
    """Of the table being read. Its name is the pickle's, with any tracker and filter added."""
    stem, pickles = found.source.path.stem.casefold(), found.once(_pickles, found.source.folder)
    starts = (stem[:end] for end in range(len(stem), 0, -1) if not stem[end : end + 1].isdigit())
    path = next((pickles[start] for start in starts if start in pickles), None)
    if path is None:
        return IDENTITY
    try:
        with open(path, "rb") as file:
            data = entry(scan(file.read(_MOST_BYTES)), "data")
        if not entry(data, "cropping"):
            return IDENTITY
        left, _, top, _ = map(_number, entry(data, "cropping_parameters")[-4:])
    except (OSError, ValueError, TypeError, LookupError):
        found.alarm(
            "Tables whose points are out of place if they are of a crop, as this is unreadable",
            where=path.name,
        )
        return IDENTITY
    if left or top:
        found.remark("Tables of a crop, whose points are moved to the whole picture", f"by {left:g}, {top:g}")
    return FileAxes(left=left, top=top)


def _pickles(folder: Path) -> dict[str, Path]:
    try:
        matches = filter(None, map(_METADATA.fullmatch, os.listdir(folder)))
    except OSError:
        return {}
    return {match[1].casefold(): folder / match[0] for match in matches}


def _number(scanned: Any) -> float:
    if isinstance(scanned, list):  # NumPy's: a function, and as its arguments a type and the bytes
        (_, (kind, *_), *_), data = scanned[1]
        scanned = int.from_bytes(data, "little", signed=True) if kind[0] in "iu" else None
    if not abs(scanned) <= LARGEST:
        raise ValueError("not a position")
    return float(scanned)
