"""The matcher of Bello and Honorio (2018), as their supplement describes it: the "paper" preset.

    Φ(x, y, h) = mean over i of ((ψ_i − ψ′_{y_i})², ‖c_i h − c′_{y_i}‖²)

ψ is upright SIFT at scale 5, c are centred coordinates, and h is one of 81 matrices near the identity.
The relaxed latent space is every 2 × 2 matrix.
"""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from homolog.arrays import Floats, Ints, State
from homolog.geometry.positions import as_points
from homolog.images.loading import ImageLike, load_image
from homolog.project import Instance
from homolog.project.positions import positions_of
from homolog.stored import recipe_state, stored_array, stored_recipe
from homolog.structured.losses import Loss
from homolog.structured.ssvm import (
    Bound,
    LatentProblem,
    Rival,
    Rivals,
    SsvmStep,
    all_matchings,
    fit_ssvm,
    measure_bound,
    sample_matchings,
)
from homolog.tasks.matching.cloud import canonical_order
from homolog.tasks.matching.matches import Matches, fitted_pose, runners_up
from homolog.tasks.matching.recipe import PAPER_RECIPE, PaperRecipe

PAPER_STEPS = 30
_FEATURES = 129
_SIFT_REACH = 19.2  # in scales: how far beyond the points a descriptor and its blur can see
_SIFT_NORM = 512.0  # the length of OpenCV's descriptors
_MOST_TRAINING_LINKS = 60  # of one pair

_LEVELS = np.array(list(product((-1, 0, 1), repeat=4)))
_ONE_ENTRY_APART = np.nonzero((_LEVELS[:, None] != _LEVELS).sum(axis=2) == 1)[1].reshape(len(_LEVELS), -1)


def _transforms(recipe: PaperRecipe) -> Floats:
    return np.eye(2) + recipe.transform_step * _LEVELS.reshape(-1, 2, 2)


TRANSFORMS = _transforms(PAPER_RECIPE)
"""Those that training uses."""


class SiftPoints(NamedTuple):
    descriptors: Floats
    points: Floats


def describe(image: ImageLike, points: Floats, recipe: PaperRecipe) -> SiftPoints:
    pixels, reach = load_image(image), round(_SIFT_REACH * recipe.sift_scale)
    inside = points.clip(0, np.array(pixels.shape[1::-1]) - 1)
    left, top = (inside.min(axis=0) - reach).clip(min=0).astype(int)
    right, bottom = (inside.max(axis=0) + reach).astype(int)
    grey = cv2.cvtColor(pixels[top:bottom, left:right], cv2.COLOR_RGB2GRAY)
    keypoints = [cv2.KeyPoint(x - left, y - top, 2 * recipe.sift_scale, 0) for x, y in inside.tolist()]
    return SiftPoints(cv2.SIFT.create().compute(grey, keypoints)[1].astype(float) / _SIFT_NORM, points)


class Frames:
    """Two sides with centred coordinates, in a unit that they share so that h still carries the scale."""

    def __init__(self, a: SiftPoints, b: SiftPoints) -> None:
        centred = [side.points - side.points.mean(axis=0) for side in (a, b)]
        unit = math.sqrt(np.mean(np.sum(np.vstack(centred) ** 2, axis=1))) or 1.0
        self.a, self.b = (
            SiftPoints(a.descriptors, centred[0] / unit),
            SiftPoints(b.descriptors, centred[1] / unit),
        )

    def appearance(self, weights: Floats) -> Floats:
        """The descriptors' part of every link's score, (n, m)."""
        a, b, w = self.a.descriptors, self.b.descriptors, weights[:-1]
        return (a**2 @ w)[:, None] + b**2 @ w - 2 * (a * w) @ b.T

    def residuals(self, transforms: Floats) -> Floats:
        """‖c_i h − c′_j‖² for (..., 2, 2) matrices, (..., n, m)."""
        moved, target = self.a.points @ transforms, self.b.points
        return np.sum(moved**2, axis=-1)[..., None] + np.sum(target**2, axis=1) - 2 * moved @ target.T

    def best(self, appearance: Floats, weight: float, transforms: Floats) -> tuple[Ints, Floats]:
        """The best partners under each h, and their total scores."""
        partners, totals = np.full((len(transforms), len(appearance)), -1), np.empty(len(transforms))
        for index, transform in enumerate(transforms):
            scores = appearance + weight * self.residuals(transform)
            rows, columns = linear_sum_assignment(scores, maximize=True)
            partners[index, rows], totals[index] = columns, scores[rows, columns].sum()
        return partners, totals


