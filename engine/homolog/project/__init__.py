"""The immutable data model. Edits are pure functions from a project to a project."""

from homolog.project.records import Instance, InstanceKey, Keypoint, Pair, Project, Split, image_key
from homolog.project.runs import Curves, Run

__all__ = ["Curves", "Instance", "InstanceKey", "Keypoint", "Pair", "Project", "Run", "Split", "image_key"]
