"""The formats, and how a file's content picks one."""

from collections.abc import Mapping

from homolog.errors import FormatError, InputError
from homolog.formats.common.interface import Format
from homolog.formats.imaging import bigwarp, hugin, imagej
from homolog.formats.morphometrics import tps
from homolog.formats.pose import coco, deeplabcut, labelme
from homolog.formats.tables import pairs, plain, wide
from homolog.formats.text.source import Source
from homolog.formats.text.table import Table, find_columns

FORMATS: Mapping[str, Format] = {
    module.FORMAT.key: module.FORMAT
    for module in (plain, wide, coco, labelme, deeplabcut, tps, imagej, bigwarp, hugin, pairs)
}
_JSON = (coco, labelme)
_TEXT = (tps, hugin, deeplabcut, plain, pairs, imagej, wide, bigwarp)  # the surest signs first
_ALIASES = {"plain": "csv", "long": "csv", "dlc": "deeplabcut", "pto": "hugin", "anhir": "imagej"}
_NEEDED = ("image", "keypoint", "x", "y")


def format_named(key: str) -> Format:
    try:
        return FORMATS[_ALIASES.get(key.lower(), key.lower())]
    except KeyError:
        raise InputError(f"“{key}” is not a format. Choose from {', '.join(FORMATS)}.") from None


def recognise(source: Source) -> Format:
    candidates = _TEXT if source.document is None else _JSON
    for module in candidates:
        if module.FORMAT.recognises(source):
            return module.FORMAT
    raise _unrecognised(source)


def _unrecognised(source: Source) -> FormatError:
    if source.document is not None:
        return source.error(
            "is JSON, but neither COCO keypoints (with images, annotations and categories) nor labelme "
            "(with shapes). Export it as one of these."
        )
    if not "".join(source.head).strip():
        return source.error("is empty. Choose the file that holds the labels.")
    needed = {role: plain.COLUMNS[role] for role in _NEEDED}
    if table := Table.find(source, lambda cells: len(find_columns(cells, needed)) >= 2):
        absent = [role for role in _NEEDED if role not in find_columns(table.header.cells, needed)]
        cause = f"no column is titled {' or '.join(absent)}. The header needs image, keypoint, x and y."
        return table.error(cause, table.header)
    return source.error(
        "has no header that Homolog knows. A plain table starts with the line image,keypoint,x,y. "
        "COCO, labelme, DeepLabCut, TPS, ImageJ, BigWarp and Hugin files are read too.",
    )
