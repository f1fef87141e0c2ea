"""The samples that the start screen and `homolog demo` offer."""

import os
from pkgutil import resolve_name
from typing import NamedTuple

from homolog.project import Project


class Sample(NamedTuple):
    key: str
    title: str
    summary: str
    icon: str  # its name among the Material Design icons
    maker: str  # "module:function", imported when the sample is opened

    def load(self, folder: str | os.PathLike[str] | None = None) -> Project:
        """Draw whatever is missing into `folder`, by default in the user's cache."""
        project: Project = resolve_name(self.maker)(folder)
        return project


SAMPLES = (
    Sample(
        "specimens",
        "Leaves to landmark",
        "Ten are labelled. The model does the rest.",
        "leaf",
        "homolog.sample:specimens_project",
    ),
    Sample(
        "pairs",
        "Leaves in pairs",
        "Learn which point is which, at any angle.",
        "vector-polyline",
        "homolog.sample:sample_project",
    ),
    Sample(
        "harder",
        "Leaf litter",
        "Clutter and wrong labels, where the loss matters.",
        "leaf-maple",
        "homolog.sample.litter:litter_project",
    ),
    Sample(
        "align",
        "Sections to align",
        "Fluorescence onto a stain, with one button.",
        "layers-outline",
        "homolog.sample.sections:section_project",
    ),
    Sample(
        "video",
        "Beetles on video",
        "Track three animals from six labelled frames.",
        "ladybug",
        "homolog.sample.beetles:sample_video_project",
    ),
)
