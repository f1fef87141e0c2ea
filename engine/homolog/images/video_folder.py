"""The numbered images of a folder, as the frames of a video."""

import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from homolog.arrays import Pixels
from homolog.errors import ImageError
from homolog.images.contrast import to_pixels
from homolog.images.listing import is_image_name
from homolog.project import split_frame

_NUMBER = re.compile(r"[0-9]+")
_FAR_MORE = 5  # so that two charts saved beside the frames do not make a second run


def frame_files(folder: str) -> tuple[str, ...]:
    """In order of number. An image whose name is like few others, such as `background.png`, is no frame."""
    return _frame_files(folder, os.stat(folder).st_mtime_ns)


def has_frames(path: str) -> bool:
    with suppress(OSError, ValueError, ImageError):
        return os.path.isdir(path) and bool(frame_files(path))
    return False


def stored_in(image: str) -> str:
    """The file that an image's pixels are in."""
    file, frame = split_frame(image)
    return frame_files(file)[frame] if frame is not None and os.path.isdir(file) else file


@cached(LRUCache(64), lock=threading.Lock())
def _frame_files(folder: str, _stamp: int) -> tuple[str, ...]:
    families: dict[str, list[str]] = {}
    for name in sorted(os.listdir(folder)):
        stem, suffix = os.path.splitext(name)
        if is_image_name(name) and not name.startswith(".") and _NUMBER.search(stem):
            families.setdefault((_NUMBER.sub("0", stem) + suffix).casefold(), []).append(name)
    fewest = max(2, max(map(len, families.values()), default=0) / _FAR_MORE)
    runs = [sorted(names, key=_numbers) for names in families.values() if len(names) >= fewest]
    if not runs:
        raise ImageError(f"{folder} has no numbered frames, such as frame001.png and frame002.png.")
    if other := runs[1][0] if runs[1:] else _start_of_second_run(runs[0]):
        raise ImageError(
            f"{folder} has more than one run of numbered frames, which start with {runs[0][0]} and {other}. "
            "Put each in a folder of its own."
        )
    return tuple(os.path.join(folder, name) for name in runs[0])


def _numbers(name: str) -> list[int]:
    return [int(each) for each in _NUMBER.findall(os.path.splitext(name)[0])]


def _start_of_second_run(names: list[str]) -> str:
    """As in cam1_001, cam1_002, cam2_001. The parts of a date or a time follow no letter."""
    numbers = [_numbers(name) for name in names]
    for column, mark in enumerate(_NUMBER.finditer(os.path.splitext(names[0])[0])):
        values = [each[column] for each in numbers]
        if len(set(values)) > 1:
            is_named = names[0][: mark.start()][-1:].isalpha() and len(set(values)) < len(values)
            return names[values.count(values[0])] if is_named else ""
    return ""


@dataclass(frozen=True, eq=False)
class FolderFrames:
    files: tuple[str, ...]
    size: tuple[int, int]
    is_deep: bool  # more than 8 bits

    def __len__(self) -> int:
        return len(self.files)

    def values(self, number: int) -> NDArray[Any]:
        from homolog.images.loading import load_image, load_raw

        values = (load_raw if self.is_deep else load_image)(self.files[number])
        self._check_size(number, values.shape[1::-1])
        return values

    def check_sizes(self, numbers: list[int]) -> None:
        """So that a folder of photographs is refused at once. A damaged frame is only skipped, later."""
        from homolog.images.loading import image_size

        for number in numbers:
            size = self.size
            with suppress(ImageError):
                size = image_size(self.files[number])
            self._check_size(number, size)

    def _check_size(self, number: int, size: tuple[int, int]) -> None:
        if size != self.size:
            raise ImageError(
                f"{self.files[number]} is not of the size of {os.path.basename(self.files[0])}, so they are "
                "not frames of one video."
            )

    def shown(self, values: NDArray[Any], like: Callable[[], NDArray[Any]]) -> Pixels:
        return to_pixels(values, bands=values.shape[2] != 3, like=like()) if self.is_deep else values


def folder_frames(folder: str) -> FolderFrames:
    from homolog.images.loading import load_raw

    files = frame_files(folder)
    first = load_raw(files[0])
    return FolderFrames(files, first.shape[1::-1], first.dtype != np.uint8)
