"""D'Arcy Thompson's grids: how the plane bends, by a thin-plate spline, to take one shape to another."""

import numpy as np
from scipy.interpolate import RBFInterpolator

from homolog.arrays import Floats

_CELLS = 11  # along the longer side
_POINTS_PER_CELL = 4


def deformation_grid(reference: Floats, shape: Floats) -> list[Floats]:
    """The (m, 2) lines of a square grid over the (k, 2) reference, as they lie over the shape."""
    low, high = reference.min(axis=0), reference.max(axis=0)
    cell = (high - low).max() / (_CELLS - 1)
    counts = np.ceil((high - low) / cell + 0.5).astype(int)
    xs, ys = (
        middle + cell * np.linspace(-count / 2, count / 2, count * _POINTS_PER_CELL + 1)
        for middle, count in zip((low + high) / 2, counts.tolist(), strict=True)
    )
    nodes = np.stack(np.meshgrid(xs, ys), axis=2)
    # Smoothing keeps the spline defined where points coincide, and far fixed points where they lie in a row.
    in_a_row = np.linalg.matrix_rank(reference, 1e-9) < 2
    far = 1e3 * cell * np.array([[1, 0], [0, 1], [-1, -1]])[: 3 * int(in_a_row)]
    spline = RBFInterpolator(np.r_[reference, far], np.r_[shape, far], smoothing=1e-9)
    bent = spline(nodes.reshape(-1, 2)).reshape(nodes.shape)
    return [*bent[::_POINTS_PER_CELL], *bent.swapaxes(0, 1)[::_POINTS_PER_CELL]]
