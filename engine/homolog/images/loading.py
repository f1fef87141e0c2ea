"""The one image loader. The display and the engine both use it, so they see the same pixels."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from homolog.arrays import Pixels
from homolog.atomic import atomic_write
from homolog.errors import ImageError, SaveError
from homolog.images.contrast import to_pixels
from homolog.images.video import probe, read_frame
from homolog.limits import MAX_PIXELS
from homolog.project import image_key, split_frame

ImagePath: TypeAlias = str | os.PathLike[str]
ImageLike: TypeAlias = ImagePath | NDArray[Any]

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
_NOT_COLOURS = ("P", "PA", "CMYK", "YCbCr", "HSV")  # Pillow images whose arrays are not grey or RGB
_EXIF_ORIENTATION = 0x0112
_JPEG_REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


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


def load_image(image: ImageLike) -> Pixels:
    """A file, a video's frame or an array as (height, width, 3) 8-bit RGB, after EXIF rotation."""
    if not isinstance(image, str | os.PathLike):
        return _from_array(image)
    video, frame = split_frame(os.fspath(image))
    if frame is not None:
        return read_frame(video, frame)
    with _opened(image) as file:
        header = _header(file, image)
        return _upright(_decode(file, header), header.orientation)


def read_header(path: ImagePath) -> Header:
    video, frame = split_frame(os.fspath(path))
    if frame is not None:
        return Header("video", *probe(video)[:2], 1)
    with _opened(path) as file:
        return _header(file, path)


def image_size(path: ImagePath) -> tuple[int, int]:
    """(width, height) of what `load_image` gives, without decoding it."""
    return read_header(path).size


