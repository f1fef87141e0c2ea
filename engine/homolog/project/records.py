"""Keypoints, instances, pairs and the project that holds them.

Nothing here is changed in place, mappings included. So a project is its own snapshot for a background
job or the undo history, and `is` tells cheaply whether a part has changed.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.project.facts import (
    Annotation,
    LandmarkGuide,
    Line,
    Recording,
    Smoothing,
    SpecimenFacts,
    Tolerance,
)
from homolog.project.references import file_of, image_title, split_frame
from homolog.project.renamings import Renaming
from homolog.project.runs import LoadedModel, Run
from homolog.project.tracks import Tracks

Split = Literal["train", "test"]
Origin = Literal["clicked", "corrected", "accepted"]
"""Whether a label is the user's own, a model's that the user then moved, or a model's taken as it was."""
Side = Literal["a", "b"]
Workflow = Literal["pairs", "specimens", "video"]
Snap = Literal["edge", "ridge", "none"]


class Proposal(NamedTuple):
    """Where the suggestion lay that a label began as, and what the model claimed of it."""

    x: float
    y: float
    confidence: float | None = None
    error: float | None = None


class Keypoint(NamedTuple):
    """A position in the image's pixels: y down, (0, 0) at the centre of the top-left pixel."""

    x: float
    y: float
    visible: bool = True
    confidence: float | None = None
    error: float | None = None  # how many pixels off the model expects to be; an accepted label keeps it
    origin: Origin = "clicked"  # of a label
    observer: str = ""  # who placed or accepted it
    run: str = ""  # the id of the run that suggested it
    proposed: Proposal | None = None
    unchecked: bool = False  # a suggestion that stands among the labels while a label file is read or written

    @property
    def is_prediction(self) -> bool:
        """Of a point in a label file: whether it is a model's, which nobody has checked."""
        return self.unchecked or (self.origin == "clicked" and self.confidence is not None)


@dataclass(frozen=True, slots=True)
class Curve:
    """A polyline in the image's pixels, in order. A closed one does not repeat its first point."""

    points: Line
    handles: tuple[int, ...] = ()  # which of the points the user clicked
    confidence: float | None = None
    origin: Origin = "clicked"
    observer: str = ""
    run: str = ""
    proposed: Line = ()  # the suggestion that it began as
    is_bent: bool = False  # a checked one that waits among the suggestions, as its anchor has moved since
    errors: tuple[float, ...] = ()  # how many pixels off the model expects each point to be; kept if accepted

    @property
    def error(self) -> float | None:
        return sum(self.errors) / len(self.errors) if self.errors else None


@dataclass(frozen=True, slots=True)
class CurveDefinition:
    """What a named curve is in every instance."""

    closed: bool = False
    start: str | None = None  # the landmarks that its ends are anchored at; a closed curve has only a start
    end: str | None = None
    semilandmarks: int = 20
    snap: Snap = "ridge"


class Scale(NamedTuple):
    per_pixel: float  # the length of one pixel, in `unit`
    unit: str = ""  # empty if unknown, as in a TPS file


class Measure(NamedTuple):
    """The distance between two landmarks, or the angle at the middle one of three."""

    name: str
    landmarks: tuple[str, ...]


class InstanceKey(NamedTuple):
    image: str  # a file, or a frame of a video: see `references`
    name: str = ""  # tells apart several objects in one image; in a video it names the track

    @property
    def title(self) -> str:
        return image_title(self.image) + (f" · {self.name}" if self.name else "")


@dataclass(frozen=True, slots=True)
class Replicate:
    """A labelling of an instance that is not the one in use. Its fields are as the instance's."""

    labels: Mapping[str, Keypoint] = field(default_factory=dict)
    curves: Mapping[str, Curve] = field(default_factory=dict)
    unlooked: frozenset[str] = frozenset()

    @property
    def is_labelled(self) -> bool:
        return bool(self.labels or self.curves)


_NO_FACTS = SpecimenFacts()


@dataclass(frozen=True, slots=True)
class Instance:
    """One object in one image. An image with no labels yet has one empty instance."""

    key: InstanceKey
    labels: Mapping[str, Keypoint] = field(default_factory=dict)
    suggestions: Mapping[str, Keypoint] = field(default_factory=dict)
    notes: Mapping[str, str] = field(default_factory=dict)  # what a format must get back, such as a TPS ID
    curves: Mapping[str, Curve] = field(default_factory=dict)
    suggested_curves: Mapping[str, Curve] = field(default_factory=dict)
    unlooked: frozenset[str] = frozenset()  # landmarks added since it was labelled, until someone looks
    unlooked_curves: frozenset[str] = frozenset()  # likewise
    replicate: str = ""  # the name of the labelling that is in use
    replicates: Mapping[str, Replicate] = field(default_factory=dict)  # the others
    specimen: SpecimenFacts = _NO_FACTS
    annotations: Mapping[str, Annotation] = field(default_factory=dict)

    @property
    def image(self) -> str:
        return self.key.image

    @property
    def track(self) -> str | None:
        """The name that this animal has in every frame of its video; None in a still image."""
        return None if split_frame(self.image)[1] is None else self.key.name

    @property
    def is_labelled(self) -> bool:
        return bool(self.labels or self.curves)

    @property
    def is_empty(self) -> bool:
        return not (self.labels or self.curves or self.suggestions or self.suggested_curves)

    @property
    def holds_work(self) -> bool:
        """Whether something that a person made would be lost with it."""
        return bool(self.is_labelled or self.replicates or self.annotations or self.specimen != _NO_FACTS)

    def is_undecided(self, name: str) -> bool:
        """Whether nobody has said if this landmark is here. It is then to be suggested, and not learned."""
        if name in self.labels:
            return False
        return not self.is_labelled or name in self.unlooked or name in self.suggestions

    def is_absent(self, name: str) -> bool:
        """Whether a person judged that this landmark is not here."""
        return name not in self.labels and not self.is_undecided(name)

    def points(self) -> Floats:
        """The labels as an (n, 2) array, in the order of `labels`."""
        return np.array([point[:2] for point in self.labels.values()], dtype=float).reshape(-1, 2)


