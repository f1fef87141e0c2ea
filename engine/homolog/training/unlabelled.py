"""The images without labels that a run may learn from."""

import os
from collections.abc import Generator, Sequence

from homolog.errors import HomologError, InputError
from homolog.images.listing import Paths, list_images
from homolog.images.video import is_video, probe
from homolog.learning.folds import evenly
from homolog.project import Project, file_of, frame_key
from homolog.project.recordings import videos_of
from homolog.project.teaching import withheld_images

_MOST_VIDEOS = 12  # each is read through once, to count its frames


def unlabelled_files(paths: Paths | None) -> list[str]:
    """The images and videos among files and folders that the user named."""
    given = [] if paths is None else [paths] if isinstance(paths, str | os.PathLike) else paths
    try:
        named = [os.fspath(each) for each in given]
    except TypeError:
        raise InputError("`unlabelled` takes the paths of images, folders or videos.") from None
    files = []
    for path in named:
        if not os.path.exists(file_of(path)):
            raise InputError(f"{path} was given as unlabelled, but does not exist.")
        listing = list_images(path, videos=True)
        if not listing.found:
            raise InputError(f"{path} was given as unlabelled, but holds no images. {listing.note}".strip())
        files += listing.found
    return files


def unlabelled_steps(project: Project, files: Sequence[str], most: int) -> Generator[None, None, list[str]]:
    """At most `most` images and frames, spread evenly through the project's and those of `files`."""
    barred = withheld_images(project) | {
        each.image for each in project.instances.values() if each.is_labelled
    }
    sources = list(dict.fromkeys([*project.files(), *files]))
    moving = {*videos_of(project), *filter(is_video, files)}
    stills = [each for each in sources if each not in moving and each not in barred]
    videos, frames = evenly([each for each in sources if each in moving], min(most, _MOST_VIDEOS)), []
    for video in videos:
        yield
        try:
            count = probe(video).frames
        except HomologError:
            count = 1  # so that reading it fails, and the run says why
        frames += [frame_key(video, each) for each in evenly(range(count), -(-most // len(videos)))]
    return evenly([*evenly(stills, most), *(each for each in frames if each not in barred)], most)
