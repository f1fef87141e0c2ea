"""A whole animal as one descriptor, and kernel ridge on such descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats, State
from homolog.features.dense import CHANNELS, ORIENTATIONS, GradientField, Grid, render
from homolog.images.pyramid import Pyramid
from homolog.stored import damaged, stored_array
from homolog.structured.kernels import Kernel, typical_bandwidth
from homolog.structured.ridge import RidgeModel, solve_ridge
from homolog.tasks.placing.poses import Pose

# Models store descriptors, so a change of these needs new names for their arrays.
_CELLS, _PIXELS, _BINS = 8, 3, (1, 2)  # along the square's side, along a cell, and in cells
_DESCRIBED = np.array([2, 5])  # rows and columns of cells
_COLOUR = 0.3  # of its usual weight: the background's colour says little about an animal
LENGTH = len(_DESCRIBED) ** 2 * GradientField.length(_BINS)

_DIRECTIONS = 128
_BANDWIDTH = 0.38  # of the median distance between animals
_RIDGE = 0.2


def describe_bodies(image: Pyramid, poses: Sequence[Pose], side: float) -> Floats:
    """(poses, LENGTH): gradients and colours in the square of `side` units around each pose's centre."""
    if not poses:
        return np.zeros((0, LENGTH), np.float32)
    square = np.array([-side, -side, side, side]) / 2
    grids = (pose.grid(square, _CELLS / side).subdivided(_PIXELS) for pose in poses)
    stacked = np.concatenate([render(image, grid, halves=False) for grid in grids])
    field = GradientField(stacked, Grid(0, 1, _CELLS * len(poses), _CELLS), _BINS)
    cells = (_DESCRIBED + _CELLS * _DESCRIBED[:, None]).ravel() + _CELLS**2 * np.arange(len(poses))[:, None]
    described = field.describe(cells.ravel()).reshape(len(poses), -1, CHANNELS)
    described[..., ORIENTATIONS:] *= _COLOUR
    return described.reshape(len(poses), LENGTH)


def principal_directions(bodies: Floats) -> Floats:
    """(LENGTH, directions), in the precision in which a model stores them."""
    centred = bodies - bodies.mean(axis=0)
    axes = np.linalg.eigh((centred.T @ centred).astype(float))[1][:, -_DIRECTIONS:]
    return axes.astype(np.float16).astype(np.float32)


def body_kernel(*kinds: Floats) -> Kernel:
    """Wide enough for each kind of body to vary, and for those between them."""
    widths = [typical_bandwidth("gaussian", each) for each in (*kinds, np.concatenate(kinds))]
    return Kernel("gaussian", _BANDWIDTH * max(widths))


def fit_bodies(kernel: Kernel, inputs: Floats, targets: Floats) -> RidgeModel:
    """Exact kernel ridge, from (n, directions) inputs to (n, t) targets."""
    centres = inputs.astype(np.float16).astype(np.float32)  # as stored
    weights = solve_ridge(kernel(centres, centres).astype(float), targets.astype(float), _RIDGE)
    return RidgeModel(kernel, centres, weights.astype(np.float32), _RIDGE / len(centres))


@dataclass(frozen=True, eq=False)
class BodyModel:
    projection: Floats
    ridge: RidgeModel

    def predict(self, bodies: Floats) -> Floats:
        return self.ridge.predict(bodies @ self.projection)

    def state(self) -> State:
        halves = {"projection": self.projection, "centres": self.ridge.centres}
        return self.ridge.state() | {name: each.astype(np.float16) for name, each in halves.items()}

    @classmethod
    def from_state(cls, state: State, outputs: int) -> "BodyModel":
        ridge = RidgeModel.from_state(state).single_precision()
        if ridge.weights.shape[1] != outputs:
            raise damaged("weights")
        projection = stored_array(state, "projection", LENGTH, ridge.centres.shape[1])
        return cls(projection.astype(np.float32), ridge)
