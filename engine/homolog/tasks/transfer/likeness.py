"""Where a point of one object lies on another: where it looks most alike, near where a warp expects it.

    logit(y) = cos(a_p, b_y) / τ + w · looks(p, y) − k log(1 + |y − f(p)|² / σ²)

The weights w are the matcher's. The warp f is fitted to anchors: the user's links, the model's landmarks,
and cells that choose each other. A point that lies on a link or a landmark is also drawn to its other end.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from homolog.arrays import Complex, Floats
from homolog.geometry.positions import as_points, as_positions
from homolog.geometry.warp import LINK_NOISE, Warp, fit_warp
from homolog.tasks.registration.confidence import TOLERANCE
from homolog.tasks.transfer.cells import Described, mutual_cells
from homolog.tasks.transfer.looks import Looks, Weights
from homolog.tasks.transfer.recipe import TransferRecipe


class Anchors(NamedTuple):
    a: Complex
    b: Complex
    error_a: Floats  # how many pixels off each end is expected to be
    error_b: Floats
    trust: Floats  # the geometric mean of their confidences


NO_ANCHORS = Anchors(np.zeros(0, complex), np.zeros(0, complex), *np.zeros((3, 0)))


class Sight(NamedTuple):
    """All that is read from the two images."""

    a: Described
    b: Described
    looks: Looks


@dataclass(frozen=True, eq=False)
class Likeness:
    sight: Sight
    weights: Weights
    known: Anchors  # the links and the landmarks
    warp: Warp
    recipe: TransferRecipe

    @classmethod
    def of(
        cls, sight: Sight, weights: Weights, links: Anchors, landmarks: Anchors, recipe: TransferRecipe
    ) -> "Likeness":
        cells_a, cells_b, alike = mutual_cells(sight.a, sight.b, recipe.most_anchors)
        ends_a = as_points(np.r_[links.a, landmarks.a, cells_a])
        ends_b = as_points(np.r_[links.b, landmarks.b, cells_b])
        warp = fit_warp(ends_a, ends_b, "affine" if len(ends_a) >= 12 else "similarity", len(links.a))
        noise = np.r_[
            np.full(len(links.a), LINK_NOISE * warp.size),
            np.hypot(landmarks.error_a, landmarks.error_b / max(warp.scale, 1e-3)),
            np.full(len(cells_a), recipe.anchor_noise * warp.size),
        ]
        # Where the images look nearly the same, their cells say more than a landmark that is coarser.
        twins = expit((alike.mean() - recipe.twins) / 0.03)
        coarse = 1 - 1 / (1 + (4 * landmarks.error_b / abs(sight.b.grid.step)) ** 4)
        landmarks = landmarks._replace(trust=landmarks.trust * (1 - twins * coarse))
        known = Anchors(*(np.r_[ours, theirs] for ours, theirs in zip(links, landmarks, strict=True)))
        return cls(sight, weights, known, warp.refitted(ends_a, ends_b, noise, len(links.a)), recipe)

    def locate(self, positions: Complex) -> tuple[Complex, Floats]:
        """Where n > 0 positions of A lie in B, and (n, 6) cues to the chance that they do.

        The cues are 1; the matcher's evidence there; the mode's log odds; its distance from the warp; and,
        as far as the point was taken for a landmark, that evidence again and the landmark's expected error.
        """
        recipe, (a, b, looks), rows = self.recipe, self.sight, np.arange(len(positions))
        cells, step = b.grid.subdivided(2).centres(), abs(b.grid.step)
        side, tolerance = step * math.sqrt(b.outside.size), TOLERANCE * step * max(b.outside.shape)
        learned = looks.scores(positions, self.weights)
        astray = _log_distance(cells, as_positions(self.warp(as_points(positions))), recipe.reach * side)
        free = b.likeness_to(a.at(positions)) / recipe.temperature + learned - recipe.pull * astray
        share, landmark, error = self._landmarks_at(positions)
        near = _log_distance(cells, landmark, np.hypot(error, step / 2)[:, None])
        logits = free - recipe.landmark_pull * share[:, None] * near
        best = logits.argmax(axis=1)
        mode = softmax(logits, axis=1) * (abs(cells - cells[best, None]) < recipe.mode_radius * step)
        mass = mode.sum(axis=1)
        found = mode @ cells / mass
        # A landmark is placed far more finely than a cell.
        share = share / (1 + (abs(found - landmark) / (recipe.gate * np.hypot(error, step / 2))) ** 4)
        found += share * (landmark - found)
        evidence, odds = learned[rows, best] / looks.total, np.log((mass + 0.01) / (1.01 - mass))
        of_landmark = share * [evidence, np.log(error / tolerance + 0.1)]
        return found, np.column_stack([np.ones(len(rows)), evidence, odds, astray[rows, best], *of_landmark])

    def _landmarks_at(self, positions: Complex) -> tuple[Floats, Complex, Floats]:
        """How surely each position is a landmark or a link's end; where that is in B, and how far off."""
        known = self.known
        if not len(known.a):
            return np.zeros(len(positions)), np.zeros(len(positions), complex), np.ones(len(positions))
        apart = abs(positions[:, None] - known.a)
        nearest = apart.argmin(axis=1)
        away = apart.min(axis=1) / (self.recipe.gate * known.error_a[nearest])
        return known.trust[nearest] / (1 + away**4), known.b[nearest], known.error_b[nearest]


def _log_distance(cells: Complex, centres: Complex, reach: Floats | float) -> Floats:
    """(centres, cells): a heavy tail, so that a clear likeness wins over a wrong expectation."""
    return np.asarray(np.log1p((abs(cells - centres[:, None]) / reach) ** 2))
