"""The videos that files and folders make, when the user says that their pictures are frames."""

import os
from collections.abc import Iterable

from homolog.errors import InputError
from homolog.images.listing import list_images
from homolog.images.video import can_be_video, is_video
from homolog.project import image_key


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
