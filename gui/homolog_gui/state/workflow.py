"""The kinds of work that the window is shaped for, and the steps of each."""

from typing import Literal

from homolog.project import Project, Workflow, split_frame

StepName = Literal["Images", "Pairs", "Label", "Review", "Train", "Inspect", "Export"]
Tab = Literal[
    "Recordings",
    "Images",
    "Table",
    "Protocol",
    "Landmarks",
    "Points",
    "Align",
    "Series",
    "Curves",
    "Scale",
    "Paths",
    "Model",
    "Shapes",
    "Agreement",
]
"""The title of one of several side panels that a step has."""

_PLACING: tuple[StepName, ...] = ("Images", "Label", "Review", "Train", "Inspect", "Export")
STEPS_OF: dict[Workflow, tuple[StepName, ...]] = {
    "specimens": _PLACING,
    "video": _PLACING,
    "pairs": ("Pairs", "Label", "Train", "Inspect", "Export"),
}


def has_video(project: Project) -> bool:
    return any("#" in key.image and split_frame(key.image)[1] is not None for key in project.instances)


def has_shared_images(project: Project) -> bool:
    return len({key.image for key in project.instances}) < len(project.instances)


def is_tracked(project: Project, image: str) -> bool:
    """Whether it is a frame that tracking has been through. Its animals are then the timeline's to show."""
    video, frame = split_frame(image)
    return frame is not None and video in project.tracks and project.tracks[video].is_searched(frame)


def workflow_of(project: Project) -> Workflow:
    """The one that the user chose, or else the one that suits what the project holds."""
    return project.workflow or ("video" if has_video(project) else "pairs" if project.pairs else "specimens")
