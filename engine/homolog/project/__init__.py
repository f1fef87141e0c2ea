"""The immutable data model. Edits are pure functions from a project to a project."""

from homolog.project.facts import Annotation, LandmarkGuide, Recording, Smoothing, SpecimenFacts, Tolerance
from homolog.project.records import (
    Curve,
    CurveDefinition,
    ImageSeries,
    Instance,
    InstanceKey,
    Keypoint,
    Measure,
    Origin,
    Pair,
    Project,
    Proposal,
    Replicate,
    Scale,
    Split,
    Workflow,
)
from homolog.project.references import file_of, frame_key, image_key, image_title, is_video_name, split_frame
from homolog.project.runs import Curves, Run
from homolog.project.tracks import Tracks

__all__ = [
    "Annotation",
    "Curve",
    "CurveDefinition",
    "Curves",
    "ImageSeries",
    "Instance",
    "InstanceKey",
    "Keypoint",
    "LandmarkGuide",
    "Measure",
    "Origin",
    "Pair",
    "Project",
    "Proposal",
    "Recording",
    "Replicate",
    "Run",
    "Scale",
    "Smoothing",
    "SpecimenFacts",
    "Split",
    "Tolerance",
    "Tracks",
    "Workflow",
    "file_of",
    "frame_key",
    "image_key",
    "image_title",
    "is_video_name",
    "split_frame",
]
