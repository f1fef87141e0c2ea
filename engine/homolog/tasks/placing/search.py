"""The coarse search over places, angles and sizes for poses that are worth a closer look."""

import cmath
from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import GradientField, Grid, Positions, log, resample
from homolog.tasks.placing.localiser import Localiser, Query
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.views import Box, covering_grid, overall_grid, usable_cells

MOST_CELLS = 511  # along a side of a searched grid


def votes(
    localiser: Localiser, query: Query, angles: Floats | None, hands: Sequence[bool], objects: int = 1
) -> Generator[None, None, list[tuple[float, Pose]]]:
    """Scored poses at those angles, or at any, for up to that many objects.

    A single object is expected to lie as those in training did.
    """
    width, height, layer = query.picture.width, query.picture.height, localiser.recipe.views.layer("search")
    recipe, floor = localiser.recipe.search, localiser.recipe.decoding.floor
    sizes, found = localiser.poses.sizes(width, height), []
    windows = _windows(localiser, query, float(np.median(sizes)), objects)
    orders: list[Any] = [slice(None)]
    if angles is None and not recipe.quarter_turns:
        angles = np.arange(0, 2 * np.pi - 1e-6, recipe.angle_step)
    elif angles is None:  # one quarter of the circle is described, and the other three are permutations of it
        area = sum((x1 - x0) * (y1 - y0) for (x0, y0, x1, y1), _ in windows)
        steps = 4 if area * (layer.cells**2 / sizes**2).sum() < recipe.few_cells else 3
        angles, turn = np.arange(steps) * np.pi / 2 / steps, GradientField.quarter_turn(layer.bins)
        orders += [turn, turn[turn], turn[turn[turn]]]
    for hand, size, angle, (box, middle) in product(hands, sizes.tolist(), angles.tolist(), windows):
        like = Pose(0, cmath.rect(size, -angle if hand else angle), hand)
        grid = covering_grid(box, *like.axes(layer.cells))
        if max(grid.rows, grid.columns) > MOST_CELLS:
            continue
        yield
        field = query.picture.field(layer, grid, localiser.features)
        if "overview" in localiser.detectors:
            hints = resample(*localiser.overview(query, hand), grid)
        for turns, maps in enumerate(
            localiser.detectors["search"].turned_maps(field, usable_cells(grid, box), orders)
        ):
            maps, centres = np.rot90(maps, turns, axes=(1, 2)), grid.centres()
            if "overview" in localiser.detectors:
                maps = _blended(maps, np.rot90(hints, turns, axes=(1, 2)), floor)
            scores = vote(maps, grid, like, localiser, query.fixed)
            if middle is not None:
                scores[np.abs(centres - middle) > 0.35 * size] -= 1e3
            if objects == 1:
                scores -= localiser.poses.surprise(centres, like, width, height)
            tops = summits(scores, grid, objects if middle is None else 1)
            found += [(score, like._replace(centre=centre)) for score, centre in tops]
            like, grid = like._replace(turn=like.turn * grid.slant), grid.quarter_turned()
    return found


def spotted(localiser: Localiser, query: Query) -> Generator[None, None, Pose]:
    """The spotter's likeliest animal, or the one at the place that the query points to."""
    assert localiser.spotter is not None
    image, size = query.picture.pyramid, float(np.exp(np.median(localiser.poses.seen[:, 1])))
    near = complex(np.nanmean(query.fixed)) if np.isfinite(query.fixed).any() else query.near
    box = query.box if near is None else _around(near, size, query.box)
    found = yield from localiser.spotter.sightings(image, box)
    if near is not None:
        found = [each for each in found if abs(each.pose.centre - near) < abs(each.pose.turn) / 3]
    middle = complex(box[0] + box[2], box[1] + box[3]) / 2 if near is None else near
    return (found or localiser.spotter.sight(image, [Pose(middle, complex(size))]))[0].pose


def _blended(maps: Floats, hints: Floats, floor: float) -> Floats:
    """The closeness whose gain is the mean of the two gains. Cells that were not read stay zero."""
    mean = np.sqrt((np.maximum(maps, 0) + floor) * (np.maximum(hints, 0) + floor)) - floor
    return np.asarray(mean * (maps != 0))


