"""Finding the object: search coarsely, look closely in the best poses, and again once the pose is known."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.features import Features
from homolog.features.dense import Field, Positions
from homolog.images.pyramid import Pyramid
from homolog.structured.ridge.path import RidgeModel
from homolog.tasks.placing import search, views
from homolog.tasks.placing.decoding import PosedMaps, blend, moved
from homolog.tasks.placing.detector import closeness_maps
from homolog.tasks.placing.poses import ANGLE_STEP, WHOLE_CIRCLE, Pose, PoseRange, fit_pose
from homolog.tasks.placing.shape import ShapePrior

SETTLED = 0.05  # a pose that is off by less is within what training has varied
ASTRAY = 0.4  # and one that is off by more was not found at all
CONVINCING = 0.7  # of the usual score; maps that score less make the search wider
UNUSUAL = 0.12  # of the usual score: the handicap of a pose unlike any in training
OVERVIEW_SHARE = 0.5
EARLIER_SHARE = 0.4  # two looks err differently, so the first is not thrown away


class Query(NamedTuple):
    image: Pyramid
    box: views.Box
    fixed: Positions


class Hypothesis(NamedTuple):
    """The maps in one pose, and the price of that pose."""

    posed: PosedMaps
    price: float

    def score(self, fixed: Positions) -> float:
        return self.posed.solve(fixed).score - self.price


@dataclass(frozen=True, eq=False)
class Localiser:
    shape: ShapePrior
    poses: PoseRange
    frame: Floats  # the box of the object's frame that is looked at closely
    detectors: Mapping[str, RidgeModel]  # "search" and "parts"; with a network, "overview" and "tokens" too
    features: Features
    token_share: float
    usual_score: float  # of held-out training images

    def hypotheses(self, query: Query) -> Generator[None, None, list[Hypothesis]]:
        """The maps in each pose that may be the object's. Poses like those in training are tried first."""
        hypotheses, still, angles = [], self.poses.is_still, self.poses.angles()
        usual = self.poses.usual(query.image.width, query.image.height)
        if still:
            hypotheses.append(Hypothesis(self._look(query, usual, self.shape.exactly_posed), 0))
            yield
        if np.isfinite(query.fixed).sum() > 1 and not self._convince(hypotheses, query):
            pose = fit_pose(self.shape.mean, query.fixed, usual.turn, self.shape.spread**-2)
            hypotheses.append((yield from self._follow(query, [pose], still)))
            return hypotheses + (yield from self._search(query, angles, still))
        unseen = np.abs(np.angle(np.exp(1j * (WHOLE_CIRCLE[:, None] - angles)))).min(axis=1) > ANGLE_STEP / 2
        for tried, unusual in ((angles, still), (WHOLE_CIRCLE[unseen], True)):
            if len(tried) and not self._convince(hypotheses, query):
                hypotheses += yield from self._search(query, tried, unusual)
        return hypotheses

    def _convince(self, hypotheses: Sequence[Hypothesis], query: Query) -> bool:
        free = np.isnan(query.fixed).mean()
        return any(
            hypothesis.posed.solve(query.fixed).score > CONVINCING * self.usual_score * free
            for hypothesis in hypotheses
        )

    def _search(self, query: Query, angles: Floats, unusual: bool) -> Generator[None, None, list[Hypothesis]]:
        image, box, fixed = query
        surprise = partial(self.poses.surprise, width=image.width, height=image.height)
        sizes = self.poses.sizes(image.width, image.height)
        if self.features.backbone:
            overview = views.token_field(
                image, views.overview_grid(box, float(np.median(sizes))), self.features
            )
            hints = self.read("overview", overview, box)
        found = []
        for grid in search.search_grids(box, angles, sizes):
            yield
            maps = self.read("search", views.search_field(image, grid), box)
            if self.features.backbone:
                maps = blend(maps, moved(hints, overview.grid, grid), OVERVIEW_SHARE) * (maps != 0)
            found.append(search.best_centre(maps, grid, self.shape, fixed, surprise))
        return [(yield from self._follow(query, search.distinct_best(found), unusual))] if found else []

    def _follow(
        self, query: Query, poses: Sequence[Pose], unusual: bool
    ) -> Generator[None, None, Hypothesis]:
        """Look in each pose, and then in the pose that the best one's keypoints imply."""
        hypotheses = []
        for pose in poses:
            yield
            hypotheses.append(self._priced(self._look(query, pose, self.shape), query.image, unusual))
        posed = max(hypotheses, key=lambda hypothesis: hypothesis.score(query.fixed)).posed
        for again in range(2):
            positions = posed.solve(query.fixed).positions
            pose = fit_pose(self.shape.mean, positions, posed.pose.turn, self.shape.spread**-2)
            off = pose.distance(posed.pose)
            if off > ASTRAY or off < SETTLED * (again + 1):
                break
            yield
            earlier, posed = posed, self._look(query, pose, self.shape)
            maps = blend(posed.maps, moved(earlier.maps, earlier.grid, posed.grid), EARLIER_SHARE)
            posed = replace(posed, maps=maps)
        return self._priced(posed, query.image, unusual)

    def _priced(self, posed: PosedMaps, image: Pyramid, unusual: bool) -> Hypothesis:
        surprise = self.poses.surprise(
            np.array(posed.pose.centre), posed.pose.turn, image.width, image.height
        )
        return Hypothesis(posed, float(surprise) + unusual * UNUSUAL * self.usual_score)

    def _look(self, query: Query, pose: Pose, prior: ShapePrior) -> PosedMaps:
        image, box, _ = query
        grid = pose.grid(self.frame, views.PART_CELLS)
        maps = self.read("parts", views.part_field(image, grid), box)
        if self.features.backbone:
            tokens = views.token_field(image, views.token_grid(pose, self.frame), self.features)
            maps = blend(maps, moved(self.read("tokens", tokens, box), tokens.grid, grid), self.token_share)
        return PosedMaps(
            pose, grid, maps, prior, views.Closeup(image, pose.grid(self.frame, views.CLOSEUP_PIXELS))
        )

    def read(self, detector: str, field: Field, box: views.Box) -> Floats:
        return closeness_maps(self.detectors[detector], field, views.usable_cells(field.grid, box))
