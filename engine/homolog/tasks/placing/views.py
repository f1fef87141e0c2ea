"""The views of an image that the detectors read, the same in training and in placing."""

import math
from dataclasses import dataclass
from typing import TypeAlias

from homolog.arrays import Bools, Floats
from homolog.tasks.placing.poses import Pose
from homolog.vision.dense import Field, GradientField, Grid, Pyramid, TokenField, within

Box: TypeAlias = tuple[float, float, float, float]

SEARCH_CELLS = 16  # to a unit of the object's frame
SEARCH_PIXELS = 6
SEARCH_BINS = (1, 3)
PART_CELLS = 48
PART_PIXELS = 6
PART_BINS = (1, 3, 7)
OVERVIEW_TOKENS = 13
PART_TOKENS = 19
TOKEN_PIXELS = 14
MOST_TOKENS = 900


def image_box(image: Pyramid) -> Box:
    return -0.5, -0.5, image.width - 0.5, image.height - 0.5


def usable_cells(grid: Grid, box: Box) -> Bools:
    return within(grid.centres(), box, abs(grid.step) / 2)


def covering_grid(box: Box, step: complex) -> Grid:
    """The smallest grid with that step that covers a box of the image."""
    width, height = box[2] - box[0], box[3] - box[1]
    cos, sin = abs(step.real) / abs(step) ** 2, abs(step.imag) / abs(step) ** 2
    centre = complex(box[0] + box[2], box[1] + box[3]) / 2
    return Grid.around(
        centre, step, math.ceil(width * sin + height * cos), math.ceil(width * cos + height * sin)
    )


def search_field(image: Pyramid, grid: Grid) -> Field:
    return GradientField(image, grid, SEARCH_PIXELS, SEARCH_BINS)


def part_field(image: Pyramid, pose: Pose, frame: Floats) -> Field:
    return GradientField(image, pose.grid(frame, PART_CELLS), PART_PIXELS, PART_BINS)


@dataclass(frozen=True)
class Network:
    """DINOv2, loaded when it is first needed."""

    folder: str | None

    def overview(self, image: Pyramid, box: Box, size: float, angle: float = 0) -> Field:
        """All of a box, for objects of about that size."""
        width, height = box[2] - box[0], box[3] - box[1]
        step = max(size / OVERVIEW_TOKENS, math.sqrt(width * height / MOST_TOKENS), max(width, height) / 100)
        return self._field(image, covering_grid(box, step * complex(math.cos(angle), math.sin(angle))))

    def parts(self, image: Pyramid, pose: Pose, frame: Floats) -> Field:
        area = (frame[2] - frame[0]) * (frame[3] - frame[1])
        return self._field(image, pose.grid(frame, min(PART_TOKENS, math.sqrt(MOST_TOKENS / area))))

    def _field(self, image: Pyramid, grid: Grid) -> Field:
        from homolog.vision.dinov2 import load_dinov2

        return TokenField(load_dinov2(self.folder).tokens(image.render(grid.subdivided(TOKEN_PIXELS))), grid)
