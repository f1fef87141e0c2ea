"""The detectors, and what they see of an image in a given pose."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.features import Features
from homolog.features.dense import Grid, Positions, resample
from homolog.tasks.placing.alignment import upright_pose
from homolog.tasks.placing.decoding import PosedMaps, Scoring, Solution, gain
from homolog.tasks.placing.detector import Detector
from homolog.tasks.placing.poses import Pose, PoseRange
from homolog.tasks.placing.recipe import PlacingRecipe
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.spotter import SAY, Spotter
from homolog.tasks.placing.views import Box, Picture, overall_grid, posed_grid, usable_cells
from homolog.tasks.placing.visibility import Sides, without_rivals

CLOSE_LAYERS = "context", "parts", "tokens"
"""The detectors whose gains a close look adds up, as far as a placer has them."""


@dataclass(frozen=True, eq=False)
class Query:
    picture: Picture
    box: Box
    fixed: Positions
    near: complex | None = None  # where the object is, if the image has several
    overviews: dict[bool, tuple[Floats, Grid]] = field(default_factory=dict)  # by hand, once read

    @classmethod
    def unaided(cls, picture: Picture, keypoints: int, near: complex | None = None) -> "Query":
        """Of the whole image, with no keypoint held."""
        return cls(picture, picture.box, np.full(keypoints, np.nan, complex), near)


@dataclass(frozen=True, eq=False)
class Localiser:
    shape: ShapePrior
    poses: PoseRange
    frame: Floats  # the box of the object's frame that is looked at closely
    detectors: Mapping[str, Detector]  # under the names of their layers
    features: Features
    recipe: PlacingRecipe
    scoring: Scoring
    mirror: bool = False  # whether mirror images are expected
    usual_score: float = 0.0  # of held-out training images
    convincing: float = 0.7  # of the usual score; with less, the search is widened
    sides: Sides = field(default_factory=Sides.none)
    spotter: Spotter | None = None  # in place of the search, for objects in an upright frame

    @property
    def hands(self) -> list[bool]:
        """Whether an object is mirrored, for each kind that is expected."""
        return [False, True] if self.mirror or self.poses.has_mirrored else [False]

    def score(self, posed: PosedMaps, fixed: Positions | None = None) -> float:
        paid = self.scoring.pose * posed.surprise + posed.handicap * self.usual_score
        return posed.decode(self.scoring, fixed).score - paid

    def pose_of(self, positions: Positions, like: Pose) -> Pose:
        if self.spotter:
            return upright_pose(positions)
        return like.refitted(self.shape.mean, positions, self.shape.spread**-2)

    def look(self, query: Query, pose: Pose, prior: ShapePrior, *, tokens: bool = True) -> PosedMaps:
        """Every detector's gains in a pose. The finest one reads only the cells that the others favour."""
        views = self.recipe.views
        grid, gains = pose.grid(self.frame, views.map_cells), {}
        usable = usable_cells(grid, query.box)
        for name in ("context", "tokens")[: 1 + tokens]:
            if name in self.detectors:
                own = posed_grid(views.layer(name), pose, self.frame)
                gains[name] = self.gains(resample(self.read(name, query, own), own, grid))
        if "context" in gains:
            usable &= reduce(np.add, gains.values()).max(axis=0) > len(gains) * views.favoured
        if "parts" in self.detectors:
            gains["parts"] = self.gains(self.read("parts", query, grid, usable))
        posed = PosedMaps(pose, grid, gains, prior, self._surprise(query, pose))
        if self.spotter is None:
            return posed
        closeness = self.spotter.closeness(query.picture.pyramid, pose, grid)
        return replace(posed, hints=np.float32(SAY * self.scoring.sharpness) * closeness)

    def glance(self, query: Query, pose: Pose) -> PosedMaps:
        """The cheapest gains that can tell one pose from another."""
        name = "context"
        grid = posed_grid(self.recipe.views.layer(name), pose, self.frame)
        gains = self.gains(self.read(name, query, grid))
        if pose.mirrored in query.overviews:
            gains = (gains + self.gains(resample(*query.overviews[pose.mirrored], grid))) / 2
        return PosedMaps(pose, grid, {name: gains}, self.shape, self._surprise(query, pose))

    def overview(self, query: Query, mirrored: bool) -> tuple[Floats, Grid]:
        if mirrored not in query.overviews:
            size = float(np.median(self.poses.sizes(query.picture.width, query.picture.height)))
            grid = overall_grid(self.recipe.views.layer("overview"), query.box, size, 0, mirrored)
            query.overviews[mirrored] = self.read("overview", query, grid), grid
        return query.overviews[mirrored]

    def _surprise(self, query: Query, pose: Pose) -> float:
        return float(
            self.poses.surprise(np.array(pose.centre), pose, query.picture.width, query.picture.height)
        )

    def read(self, name: str, query: Query, grid: Grid, usable: Bools | None = None) -> Floats:
        described = query.picture.field(self.recipe.views.layer(name), grid, self.features)
        maps = self.detectors[name].maps(
            described, usable_cells(grid, query.box) if usable is None else usable
        )
        if name != "centres":
            maps[self.sides.far(grid.slant.imag < 0)] = 0
        return maps

    def shown(self, solution: Solution, pose: Pose) -> Bools:
        """Those of a solution's keypoints that can be seen in its pose, and together."""
        shown = solution.shown.copy()
        shown[self.sides.far(pose.mirrored)] = False
        return without_rivals(shown, solution.response, self.shape)

    def gains(self, maps: Floats) -> Floats:
        """(keypoints, cells) from (keypoints, rows, columns) closeness."""
        return gain(maps, self.recipe.decoding.floor).reshape(len(maps), -1)
