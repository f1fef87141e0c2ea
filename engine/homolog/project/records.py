"""Keypoints, instances, pairs and the project that holds them.

Nothing here is changed in place, mappings included. So a project is its own snapshot for a background
job or the undo history, and `is` tells cheaply whether a part has changed.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.project.runs import Run

Split = Literal["train", "test"]


def image_key(path: str | os.PathLike[str]) -> str:
    """The one spelling of an image's path that a project uses."""
    return os.path.abspath(path)


class Keypoint(NamedTuple):
    """A position in the image's pixels: y down, (0, 0) at the centre of the top-left pixel."""

    x: float
    y: float
    visible: bool = True
    confidence: float | None = None


class InstanceKey(NamedTuple):
    image: str
    name: str = ""  # tells apart several objects in one image

    @property
    def title(self) -> str:
        return os.path.basename(self.image) + (f" · {self.name}" if self.name else "")


@dataclass(frozen=True, slots=True)
class Instance:
    """One object in one image. An image with no labels yet has one empty instance."""

    key: InstanceKey
    labels: Mapping[str, Keypoint] = field(default_factory=dict)
    suggestions: Mapping[str, Keypoint] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)  # what a format must get back, such as a TPS scale

    @property
    def image(self) -> str:
        return self.key.image

    def points(self) -> Floats:
        """The labels as an (n, 2) array, in the order of `labels`."""
        return np.array([point[:2] for point in self.labels.values()], dtype=float).reshape(-1, 2)


@dataclass(frozen=True, slots=True)
class Pair:
    a: InstanceKey
    b: InstanceKey
    split: Split = "train"
    unfinished: bool = False  # the user's mark that keeps a half-linked pair out of training


@dataclass(frozen=True, slots=True)
class Project:
    """Images, their labels, how they are paired, and the runs trained on them."""

    instances: Mapping[InstanceKey, Instance] = field(default_factory=dict)
    pairs: tuple[Pair, ...] = ()
    names: tuple[str, ...] = ()  # the landmarks, in order; a keypoint under any other name is a tie point
    colours: Mapping[str, str] = field(default_factory=dict)  # "#rrggbb", where the user chose one
    skeleton: tuple[tuple[str, str], ...] = ()
    sizes: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # (width, height), where a file said
    runs: tuple[Run, ...] = ()

    def links(self, pair: Pair) -> list[str]:
        """The names that both sides of the pair have."""
        other = self.instances[pair.b].labels
        return [name for name in self.instances[pair.a].labels if name in other]

    def is_labelled(self, pair: Pair) -> bool:
        """Whether the pair can train or test a model; otherwise it is still to do."""
        a, b = self.instances[pair.a].labels, self.instances[pair.b].labels
        return not pair.unfinished and not a.keys().isdisjoint(b)
