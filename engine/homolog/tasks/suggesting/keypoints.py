"""A model's answer, as the keypoints that a project holds."""

from collections.abc import Sequence
from math import isfinite

from homolog.arrays import Floats
from homolog.project import Keypoint
from homolog.tasks.placing import Placement


def keypoints_of(placement: Placement) -> dict[str, Keypoint]:
    found = keypoints_at(placement.names, placement.points, placement.confidence)
    errors = dict(zip(placement.names, placement.expected_error.tolist(), strict=True))
    return {
        name: p._replace(error=errors[name] if isfinite(errors[name]) else None) for name, p in found.items()
    }


def keypoints_at(names: Sequence[str], points: Floats, confidences: Floats) -> dict[str, Keypoint]:
    rows = zip(names, points.tolist(), confidences.tolist(), strict=True)
    return {name: Keypoint(x, y, True, confidence) for name, (x, y), confidence in rows if isfinite(x)}
