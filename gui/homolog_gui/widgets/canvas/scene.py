"""What the canvas is given to draw. Positions are in the image's pixels."""

from typing import Literal, NamedTuple, TypeAlias

MarkKind = Literal["label", "accepted", "occluded", "suggestion", "doubtful", "ghost"]
SUGGESTED: tuple[MarkKind, ...] = ("suggestion", "doubtful")
LinkKind = Literal["label", "right", "wrong", "unmatched", "predicted"]
Region: TypeAlias = tuple[float, float, float, float]
"""(x0, y0, x1, y1)"""


class Mark(NamedTuple):
    name: str
    x: float
    y: float
    colour: str
    kind: MarkKind = "label"
    caption: str = ""


class DrawnLink(NamedTuple):
    """From a mark in the first pane to one in the second, or to none."""

    a: str
    b: str | None
    kind: LinkKind = "label"
    confidence: float = 1.0


class Ghost(NamedTuple):
    """A proposed point that is stored nowhere until the user accepts it."""

    side: int
    name: str
    x: float
    y: float
