"""Snapping to an edge or a ridge while a curve is drawn: the cheapest path between two clicks.

A step costs its length / (floor + the strength of the line along it). Across a step's direction n, an edge
has the strength |I(p + n) − I(p − n)|, and a bright ridge min(I(p) − I(p + n), I(p) − I(p − n)), which is
zero at an edge. Dijkstra's algorithm finds the path, on a grid laid along the two clicks.
"""

import math

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from homolog.arrays import Floats
from homolog.geometry.curves import resample
from homolog.images.pyramid import Pyramid
from homolog.project.records import Snap

_MOST_CELLS = 160  # between the clicks, which bounds the time on an image of any size
_SIDEWAYS, _BEYOND = 0.4, 0.12  # how far a path may stray, in distances between the clicks
_RIDGE_WIDTHS = (1, 2, 4)  # cells from a ridge's middle to its flank
_FLOORS = {"edge": 0.25, "ridge": 0.6}  # a vein has many rivals, so a detour must earn more
_NOISE = 3.0  # grey levels; a plain area has no line to follow
_STEPS = np.array([(0, 1), (1, 1), (1, 0), (1, -1)])  # rows and columns; their opposites cost the same


def snapped_point(image: Pyramid, point: Floats, reach: float, snap: Snap) -> Floats:
    """The place within about `reach` pixels of (x, y) that is most clearly on a line."""
    if snap == "none":
        return point
    cell, half = max(reach / 6, 0.5), 14
    matrix = np.c_[cell * np.eye(2), point - half * cell]
    strength = _strengths(_read(image, matrix, (2 * half + 1,) * 2), snap).max(axis=(0, 3))
    offsets = cell * np.moveaxis(np.mgrid[-half : half + 1, -half : half + 1][::-1], 0, -1)
    apart = np.linalg.norm(offsets, axis=2) / reach
    scores = (strength + _NOISE / 3) * np.maximum(1 - apart**2, 0)
    return np.asarray(point + offsets[np.unravel_index(scores.argmax(), scores.shape)])


def snapped_path(image: Pyramid, start: Floats, end: Floats, snap: Snap) -> Floats:
    """(n, 2) points from `start` to `end`, both included; a straight line where nothing is followed."""
    length = math.dist(start, end)
    if snap == "none" or length < 4:
        return np.array([start, end])
    cells = min(round(length), _MOST_CELLS)
    along, side, beyond = (end - start) / cells, round(_SIDEWAYS * cells) + 6, round(_BEYOND * cells) + 6
    axes = np.c_[along, [-along[1], along[0]]]
    matrix = np.c_[axes, start - axes @ [beyond, side]]
    columns = cells + 2 * beyond + 1
    strengths = _strengths(_read(image, matrix, (columns, 2 * side + 1)), snap)
    strong = np.quantile(strengths.max(axis=(0, 3)), 0.98) + _NOISE
    costs = np.linalg.norm(_STEPS, axis=1) / (_FLOORS[snap] + np.tanh(strengths / strong))
    first = side * columns + beyond
    _, nodes = min((_cheapest(each, first, first + cells) for each in costs), key=lambda found: found[0])
    path = np.column_stack(np.divmod(nodes, columns)[::-1]) @ axes.T + matrix[:, 2]
    # Smoothing takes out the grid's staircase; about the chord, so that the ends stay.
    chord = np.linspace(start, end, len(path))
    path = chord + gaussian_filter1d(path - chord, 1.5, axis=0, mode="constant")
    path[[0, -1]] = start, end
    return resample(path, max(len(path) // 3, 2)).clip(-0.5, image.extent - 0.5)


def _read(image: Pyramid, matrix: Floats, size: tuple[int, int]) -> Floats:
    level = max(math.floor(math.log2(math.hypot(*matrix[:, 0]))), 0)
    return image.warp(matrix, size, level).astype(np.float32)


def _strengths(pixels: Floats, snap: Snap) -> Floats:
    """(kinds, rows, columns, steps) in grey levels. Ridges come in two kinds: bright and dark."""
    if snap == "edge":
        smooth = np.asarray(cv2.GaussianBlur(pixels, (0, 0), 1.0), np.float32)
        edges = [np.sqrt((np.subtract(*_flanks(smooth, step, 1)) ** 2).mean(axis=2)) for step in _STEPS]
        return np.stack(edges, axis=-1)[None] / np.linalg.norm(_STEPS, axis=1)
    grey, ridges = pixels.mean(axis=2), np.zeros((2, *pixels.shape[:2], len(_STEPS)), np.float32)
    for width in _RIDGE_WIDTHS:
        smooth = np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.4 + 0.35 * width), np.float32)
        for index, step in enumerate(_STEPS):
            left, right = _flanks(smooth, step, width + 1 if 0 in step else width)
            found = [smooth - np.maximum(left, right), np.minimum(left, right) - smooth]
            ridges[..., index] = np.maximum(ridges[..., index], found)
    return ridges


def _flanks(values: Floats, step: Floats, width: int) -> tuple[Floats, Floats]:
    """The values `width` cells to either side of a step's direction."""
    padded = np.pad(values, [(width, width)] * 2 + [(0, 0)] * (values.ndim - 2), "edge")
    (rows, columns), down, right = values.shape[:2], width * step[1], -width * step[0]
    return (
        padded[width + down :, width + right :][:rows, :columns],
        padded[width - down :, width - right :][:rows, :columns],
    )


def _cheapest(costs: Floats, first: int, last: int) -> tuple[float, list[int]]:
    """The cost and the nodes of the best path, on a grid with (rows, columns, steps) costs."""
    rows, columns, _ = costs.shape
    nodes = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    padded = np.pad(nodes, 1, "edge")
    neighbours = np.stack([padded[1 + down :, 1 + right :][:rows, :columns] for down, right in _STEPS], -1)
    weights = (costs + costs.reshape(-1, len(_STEPS))[neighbours, np.arange(len(_STEPS))]) / 2
    starts = np.arange(0, neighbours.size + 1, len(_STEPS), dtype=np.int32)
    graph = csr_array((weights.ravel(), neighbours.ravel(), starts), shape=(nodes.size, nodes.size))
    totals, previous = dijkstra(graph, directed=False, indices=last, return_predecessors=True)
    path = [first]
    while path[-1] != last:
        path.append(int(previous[path[-1]]))
    return float(totals[first]), path
