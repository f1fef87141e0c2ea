"""How a project names an image: a file's absolute path, or a video's path with `#` and a frame's number.

`clip.mp4#3` and `stack.tif#3` are frames, and so is `folder/#3`. `stack.tif` alone is a still picture. So
whether a TIFF or a folder is a video shows in the project's keys, not in its name.
"""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv"),
    *(".mj2", ".mjpeg", ".mjpg", ".h264", ".264", ".h265", ".265", ".hevc"),
)
_STACK_SUFFIXES = (".tif", ".tiff", ".btf")
_TAKING_A_NUMBER = VIDEO_SUFFIXES + _STACK_SUFFIXES


def image_key(path: str | os.PathLike[str]) -> str:
    """The one spelling of an image's path that a project uses."""
    return os.path.abspath(path)


def is_video_name(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(VIDEO_SUFFIXES)


def is_stack_name(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(_STACK_SUFFIXES)


def frame_key(video: str | os.PathLike[str], frame: int) -> str:
    """The image that is this frame of the video, counted from 0."""
    return _numbered(image_key(video), frame)


def _numbered(video: str, frame: int) -> str:
    return f"{video}{'' if video.lower().endswith(_TAKING_A_NUMBER) else os.sep}#{frame}"


def split_frame(image: str) -> tuple[str, int | None]:
    """The file that holds an image, and the frame's number if that file is a video."""
    file, _, number = image.rpartition("#")
    if number.isascii() and number.isdigit() and len(number) < 13:
        if file.lower().endswith(_TAKING_A_NUMBER):
            return file, int(number)
        if file[1:].endswith((os.sep, "/")):
            return file[:-1], int(number)
    return image, None


def file_of(image: str) -> str:
    return split_frame(image)[0] if "#" in image else image  # quick, since whole projects are gone through


def in_file(image: str, file: str) -> str:
    """The same image after its file has moved to `file`."""
    frame = split_frame(image)[1]
    return file if frame is None else _numbered(file, frame)


def folded(path: str) -> str:
    """The same text for all spellings that differ only in case or in how accents are encoded."""
    return unicodedata.normalize("NFC", path).casefold()


def respellings(files: Iterable[str]) -> dict[str, str]:
    """For each path that is an earlier one spelled another way, that earlier one.

    Only the disk can tell: on some, `wing.PNG` and `Wing.png` are one file, and on others two.
    """
    alike: dict[str, list[str]] = {}
    found = {}
    for file in dict.fromkeys(files):
        earlier = alike.setdefault(folded(file), [])
        if first := next((other for other in earlier if _is_same_file(file, other)), None):
            found[file] = first
        else:
            earlier.append(file)
    return found


def _is_same_file(a: str, b: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samefile(a, b)
    return False


def image_title(image: str) -> str:
    """What to call an image on screen: "wing.png", or "flies.mp4, frame 12"."""
    file, frame = split_frame(image)
    return os.path.basename(file) + ("" if frame is None else f", frame {frame}")