def _windows(
    localiser: Localiser, query: Query, size: float, objects: int
) -> list[tuple[Box, complex | None]]:
    """The boxes to search, each with the place near which an object's centre must be, if there is one."""
    (x0, y0, x1, y1), recipe = query.box, localiser.recipe.search
    if query.near is not None:
        middles = [query.near]
    elif "centres" not in localiser.detectors or (x1 - x0) * (y1 - y0) <= recipe.roomy * size**2:
        return [(query.box, None)]
    elif np.isfinite(query.fixed).any():
        return [(_around(complex(np.nanmean(query.fixed)), 2 * recipe.window * size, query.box), None)]
    else:
        grid = overall_grid(localiser.recipe.views.layer("centres"), query.box, size)
        if max(grid.rows, grid.columns) > 2 * MOST_CELLS:
            return []
        tops = summits(localiser.read("centres", query, grid).ravel(), grid, 3 * objects, 1)
        middles = [centre for score, centre in tops if score >= min(0.25 * tops[0][0], tops[0][0])]
    return [(_around(middle, recipe.window * size, query.box), middle) for middle in middles]


def _around(middle: complex, reach: float, box: Box) -> Box:
    x, y = np.clip([middle.real, middle.imag], box[:2], box[2:]).tolist()
    return max(x - reach, box[0]), max(y - reach, box[1]), min(x + reach, box[2]), min(y + reach, box[3])


def vote(maps: Floats, grid: Grid, like: Pose, localiser: Localiser, fixed: Positions) -> Floats:
    """The score of a pose with its centre in each cell: each keypoint votes for where the centre is.

    `maps` are closeness on a grid that is turned and sized `like` the pose. The score at c is
    Σ_k log Σ_y N(y | c + mean_k, spread_k²) likelihood_k(y).
    """
    shape, slack, decoding = localiser.shape, localiser.recipe.search.slack, localiser.recipe.decoding
    cells, spreads = round(abs(like.turn / grid.step)), np.hypot(shape.spread, slack)
    across, down = _gathering(shape, slack, cells, 1 << max(grid.rows, grid.columns, 63).bit_length())
    likelihoods = 1 + np.maximum(maps[shape.core], 0) / np.float32(decoding.floor / 2)
    excess = likelihoods**2 * np.sqrt(likelihoods) - 1  # a gentle power, so that a few votes cannot win alone
    gathered = down[:, : grid.rows, : grid.rows] @ excess @ across[:, : grid.columns, : grid.columns]
    scores = log(1 + gathered).sum(axis=0).ravel()
    for keypoint in np.flatnonzero(np.isfinite(fixed))[: len(shape.core)]:
        centre = fixed[keypoint] - like.to_image(shape.mean[keypoint]) + like.centre
        scores -= decoding.sharpness * shape.price(
            (np.abs(grid.centres() - centre) / abs(like.turn) / spreads[keypoint]) ** 2
        )
    return np.asarray(scores)


@lru_cache(maxsize=1)
def _gathering(shape: ShapePrior, slack: float, cells: int, side: int) -> tuple[Floats, Floats]:
    """Each core keypoint's blur and shift along x and along y, as (side, side) matrices."""
    offsets, spreads = (
        shape.mean[shape.core, None] * cells,
        np.hypot(shape.spread[shape.core, None], slack) * cells,
    )
    steps, each, matrices = np.arange(-side, side), np.arange(side), []
    for offset in (offsets.real, offsets.imag):
        # A Gaussian narrower than a cell would fall between the cells.
        weights = np.exp(-np.minimum((steps - offset) ** 2 / (2 * spreads**2 + 0.2), 30))
        weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        matrices.append(weights[:, side + each - each[:, None]])
    return np.ascontiguousarray(matrices[0].swapaxes(1, 2)), np.ascontiguousarray(matrices[1])


def summits(scores: Floats, grid: Grid, most: int, reach: int = 2) -> list[tuple[float, complex]]:
    """The highest scores that are the best within `reach` cells, and where in the image they are."""
    if most == 1:
        return [(float(scores.max()), complex(grid.centres()[scores.argmax()]))]
    plane = scores.reshape(grid.rows, grid.columns).astype(np.float32)
    tops = np.flatnonzero(plane >= cv2.dilate(plane, np.ones((2 * reach + 1,) * 2, np.uint8)))
    tops = tops[np.argsort(-scores[tops], kind="stable")[:most]]
    return list(zip(scores[tops].tolist(), grid.centres()[tops].tolist(), strict=True))


def distinct(found: Iterable[tuple[float, Pose]], most: int, apart: float) -> list[tuple[float, Pose]]:
    """The best poses, without those that are only neighbours of better ones."""
    ranked, kept = sorted(found, key=lambda each: -each[0]), list[tuple[float, Pose]]()
    every = Pose(*(np.array([pose[part] for _, pose in ranked]) for part in range(3)))  # type: ignore[arg-type]
    is_left = np.ones(len(ranked), bool)
    while len(kept) < most and is_left.any():
        kept.append(ranked[best := is_left.argmax()])
        is_left &= every.distance(kept[-1][1]) > apart
        is_left[best] = False
    return kept
