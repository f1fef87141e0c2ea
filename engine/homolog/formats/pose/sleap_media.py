"""SLEAP's videos that are no video files: TIFF stacks, and lists of images."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from homolog.errors import ImageError
from homolog.formats.common.output import Output
from homolog.images.video_folder import frame_files
from homolog.images.video_listing import possible_video
from homolog.images.video_pictures import stack_frames
from homolog.project import Project, frame_key, image_title
from homolog.project.references import is_stack_name

FOLDERS_NOTE = "homolog_folders_of_frames"  # in the provenance: which lists of images are videos


def is_stack(file: str, stated_frames: int) -> bool:
    """Whether a TIFF that SLEAP has as a video is one."""
    return is_stack_name(file) and (stack_frames(file)[0] or stated_frames) > 1


def folder_of(images: Sequence[str], is_noted: bool, has_tracks: bool) -> str | None:
    """The folder whose frames these are. SLEAP lists specimens in the same way, so that must show."""
    folder = os.path.dirname(images[0]) if images else ""
    if not os.path.isdir(folder):
        return folder if is_noted else None
    with suppress(ImageError, OSError):
        if (is_noted or has_tracks) and frame_files(folder) == tuple(images):
            return folder if is_noted or possible_video(images) else None
    return None


def backend_of(video: str, project: Project, out: Output) -> dict[str, Any]:
    if os.path.isdir(video):
        files, (width, height) = frame_files(video), out.needed_size(project, frame_key(video, 0), "SLEAP")
        return {"filename": files[0], "filenames": files, "width_": width, "height_": height, "channels_": 3}
    if (frames := stack_frames(video)[0]) and not _is_shown_alike(video, frames):
        out.warn(
            f"SLEAP takes another axis of {image_title(video)} for time, and would show wrong pictures. Save "
            "its frames as a folder of numbered images or as a video, and point SLEAP to that."
        )
    return {"filename": video, "grayscale": False, "bgr": True, "dataset": "", "input_format": ""}


def _is_shown_alike(video: str, frames: int) -> bool:
    """sleap-io guesses the axes of a stack from their lengths."""
    from homolog.images.tiff import open_tiff

    with open_tiff(video) as tiff:
        shape, page = tiff.series[0].shape, tiff.pages.first
    if shape != (frames, *page.shape):
        return shape == page.shape
    return shape[0] != shape[1] == shape[2] if len(shape) == 3 else frames != 3
