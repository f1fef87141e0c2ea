"""ImageJ's point selections: one .roi file, or the ROI Manager's zip. They are always in pixels."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from homolog.formats.common.findings import Findings
from homolog.formats.common.interface import Format, Holds
from homolog.formats.common.naming import distinct
from homolog.formats.common.options import Convention
from homolog.formats.imaging.imagej import plane_of
from homolog.formats.text import json_values as values
from homolog.formats.text.archives import open_archive, unpacking
from homolog.formats.text.source import Source
from homolog.project import InstanceKey, Keypoint

_AUTOMATIC_NAME = re.compile(r"[0-9]+(-[0-9]+)+|")


class _Selection(NamedTuple):
    name: str
    points: list[list[float]]  # x, y and the slice of a stack


def _members(source: Source) -> list[str]:
    names = open_archive(source).namelist()
    return [name for name in names if name.lower().endswith(".roi") and not name.startswith("__MACOSX")]


def _selections(source: Source, found: Findings) -> list[_Selection]:
    from roifile import ROI_TYPE, ImagejRoi

    selections = []
    with unpacking(source, "an ImageJ ROI"):
        contents = {source.path.name: source.data}
        if source.kind == "zip":
            archive = open_archive(source)
            contents = {name: archive.read(name) for name in _members(source)}
        for member, data in contents.items():
            roi = ImagejRoi.frombytes(data)
            name = (roi.name or member[:-4]).strip()
            if roi.roitype != ROI_TYPE.POINT:
                found.remark("Selections skipped for not being points", name)
                continue
            points = roi.coordinates().astype(float).round(4).tolist()  # type: ignore[union-attr]
            plane = roi.t_position or roi.position
            planes = (
                [plane] * len(points) if roi.counter_positions is None else roi.counter_positions.tolist()
            )
            selections.append(
                _Selection(name, [[*xy, own or plane] for xy, own in zip(points, planes, strict=True)])
            )
    if not selections:
        raise source.error("is an ImageJ ROI without points. Use ImageJ's multi-point tool.")
    return selections


def _read(source: Source, found: Findings) -> Iterator[None]:
    """Each multi-point selection is an instance. Selections of one point each are the points of one."""
    selections, image = _selections(source, found), found.only_image()
    are_single = len(selections) > 1 and all(len(each.points) == 1 for each in selections)
    has_planes = len({point[2] for each in selections for point in each.points}) > 1
    for (own, points), name in zip(selections, distinct(each.name for each in selections), strict=True):
        for x, y, plane in points:
            if are_single or len({point[2] for point in points}) > 1 or len(selections) == 1:
                key = plane_of(image, int(plane), has_planes, found)
            else:
                key = InstanceKey(plane_of(image, int(plane), False, found).image, name)
            draft = found.instance(*key)
            keypoint = (
                name if are_single and not _AUTOMATIC_NAME.fullmatch(own) else str(len(draft.labels) + 1)
            )
            with values.reading(source, name):
                found.add(draft, keypoint, Keypoint(*values.position(x, y)), name)
        yield


FORMAT = Format(
    key="roi",
    title="ImageJ ROI",
    suffix=".roi",
    description="Point selections, in a file named after their image.",
    holds=Holds(0),
    recognises=lambda source: source.kind == "roi" or _members(source),
    read=_read,
    convention=Convention(orientation_tag="ignored"),
    kinds=("roi", "zip"),
    file_for_each="image",
)
