"""How a project names an image: a file's absolute path, or a video's path with `#` and a frame's number."""

import os

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv")


def image_key(path: str | os.PathLike[str]) -> str:
    """The one spelling of an image's path that a project uses."""
    return os.path.abspath(path)


def is_video_name(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(VIDEO_SUFFIXES)


def frame_key(video: str | os.PathLike[str], frame: int) -> str:
    """The image that is this frame of the video, counted from 0."""
    return f"{image_key(video)}#{frame}"


def split_frame(image: str) -> tuple[str, int | None]:
    """The file that holds an image, and the frame's number if that file is a video."""
    file, _, number = image.rpartition("#")
    if number.isascii() and number.isdigit() and len(number) < 13 and is_video_name(file):
        return file, int(number)
    return image, None


def file_of(image: str) -> str:
    return split_frame(image)[0]


def in_file(image: str, file: str) -> str:
    """The same image after its file has moved to `file`."""
    frame = split_frame(image)[1]
    return file if frame is None else f"{file}#{frame}"


def image_title(image: str) -> str:
    """What to call an image on screen: "wing.png", or "flies.mp4, frame 12"."""
    file, frame = split_frame(image)
    return os.path.basename(file) + ("" if frame is None else f", frame {frame}")
