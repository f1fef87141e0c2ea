"""Finding the object: search coarsely, look closely in the best poses, and again once the pose is known."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import Field, Positions, Pyramid
from homolog.structured.ridge.path import RidgeModel
from homolog.tasks.placing import search, views
from homolog.tasks.placing.detector import closeness_maps
from homolog.tasks.placing.poses import ANGLE_STEP, WHOLE_CIRCLE, Pose, PoseRange, fit_pose
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.sighting import Sighting, blend, moved

SETTLED = 0.05  # a pose that is off by less is within what training has varied
ASTRAY = 0.4  # and one that is off by more was not found at all
CONVINCING = 0.7  # of the usual score; a sighting that has less makes the search wider
UNUSUAL = 0.12  # of the usual score: the handicap of a pose unlike any in training
OVERVIEW_SHARE = 0.5
EARLIER_SHARE = 0.4  # two looks err differently, so the first is not thrown away


class Scene(NamedTuple):
    image: Pyramid
    box: views.Box
    fixed: Positions


class Lead(NamedTuple):
    """A sighting, and the price of its pose."""

    sighting: Sighting
    price: float

    def score(self, fixed: Positions) -> float:
        return self.sighting.solve(fixed).score - self.price


@dataclass(frozen=True, eq=False)
class Finder:
    shape: ShapePrior
    poses: PoseRange
    frame: Floats  # the box of the object's frame that is looked at closely
    detectors: Mapping[str, RidgeModel]  # "search" and "parts"; with a network, "overview" and "tokens" too
    network: views.Network | None
    token_share: float
    usual_score: float  # of held-out training images

    def leads(self, scene: Scene) -> Generator[None, None, list[Lead]]:
        """The maps in each pose that may be the object's. Poses like those in training are tried first."""
        leads, still, angles = [], self.poses.is_still, self.poses.angles()
        usual = self.poses.usual(scene.image.width, scene.image.height)
        if still:
            leads.append(Lead(self._look(scene, usual, self.shape.exactly_posed), 0))
            yield
        if np.isfinite(scene.fixed).sum() > 1 and not self._convince(leads, scene):
            pose = fit_pose(self.shape.mean, scene.fixed, usual.turn, self.shape.spread**-2)
            leads.append((yield from self._follow(scene, [pose], still)))
            return leads + (yield from self._search(scene, angles, still))
        unseen = np.abs(np.angle(np.exp(1j * (WHOLE_CIRCLE[:, None] - angles)))).min(axis=1) > ANGLE_STEP / 2
        for tried, unusual in ((angles, still), (WHOLE_CIRCLE[unseen], True)):
            if len(tried) and not self._convince(leads, scene):
                leads += yield from self._search(scene, tried, unusual)
        return leads

    def _convince(self, leads: Sequence[Lead], scene: Scene) -> bool:
        free = np.isnan(scene.fixed).mean()
        return any(
            lead.sighting.solve(scene.fixed).score > CONVINCING * self.usual_score * free for lead in leads
        )

    def _search(self, scene: Scene, angles: Floats, unusual: bool) -> Generator[None, None, list[Lead]]:
        image, box, fixed = scene
        surprise = partial(self.poses.surprise, width=image.width, height=image.height)
        sizes = self.poses.sizes(image.width, image.height)
        if self.network:
            overview = self.network.field(image, views.overview_grid(box, float(np.median(sizes))))
            hints = self.read("overview", overview, box)
        found = []
        for grid in search.search_grids(box, angles, sizes):
            yield
            maps = self.read("search", views.search_field(image, grid), box)
            if self.network:
                maps = blend(maps, moved(hints, overview.grid, grid), OVERVIEW_SHARE) * (maps != 0)
            found.append(search.best_centre(maps, grid, self.shape, fixed, surprise))
        return [(yield from self._follow(scene, search.distinct_best(found), unusual))] if found else []

    def _follow(self, scene: Scene, poses: Sequence[Pose], unusual: bool) -> Generator[None, None, Lead]:
        """Look in each pose, and then in the pose that the best one's keypoints imply."""
        leads = []
        for pose in poses:
            yield
            leads.append(self._priced(self._look(scene, pose, self.shape), scene.image, unusual))
        sighting = max(leads, key=lambda lead: lead.score(scene.fixed)).sighting
        for again in range(2):
            positions = sighting.solve(scene.fixed).positions
            pose = fit_pose(self.shape.mean, positions, sighting.pose.turn, self.shape.spread**-2)
            off = pose.distance(sighting.pose)
            if off > ASTRAY or off < SETTLED * (again + 1):
                break
            yield
            earlier, sighting = sighting, self._look(scene, pose, self.shape)
            maps = blend(sighting.maps, moved(earlier.maps, earlier.grid, sighting.grid), EARLIER_SHARE)
            sighting = replace(sighting, maps=maps)
        return self._priced(sighting, scene.image, unusual)

    def _priced(self, sighting: Sighting, image: Pyramid, unusual: bool) -> Lead:
        surprise = self.poses.surprise(
            np.array(sighting.pose.centre), sighting.pose.turn, image.width, image.height
        )
        return Lead(sighting, float(surprise) + unusual * UNUSUAL * self.usual_score)

    def _look(self, scene: Scene, pose: Pose, prior: ShapePrior) -> Sighting:
        image, box, _ = scene
        grid = pose.grid(self.frame, views.PART_CELLS)
        maps = self.read("parts", views.part_field(image, grid), box)
        if self.network:
            tokens = self.network.field(image, views.token_grid(pose, self.frame))
            maps = blend(maps, moved(self.read("tokens", tokens, box), tokens.grid, grid), self.token_share)
        return Sighting(
            pose, grid, maps, prior, views.Closeup(image, pose.grid(self.frame, views.CLOSEUP_PIXELS))
        )

    def read(self, detector: str, field: Field, box: views.Box) -> Floats:
        return closeness_maps(self.detectors[detector], field, views.usable_cells(field.grid, box))
