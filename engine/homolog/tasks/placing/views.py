"""The views of an image that the detectors read, the same in training and in placing.

A stored model holds weights for exactly these views, so a change here needs a new version of its state.
"""

import cmath
import math
from typing import TypeAlias

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.features import Features
from homolog.features.dense import Field, GradientField, Grid, TokenField, render, within
from homolog.images.pyramid import Pyramid
from homolog.tasks.placing.poses import Pose

Box: TypeAlias = tuple[float, float, float, float]

# Cells, tokens and pixels to a unit of the object's frame.
SEARCH_CELLS = 16
PART_CELLS = 48
OVERVIEW_TOKENS = 13
PART_TOKENS = 26
CLOSEUP_PIXELS = 512

CELL_PIXELS = 6
SEARCH_BINS = (1, 3)
PART_BINS = (1, 3, 7)
MOST_TOKENS = 1100
TOKEN_INSET = 0.125 * np.array([1, 1, -1, -1])  # tokens are dear, and need less of the surroundings


def image_box(width: int, height: int) -> Box:
    return -0.5, -0.5, width - 0.5, height - 0.5


def usable_cells(grid: Grid, box: Box) -> Bools:
    return within(grid.centres(), box, abs(grid.step) / 2)


def covering_grid(box: Box, step: complex) -> Grid:
    """The smallest grid with that step that covers a box of the image."""
    width, height = box[2] - box[0], box[3] - box[1]
    cos, sin = abs(step.real) / abs(step) ** 2, abs(step.imag) / abs(step) ** 2
    rows, columns = math.ceil(width * sin + height * cos), math.ceil(width * cos + height * sin)
    return Grid.around(complex(box[0] + box[2], box[1] + box[3]) / 2, step, rows, columns)


def overview_grid(box: Box, size: float, angle: float = 0) -> Grid:
    """Tokens for all of a box, for objects of about that size."""
    width, height = box[2] - box[0], box[3] - box[1]
    step = max(size / OVERVIEW_TOKENS, math.sqrt(width * height / MOST_TOKENS), max(width, height) / 100)
    return covering_grid(box, cmath.rect(step, angle))


def token_grid(pose: Pose, frame: Floats) -> Grid:
    frame = frame + TOKEN_INSET
    area = (frame[2] - frame[0]) * (frame[3] - frame[1])
    return pose.grid(frame, min(PART_TOKENS, math.sqrt(MOST_TOKENS / area)))


def search_field(image: Pyramid, grid: Grid) -> Field:
    return GradientField(render(image, grid.subdivided(CELL_PIXELS)), grid, SEARCH_BINS)


def part_field(image: Pyramid, grid: Grid) -> Field:
    return GradientField(render(image, grid.subdivided(CELL_PIXELS)), grid, PART_BINS)


class Closeup:
    """The object, upright and at a fixed size: all of the image that refinement needs."""

    def __init__(self, image: Pyramid, grid: Grid) -> None:
        self.grid, self.image = grid, Pyramid(render(image, grid))

    @property
    def nbytes(self) -> int:
        return self.image.nbytes


def token_field(image: Pyramid, grid: Grid, features: Features) -> Field:
    return TokenField(features.tokens(render(image, grid.subdivided(features.patch))), grid)
