"""How much each place in a band looks like the curve.

A band is the image straightened along a guess: one row for each of the guess's points, one column for each
offset along its normal. The response is linear in filters φ of the band, and its weights blend along the
curve between a few knots. They are fitted by maximum likelihood, so that in row j

    p(the curve is at offset o) ∝ exp(w_j · φ(j, o)).
"""

import math

import cv2
import numpy as np

from homolog.arrays import Complex, Floats
from homolog.geometry.fits import Similarity
from homolog.geometry.positions import as_points
from homolog.images.pyramid import Pyramid
from homolog.learning.likelihood import choice_misfit, fit_likeliest
from homolog.tasks.curves.recipe import CurveRecipe

FILTERS = 30
_DRAWING_ERROR = 0.6  # cells
_ASTRAY = 1e-3  # how well any other offset agrees with a drawing, which may be wrong
_SHARED_RIDGE, _KNOT_RIDGE = 1.0, 6.0
_OPPONENTS = np.array([[1, 1, 1], [1.5, -1.5, 0], [0.75, 0.75, -1.5]], np.float32) / 3


def band_filters(
    image: Pyramid, pose: Similarity, line: Complex, across: Complex, recipe: CurveRecipe
) -> Floats:
    """(rows, offsets, FILTERS) around a line in the object's frame; `across` is each row's step."""
    subrows, margin = recipe.subrows, recipe.margin
    rows = (np.arange(subrows * len(line)) - subrows // 2) / subrows
    line, across = (np.interp(rows, np.arange(len(each)), each) for each in (line, across))
    places = line[:, None] + across[:, None] * np.arange(-recipe.reach - margin, recipe.reach + margin + 1)
    cell = float(abs(across[0] * pose.turn))
    level = max(math.floor(math.log2(max(cell, 1e-9)) + 0.3), 0)
    band = image.sample(as_points(pose.apply(places)), level).astype(np.float32) @ _OPPONENTS.T
    return np.stack(
        [each[subrows // 2 :: subrows, margin:-margin] for each in _filters(band, recipe)], axis=-1
    )


def _filters(band: Floats, recipe: CurveRecipe) -> list[Floats]:
    """Edges and ridges, with and without their sign, and how busy the image is on either side."""
    filters = []
    for index, width in enumerate(recipe.widths):
        smooth = _blurred(band, width, 1 + width / 2)
        left, right = (np.roll(smooth, side * math.ceil(width), axis=1) for side in (1, -1))
        edge, ridge = right - left, 2 * smooth - left - right
        usual = float(abs(edge[:, recipe.margin : -recipe.margin, 0]).mean()) + 1.0
        edge, ridge = np.arcsinh(edge / usual), np.arcsinh(ridge / usual)
        filters += [edge[..., 0], abs(edge[..., 0]), ridge[..., 0], abs(ridge[..., 0])]
        if index == 1:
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


def _blend(rows: int, knots: int) -> Floats:
    """(rows, knots) shares of each knot's weights."""
    return np.maximum(1 - abs(np.linspace(0, knots - 1, rows)[:, None] - np.arange(knots)), 0)


def respond(filters: Floats, weights: Floats) -> Floats:
    """(rows, offsets) log odds, from (knots, FILTERS) weights."""
    return np.asarray((filters @ (_blend(len(filters), len(weights)) @ weights)[..., None])[..., 0])


def fit_response(filters: Floats, offsets: Floats, recipe: CurveRecipe) -> Floats:
    """(knots, FILTERS) weights, from (bands, rows, offsets, FILTERS) and the true (bands, rows) offsets."""
    (bands, rows), knots = offsets.shape, recipe.knots
    if not bands:
        return np.zeros((knots, FILTERS))
    blend = _blend(rows, knots)
    filters = filters.swapaxes(0, 1).reshape(rows, -1, FILTERS)
    misses = (recipe.offsets - offsets.T[..., None]) / _DRAWING_ERROR
    closeness = (np.exp(-(misses**2) / 2) + _ASTRAY).astype(np.float32)

    def misfit(flat: Floats) -> tuple[float, Floats]:
        weights = (blend @ flat.reshape(knots, FILTERS)).astype(np.float32)
        value, slope = choice_misfit((filters @ weights[..., None]).reshape(rows, bands, -1), closeness)
        return value, (blend.T @ (slope.reshape(rows, 1, -1) @ filters)[:, 0]).ravel()

    # The knots' mean is held to zero loosely, and each knot to that mean more firmly.
    stiffness = np.kron(_KNOT_RIDGE * np.eye(knots) + (_SHARED_RIDGE - _KNOT_RIDGE) / knots, np.eye(FILTERS))
    return fit_likeliest(misfit, np.zeros(knots * FILTERS), stiffness, steps=30).reshape(knots, FILTERS)
