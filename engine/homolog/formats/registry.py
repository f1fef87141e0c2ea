"""The formats, and how a file's content picks one."""

import os
from collections.abc import Mapping
from typing import Literal

from homolog.errors import InputError
from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format
from homolog.formats.common.options import Options
from homolog.formats.imaging import bigwarp, hugin, imagej
from homolog.formats.morphometrics import tps
from homolog.formats.pose import coco, deeplabcut, labelme
from homolog.formats.strangers import refusal
from homolog.formats.tables import curves, pairs, plain, point_list, wide
from homolog.formats.text.source import Source

# In the order that they are offered for export.
FORMATS: Mapping[str, Format] = {
    module.FORMAT.key: module.FORMAT
    for module in (
        plain,
        wide,
        tps,
        coco,
        labelme,
        deeplabcut,
        imagej,
        bigwarp,
        hugin,
        curves,
        pairs,
        point_list,
    )
}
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
    return Source(path, options.encoding)


def recognise(source: Source) -> Format:
    for format in _BY_SURENESS:
        if format.recognises and source.kind in format.kinds and format.recognises(source):
            return format
    raise refusal(source)
