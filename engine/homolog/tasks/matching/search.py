"""The search of the latent space: from every rotation to a few poses, each with its link features.

Every start alternates a soft assignment with a refit of rotation, scale, translation and tilt. The best
few go on to stages in which each link also hears from the others. Each stage has its own weights.
"""

from collections.abc import Generator
from copy import copy
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from homolog.arrays import Complex, Floats, Ints
from homolog.geometry.fits import Similarity, refit_to_beliefs
from homolog.geometry.positions import roundest_tilt, tilted
from homolog.tasks.matching.cloud import Cloud
from homolog.tasks.matching.evidence import LINK, PLACE, VOTES, WARPS, Evidence, Priors, named
from homolog.tasks.matching.recipe import MatchingRecipe
from homolog.tasks.matching.shape import Shape
from homolog.tasks.matching.soft import soft_assign


class Problem(Protocol):
    """A shape to be found among a cloud's points."""

    @property
    def shape(self) -> Shape: ...

    @property
    def cloud(self) -> Cloud: ...

    @property
    def recipe(self) -> MatchingRecipe: ...

    def appearance(self, side: int, angles: Floats, rows: Ints) -> Evidence:
        """All evidence but geometry, on the plain or mirrored side."""

    def second_opinion(self, sides: Ints, sources: Complex, belief: Floats) -> Evidence:
        """More measures of agreement; `sources` is the shape under each pose."""


@dataclass(frozen=True)
class Guide:
    """What steers the search."""

    names: tuple[str, ...]  # of the link features
    weights: Floats  # (stages, features)
    rotations: Floats  # (plain or mirrored, evenly spaced angles) log odds, against a uniform circle

    @classmethod
    def untrained(cls, priors: Priors, stages: int) -> "Guide":
        weights = [[each[min(stage, len(each) - 1)] for _, each in priors] for stage in range(stages)]
        return cls(tuple(name for name, _ in priors), np.array(weights, float), np.zeros((2, 1)))

    def pose_odds(self, sides: Ints, angles: Floats) -> Floats:
        count = self.rotations.shape[1]
        whole, share = np.divmod(angles * (count / (2 * np.pi)), 1)
        lower, upper = (self.rotations[sides, (whole.astype(int) + step) % count] for step in (0, 1))
        return np.asarray(lower + share * (upper - lower))


def rotation_odds(sides: Ints, angles: Floats) -> Floats:
    """A density of the poses seen, which rules out none, and is flat if they went all round."""
    grid = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    odds = []
    for seen in (angles[sides == 0], angles[sides == 1]):
        bumps = np.exp(12 * np.cos(grid[:, None] - seen)).sum(axis=1) + 1e-9
        agreement = np.abs(np.exp(1j * seen).sum() / max(len(seen), 1)) ** 4
        trust = agreement * (1 - 1 / (1 + len(seen)) ** 2)
        odds.append((trust * bumps / bumps.mean() + 1 - trust) * (len(seen) + 0.5) / (len(angles) + 0.5))
    return np.log(odds)


