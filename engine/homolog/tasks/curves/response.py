"""How much each place in a band looks like the curve.

A band is the image straightened along a guess: one row for each of the guess's points, one column for each
offset along its normal. The response is linear in filters φ of the band, and its weights blend along the
curve between a few knots. They are fitted by maximum likelihood, so that in row j

    p(the curve is at offset o) ∝ exp(w_j · φ(j, o)).
"""

import math

import cv2
import numpy as np
from scipy.optimize import minimize

from homolog.arrays import Complex, Floats
from homolog.geometry.fits import Similarity
from homolog.geometry.positions import as_points
from homolog.images.pyramid import Pyramid

REACH = 20  # cells on each side of the guess
OFFSETS = np.arange(-REACH, REACH + 1.0)
KNOTS = 4
FILTERS = 30
_MARGIN = 12  # cells beyond the band that the filters see
_SUBROWS = 3
_SHARED_RIDGE, _KNOT_RIDGE = 1.0, 6.0
_OPPONENTS = np.array([[1, 1, 1], [1.5, -1.5, 0], [0.75, 0.75, -1.5]], np.float32) / 3


def normals(line: Complex, closed: bool) -> Complex:
    """Unit normals, from chords long enough to ignore the jitter of single points."""
    padded = np.pad(line, 2, "wrap" if closed else "edge")
    return np.asarray(1j * np.exp(1j * np.angle(padded[4:] + padded[3:-1] - padded[1:-3] - padded[:-4])))


def band_filters(image: Pyramid, pose: Similarity, line: Complex, across: Complex) -> Floats:
    """(rows, offsets, FILTERS) around a line in the object's frame; `across` is each row's step."""
    rows = (np.arange(_SUBROWS * len(line)) - _SUBROWS // 2) / _SUBROWS
    line, across = (np.interp(rows, np.arange(len(each)), each) for each in (line, across))
    places = line[:, None] + across[:, None] * np.arange(-REACH - _MARGIN, REACH + _MARGIN + 1)
    cell = float(abs(across[0] * pose.turn))
    level = max(math.floor(math.log2(max(cell, 1e-9)) + 0.3), 0)
    band = image.sample(as_points(pose.apply(places)), level).astype(np.float32) @ _OPPONENTS.T
    return np.stack([each[_SUBROWS // 2 :: _SUBROWS, _MARGIN:-_MARGIN] for each in _filters(band)], axis=-1)


def _filters(band: Floats) -> list[Floats]:
    """Edges and ridges, with and without their sign, and how busy the image is on either side."""
    filters = []
    for width in (0.8, 2.0, 4.0):
        smooth = _blurred(band, width, 1 + width / 2)
        left, right = (np.roll(smooth, side * math.ceil(width), axis=1) for side in (1, -1))
        edge, ridge = right - left, 2 * smooth - left - right
        usual = float(abs(edge[:, _MARGIN:-_MARGIN, 0]).mean()) + 1.0
        edge, ridge = np.arcsinh(edge / usual), np.arcsinh(ridge / usual)
        filters += [edge[..., 0], abs(edge[..., 0]), ridge[..., 0], abs(ridge[..., 0])]
        if width == 2.0:
            filters += [edge[..., 1], edge[..., 2], ridge[..., 1], ridge[..., 2]]
            filters.append(np.hypot(edge[..., 1], edge[..., 2]))
    lengthwise, crosswise = abs(np.array(np.gradient(_blurred(band[..., 0], 0.7, 0.7))))
    busy = _blurred(np.hypot(lengthwise, crosswise), 1.5, 2.0)
    busy = np.log(busy / (busy.mean() + 0.5) + 0.1)
    beside = [np.roll(busy, shift, axis=1) for shift in (-10, -6, -3, 0, 3, 6, 10)]
    crossing = np.arcsinh(_blurred(lengthwise, 1.0, 1.5) / (lengthwise.mean() + 0.5))
    grey = _blurred(band[..., 0], 1.5, 2.0)
    grey = (grey - grey.mean()) / (grey.std() + 5)
    # The ends of the band stand for what lies on each side, whatever its brightness.
    unlike = [np.sqrt(abs(grey - grey[:, [end]])) for end in (2, -3)]
    return [
        *filters,
        *beside,
        crossing,
        *(np.roll(each, shift, axis=1) for each in unlike for shift in (-3, 3)),
        grey,
    ]


def _blurred(values: Floats, across: float, along: float) -> Floats:
    return np.asarray(
        cv2.GaussianBlur(values, (0, 0), sigmaX=across, sigmaY=along, borderType=cv2.BORDER_REPLICATE)
    )


def _blend(rows: int) -> Floats:
    """(rows, KNOTS) shares of each knot's weights."""
    return np.maximum(1 - abs(np.linspace(0, KNOTS - 1, rows)[:, None] - np.arange(KNOTS)), 0)


def respond(filters: Floats, weights: Floats) -> Floats:
    """(rows, offsets) log odds, from (KNOTS, FILTERS) weights."""
    return np.asarray((filters @ (_blend(len(filters)) @ weights)[..., None])[..., 0])


def fit_response(filters: Floats, offsets: Floats) -> Floats:
    """(KNOTS, FILTERS) weights, from (bands, rows, offsets, FILTERS) and the true (bands, rows) offsets."""
    bands, rows = offsets.shape
    blend = _blend(rows)
    filters = filters.swapaxes(0, 1).reshape(rows, -1, FILTERS)
    truth = np.exp(-((OFFSETS - offsets.T[..., None]) ** 2) / (2 * 0.6**2)).astype(np.float32)
    truth /= truth.sum(axis=2, keepdims=True)

    def objective(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(KNOTS, FILTERS)
        scores = (filters @ (blend @ weights).astype(np.float32)[..., None]).reshape(rows, bands, -1)
        scores -= scores.max(axis=2, keepdims=True)
        odds = np.exp(scores)
        total = odds.sum(axis=2, keepdims=True)
        slope = blend.T @ ((odds / total - truth).reshape(rows, 1, -1) @ filters)[:, 0]
        shared = weights.mean(axis=0)
        pull = _SHARED_RIDGE * shared + _KNOT_RIDGE * (weights - shared)
        loss = np.log(total).sum(dtype=float) - (truth * scores).sum(dtype=float) + (pull * weights).sum() / 2
        return float(loss), (slope + pull).ravel()

    found = minimize(
        objective, np.zeros(KNOTS * FILTERS), jac=True, method="L-BFGS-B", options={"maxiter": 30}
    )
    return np.asarray(found.x).reshape(KNOTS, FILTERS)
