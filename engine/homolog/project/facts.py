"""What the user says about specimens, landmarks, videos and the study, apart from any label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

Line: TypeAlias = tuple[tuple[float, float], ...]
"""Positions in an image's pixels, in order."""
Region: TypeAlias = tuple[float, float, float, float]
"""x0, y0, x1, y1, in an image's pixels."""
Animals: TypeAlias = int | Literal["any"] | None
"""None is as many as the fullest labelled frame has."""


@dataclass(frozen=True, slots=True)
class SpecimenFacts:
    """An instance's row in the table of specimens."""

    id: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # by title, such as "sex"
    excluded: str | None = None  # why, which may be left empty; None if it is not excluded
    blind_check: bool = False


@dataclass(frozen=True, slots=True)
class LandmarkGuide:
    """What makes two people place the same point. It holds its own picture, so it can travel alone."""

    definition: str = ""
    picture: bytes = field(default=b"", repr=False)  # the example, as a JPEG file
    spot: tuple[float, float] | None = None  # where the landmark is in that picture


@dataclass(frozen=True, slots=True)
class Annotation:
    """A drawing that is carried through a warp and never shapes it. Nothing is learned from it."""

    kind: Literal["points", "lines", "areas"]
    parts: tuple[tuple[Line, ...], ...]  # each has one line of points; an area's outline is followed by holes
    properties: Mapping[str, Any] = field(default_factory=dict)  # JSON, such as a class and a colour


@dataclass(frozen=True, slots=True)
class Recording:
    """What is known about a video."""

    fingerprint: str = ""  # of the content that was labelled
    region: Region | None = None  # where the animals can be
    animals: Animals = None
    further: int | None = None  # a frame in which one more animal was left out of the tracks
    awaits_renumbering: bool = False  # its frames still have an old file's numbers, as it has been missing


@dataclass(frozen=True, slots=True)
class Smoothing:
    """How tracks are made ready to analyse."""

    cut_off: float = 0.3  # a point with less confidence is left out
    longest_gap: int = 5  # frames that are filled in
    window: int = 5  # frames that a point is smoothed over: an odd number, and 1 for none


class Tolerance(NamedTuple):
    """How far off a point may be and still be right."""

    amount: float = 0.05
    unit: str = "share"  # of the object's length; or "px", or a scale's unit such as "mm"
