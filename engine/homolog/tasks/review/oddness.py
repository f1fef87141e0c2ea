"""Which crops of a page look unlike the rest. It needs no model, and so sees what a sure model got wrong."""

from collections.abc import Sequence

import cv2
import numpy as np

from homolog.arrays import Bools, Floats, Pixels

SIDE = 16
FEWEST = 8
NEIGHBOURS = 3
LIMIT = 2.0  # times the usual distance

_ALONG = np.exp(-0.5 * np.linspace(-1.6, 1.6, SIDE) ** 2)
_WINDOW = np.outer(_ALONG, _ALONG).ravel()


def sketch_of(pixels: Pixels) -> Floats:
    """A crop as a vector of unit length, whatever its exposure. The middle counts most."""
    small = cv2.resize(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA
    ).ravel()
    sketch = _WINDOW * (small - np.average(small, weights=_WINDOW**2))
    return np.asarray(sketch / max(float(np.linalg.norm(sketch)), 1e-9))


def odd_ones(sketches: Sequence[Floats]) -> Bools:
    """Those that are far from even their nearest few, so that a second kind of specimen is not odd."""
    if len(sketches) < FEWEST:
        return np.zeros(len(sketches), bool)
    rows = np.array(sketches)
    distances = np.sqrt(np.maximum(2 - 2 * rows @ rows.T, 0))
    nearest = np.sort(distances, axis=1)[:, 1 : 1 + NEIGHBOURS].mean(axis=1)
    return np.asarray(nearest > LIMIT * max(float(np.median(nearest)), 0.1))
