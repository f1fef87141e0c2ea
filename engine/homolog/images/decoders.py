"""Each kind of image file: what its header says, and its pixels as they are stored."""

import io
import os
import struct
from importlib import import_module
from typing import Any, BinaryIO, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.errors import ImageError
from homolog.images.contrast import check_size, to_pixels
from homolog.images.slides import unread, vendor_format
from homolog.project import is_video_name

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
# Where a signature is, what it is, and Pillow's name for the format.
_PILLOW_FORMATS = (
    (0, b"\xff\xd8", "Jpeg"),
    (0, b"BM", "Bmp"),
    (8, b"WEBP", "WebP"),
    (0, b"GIF8", "Gif"),
    (4, b"jP  ", "Jpeg2K"),
    *((0, b"P%d" % number, "Ppm") for number in range(1, 7)),
)
_JPEG_FRAME_MARKERS = (0xC0, 0xC1, 0xC2, 0xC3)
_DEEP_JPEG = "deep JPEG"
_JPEG_REDUCTIONS = {
    1: cv2.IMREAD_ANYCOLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}
_EXIF_ORIENTATION = 0x0112


class Header(NamedTuple):
    """What a file says of its pixels as they are stored, before EXIF rotation."""

    format: str
    width: int
    height: int
    orientation: int  # EXIF's, 1 to 8

    @property
    def size(self) -> tuple[int, int]:
        """(width, height) after EXIF rotation."""
        return (self.height, self.width) if self.orientation >= 5 else (self.width, self.height)

    def upright(self, x: float, y: float) -> tuple[float, float]:
        """Where a position in the stored pixels is after EXIF rotation."""
        x, y = self._mirrored(x, y)
        return (y, x) if self.orientation >= 5 else (x, y)

    def stored(self, x: float, y: float) -> tuple[float, float]:
        """The inverse of `upright`."""
        return self._mirrored(*((y, x) if self.orientation >= 5 else (x, y)))

    def _mirrored(self, x: float, y: float) -> tuple[float, float]:
        return (
            self.width - 1 - x if self.orientation in (2, 3, 7, 8) else x,
            self.height - 1 - y if self.orientation in (3, 4, 6, 7) else y,
        )


def file_header(file: BinaryIO, path: str | os.PathLike[str]) -> Header:
    start = file.read(12)
    file.seek(0)
    if vendor := vendor_format(path):  # some are TIFFs that hold only an overview
        raise unread(path, vendor)
    if start[:4] in _TIFF_STARTS:
        from homolog.images.tiff import tiff_header

        header = Header("TIFF", *tiff_header(file, path))
    elif start.startswith(b"\x89PNG"):
        header = _png_header(file)
    elif start[4:8] == b"ftyp" and start[8:] in _HEIF_BRANDS:
        width, height = _heif(file).size  # its decoder turns the pixels
        header = Header("HEIF", width, height, 1)
    elif name := next((name for at, sign, name in _PILLOW_FORMATS if start.startswith(sign, at)), None):
        header = _jpeg_header(file) if name == "Jpeg" else _pillow_header(file, name)
    elif not start:
        raise ImageError(f"{path} is empty (0 bytes). Copy or export it again.")
    elif is_video_name(path):
        raise ImageError(f"{path} is a video. Give one of its frames, such as {os.path.basename(path)}#0.")
    else:
        raise ImageError(
            f"{path} is not a JPEG, PNG, TIFF, HEIC, BMP or WebP image. Save it as one of these."
        )
    if header.format != "TIFF":
        check_size(path, header.width, header.height)
    return header if header.orientation in range(1, 9) else header._replace(orientation=1)


def decode(file: BinaryIO, header: Header, jpeg_reduction: int = 1, *, raw: bool = False) -> NDArray[Any]:
    """The stored pixels as 8-bit RGB or, if `raw`, as (height, width, channels) of their own type.

    An ordinary JPEG can be decoded 2, 4 or 8 times smaller.
    """
    check_size(file.name, header.width, header.height)
    file.seek(0)
    if header.format == "TIFF":
        from homolog.images.tiff import decode_tiff

        return decode_tiff(file, raw=raw)
    array = np.atleast_3d(_samples(file, header, jpeg_reduction))
    return array if raw else to_pixels(array, alpha=array.shape[2] in (2, 4))