class PaperProblem(LatentProblem):
    """A training pair whose i-th points correspond. `table` is the loss among B's points."""

    def __init__(self, a: SiftPoints, b: SiftPoints, table: Floats) -> None:
        self._frames, self._table, self._right = Frames(a, b), table, np.arange(len(table))
        self._truths = self.rivals(self._right[None], TRANSFORMS).features

    def rivals(self, partners: Ints, transforms: Floats) -> Rivals:
        """Φ and d of (k, n) permutations under (k, 2, 2) matrices. Either may be one for all."""
        a, b = self._frames.a, self._frames.b
        residuals = np.sum((a.points @ transforms - b.points[partners]) ** 2, axis=2).mean(axis=1)
        features = np.empty((len(residuals), _FEATURES))
        features[:, :-1] = np.mean((a.descriptors - b.descriptors[partners]) ** 2, axis=1)
        features[:, -1] = residuals
        return Rivals(features, self._table[self._right, partners].mean(axis=1))

    def truth(self, weights: Floats) -> Floats:
        # Only the last feature depends on h. At zero weight, the tie goes to the closest fit.
        return self._truths[np.argmax(self._truths[:, -1] * (weights[-1] or -1.0))]

    def relaxed_truth(self, weights: Floats) -> Floats:
        if weights[-1] > 0:  # a reward for misfit has no best matrix
            return self.truth(weights)
        fitted = np.linalg.lstsq(self._frames.a.points, self._frames.b.points)[0]
        return self.rivals(self._right[None], fitted[None]).features[0]

    def most_violating(self, weights: Floats, multiplier: float) -> Rival:
        augmented = self._frames.appearance(weights) + multiplier * self._table
        partners, totals = self._frames.best(augmented, weights[-1], TRANSFORMS)
        best = [int(totals.argmax())]
        features, distortions = self.rivals(partners[best], TRANSFORMS[best])
        return Rival(features[0], float(distortions[0]))

    def sample(self, weights: Floats, count: int, rng: np.random.Generator) -> Rivals:
        partners, latents = sample_matchings(self._scores(weights), count, rng, neighbours=_ONE_ENTRY_APART)
        return self.rivals(partners, TRANSFORMS[latents])

    def contenders(self, weights: Floats) -> Rivals | None:
        partners = all_matchings(len(self._right), len(self._right))
        if partners is None:
            return None
        totals = self._scores(weights)[:, self._right, partners].sum(axis=2)
        return self.rivals(partners, TRANSFORMS[totals.argmax(axis=0)])

    def _scores(self, weights: Floats) -> Floats:
        return self._frames.appearance(weights) + weights[-1] * self._frames.residuals(TRANSFORMS)


@dataclass(frozen=True, eq=False)
class PaperMatcher:
    """Links every point of the smaller side. It cannot follow a turn of more than about 15 degrees."""

    weights: Floats
    recipe: PaperRecipe = PAPER_RECIPE

    def match_steps(
        self, image_a: ImageLike, points_a: Floats, image_b: ImageLike, points_b: Floats
    ) -> Generator[None, None, Matches]:
        """Both sides have at least one point."""
        order_a, order_b = canonical_order(points_a), canonical_order(points_b)
        points_a, points_b = points_a[order_a], points_b[order_b]
        recipe, transforms = self.recipe, _transforms(self.recipe)
        frames = Frames(describe(image_a, points_a, recipe), describe(image_b, points_b, recipe))
        yield
        partners, totals = frames.best(frames.appearance(self.weights), self.weights[-1], transforms)
        yield
        partner = partners[totals.argmax()]
        drawn = self._perturbed(frames, transforms[np.argsort(-totals)[: recipe.shaken_transforms]])
        confidence = (np.sum(drawn == partner, axis=0) + 0.5) / (recipe.draws + 1)
        shares = np.mean(drawn[:, :, None] == np.arange(len(points_b)), axis=0)
        shares = runners_up(shares, partner, confidence)
        pose = fitted_pose(points_a, points_b, partner, confidence, 1, False)
        by_angle = _best_by_angle(totals, transforms)
        return Matches(partner, confidence, *pose, shares, *by_angle).unsorted(order_a, order_b)

    def _perturbed(self, frames: Frames, transforms: Floats) -> Ints:
        """The answers under Gaussian-perturbed weights."""
        noise = np.random.default_rng(0).standard_normal((self.recipe.draws, _FEATURES))
        sizes = np.append(np.full(_FEATURES - 1, np.abs(self.weights[:-1]).mean()), abs(self.weights[-1]))
        spread = self.recipe.shake * sizes
        answers = [
            frames.best(frames.appearance(w), w[-1], transforms) for w in self.weights + spread * noise
        ]
        return np.array([partners[totals.argmax()] for partners, totals in answers])

    def state(self) -> State:
        return {"weights": self.weights, **recipe_state(self.recipe)}

    @classmethod
    def from_state(cls, state: State) -> "PaperMatcher":
        return cls(stored_array(state, "weights", _FEATURES), stored_recipe(PaperRecipe, state))


def _best_by_angle(totals: Floats, transforms: Floats) -> tuple[Floats, Floats]:
    sines, cosines = transforms[:, 0, 1] - transforms[:, 1, 0], transforms.trace(axis1=1, axis2=2)
    angles = 6 * np.round(np.degrees(np.arctan2(sines, cosines)) / 6)
    return np.unique(angles), np.array([totals[angles == angle].max() for angle in np.unique(angles)])


def fit_paper_matcher(
    pairs: Sequence[tuple[Instance, Instance]], *, loss: Loss, objective: str = "sampled", seed: int = 0
) -> Generator[SsvmStep | None, None, tuple[PaperMatcher, Bound]]:
    """λ = 1/n and 30 subgradient steps of 1/√t from zero, on pairs that each share a name."""
    rng, problems, most = np.random.default_rng(seed), [], 1
    described: dict[tuple[object, ...], SiftPoints] = {}
    for pair in pairs:
        names = [name for name in pair[0].labels if name in pair[1].labels]
        if len(names) > _MOST_TRAINING_LINKS:
            names = [names[index] for index in rng.permutation(len(names))[:_MOST_TRAINING_LINKS]]
        for instance in pair:
            if (instance.key, *names) not in described:
                points = as_points(positions_of(instance.labels, names))
                described[instance.key, *names] = describe(instance.image, points, PAPER_RECIPE)
                yield None
        a, b = (described[instance.key, *names] for instance in pair)
        problems.append(PaperProblem(a, b, loss.table(b.points, names)))
        most = max(most, len(names))
    last = yield from fit_ssvm(
        problems, np.zeros(_FEATURES), objective=objective, steps=PAPER_STEPS, solver="subgradient", seed=seed
    )
    bound = yield from measure_bound(
        problems, last.weights, math.lgamma(most + 1) + math.log(len(TRANSFORMS))
    )
    return PaperMatcher(last.weights), bound
