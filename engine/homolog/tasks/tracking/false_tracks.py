"""Learning from the tracks that the user deleted as no animal.

Kernel ridge on whole bodies gives 1 for what looks like them, and −1 for what looks like a labelled animal
or a track that was kept. So what looks like both, or like neither, is left to the other evidence.
"""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from homolog.arrays import Floats
from homolog.errors import ImageError
from homolog.geometry.positions import as_positions
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.folds import evenly
from homolog.project import Project, Tracks, frame_key
from homolog.project.teaching import teaching_part
from homolog.project.tracks import is_present
from homolog.tasks.placing import Placer, Pose
from homolog.tasks.placing.bodies import BodyModel, body_kernel, fit_bodies, principal_directions
from homolog.tasks.tracking.objects import SAME, distance

MOST_FALSE, MOST_LABELLED = 60, 30  # frames and instances that are read
FRAMES_OF_EACH = 12  # false track
# A reading of the same thing is a little off in the next frame: shifts in units, and turns.
_VIEWS = [(0, 1), *((0.05 * 1j**n, np.exp(0.15 * 1j**n)) for n in range(4))]

_Shown = tuple[str, list[Pose], list[Pose]]  # an image, its false readings and its animals


def taught_by_false_tracks(placer: Placer, project: Project) -> Generator[None, None, Placer]:
    """The placer, with a veto on the project's false tracks. Without any, it stays as it is."""
    if not any(each.track_names for each in project.false_tracks.values()):
        return placer
    bodies: tuple[list[Floats], list[Floats]] = [], []
    for image, *kinds in [*_false_frames(placer, project), *_labelled(placer, project)]:
        with suppress(ImageError):
            pyramid = Pyramid(open_image(image))
            for described, poses in zip(bodies, kinds, strict=True):
                views = [
                    pose._replace(centre=pose.centre + shift * pose.turn, turn=pose.turn * turn)
                    for pose in poses
                    for shift, turn in _VIEWS
                ]
                described.extend(placer.bodies(pyramid, views))
        yield
    false, real = (np.array(evenly(each, 600)) for each in bodies)
    if not len(false) or not len(real):
        return placer
    projection = principal_directions(both := np.concatenate([false, real]))
    inputs, targets = both @ projection, np.r_[np.ones(len(false)), -np.ones(len(real))]
    kernel = body_kernel(inputs[len(false) :], inputs[: len(false)])
    return replace(placer, veto=BodyModel(projection, fit_bodies(kernel, inputs, targets[:, None])))


def _false_frames(placer: Placer, project: Project) -> Iterator[_Shown]:
    chosen = {
        (video, frame)
        for video, tracks in project.false_tracks.items()
        for track in tracks.track_names
        for frame in evenly(_frames_with(tracks, track), FRAMES_OF_EACH)
    }
    for video, frame in evenly(sorted(chosen), MOST_FALSE):
        false, kept = (
            _poses(placer, each.get(video), frame) for each in (project.false_tracks, project.tracks)
        )
        # A second track on an animal is false, but what it shows is not.
        false = [pose for pose in false if all(distance(pose, other) > SAME for other in kept)]
        yield frame_key(video, frame), false, kept


def _frames_with(tracks: Tracks, track: str) -> list[int]:
    first = tracks.first_frame(track)
    shown = is_present(tracks.poses(track, first, tracks.last_frame(track) + 1))
    return list((first + np.flatnonzero(shown)).tolist())


def _poses(placer: Placer, tracks: Tracks | None, frame: int) -> list[Pose]:
    if tracks is None:
        return []
    named = (
        dict(zip(tracks.names, as_positions(each[:, :2]), strict=True)) for each in tracks.at(frame).values()
    )
    shapes = (np.array([each.get(name, np.nan) for name in placer.names], complex) for each in named)
    return list(filter(None, map(placer.pose_of, shapes)))


def _labelled(placer: Placer, project: Project) -> Iterator[_Shown]:
    labelled = [each for each in teaching_part(project).instances.values() if len(each.labels) > 1]
    for instance in evenly(labelled, MOST_LABELLED):
        if pose := placer.pose_of({name: point[:2] for name, point in instance.labels.items()}):
            yield instance.image, [], [pose]
