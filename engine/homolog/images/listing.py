"""The images in folders, and the files there that are passed over."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from homolog.images.slides import vendor_format
from homolog.project import image_key, is_video_name

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif", ".hif"),
    *(".jpe", ".jfif", ".gif", ".jp2", ".pgm", ".ppm", ".btf", ".svs", ".bif", ".scn", ".qptiff"),
)
# Files that nobody would take for an image: labels, projects, models, documents, and what systems leave.
_NO_IMAGE = re.compile(
    r"\.(csv|tsv|txt|json|xml|ya?ml|tps|nts|pts|pto|roi|slp|h5|homolog|npz|bak[0-9]*|unfinished|lock|log"
    r"|md|html?|docx?|xlsx?|py|r|ini|db|xmp|aae)$|^(readme|licen[cs]e)$",
    re.IGNORECASE,
)
_NAMED = 3


class Listing(NamedTuple):
    """Absolute paths, in natural order."""

    found: list[str]
    passed_over: list[str]  # files that may be images of a kind that is not read, and folders not entered

    @property
    def note(self) -> str:
        """A sentence that names what was passed over; empty if nothing was."""
        names = [
            os.path.basename(path) + (f" ({vendor})" if (vendor := vendor_format(path)) else "")
            for path in self.passed_over
        ]
        if not names:
            return ""
        more = f" and {len(names) - _NAMED:,} more" if names[_NAMED:] else ""
        return (
            f"Passed over {', '.join(names[:_NAMED])}{more}. Homolog reads JPEG, PNG, TIFF, HEIC, BMP and "
            "WebP images. Save others as one of these, and add a video or a linked folder by itself."
        )


def is_image_name(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(IMAGE_SUFFIXES)


def list_images(paths_or_folders: Paths, *, videos: bool = False) -> Listing:
    """The files given, and the images in the folders given and below them. With `videos`, videos too."""
    found, passed_over = [], []
    for path, was_given in _walk(paths_or_folders):
        if was_given or is_image_name(path) or (videos and is_video_name(path)):
            found.append(path)
        elif not _NO_IMAGE.search(os.path.basename(path)):
            passed_over.append(path)
    return Listing(_in_natural_order(found), _in_natural_order(passed_over))


def find_files(paths_or_folders: Paths, suffixes: tuple[str, ...]) -> list[str]:
    walk = _walk(paths_or_folders)
    return _in_natural_order(path for path, was_given in walk if was_given or path.lower().endswith(suffixes))


def _walk(paths_or_folders: Paths) -> Iterator[tuple[str, bool]]:
    """Each file, and each folder that is not entered, with whether it was given itself."""
    given = [paths_or_folders] if isinstance(paths_or_folders, str | os.PathLike) else paths_or_folders
    for top in map(image_key, given):
        if not os.path.isdir(top):
            yield top, True
            continue
        errors: list[OSError] = []
        for folder, subfolders, names in os.walk(top, onerror=errors.append):
            # Hidden names include the "._a.jpg" that macOS leaves beside each image.
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
            yield from ((os.path.join(folder, n), False) for n in (*names, *links) if not n.startswith("."))
        yield from ((error.filename, False) for error in errors)


def _in_natural_order(paths: Iterable[str]) -> list[str]:
    from natsort import natsorted, ns

    return natsorted(sorted(set(paths)), alg=ns.PATH | ns.IGNORECASE)
