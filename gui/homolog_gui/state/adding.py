"""What the files and folders that the user chose bring into a project."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from homolog.errors import InputError
from homolog.images.listing import Listing, list_images
from homolog.project import Project, Scale, edits, frame_key, is_video_name
from homolog.project.frames import with_stills_as_frames


class Additions(NamedTuple):
    listing: Listing
    videos: set[str]
    scales: dict[str, Scale]  # of those that are calibrated
    named: set[str]  # the videos that were chosen themselves, not through their folder
    possible_video: tuple[str, Sequence[str]] | None = None  # that the stills may be, and its files

    def added_to(self, project: Project) -> Project:
        """A TIFF that the project has as a still becomes a video, if it was chosen as one."""
        project = edits.add_images(
            with_stills_as_frames(project, self.named), self.listing.found, self.videos
        )
        if self.scales.keys() - project.scales.keys():
            return replace(project, scales={**self.scales, **project.scales})
        return project


def find_additions(paths: Sequence[Path], as_video: bool) -> Additions:
    from homolog.images.calibration import image_scale
    from homolog.images.video import is_video, probe
    from homolog.images.video_folder import stored_in
    from homolog.images.video_listing import list_as_videos, possible_video

    listing = Listing(list_as_videos(paths), []) if as_video else list_images(paths, videos=True)
    if not listing.found:
        problem = f"{paths[0]} has no JPEG, PNG, TIFF, HEIC, BMP or WebP images, and no video."
        raise InputError(f"{problem} {listing.note or 'Choose a folder that has some.'}")
    videos = set(listing.found if as_video else filter(is_video, listing.found))
    for folder in filter(os.path.isdir, videos):
        probe(folder)  # one that holds no run of frames is refused here
    pictures = (each for each in listing.found if not is_video_name(each))
    scales = {each: scale for each in pictures if (scale := image_scale(stored_in(frame_key(each, 0))))}
    named = videos.intersection(map(os.path.abspath, paths))
    return Additions(listing, videos, scales, named, None if videos else possible_video(listing.found))
