"""Why an image's file was not read. It is called damaged only where the file itself shows that."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from homolog.errors import ImageError

_HEAD_BYTES = 2**16
_UNSURE = "If another program opens it, save it there as PNG or plain TIFF. If none does, copy it again."
# A sign at the file's start, and what that makes it. The first that fits counts.
_UNSUPPORTED = (
    (rb"\x89PNG.{8}CgBI", "an iPhone app's variant of PNG"),
    (rb"\xff\xd8(\xff[\xe0-\xef\xfe].*?)?\xff\xf7\0", "JPEG-LS"),
    (rb".{4}ftyp.{0,40}avif", "AVIF"),
)
_ALL_SUPPORTED = re.compile(rb"\x89PNG|GIF8[79]a|RIFF.{4}WEBP|P[1-6]\s", re.DOTALL)  # so a failure is damage


@contextmanager
def explained(path: str | os.PathLike[str], title: str = "") -> Iterator[None]:
    """Turn whatever goes wrong with the file into an `ImageError`. `title` names a part of it."""
    name = title or path
    try:
        yield
    except ImageError:
        raise
    except FileNotFoundError as error:
        raise ImageError(f"{name} was not found. Put it back there, or correct its path.") from error
    except MemoryError as error:
        raise ImageError(f"{name} does not fit in the free memory. Save a smaller copy.") from error
    except Exception as error:  # decoders raise all kinds
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"{name} cannot be read: {error.strerror}. Choose a readable file.") from error
        cause = f"could not be decoded. {_UNSURE}"
        with suppress(OSError), open(path, "rb") as file:
            cause = _cause(file, error)
        raise ImageError(f"{name} {cause}") from error


def _cause(file: BinaryIO, error: Exception) -> str:
    head, size = file.read(_HEAD_BYTES), os.fstat(file.fileno()).st_size
    for sign, what in _UNSUPPORTED:
        if re.match(sign, head, re.DOTALL):
            return f"is {what}, which is not supported. Save it as PNG or TIFF."
    if head.startswith((b"II", b"MM")):
        kind, is_damaged = "TIFF", _is_cut_tiff(file, size)
    elif head.startswith(b"\xff\xd8"):
        data = head + file.read()
        kind, is_damaged = (
            "JPEG",
            data.rfind(b"\xff\xd9") <= data.rfind(b"\xff\xda"),
        )  # no end after the pixels
    elif head[4:8] in (b"ftyp", b"jP  "):
        kind, is_damaged = "HEIF" if head[4:8] == b"ftyp" else "JPEG 2000", _has_cut_box(file, size)
    elif head.startswith(b"BM") and not any(head[6:10]):
        kind, is_damaged = "BMP", int.from_bytes(head[2:6], "little") > size
    elif _ALL_SUPPORTED.match(head):
        kind, is_damaged = "", True
    else:
        return "is not an image. Choose a JPEG, PNG, TIFF, HEIC, BMP or WebP file."
    if is_damaged:
        return "is damaged or incomplete. Copy or export it again."
    detail = f" ({str(error).partition(chr(10))[0][:120]})" if kind in ("TIFF", "HEIF") else ""
    return f"is {kind} of a kind that could not be decoded{detail}. {_UNSURE}"


def _is_cut_tiff(file: BinaryIO, size: int) -> bool:
    from homolog.images.tiff import open_tiff

    file.seek(0)
    try:
        with open_tiff(file) as tiff:
            pages = [tiff.pages.first, *tiff.pages]
            parts = (zip(page.dataoffsets, page.databytecounts, strict=False) for page in pages)
            return any(start + length > size for own in parts for start, length in own)
    except Exception:  # not even its list of pages is whole
        return True


def _has_cut_box(file: BinaryIO, size: int) -> bool:
    """HEIF and JPEG 2000 are rows of boxes, each of which starts with its length."""
    at = 0
    while at + 8 <= size:
        file.seek(at)
        length, _, longer = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        length = longer if length == 1 else length or size - at
        at += max(length, 8)
    return at != size
