"""The videos that files and folders make, when the user says that their pictures are frames."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from homolog.errors import ImageError, InputError
from homolog.images.listing import list_images
from homolog.images.loading import image_size, load_thumbnail
from homolog.images.video import can_be_video, is_video
from homolog.images.video_folder import frame_files
from homolog.learning.folds import evenly
from homolog.project import image_key

_FEWEST_FRAMES, _PAIRS_COMPARED, _SIDE = 5, 3, 96
_MOST_CHANGE = 0.05  # of that between two unrelated pictures


def list_as_videos(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Each folder that holds images is one video, and so is each z-stack that is named."""
    videos = []
    for path in map(image_key, paths):
        if os.path.isdir(path):
            found = list_images(path).found or list_images(path, videos=True).found
            videos += [each if is_video(each) else os.path.dirname(each) for each in found]
        elif can_be_video(path) or not os.path.exists(path):  # reading it will say that it is absent
            videos.append(path)
        else:
            raise InputError(f"{path} is one picture, not a video. Give the folder that holds the frames.")
    return list(dict.fromkeys(videos))


def possible_video(images: Sequence[str]) -> tuple[str, Sequence[str]] | None:
    """The video that these still images may well be, and its files: one z-stack, or a folder's frames."""
    if len(images) == 1:
        return (images[0], images) if can_be_video(images[0]) and not is_video(images[0]) else None
    folders = set(map(os.path.dirname, images))
    if len(folders) == 1:
        with suppress(OSError, ImageError):
            files = frame_files(folder := folders.pop())
            starts = evenly(range(len(files) - 1), _PAIRS_COMPARED)
            if set(files) <= set(images) and all(_are_neighbours(*files[n : n + 2]) for n in starts):
                return (folder, files) if len(files) >= _FEWEST_FRAMES else None
    return None


def _are_neighbours(first: str, second: str) -> bool:
    """Specimens are numbered too, but from one to the next, far more changes."""
    if image_size(first) != image_size(second):
        return False
    a, b = (load_thumbnail(each, _SIDE).mean(axis=2) for each in (first, second))
    return bool(np.mean((a - b) ** 2) < _MOST_CHANGE * (a.var() + b.var()))