class Search:
    """One problem's poses, stage by stage.

    A pose takes the shape's z to the cloud's w by  tilted(w, f) = turn · tilted(z, e) + shift.
    The tilts e and f make both sides' linked points rounder, which takes out a change of viewpoint.
    """

    def __init__(self, problem: Problem, names: tuple[str, ...]) -> None:
        self.problem = problem
        self.recipe = problem.recipe
        self.names = names
        self.stage = 0
        self.first_merit = 0.0  # of the best pose after one stage, for each link that could be made
        self._settled = False
        sides, plan = len(problem.cloud.sides()), self.recipe.search
        self.side = np.repeat(np.arange(sides), plan.rotations)
        self.turn = np.tile(np.exp(2j * np.pi * np.arange(plan.rotations) / plan.rotations), sides)
        self.shift = np.zeros_like(self.turn)
        self.tilts: Complex = np.zeros((2, len(self.turn), 1), complex)  # e and f
        n, m = len(problem.shape.points), len(problem.cloud)
        coarse = min(n, max(plan.coarse_links // m, plan.fewest_coarse_points))
        self.rows = np.unique(np.linspace(0, n - 1, coarse).astype(int))
        self._points = np.stack([side.points for side in problem.cloud.sides()])
        self.belief: Floats = np.zeros((len(self.turn), len(self.rows), m))
        self.merit: Floats = np.zeros(len(self.turn))
        self.pose_odds: Floats = np.zeros(len(self.turn))
        self.features = self._fresh_features()

    def copy(self) -> "Search":
        twin = copy(self)
        twin.features = self.features.copy()
        return twin

    def steps(self, guide: Guide) -> Generator[None, None, "Search"]:
        plan = self.recipe.search
        while self.stage < plan.stages or (self.stage < plan.stages + plan.repeats and not self._settled):
            yield
            self.advance(guide)
        return self

    def advance(self, guide: Guide) -> None:
        """Score the links with this stage's weights, refit the poses, and prepare the next features."""
        plan = self.recipe.search
        before, weights = self.belief, guide.weights[min(self.stage, plan.stages - 1)]
        self.belief, total = soft_assign(link_scores(self.features, weights), plan.sweeps)
        self._refit(tilt=plan.tilt)
        self.pose_odds = guide.pose_odds(self.side, np.angle(self.turn))
        # Or many sharply scored links would outvote any usual rotation.
        self.pose_odds *= max(plan.odds_per_link * min(self.belief.shape[1:]), 1)
        self.merit = total + self.pose_odds
        if self.stage == 0:
            self.first_merit = float(self.merit.max()) / min(self.belief.shape[1:])
        self.stage += 1
        if self.stage >= plan.stages:
            self._settled = np.abs(self.belief - before)[self.merit.argmax()].max() < plan.settled
        if self.stage == plan.coarse_stages:
            self._prune()
            self.rows = np.arange(len(self.problem.shape.points))
            self.features = self._fresh_features()
        else:
            self._write_geometry(self.features, context=self.stage > plan.coarse_stages)

    def pose_weights(self) -> Floats:
        """The odds of each pose against the best."""
        return np.asarray(np.exp((self.merit - self.merit.max()) / self.recipe.search.temperature))

    def beliefs(self) -> Floats:
        """(H, n, m) belief in each link together with each pose."""
        odds = self.pose_weights()
        return np.asarray(self.belief * (odds / odds.sum())[:, None, None])

    def nearest_pose(self, turn: complex, side: int) -> int | None:
        """Which pose is nearest to this one, if any is near."""
        off = np.abs(np.angle(self.turn / turn)) + np.pi * (self.side != side)
        return int(off.argmin()) if off.min() < 0.8 else None

    def _fresh_features(self) -> Floats:
        angles = np.angle(self.turn)
        shape = (len(angles), len(self.names), len(self.rows), len(self.problem.cloud))
        features = np.zeros(shape, np.float32)
        for side in set(self.side.tolist()):
            poses = slice(*np.searchsorted(self.side, [side, side + 1]))
            self._write(features[poses], self.problem.appearance(side, angles[poses], self.rows))
        self._write_geometry(features, context=False)
        return features

    def _write_geometry(self, features: Floats, *, context: bool) -> None:
        shape, (own, other) = self.problem.shape, self.tilts
        turn, shift = self.turn[:, None], self.shift[:, None]
        targets = tilted((tilted(self._points[self.side], other) - shift) / turn, -own)
        found = {LINK: np.ones(1), **named(PLACE, shape.placement(targets, self.rows))}
        if context:
            found |= named(WARPS, shape.warps(targets, self.belief))
            found |= named(VOTES, shape.votes(targets, self.belief))
            sources = tilted(turn * tilted(shape.points, own) + shift, -other)
            found |= self.problem.second_opinion(self.side, sources, self.belief)
        self._write(features, found)

    def _write(self, features: Floats, found: Evidence) -> None:
        for index, name in enumerate(self.names):
            if name in found:
                features[:, index] = found[name]

    def _refit(self, *, tilt: bool) -> None:
        """The pose that best explains the beliefs, held gently to the last one."""
        shape = self.problem.shape
        firmness = 1 / shape.spread.trace(axis1=1, axis2=2)[self.rows]
        belief = self.belief * (firmness / firmness.mean())[:, None]
        source, target = shape.points[self.rows], self._points[self.side]
        if tilt:
            own, other = roundest_tilt(source, belief.sum(axis=2)), roundest_tilt(target, belief.sum(axis=1))
            source, target, self.tilts = tilted(source, own), tilted(target, other), np.array([own, other])
        self.turn, self.shift = refit_to_beliefs(source, target, belief, self.turn, self.shift)

    def _prune(self) -> None:
        links, plan = len(self.problem.shape.points) * len(self.problem.cloud), self.recipe.search
        kept: list[int] = []
        for pose in np.argsort(-self.merit, kind="stable"):
            twins = (self.side[kept] == self.side[pose]) & (
                np.abs(np.angle(self.turn[kept] / self.turn[pose])) < plan.twin_angle
            )
            if not twins.any() and (not kept or self.merit[pose] > self.merit[kept[0]] - plan.hopeless):
                kept.append(int(pose))
        kept = sorted(kept[: 1 if links > plan.links_for_one_pose else plan.kept_poses])
        self.tilts = self.tilts[:, kept]
        self.side, self.turn, self.shift = self.side[kept], self.turn[kept], self.shift[kept]


def link_scores(features: Floats, weights: Floats) -> Floats:
    """(H, F, n, m) features to (H, n, m) scores."""
    flat = features.reshape(*features.shape[:2], -1)
    return np.asarray(weights.astype(np.float32) @ flat).reshape(len(features), *features.shape[2:])


def turn_on_side(fit: Similarity) -> Complex:
    """A fit's turn as the search counts it, which flips the cloud and not the shape."""
    return np.where(fit.mirrored, fit.turn.conj(), fit.turn)
