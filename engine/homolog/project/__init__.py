"""The immutable data model. Edits are pure functions from a project to a project."""

from homolog.project.records import (
    Curve,
    CurveDefinition,
    Instance,
    InstanceKey,
    Keypoint,
    Measure,
    Origin,
    Pair,
    Project,
    Scale,
    Split,
    Workflow,
)
from homolog.project.references import file_of, frame_key, image_key, image_title, is_video_name, split_frame
from homolog.project.runs import Curves, Run
from homolog.project.tracks import Tracks

__all__ = [
    "Curve",
    "CurveDefinition",
    "Curves",
    "Instance",
    "InstanceKey",
    "Keypoint",
    "Measure",
    "Origin",
    "Pair",
    "Project",
    "Run",
    "Scale",
    "Split",
    "Tracks",
    "Workflow",
    "file_of",
    "frame_key",
    "image_key",
    "image_title",
    "is_video_name",
    "split_frame",
]
