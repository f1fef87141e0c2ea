"""Candidate links: patches of A sought nearby in B, once B has been warped onto A."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from homolog.arrays import Floats, Ints
from homolog.geometry.warp import Warp, Window
from homolog.tasks.registration.structure import Scene, describe

REACH = 5  # a patch is sought this many nodes from where the warp puts it
AREA = 32  # the side of what is searched, which suits the Fourier transform
_MIDDLE = AREA // 2
_FLAT = 0.004  # the energy of a node below which there is nothing to match
_FILTER_ROOM = 4
_STEADY = 1.5  # in nodes


class PatchMatches(NamedTuple):
    points_a: Floats
    points_b: Floats
    scores: Floats  # normalised correlation; 0 where nothing was found
    leads: Floats  # by how much that beats every other shift; little along a plain edge or in a pattern
    moves: Floats  # how far from the warp each was found, in nodes
    spacing: float

    @property
    def steady(self) -> Floats:
        """From 0 to 1: whether each was found, and found only, where the warp expected it.

        An unrelated patch is found anywhere in reach.
        """
        return np.asarray(np.minimum(self.leads / 0.08, 1) / (1 + (self.moves / _STEADY) ** 6))

    @property
    def merit(self) -> float:
        """The share of steady patches, discounted where they are few, since a few agree by chance."""
        return float(self.steady.sum() / (len(self.scores) + 20))


class View:
    """The structure in a window on A, and in the part of B that the warp lays over it."""

    def __init__(self, a: Scene, b: Scene, warp: Warp, low: Floats, high: Floats, spacing: float) -> None:
        self._warp, self._window = warp, Window.around(low, high, spacing, _MIDDLE)
        inner, self.spacing = Window.around(low, high, spacing), spacing
        in_b = warp.field(inner)
        self.shared = a.shows(inner.nodes()) & b.shows(in_b)
        fields = describe(a.upright(inner)), describe(b.sample(in_b, b.level_for(spacing * warp.scale)))
        rim = (_MIDDLE,) * 4
        self._a, self._b = (
            np.asarray(cv2.copyMakeBorder(cv2.copyTo(each, self.shared.view(np.uint8)), *rim, 0), np.float32)
            for each in fields
        )

    def search(self, count: int, polarity: float) -> PatchMatches:
        """Seek about `count` well-spread patches. For `polarity`, see `correlate`."""
        nodes = self._busiest_nodes(count)
        here, there = (
            sliding_window_view(each, (AREA, AREA, 4))[nodes[:, 1], nodes[:, 0], 0]
            for each in (self._a, self._b)
        )
        shifts, scores, leads = peaks(correlate(here, there, REACH, polarity))
        origin, spacing, _ = self._window
        points = origin + spacing * (nodes + _MIDDLE)
        return PatchMatches(
            points, self._warp(points + spacing * shifts), scores, leads, np.hypot(*shifts.T), spacing
        )

    def agreement(self) -> tuple[float, float]:
        """The correlation of the edges, and of the brightness."""
        both, a, b = (
            np.array(cv2.sumElems(x * y))
            for x, y in ((self._a, self._b), (self._a, self._a), (self._b, self._b))
        )
        edges, brightness = (
            float(both[part].sum() / np.sqrt(a[part].sum() * b[part].sum() + 1e-9))
            for part in (np.s_[:3], np.s_[3:])
        )
        return edges, brightness

    def echoes(self, least: float) -> Floats:
        """(n, 2) other shifts, in nodes, at which the edges agree `least` times as well as they do here."""
        inner = np.s_[_MIDDLE:-_MIDDLE, _MIDDLE:-_MIDDLE]
        a, b = (
            np.ascontiguousarray(each[inner][..., :2]).view(np.complex64)[..., 0]
            for each in (self._a, self._b)
        )
        reach = np.array(a.shape) // 2
        shape = [fft.next_fast_len(int(side)) for side in a.shape + reach]
        mask = fft.rfft2(self.shared.astype(np.float32), shape)
        sums, counts = (
            np.roll(each, reach, (0, 1))[: 2 * reach[0] + 1, : 2 * reach[1] + 1]
            for each in (
                fft.ifft2(fft.fft2(a, shape).conj() * fft.fft2(b, shape)).real,
                fft.irfft2(abs(mask) ** 2, shape),
            )
        )
        means = sums / np.maximum(counts, max(0.4 * counts.max(), 1))
        # A direction that prevails, as in wood, agrees at every shift. A repeat has a dip all around.
        rise = means - cv2.erode(means, np.ones((21, 21), np.uint8))
        is_top = means >= cv2.dilate(means, np.ones((5, 5), np.uint8))
        shifts = (
            np.argwhere(is_top & (np.minimum(means, rise) > least * max(means[tuple(reach)], 1e-6))) - reach
        )
        return np.asarray(shifts[np.hypot(*shifts.T) > 3, ::-1], float)

    def _busiest_nodes(self, count: int) -> Ints:
        """(column, row) of the node with most structure in each of about `count` cells."""
        inner = self._a[_MIDDLE:-_MIDDLE, _MIDDLE:-_MIDDLE]
        energy = cv2.blur(inner[..., 0] ** 2 + inner[..., 1] ** 2, (9, 9)) * self.shared
        cell = max(int(np.sqrt(np.count_nonzero(energy > _FLAT) / count)) + 1, 8)
        energy = np.pad(energy, [(0, -n % cell) for n in energy.shape])
        height = len(energy) // cell
        cells = energy.reshape(height, cell, -1, cell).swapaxes(1, 2).reshape(height, -1, cell, cell)
        # Keeping off the cells' borders stops neighbours from choosing the same spot.
        edge = cell // 4
        middles = cells[..., edge : cell - edge, edge : cell - edge].reshape(*cells.shape[:2], -1)
        rows, columns = np.nonzero(middles.max(axis=2) > _FLAT)
        down, across = np.divmod(middles.argmax(axis=2)[rows, columns], cell - 2 * edge)
        return edge + np.c_[columns * cell + across, rows * cell + down]


def surroundings(image: Scene, points: Floats, steps: Floats, side: int) -> Floats:
    """The structure about each of n > 0 points, (n, side, side, 4). Its (2, 2) step lays out its grid."""
    full = side + 2 * _FILTER_ROOM
    levels = map(image.level_for, np.sqrt(abs(np.linalg.det(steps))) + 1e-9)
    matrices = np.concatenate([steps, (points - steps.sum(axis=2) * (full // 2))[..., None]], axis=2)
    strip = np.vstack([image.warp(m, (full, full), level) for m, level in zip(matrices, levels, strict=True)])
    kept = slice(_FILTER_ROOM, -_FILTER_ROOM)
    areas = describe(strip).reshape(-1, full, full, 4)[:, kept, kept]
    nodes = Window(np.full(2, _FILTER_ROOM), 1.0, (side, side)).nodes().astype(np.float32)
    shown = image.shows(np.vstack([cv2.transform(nodes, matrix) for matrix in matrices], dtype=np.float32))
    return np.asarray(areas * shown.reshape(-1, side, side, 1))


def search_at(
    a: Scene, b: Scene, points_a: Floats, points_b: Floats, jacobians: Floats, spacing: float, polarity: float
) -> PatchMatches:
    """Seek single points near `points_b`, reading only their surroundings."""
    here = surroundings(a, points_a, np.broadcast_to(spacing * np.eye(2), jacobians.shape), AREA)
    there = surroundings(b, points_b, spacing * jacobians, AREA)
    shifts, scores, leads = peaks(correlate(here, there, REACH, polarity))
    found = points_b + spacing * np.einsum("nij,nj->ni", jacobians, shifts)
    return PatchMatches(points_a, found, scores, leads, np.hypot(*shifts.T), spacing)


def correlate(here: Floats, there: Floats, reach: int, polarity: float) -> Floats:
    """(n, 2 reach + 1, 2 reach + 1) correlations of the middle of each area of A with its area of B.

        score(s) = Σ_x w(x) a(x)·b(x + s) / √(Σ w |a|² · Σ w |b(x + s)|²),  w a bell

    Both are (n, side, side, 4). `polarity` weighs brightness against edges: 1 if what is dark in A is dark
    in B, -1 if it is light, 0 if brightness says nothing.
    """
    side, shifts = here.shape[1], np.arange(-reach, reach + 1)
    half = side // 2 - reach
    offsets = np.arange(side) - side // 2 - shifts[:, None]
    bells = (np.exp(-0.5 * (offsets / (0.55 * half)) ** 2) * (abs(offsets) < half)).astype(np.float32)
    bells /= bells[reach].sum()
    weights = np.outer(bells[reach], bells[reach])
    mix = np.array([1, 1, 1, polarity**2], np.float32)
    own = (here**2 @ mix).reshape(len(here), side**2) @ weights.ravel()
    others = bells @ (there**2 @ mix) @ bells.T
    # Two real channels ride in each complex one.
    weighted = here * (weights[..., None] * np.array([1, 1, 1, polarity * abs(polarity)], np.float32))
    spectra = fft.fft2(weighted.view(np.complex64), axes=(1, 2), overwrite_x=True)
    np.conjugate(spectra, out=spectra)
    spectra *= fft.fft2(there.view(np.complex64), axes=(1, 2))
    products = fft.ifft2(spectra[..., 0] + spectra[..., 1]).real[:, shifts[:, None], shifts]
    return np.asarray(products / np.sqrt((others + _FLAT) * (own[:, None, None] + _FLAT)))


def peaks(surfaces: Floats) -> tuple[Floats, Floats, Floats]:
    """Each surface's best shift, to a fraction of a node, its score, and its lead over other shifts.

    A peak on the rim may be the slope of a farther one, and scores 0.
    """
    count, side = surfaces.shape[:2]
    y, x = np.divmod(surfaces.reshape(count, side**2).argmax(axis=1), side)
    each, inside = np.arange(count), (np.minimum(x, y) > 0) & (np.maximum(x, y) < side - 1)
    x, y = x.clip(1, side - 2), y.clip(1, side - 2)
    best = surfaces[each, y, x]
    inside &= best > 0
    shifts = np.c_[x, y] - float(side // 2)
    for axis, (dx, dy) in enumerate(((1, 0), (0, 1))):
        before, after = surfaces[each, y - dy, x - dx], surfaces[each, y + dy, x + dx]
        shifts[:, axis] += (after - before) / np.maximum(2 * (2 * best - before - after), 1e-6) * inside
    along = np.arange(side)
    apart = (along - x[:, None, None]) ** 2 + (along[:, None] - y[:, None, None]) ** 2 > 8
    return shifts, best * inside, (best - np.where(apart, surfaces, 0).max(axis=(1, 2))) * inside