def load_thumbnail(path: ImagePath, side: int) -> Pixels:
    """The image shrunk so that neither side is longer than `side`."""
    header = read_header(path)
    longest = max(header.size)
    if header.format == "JPEG":
        reduction = next((flag for by, flag in _JPEG_REDUCTIONS.items() if longest >= by * side), None)
        with _opened(path) as file:
            pixels = _upright(_decode(file, header, reduction), header.orientation)
    else:
        pixels = load_image(path)
    if longest <= side:
        return pixels
    size = [max(1, round(length * side / longest)) for length in header.size]
    return cast(Pixels, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def write_image(path: ImagePath, pixels: Pixels) -> None:
    """Save in the format that the file's ending names."""
    encoded, data = cv2.imencode(writable_suffix(path), cv2.cvtColor(_from_array(pixels), cv2.COLOR_RGB2BGR))
    if not encoded:
        raise SaveError(f"Could not write {path}: the picture is too large for that format. Use .png.")
    with atomic_write(path) as file:
        file.write(data.data)


def writable_suffix(path: ImagePath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise SaveError(f"Could not write {path}. End its name with one of {', '.join(IMAGE_SUFFIXES)}.")
    return suffix


def is_image_name(path: ImagePath) -> bool:
    return os.fspath(path).lower().endswith(IMAGE_SUFFIXES)


def find_images(paths_or_folders: ImagePath | Iterable[ImagePath]) -> list[str]:
    """The files given, and the images in the folders given and below them, in natural order."""
    return find_files(paths_or_folders, IMAGE_SUFFIXES)


def find_files(paths_or_folders: ImagePath | Iterable[ImagePath], suffixes: tuple[str, ...]) -> list[str]:
    from natsort import natsorted, ns

    if isinstance(paths_or_folders, str | os.PathLike):
        paths_or_folders = [paths_or_folders]
    found: dict[str, None] = {}
    for given in map(image_key, paths_or_folders):
        found.update(dict.fromkeys(_files_below(given, suffixes) if os.path.isdir(given) else [given]))
    return natsorted(sorted(found), alg=ns.PATH | ns.IGNORECASE)


def _files_below(top: str, suffixes: tuple[str, ...]) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        # Hidden names include the "._a.jpg" that macOS leaves beside each image.
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        wanted = (name for name in names if name.lower().endswith(suffixes) and not name.startswith("."))
        yield from (os.path.join(folder, name) for name in wanted)


def _from_array(image: NDArray[Any]) -> Pixels:
    if getattr(image, "mode", None) in _NOT_COLOURS:
        image = cast(Any, image).convert("RGBA")
    try:
        array = np.asarray(image)
    except ValueError:  # rows of unequal length
        array = np.asarray(image, dtype=object)
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or array.size == 0:
        raise ImageError(
            "An image must be a path, or an array of numbers shaped (height, width) or "
            f"(height, width, channels). This is {array.dtype} with shape {array.shape}."
        )
    if array.ndim == 3 and array.shape[0] <= 4 < array.shape[2]:
        array = np.moveaxis(array, 0, 2)  # channels first
    _check_size("The array", array.shape[1], array.shape[0])
    return to_pixels(array, alpha=array.ndim == 3 and array.shape[2] in (2, 4))


def _check_size(what: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(
            f"{what} is {width} × {height} pixels, past the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Crop it or save a smaller copy."
        )


@contextmanager
def _opened(path: ImagePath) -> Iterator[BinaryIO]:
    """Open the file, and turn whatever goes wrong with it into an `ImageError`."""
    try:
        with open(path, "rb") as file:
            yield file
    except ImageError:
        raise
    except FileNotFoundError as error:
        raise ImageError(f"{path} was not found. Put it back there, or correct its path.") from error
    except MemoryError as error:
        raise ImageError(f"{path} does not fit in the free memory. Save a smaller copy.") from error
    except Exception as error:  # decoders raise all kinds on a damaged file
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"{path} cannot be read: {error.strerror}. Choose a readable file.") from error
        raise ImageError(f"{path} is damaged or incomplete. Copy or export it again.") from error


def _header(file: BinaryIO, path: ImagePath) -> Header:
    start = file.read(12)
    file.seek(0)
    if start[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        from homolog.images.tiff import tiff_header

        header = Header("TIFF", *tiff_header(file, path))
    else:
        header = _pillow_header(file, start, path)
    _check_size(path, header.width, header.height)
    return header if header.orientation in range(1, 9) else header._replace(orientation=1)


def _pillow_header(file: BinaryIO, start: bytes, path: ImagePath) -> Header:
    # The plugins are used directly, because Image.open has a lower size limit than ours.
    from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

    image: Image.Image
    if start.startswith(b"\xff\xd8"):
        image = JpegImagePlugin.JpegImageFile(file)
    elif start.startswith(b"\x89PNG"):
        image = PngImagePlugin.PngImageFile(file)
    elif start.startswith(b"BM"):
        image = BmpImagePlugin.BmpImageFile(file)
    elif start[8:] == b"WEBP":
        image = WebPImagePlugin.WebPImageFile(io.BytesIO(file.read()))
    elif not start:
        raise ImageError(f"{path} is empty (0 bytes). Copy or export it again.")
    else:
        raise ImageError(f"{path} is not a JPEG, PNG, TIFF, BMP or WebP image. Save it as one of these.")
    exif = Image.Exif()
    try:
        exif.load(image.info.get("exif", b""))
    except (SyntaxError, ValueError):  # broken metadata must not cost the picture
        return Header(str(image.format), *image.size, 1)
    return Header(str(image.format), *image.size, exif.get(_EXIF_ORIENTATION, 1))


def _decode(file: BinaryIO, header: Header, jpeg_reduction: int | None = None) -> Pixels:
    file.seek(0)
    if header.format == "TIFF":
        from homolog.images.tiff import decode_tiff

        return decode_tiff(file)
    flags = cv2.IMREAD_UNCHANGED
    if header.format == "JPEG":
        flags = (jpeg_reduction or cv2.IMREAD_COLOR) | cv2.IMREAD_IGNORE_ORIENTATION
    array = cv2.imdecode(np.frombuffer(file.read(), np.uint8), flags)
    if array is None:
        raise ValueError("not decoded")
    channels = array.shape[2] if array.ndim == 3 else 1
    if channels >= 3:
        cv2.cvtColor(array, cv2.COLOR_BGR2RGB if channels == 3 else cv2.COLOR_BGRA2RGBA, dst=array)
    return to_pixels(array, alpha=channels in (2, 4))


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    turned = cv2.transpose(pixels) if orientation >= 5 else pixels
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return cast(Pixels, turned if flip is None else cv2.flip(turned, flip))
