"""The formats, and how a file's content picks one."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal

from homolog.errors import FormatError, InputError
from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format
from homolog.formats.common.options import Options
from homolog.formats.imaging import bigwarp, hugin, imagej, imagej_roi, napari
from homolog.formats.morphometrics import morphoj, stereomorph, tps, webmorph
from homolog.formats.pose import (
    coco,
    cvat,
    deeplabcut,
    deeplabcut_h5,
    dlib,
    label_studio,
    labelme,
    pts,
    sleap,
    yolo,
)
from homolog.formats.strangers import refusal, refuse_by_name
from homolog.formats.tables import curves, pairs, plain, point_list, wide
from homolog.formats.text.archives import is_workbook, sheets
from homolog.formats.text.hdf5 import stored_table
from homolog.formats.text.source import Source

# As they are offered for export.
GROUPS: Mapping[str, Sequence[Format]] = {
    "Tables": [module.FORMAT for module in (plain, wide, curves, pairs, point_list)],
    "Morphometrics": [module.FORMAT for module in (tps, morphoj, stereomorph, webmorph)],
    "Pose and annotation": [
        *(deeplabcut.PROJECT, deeplabcut.FORMAT, deeplabcut.PREDICTIONS, deeplabcut_h5.FORMAT),
        *(module.FORMAT for module in (sleap, coco, yolo, cvat, labelme, dlib, label_studio, pts)),
    ],
    "Imaging": [module.FORMAT for module in (imagej, bigwarp, hugin, napari, imagej_roi)],
}
FORMATS: Mapping[str, Format] = {format.key: format for group in GROUPS.values() for format in group}
WRITTEN: Mapping[str, Format] = {key: format for key, format in FORMATS.items() if format.write}
# Tables with the vaguest signs are asked last, in this order.
_VAGUE = [module.FORMAT for module in (curves, imagej, plain, pairs, wide, bigwarp, point_list)]
_BY_SURENESS = [*(format for format in FORMATS.values() if format not in _VAGUE), *_VAGUE]
_ALIASES = {
    "plain": "csv",
    "long": "csv",
    "dlc": "deeplabcut",
    "pto": "hugin",
    "anhir": "imagej",
    "slp": "sleap",
}


def format_named(key: str, to: Literal["read", "write"]) -> Format:
    able = {own: format for own, format in FORMATS.items() if getattr(format, to)}
    try:
        return able[_ALIASES.get(str(key).lower(), str(key).lower())]
    except KeyError:
        raise InputError(f"“{key}” is not a format to {to}. Choose from {', '.join(able)}.") from None


def open_source(path: str | os.PathLike[str], options: Options, found: Findings) -> Source:
    """A table in a workbook or an HDF5 file is opened as if it were CSV."""
    source = Source(path, options.encoding)
    if source.kind == "hdf5":
        return stored_table(source) or source
    if not is_workbook(source):
        return source
    tables = sheets(source)
    title = next((title for title, table in tables.items() if _is_known(table)), next(iter(tables), None))
    if title is None:
        raise source.error("is empty. Choose the file that holds the labels.")
    if others := [other for other in tables if other != title]:
        found.remark(f"Of {source.path.name}, the sheet “{title}” is read, and not {', '.join(others)}.")
    return tables[title]


def recognise(source: Source) -> Format:
    refuse_by_name(source)
    for format in _BY_SURENESS:
        if format.recognises and source.kind in format.kinds and format.recognises(source):
            return format
    raise refusal(source)


def _is_known(source: Source) -> bool:
    try:
        return recognise(source) is not pairs.FORMAT
    except FormatError:
        return False