@dataclass(frozen=True, slots=True)
class Pair:
    a: InstanceKey
    b: InstanceKey
    split: Split = "train"
    unfinished: bool = False  # the user's mark that keeps a half-linked pair out of training
    moving: Side = "a"  # the side that is warped onto the other
    to_match: bool = False  # its points are for a model to link, so a click makes no link

    @property
    def moving_and_fixed(self) -> tuple[InstanceKey, InstanceKey]:
        return (self.a, self.b) if self.moving == "a" else (self.b, self.a)


@dataclass(frozen=True, slots=True)
class ImageSeries:
    """Images that are brought into the frame of one of them."""

    order: tuple[InstanceKey, ...]
    reference: InstanceKey
    channel: str | int | None = None  # to align by; None for what the images share


@dataclass(frozen=True, slots=True)
class Project:
    """Images, their labels, how they are paired, and the runs trained on them."""

    instances: Mapping[InstanceKey, Instance] = field(default_factory=dict)
    pairs: tuple[Pair, ...] = ()
    names: tuple[str, ...] = ()  # the landmarks, in order; a keypoint under any other name is a tie point
    colours: Mapping[str, str] = field(default_factory=dict)  # "#rrggbb", where the user chose one
    skeleton: tuple[tuple[str, str], ...] = ()
    sizes: Mapping[str, tuple[int, int]] = field(
        default_factory=dict
    )  # by file: (width, height) when labelled
    runs: tuple[Run, ...] = ()
    scales: Mapping[str, Scale] = field(default_factory=dict)  # by file
    curves: Mapping[str, CurveDefinition] = field(default_factory=dict)  # in order
    measures: tuple[Measure, ...] = ()
    tracks: Mapping[str, Tracks] = field(default_factory=dict)  # by video: what a model predicted
    workflow: Workflow | None = None  # None until the user chooses one
    observer: str = ""  # who is labelling now
    guides: Mapping[str, LandmarkGuide] = field(default_factory=dict)  # by landmark or curve
    table_columns: tuple[str, ...] = ()  # the order of the specimens' own columns, with the empty ones
    declined_images: tuple[str, ...] = ()  # "folder/name" of those that are not to be offered as new
    recordings: Mapping[str, Recording] = field(default_factory=dict)  # by video
    false_tracks: Mapping[str, Tracks] = field(default_factory=dict)  # by video: deleted as no animal
    due: Mapping[str, int] = field(default_factory=dict)  # by video: where tracking is due to go on
    smoothing: Smoothing = Smoothing()  # noqa: RUF009 (it is immutable)
    smooths_exports: bool = False
    series: ImageSeries | None = None
    tolerance: Tolerance = Tolerance()  # noqa: RUF009 (it is immutable)
    renamings: tuple[Renaming, ...] = ()  # of landmarks and curves, oldest first
    loaded_model: LoadedModel | None = None
    palette: Mapping[str, int] = field(default_factory=dict)  # by landmark or curve: see `palette`
    # Suggested tie points are numbered on from here, so that undo never brings back a name that is in use.
    last_tie: int = field(default=0, compare=False)

    def files(self) -> list[str]:
        """The image files and videos, each once, in order."""
        return list(dict.fromkeys(file_of(key.image) for key in self.instances))

    def size(self, image: str) -> tuple[int, int] | None:
        """The width and height that the image had when it was labelled, if known."""
        return self.sizes.get(file_of(image))

    def scale(self, image: str) -> Scale | None:
        return self.scales.get(file_of(image))

    def recording(self, video: str) -> Recording:
        return self.recordings.get(video) or Recording()

    def links(self, pair: Pair) -> list[str]:
        """The names that both sides of the pair have."""
        other = self.instances[pair.b].labels
        return [name for name in self.instances[pair.a].labels if name in other]

    def is_left_to_model(self, pair: Pair) -> bool:
        """A pair that has a link is labelled like any other."""
        return pair.to_match and not self.links(pair)

    def is_labelled(self, pair: Pair) -> bool:
        """Whether the pair can train or test a model; otherwise it is still to do."""
        a, b = self.instances[pair.a].labels, self.instances[pair.b].labels
        return not pair.unfinished and not a.keys().isdisjoint(b)
