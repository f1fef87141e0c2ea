"""How a tool's coordinates lie on an image: the size of a pixel, the origin, and which way y counts."""

import math
from typing import NamedTuple

from homolog.images.calibration import read_calibration

# ImageJ shows µm where a pixel is this many cm or less: in a file of its own, and in any other.
_FINEST_CM = {True: 1e-4, False: 1e-3}
_DIGITS = 10  # fewer than a float has, to drop what converting there and back leaves behind


class FileAxes(NamedTuple):
    width: float = 1  # of a pixel, in the file's unit
    height: float = 1  # negative where y counts up
    left: float = 0  # the pixel at the file's (0, 0)
    top: float = 0

    def to_pixels(self, x: float, y: float) -> tuple[float, float]:
        if self == IDENTITY:
            return x, y
        return round(self.left + x / self.width, _DIGITS), round(self.top + y / self.height, _DIGITS)

    def from_pixels(self, x: float, y: float) -> tuple[float, float]:
        if self == IDENTITY:
            return x, y
        # A pixel may be a millionth of the unit, so digits are counted from its size.
        digits = _DIGITS + max(0, -math.floor(math.log10(self.width)))
        return round((x - self.left) * self.width, digits), round((y - self.top) * self.height, digits) + 0.0


IDENTITY = FileAxes()


class ImageJProperties(NamedTuple):
    """What ImageJ's Image > Properties shows once it has opened a file."""

    width: float = 1
    height: float = 1
    unit: str = ""
    origin: tuple[float, float] = (0, 0)
    inverts_y: bool = False

    def measuring(self, rows: int) -> FileAxes:
        """Of its Results table, on an image that is `rows` high."""
        left, top = self.origin
        if self.inverts_y:
            return FileAxes(self.width, -self.height, left, top or rows - 1)
        return FileAxes(self.width, self.height, left, top)

    def warping(self) -> FileAxes:
        """BigWarp takes the origin for the place of the first pixel, in the unit, and never inverts y."""
        return FileAxes(self.width, self.height, -self.origin[0] / self.width, -self.origin[1] / self.height)


def imagej_properties(image: str) -> ImageJProperties:
    from homolog.images.tiff import open_tiff

    try:
        with open_tiff(image) as tiff:
            page, stated = tiff.pages.first, tiff.imagej_metadata or {}
            origin = float(stated.get("xorigin", 0)), float(stated.get("yorigin", 0))
            # It obeys a resolution that has no unit too, and passes over only 72 dots an inch.
            is_default = page.resolution[0] == 72 and page.resolutionunit == 2
            across, down = (1, 1) if is_default or not all(page.resolution) else page.resolution
    except Exception:  # it is no TIFF, or loading it says what is wrong
        return ImageJProperties()
    width, height, unit, *_ = read_calibration(image) or (1 / across, 1 / down, "")
    if unit == "cm" and width <= _FINEST_CM[bool(stated)]:
        width, height, unit = width * 1e4, height * 1e4, "µm"
    origin = origin if math.isfinite(sum(origin)) else (0, 0)
    return ImageJProperties(width, height, unit, origin, str(stated.get("inverty")).lower() == "true")
