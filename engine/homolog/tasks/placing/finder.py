"""Finding the object: search coarsely, look closely in the best poses, and look again once the pose is known."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial

import numpy as np

from homolog.arrays import Floats
from homolog.tasks.placing import search, views
from homolog.tasks.placing.detector import Detector
from homolog.tasks.placing.evidence import Sighting, Solution
from homolog.tasks.placing.poses import Pose, PoseRange, fit_pose
from homolog.tasks.placing.shape import ShapePrior
from homolog.vision.dense import Field, Grid, Positions, Pyramid, resample

RIVALS = 3
SETTLED = 0.06  # a pose that is off by less is within what training has varied
TOKEN_SHARE = 0.6
SEARCH_SHARE = 0.5


@dataclass(frozen=True)
class Finder:
    shape: ShapePrior
    poses: PoseRange
    frame: Floats  # the box of the object's frame that is looked at closely
    detectors: dict[str, Detector]
    network: views.Network | None

    def sightings(
        self, image: Pyramid, box: views.Box, fixed: Positions
    ) -> Generator[None, None, list[Sighting]]:
        """The maps in each pose that may be the object's."""
        found = []
        for pose in (yield from self._search(image, box, fixed)):
            found.append(self._look(image, box, pose))
            yield
        for _ in range(2):
            index, solution = self.best(found, fixed, image)
            pose = fit_pose(self.shape.mean, solution.positions, found[index].pose.turn)
            if pose.distance(found[index].pose) < SETTLED:
                break
            found[index] = self._look(image, box, pose)
            yield
        return found

    def best(self, sightings: list[Sighting], fixed: Positions, image: Pyramid) -> tuple[int, Solution]:
        solutions = [sighting.solve(self.shape, fixed) for sighting in sightings]
        scores = [
            solution.score
            - self.poses.surprise(np.array(s.pose.centre), s.pose.turn, image.width, image.height)
            for s, solution in zip(sightings, solutions, strict=True)
        ]
        index = int(np.argmax(scores))
        return index, solutions[index]

    def _search(self, image: Pyramid, box: views.Box, fixed: Positions) -> Generator[None, None, list[Pose]]:
        sizes = self.poses.sizes(image.width, image.height)
        surprise = partial(self.poses.surprise, width=image.width, height=image.height)
        if self.network:
            overview = self.network.overview(image, box, float(np.median(sizes)))
            hints = self.detectors["overview"].maps(overview, views.usable_cells(overview.grid, box))
        found = []
        for grid in search.search_grids(box, self.poses.angles(), sizes):
            usable = views.usable_cells(grid, box)
            maps = self.detectors["search"].maps(views.search_field(image, grid), usable)
            if self.network:
                maps = blend(maps, grid, hints, overview.grid, SEARCH_SHARE) * usable.reshape(maps.shape[1:])
            found.append(search.best_centre(maps, grid, self.shape, fixed, surprise))
            yield
        return search.distinct_best(found, RIVALS)

    def _look(self, image: Pyramid, box: views.Box, pose: Pose) -> Sighting:
        tokens = self.network.parts(image, pose, self.frame) if self.network else None
        return sight(self.detectors, pose, views.part_field(image, pose, self.frame), tokens, box)


def sight(
    detectors: dict[str, Detector], pose: Pose, field: Field, tokens: Field | None, box: views.Box
) -> Sighting:
    usable = views.usable_cells(field.grid, box)
    maps = detectors["parts"].maps(field, usable)
    if tokens:
        hints = detectors["tokens"].maps(tokens, views.usable_cells(tokens.grid, box))
        maps = blend(maps, field.grid, hints, tokens.grid, TOKEN_SHARE)
    return Sighting(pose, field.grid, maps, usable)


def blend(maps: Floats, grid: Grid, hints: Floats, hint_grid: Grid, share: float) -> Floats:
    """A weighted geometric mean of two detectors' maps, on the first one's grid."""
    from homolog.tasks.placing.evidence import FLOOR

    hints = np.array([resample(plane, hint_grid, grid) for plane in hints])
    return (np.maximum(maps, 0) + FLOOR) ** (1 - share) * (np.maximum(hints, 0) + FLOOR) ** share - FLOOR
