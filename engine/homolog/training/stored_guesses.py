"""A placer's guesses, kept with its run so that a reopened project can update it. No model file has them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from homolog.geometry.positions import as_points, as_positions
from homolog.model import Model
from homolog.project import InstanceKey, Project, frame_key
from homolog.project.recordings import videos_of
from homolog.project.references import split_frame
from homolog.tasks.placing.examples import Example
from homolog.tasks.placing.poses import Pose
from homolog.training.unseen import fingerprint


def guesses_to_json(model: Model) -> dict[str, Any]:
    """By fingerprint, since the images may move."""
    return {
        fingerprint(each.key): {
            "frame": split_frame(each.key.image)[1],
            "size": list(map(int, each.size)),
            "pose": as_points(np.array(each.pose[:2])).tolist(),
            "mirrored": bool(each.pose.mirrored),
            "targets": [None if np.isnan(xy).any() else xy.tolist() for xy in as_points(each.targets)],
            "others": as_points(each.others).tolist(),
            "undecided": list(each.undecided),
            "part": each.part,
        }
        for each in (model.placer.guesses if model.placer else ())
    }


def with_guesses(model: Model, stored: Mapping[str, Any], project: Project) -> Model:
    """Those whose images the project still has, unchanged."""
    if not (stored and model.placer):
        return model
    frames = {each["frame"] for each in stored.values()} - {None}
    videos = set(videos_of(project))
    keys = [
        InstanceKey(image)
        for file in project.files()
        for image in ([frame_key(file, frame) for frame in frames] if file in videos else [file])
    ]
    found = {fingerprint(key): key for key in keys}
    guesses = [_example(found[mark], each) for mark, each in stored.items() if mark and mark in found]
    return replace(model, placer=replace(model.placer, guesses=guesses))


def _example(key: InstanceKey, stored: Mapping[str, Any]) -> Example:
    def positions(points: Sequence[Sequence[float] | None]) -> Any:
        return as_positions(np.array([xy or (np.nan, np.nan) for xy in points], float).reshape(-1, 2))

    centre, turn = positions(stored["pose"]).tolist()
    return Example(
        key,
        tuple(stored["size"]),
        Pose(centre, turn, stored["mirrored"]),
        positions(stored["targets"]),
        positions(stored["others"]),
        0,
        tuple(stored["undecided"]),
        stored["part"],
    )
