"""The size of a pixel, as a TIFF states it."""

import math
import os
import re
from typing import TYPE_CHECKING, NamedTuple

from homolog.images.slides import main_series, ome_description
from homolog.project import Scale

if TYPE_CHECKING:
    from tifffile import TiffFile

_TIFF_SUFFIXES = (".tif", ".tiff", ".btf", ".svs", ".bif", ".scn", ".qptiff")
_SPELLINGS = {
    "µm": ("um", "μm", "\\u00b5m", "micron", "microns", "micrometer", "micrometre"),
    "nm": ("nanometer", "nanometre"),
    "mm": ("millimeter", "millimetre"),
    "cm": ("centimeter", "centimetre"),
    "m": ("meter", "metre"),
    "in": ("inch", "inches"),
    "": ("pixel", "pixels", "px"),
}
_RESOLUTION_UNITS = {2: ("in", 25400.0), 3: ("cm", 10000.0)}  # TIFF's code: the unit, and its micrometres
_FINEST_PRINT = 20.0  # micrometres. Cameras and editors state a coarser pixel than this whatever they show.


class PixelSize(NamedTuple):
    """A pixel's width and height in `unit`."""

    width: float
    height: float
    unit: str
    is_measured: bool = True  # False for a print resolution, which ImageJ uses though it may mean nothing

    @property
    def scale(self) -> Scale | None:
        is_square = math.isclose(self.width, self.height, rel_tol=1e-3)
        return Scale(self.width, self.unit) if self.is_measured and is_square else None


def unit_symbol(text: str) -> str:
    """Such as "µm" for "micron". Pixels have none."""
    folded = text.strip().lower()
    return next((symbol for symbol, spellings in _SPELLINGS.items() if folded in spellings), text.strip())


def image_scale(image: str | os.PathLike[str]) -> Scale | None:
    """The scale of a calibrated TIFF with square pixels. None for any other image, or an unreadable one."""
    calibration = read_calibration(image)
    return calibration.scale if calibration else None


def read_calibration(image: str | os.PathLike[str]) -> PixelSize | None:
    if not os.fspath(image).lower().endswith(_TIFF_SUFFIXES):
        return None
    from tifffile import TiffFile

    try:
        with TiffFile(image) as tiff:
            found = _stated(tiff)
    except Exception:  # loading the image says what is wrong with it
        return None
    return found if found and found.unit and all(0 < side < math.inf for side in found[:2]) else None


def _stated(tiff: "TiffFile") -> PixelSize | None:
    page = main_series(tiff).keyframe
    ome = dict(reversed(re.findall(r'PhysicalSize(X|Y|XUnit)="([^"]*)"', ome_description(tiff))))
    if "X" in ome:
        unit = unit_symbol(ome.get("XUnit", "µm").replace("&#181;", "µ"))
        return PixelSize(float(ome["X"]), float(ome.get("Y", ome["X"])), unit)
    if aperio := re.search(r"\|MPP = ([0-9.]+)", page.description):
        return PixelSize(float(aperio[1]), float(aperio[1]), "µm")
    if tiff.is_bif and (ventana := re.search(rb'ScanRes="([0-9.]+)"', tiff.pages.first.tags["XMP"].value)):
        return PixelSize(float(ventana[1]), float(ventana[1]), "µm")
    if "XResolution" not in page.tags:
        return None
    width, height = (1 / count for count in page.resolution)
    if imagej_unit := (tiff.imagej_metadata or {}).get("unit"):
        unit = unit_symbol(str(imagej_unit))
        return PixelSize(width, height, unit, is_measured=unit != "in")
    if page.resolutionunit not in _RESOLUTION_UNITS or page.resolution[0] in (1, 72):
        return None
    unit, micrometres = _RESOLUTION_UNITS[page.resolutionunit]
    return PixelSize(width, height, unit, is_measured=width * micrometres < _FINEST_PRINT)
