"""The fitted placer."""

import os
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homolog.arrays import Bools, Floats, State
from homolog.errors import ImageError, InputError
from homolog.features import FEATURES
from homolog.features.dense import Positions, within
from homolog.geometry.positions import as_points
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.progress import finish
from homolog.tasks.placing import search, state
from homolog.tasks.placing.alignment import extent, find_mirrored, upright_pose
from homolog.tasks.placing.bodies import BodyModel, describe_bodies
from homolog.tasks.placing.calibration import Calibration
from homolog.tasks.placing.cues import cues, lead_of
from homolog.tasks.placing.decoding import PosedMaps, Solution
from homolog.tasks.placing.examples import Example
from homolog.tasks.placing.hypotheses import hypotheses
from homolog.tasks.placing.localiser import Localiser, Query
from homolog.tasks.placing.placement import Detection, Fixed, Placement, as_anchors, as_box
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.recipe import PlacingRecipe
from homolog.tasks.placing.refiner import Refiner
from homolog.tasks.placing.spotter import SIDE, Spotter
from homolog.tasks.placing.symmetry import one_sided
from homolog.tasks.placing.views import Box, Picture

MOST_CANDIDATES = 100


@dataclass(frozen=True, eq=False)
class Placer:
    names: tuple[str, ...]
    localiser: Localiser
    refiners: tuple[Refiner, ...]  # ever finer
    calibration: Calibration
    veto: BodyModel | None = None  # gives 1 for what the user deleted as no animal
    guesses: Sequence[Example] = ()  # that it learned from. They name the user's files, so are not stored.

    @property
    def recipe(self) -> PlacingRecipe:
        return self.localiser.recipe

    @property
    def least_fit(self) -> float:
        """The `Detection.fit` below which there is no object."""
        return self.recipe.decoding.least_fit

    @property
    def fullest(self) -> int:
        """The most labelled objects in one image; 0 if that is not known."""
        return self.localiser.poses.fullest

    @property
    def spotter(self) -> Spotter | None:
        return self.localiser.spotter

    @property
    def can_update(self) -> bool:
        """Whether `update_placer` takes it. Without its guesses, it would forget what they taught."""
        has_lost_guesses = (
            max(each.members for each in self.localiser.detectors.values()) > 1 and not self.guesses
        )
        return self.recipe.training is not None and not has_lost_guesses

    def place(self, image: ImageLike, *, fixed: Fixed | None = None, region: Box | None = None) -> Placement:
        """Find the keypoints, held to the `fixed` ones and inside `region`, (x0, y0, x1, y1)."""
        return self.analyse(image, region, fixed).solve(fixed)

    def analyse(self, image: ImageLike, region: Box | None = None, fixed: Fixed | None = None) -> "Evidence":
        """Read the image once, to solve it many times. `fixed` only guides the search for the object."""
        return finish(self.analyse_steps(image, region, fixed))

    def analyse_steps(
        self, image: ImageLike, region: Box | None = None, fixed: Fixed | None = None
    ) -> Generator[None, None, "Evidence"]:
        query = self._query(Pyramid(open_image(image)), region, fixed)
        if not (found := (yield from hypotheses(self.localiser, query))):
            name = image if isinstance(image, str | os.PathLike) else "The image"
            raise ImageError(f"{name} is far longer than it is wide. Crop it, or give a region of it.")
        return Evidence(self, query, found)

    def candidates(
        self, image: Pyramid, box: Box | None = None
    ) -> Generator[None, None, list[tuple[float, Pose]]]:
        """Poses that may be objects, at any angle and anywhere in `box`, with their votes, highest first."""
        if spotter := self.spotter:
            sighted = yield from spotter.sightings(image, self._query(image, box).box)
            return [(spotter.chance(score), pose) for score, pose in sighted]
        votes = yield from search.votes(
            self.localiser, self._query(image, box), None, self.localiser.hands, MOST_CANDIDATES
        )
        best = sorted(votes, key=lambda each: -each[0])[:3000]
        return search.distinct(best, MOST_CANDIDATES, self.recipe.search.apart)

    def place_from(
        self,
        image: Pyramid,
        pose: Pose,
        fixed: Fixed | None = None,
        expected: Positions | None = None,
        spread: Floats | float = 0.0,
        taken: Sequence[Positions] = (),
        trust: float = 1.0,
    ) -> Detection:
        """Place from one close look in a pose that is about right, with no search.

        Parameters
        ----------
        expected, spread : (keypoints,) positions that are favoured, such as the last frame's, or NaN;
            and within how many pixels.
        taken : the (keypoints,) positions of other objects, which are avoided.
        trust : in the expected positions, as a multiple of the usual.
        """
        query, recipe = self._query(image, None, fixed), self.recipe.decoding
        posed = self.localiser.look(query, pose, self.localiser.shape)
        hints, centres = np.zeros((1, 1), np.float32), posed.grid.centres().astype(np.complex64)
        if expected is not None:
            reach = np.hypot(spread, abs(posed.grid.step)).astype(np.float32).reshape(-1, 1)
            away = np.abs(centres - np.nan_to_num(expected, nan=-1e6).astype(np.complex64)[:, None]) / reach
            hints = np.float32(trust * recipe.hint * self.localiser.scoring.sharpness) / (1 + away**2 / 2)
        others = np.ravel(taken).astype(np.complex64)
        if len(others := others[np.abs(others - pose.centre) < abs(pose.turn)]):
            away = np.abs(centres - others[:, None]).min(axis=0) / (recipe.taken * abs(pose.turn))
            hints = hints - posed.weighted(self.localiser.scoring) / 2 / (1 + away**4)
        return Evidence(self, query, [replace(posed, hints=hints + posed.hints)]).detect(query.fixed)

    def pose_of(self, labels: Mapping[str, Sequence[float]] | Positions) -> Pose | None:
        """The pose of labels by name, or of (keypoints,) positions with NaNs. None for fewer than two."""
        if isinstance(labels, Mapping):
            labels = as_anchors(self.names, {name: (at[0], at[1]) for name, at in labels.items()})
        if np.isfinite(labels).sum() < 2:
            return None
        mean, seen = self.localiser.shape.mean, np.median(self.localiser.poses.seen, axis=0)
        mirrored = bool(find_mirrored(np.array([mean, labels]))[1])
        if np.isfinite(labels[self.localiser.sides.pairs]).any():
            mirrored = bool(self.localiser.sides.mirrored(labels))
        return self.localiser.pose_of(labels, Pose(0, complex(np.exp(complex(seen[1], seen[0]))), mirrored))

    def body(self, pose: Pose) -> Pose:
        """The pose about the object's middle. Its own centre is among the keypoints, maybe at one end."""
        return pose._replace(centre=complex(pose.to_image(self._middle)))

    def turned_round(self, pose: Pose) -> Pose:
        """On the same body, facing the other way: in profile by a mirror, and else by half a turn."""
        if len(self.localiser.hands) > 1 and self.localiser.poses.angles() is not None:
            turned = Pose(0, pose.turn, not pose.mirrored)
        else:
            turned = Pose(0, -pose.turn, pose.mirrored)
        return turned._replace(centre=self.body(pose).centre - self.body(turned).centre)

    def bodies(self, image: Pyramid, poses: Sequence[Pose]) -> Floats:
        """A descriptor of the whole object in each pose."""
        return describe_bodies(image, list(map(self.body, poses)), SIDE if self.spotter else 1.2)

    def falseness(self, image: Pyramid, pose: Pose) -> float:
        """From 0 to 1: how like what the user deleted as no animal the object in this pose looks."""
        return float(self.veto.predict(self.bodies(image, [pose])).clip(0, 1).item()) if self.veto else 0.0

    @cached_property
    def _middle(self) -> Positions:
        return np.array(0j if self.spotter else upright_pose(self.localiser.shape.mean).centre)

    @cached_property
    def _one_sided(self) -> Bools:
        """Named for the only side that the labels showed."""
        is_hidden = self.recipe.decoding.hides_far_side and len(self.localiser.hands) == 1
        return np.isin(np.arange(len(self.names)), one_sided(self.names)) & is_hidden

    def shown(self, solution: Solution, pose: Pose, held: Bools | bool = False) -> Bools:
        """Those that can be seen. A mirror image has the other side's, unless one of these is held."""
        shown, sided = self.localiser.shown(solution, pose), self._one_sided
        return shown & ~sided if pose.mirrored and not (sided & held).any() else shown

    def placement(
        self,
        solution: Solution,
        pose: Pose,
        box: Box,
        tolerance_px: float | None = None,
        held: Bools | bool = False,
    ) -> Detection:
        """A solution as an answer: absent keypoints dropped, and the others with their confidence.

        Where hardly any is likely to be right, the object is lost and all are dropped, unless some are held.
        """
        localiser, positions = self.localiser, solution.positions
        fit, cell = solution.score / localiser.usual_score, abs(pose.turn) / self.recipe.views.map_cells
        signs = cues(solution, pose, localiser)
        shown = self.shown(solution, pose, held) & within(positions, box, cell) & (fit > self.least_fit)
        found, recipe = self.calibration.confidence(signs), self.recipe.decoding
        shown &= np.any(held) or found[shown].sum() >= recipe.least_confidence * shown.sum()
        length, pixels = max(extent(positions), 0.25 * abs(pose.turn)), tolerance_px or recipe.tolerance_px
        confidence = self.calibration.confidence(signs, pixels / length if pixels else recipe.tolerance)
        pose = localiser.pose_of(positions, pose)
        placement = Placement(
            self.names,
            np.where(shown[:, None], as_points(positions).clip(box[:2], box[2:]), np.nan),
            confidence * shown,
            np.where(shown, self.calibration.error(signs, recipe.least_error) * length, np.nan),
            pose if shown.any() else None,
        )
        return Detection(placement, pose, fit, float(found[shown].sum() / max(shown.sum(), 1)))

    def state(self) -> State:
        return state.pack(state.Parts(self.names, self.localiser, self.refiners, self.calibration, self.veto))

    @classmethod
    def from_state(cls, arrays: State, *, features: str, features_folder: str | None) -> "Placer":
        return cls(*state.unpack(arrays, replace(FEATURES[features], folder=features_folder)))

    def _query(self, image: Pyramid, region: Box | None, fixed: Fixed | None = None) -> Query:
        picture = Picture(image, self.recipe.views)
        return Query(picture, as_box(region, image.width, image.height), as_anchors(self.names, fixed))


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a placer has read from one image. Solving it again takes milliseconds."""

    placer: Placer
    query: Query
    hypotheses: list[PosedMaps]

    def solve(self, fixed: Fixed | None = None, tolerance_px: float | None = None) -> Placement:
        """`tolerance_px` is what the confidence is of, for an image whose scale is known."""
        return self.detect(as_anchors(self.placer.names, fixed), tolerance_px).placement

    def detect(self, anchors: Positions, tolerance_px: float | None = None) -> Detection:
        """`anchors` has a position for each keypoint that is held, and NaN for the others."""
        (posed, solution), held = self.refined(anchors), np.isfinite(anchors)
        found = self.placer.placement(solution, posed.pose, self.query.box, tolerance_px, held)
        placed = found.placement
        placed.points[held], placed.confidence[held], placed.expected_error[held] = (
            as_points(anchors[held]),
            1,
            0,
        )
        return found

    def refined(self, anchors: Positions) -> tuple[PosedMaps, Solution]:
        posed, scoring = self._best(anchors), self.placer.localiser.scoring
        solution = posed.solve(scoring, anchors)
        for refiner in self.placer.refiners:
            solution = refiner.refine(self.query.picture, posed.pose, solution, scoring)
        lead = lead_of(posed, self.hypotheses, self.placer.localiser, anchors)
        return posed, solution._replace(score=posed.decode(scoring).score, lead=lead)

    def loss_map(self, name: str) -> tuple[Floats, Floats]:
        """A keypoint's expected loss, in [0, 1], and the 2 × 3 transform from that map to the image."""
        if name not in self.placer.names:
            raise InputError(f"The model has not learned the keypoint “{name}”. Label it, and train again.")
        posed = self._best(self.query.fixed)
        return posed.loss_maps(self.placer.localiser.scoring)[
            self.placer.names.index(name)
        ], posed.grid.matrix()

    def _best(self, anchors: Positions) -> PosedMaps:
        if len(self.hypotheses) == 1:
            return self.hypotheses[0]
        return max(self.hypotheses, key=lambda each: self.placer.localiser.score(each, anchors))
