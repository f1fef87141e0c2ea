"""Which picture of a scanner's file is the slide, and the names of the vendors' formats that are not read."""

import logging
import os
import re
from typing import TYPE_CHECKING

from homolog.errors import ImageError

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPageSeries

_ASIDE = re.compile(r"(?<![a-z])(label|macro|overview|thumbnail|preview|probability)(?![a-z])", re.IGNORECASE)
_FAR_LARGER = 4
_OVERLAP = re.compile(rb'Overlap[XY]="-?0*\.?0*[1-9]')
_VENDORS = {
    "a Zeiss CZI image": (".czi",),
    "a Zeiss ZVI image": (".zvi",),
    "a Nikon ND2 image": (".nd2",),
    "a Leica LIF image": (".lif", ".lof", ".xlef"),
    "an Olympus VSI slide": (".vsi", ".ets"),
    "an Olympus FluoView image": (".oib", ".oif", ".oir"),
    "a 3DHISTECH MIRAX slide": (".mrxs",),
    "a Philips iSyntax slide": (".isyntax", ".i2syntax"),
    "a Hamamatsu VMS slide": (".vms", ".vmu"),
    "a Sakura SVSlide slide": (".svslide",),
    "a KFBIO KFB slide": (".kfb",),
    "an Imaris IMS image": (".ims",),
    "a DICOM image": (".dcm", ".dicom"),
}

# Overlapping tiles, which this warning is about, are refused below.
logging.getLogger("tifffile").addFilter(lambda record: "not stitched" not in record.getMessage())


def vendor_format(path: str | os.PathLike[str]) -> str | None:
    """Such as "a Zeiss CZI image", if the name is that of a format that is not read."""
    name = os.fspath(path).lower()
    return next((title for title, suffixes in _VENDORS.items() if name.endswith(suffixes)), None)


def unread(path: str | os.PathLike[str], title: str) -> ImageError:
    return ImageError(
        f"{path} is {title}, which Homolog does not read. Export it as OME-TIFF, from QuPath or the "
        "scanner's own program."
    )


def main_series(tiff: "TiffFile") -> "TiffPageSeries":
    """The file's first picture, unless that is the label or the overview of a later one."""
    first = tiff.series[0]
    # A page of the same size is a further plane, whatever it is called.
    others = [each for each in tiff.series[1:] if _area(each) != _area(first) or _is_aside(first)]
    kept = [each for each in (first, *others) if not _is_aside(each)] or [first, *others]
    first, largest = kept[0], max(kept, key=_area)
    if not first.is_pyramidal and (pyramids := [each for each in kept if _is_tiled_pyramid(each)]):
        return max(pyramids, key=_area)
    is_slide = tiff.is_scn or (largest.keyframe.is_tiled and not first.keyframe.is_tiled)
    return largest if is_slide or _area(largest) >= _FAR_LARGER * _area(first) else first


def ome_description(tiff: "TiffFile") -> str:
    """What an OME-TIFF says of its main picture. Empty for any other file."""
    images = re.split(r"<(?:\w+:)?Image\b", tiff.pages.first.description)[1:]
    if not images:
        return ""
    return str(images[tiff.series.index(main_series(tiff)) if len(images) == len(tiff.series) else 0])


def check_stitched(tiff: "TiffFile", path: str | os.PathLike[str]) -> None:
    if tiff.is_bif and _OVERLAP.search(bytes(main_series(tiff).keyframe.tags.valueof("XMP", b""))):
        raise unread(path, "a Ventana BIF slide with overlapping tiles")


def _area(series: "TiffPageSeries") -> int:
    return series.keyframe.imagewidth * series.keyframe.imagelength


def _is_tiled_pyramid(series: "TiffPageSeries") -> bool:
    return series.is_pyramidal and series.keyframe.is_tiled


def _is_aside(series: "TiffPageSeries") -> bool:
    page = series.keyframe
    words = series.name or ("" if len(page.description) > 100 else page.description)
    return page.is_reduced or page.is_mask or bool(_ASIDE.search(words))