def _samples(file: BinaryIO, header: Header, jpeg_reduction: int) -> NDArray[Any]:
    if header.format == "HEIF":
        return np.array(_heif(file))
    if header.format == _DEEP_JPEG:
        from imagecodecs import jpeg8_decode

        return np.asarray(jpeg8_decode(file.read()))
    if header.format == "GIF":  # the wheels of OpenCV 4.11 read none
        image = _pillow_image(file, "Gif")
        return np.array(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    flags = cv2.IMREAD_UNCHANGED
    if header.format == "JPEG":
        flags = _JPEG_REDUCTIONS[jpeg_reduction] | cv2.IMREAD_IGNORE_ORIENTATION
    data = _png_without_remarks(file) if header.format == "PNG" else file.read()
    array = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if array is None:
        raise ValueError("not decoded")
    channels = array.shape[2] if array.ndim == 3 else 1
    if channels >= 3:
        cv2.cvtColor(array, cv2.COLOR_BGR2RGB if channels == 3 else cv2.COLOR_BGRA2RGBA, dst=array)
    return array


def _heif(file: BinaryIO) -> Any:
    from pillow_heif import open_heif

    return open_heif(file)


def _pillow_image(file: BinaryIO, name: str) -> Any:
    # The plugins are used directly, because Image.open has a lower size limit than ours.
    return getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")(file)


def _pillow_header(file: BinaryIO, name: str) -> Header:
    image = _pillow_image(file, name)
    return Header(str(image.format), image.width, image.height, _orientation(image.info.get("exif", b"")))


def _jpeg_header(file: BinaryIO) -> Header:
    try:
        return _pillow_header(file, "Jpeg")
    except SyntaxError:  # Pillow refuses more than 8 bits, so it is shown a copy that claims 8
        file.seek(0)
        data, at = bytearray(file.read()), 2
    while data[at + 1] not in _JPEG_FRAME_MARKERS:
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    data[at + 4] = 8
    return _pillow_header(io.BytesIO(data), "Jpeg")._replace(format=_DEEP_JPEG)


def _png_chunks(file: BinaryIO) -> list[tuple[bytes, int, int]]:
    """The kind, start and end of each chunk, up to the first of pixels.

    Pillow and OpenCV both refuse a valid file whose profile or text is large, so neither is shown those.
    """
    chunks: list[tuple[bytes, int, int]] = []
    end = 8
    while not chunks or chunks[-1][0] != b"IDAT":
        start = file.seek(end)
        length, kind = struct.unpack(">I4s", file.read(8))
        end = start + length + 12
        chunks.append((kind, start, end))
    return chunks


def _png_header(file: BinaryIO) -> Header:
    bodies = {}
    for kind, start, end in _png_chunks(file):
        if kind in (b"IHDR", b"eXIf"):
            file.seek(start + 8)
            bodies[kind] = file.read(min(end - start - 12, 2**20))
    width, height = struct.unpack_from(">II", bodies[b"IHDR"])
    return Header("PNG", width, height, _orientation(bodies.get(b"eXIf", b"")))


def _png_without_remarks(file: BinaryIO) -> bytes:
    data = file.read()
    *leading, (_, pixels, _) = _png_chunks(file)
    kept = (data[start:end] for kind, start, end in leading if kind in (b"IHDR", b"PLTE", b"tRNS"))
    return b"".join([data[:8], *kept, memoryview(data)[pixels:]])


def _orientation(exif_bytes: bytes) -> int:
    if not exif_bytes:
        return 1
    from PIL import Image

    exif = Image.Exif()
    try:
        exif.load(exif_bytes)
    except (SyntaxError, ValueError, struct.error):  # broken metadata must not cost the picture
        return 1
    return exif.get(_EXIF_ORIENTATION, 1)
