"""Finding the object: search coarsely, glance at the best poses, and look closely once the pose is known."""

import cmath
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.features import Features
from homolog.features.dense import Grid, Positions, resample
from homolog.tasks.placing import search
from homolog.tasks.placing.decoding import FLOOR, PosedMaps, Scoring, gain
from homolog.tasks.placing.detector import Detector
from homolog.tasks.placing.poses import ANGLE_STEP, WHOLE_CIRCLE, Pose, PoseRange
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.views import LAYERS, MAP_CELLS, Box, Layer, Picture, covering_grid, usable_cells

SETTLED = 0.05  # a pose that is off by less is within what training has varied
ASTRAY = 0.4  # and one that is off by more was not found at all
UNUSUAL = 0.12  # of the usual score: the handicap of a pose unlike any in training
GLANCES = 6
RIVAL_SHARE = 0.6  # of the best vote, for a pose to get a glance
CLOSE_SHARE = 0.85  # of the best glance's score, for a second pose to get a close look
EARLIER_SHARE = 0.4  # two looks err differently, so the first is not thrown away
FAVOURED = 0.25  # the mean gain from which a cell is worth reading in fine detail
ROOMY = 16  # square units: in a larger image, angles are tried only where something like the object is
WINDOW = 0.9  # units around such a place
MOST_VOTING_CELLS = 60_000  # past this, angles and sizes are tried in wider steps


def weighted_maps(version: int, features: Features) -> list[str]:
    """The detectors whose gains a close look adds up."""
    if version == 1:
        return ["parts", "tokens"] if features.backbone else ["parts"]
    return ["context", "parts", "overview", "tokens"] if features.backbone else ["context", "parts"]


@dataclass(frozen=True, eq=False)
class Query:
    picture: Picture
    box: Box
    fixed: Positions
    near: complex | None = None  # where the object is, if the image has several
    overviews: dict[bool, tuple[Floats, Grid]] = field(default_factory=dict)  # by hand, once read


@dataclass(frozen=True, eq=False)
class Localiser:
    shape: ShapePrior
    poses: PoseRange
    frame: Floats  # the box of the object's frame that is looked at closely
    detectors: Mapping[str, Detector]  # under the names of their layers
    features: Features
    version: int
    scoring: Scoring
    mirror: bool = False  # whether mirror images are expected
    usual_score: float = 0.0  # of held-out training images
    convincing: float = 0.7  # of the usual score; with less, the search is widened

    @property
    def layers(self) -> Mapping[str, Layer]:
        return LAYERS[self.version]

    def hypotheses(self, query: Query) -> Generator[None, None, list[PosedMaps]]:
        """The maps in each pose that may be the object's. Poses like those in training are tried first."""
        found, still, angles = [], self.poses.is_still, self.poses.angles()
        usual = self.poses.usual(query.picture.width, query.picture.height)
        hands = [False, True] if self.mirror or self.poses.has_mirrored else [False]
        if still:
            for pose in (usual, usual.flipped(query.picture.width))[: len(hands)]:
                found.append(self.look(query, pose, self.shape.exactly_posed))
                yield
        if np.isfinite(query.fixed).sum() > 1 and not self._convince(found, query):
            poses = [self.pose_of(query.fixed, usual._replace(mirrored=hand)) for hand in hands]
            found += yield from self._follow(query, poses, UNUSUAL * still)
            return found + (yield from self._search(query, angles, hands, UNUSUAL * still))
        unseen = np.abs(np.angle(np.exp(1j * (WHOLE_CIRCLE[:, None] - angles)))).min(axis=1) > ANGLE_STEP / 2
        wider = [(angles, hands, UNUSUAL * still), (WHOLE_CIRCLE[unseen], hands, UNUSUAL)]
        if len(hands) == 1:
            wider.append((np.union1d(angles, WHOLE_CIRCLE[unseen]), [True], 2 * UNUSUAL))
        for tried, sides, handicap in wider:
            if len(tried) and not self._convince(found, query):
                found += yield from self._search(query, tried, sides, handicap)
        return found

    def score(self, posed: PosedMaps, fixed: Positions | None = None) -> float:
        paid = self.scoring.pose * posed.surprise + posed.handicap * self.usual_score
        return posed.solve(self.scoring, fixed, rough=True).score - paid

    def pose_of(self, positions: Positions, like: Pose) -> Pose:
        return like.refitted(self.shape.mean, positions, self.shape.spread**-2)

    def votes(
        self, query: Query, angles: Floats, hands: Sequence[bool], objects: int = 1
    ) -> Generator[None, None, list[tuple[float, Pose]]]:
        """Scored poses for about that many objects. A single one is expected where it was in training."""
        width, height, layer = query.picture.width, query.picture.height, self.layers["search"]
        sizes, found = self.poses.sizes(width, height), []
        windows = self._windows(query, float(np.median(sizes)), objects)
        area = sum((x1 - x0) * (y1 - y0) for (x0, y0, x1, y1), _ in windows)
        if area * (layer.cells**2 / sizes**2).sum() * len(angles) > MOST_VOTING_CELLS and self.version > 1:
            angles = WHOLE_CIRCLE[:12] * 1.5 if len(angles) == len(WHOLE_CIRCLE) else angles
        turns = [cmath.rect(size, angle) for size in sizes for angle in angles]
        for like in [Pose(0, turn.conjugate() if hand else turn, hand) for hand in hands for turn in turns]:
            for box, middle in windows:
                grid = covering_grid(box, *like.axes(layer.cells))
                if grid.rows * grid.columns > search.MOST_CELLS:
                    continue
                yield
                maps = self._read("search", query, grid, usable_cells(grid, box))
                if "overview" in self.detectors:
                    hints = gain(resample(*self._overview(query, like.mirrored), grid))
                    maps = FLOOR * np.expm1((gain(maps) + hints) / 2) * (maps != 0)
                scores = search.vote(maps, grid, like, self.shape, query.fixed)
                if middle is not None:
                    scores[np.abs(grid.centres() - middle) > 0.35 * abs(like.turn)] -= 1e3
                if objects == 1:
                    scores -= self.scoring.pose * self.poses.surprise(grid.centres(), like, width, height)
                tops = search.summits(scores, grid, objects if middle is None else 1)
                found += [(score, like._replace(centre=centre)) for score, centre in tops]
        return found

    def look(self, query: Query, pose: Pose, prior: ShapePrior, *, tokens: bool = True) -> PosedMaps:
        """Every detector's gains in a pose. The finest one reads only the cells that the others favour."""
        grid, gains = pose.grid(self.frame, MAP_CELLS), {}
        usable = usable_cells(grid, query.box)
        for name in ("context", "tokens")[: 1 + tokens]:
            if name in self.detectors:
                own = self.layers[name].grid(pose, self.frame)
                gains[name] = _gains(self._read(name, query, own), own, grid)
        if pose.mirrored in query.overviews and "overview" in self.scoring.maps:
            gains["overview"] = _gains(*query.overviews[pose.mirrored], grid)
        if "context" in gains:
            usable &= reduce(np.add, gains.values()).max(axis=0) > len(gains) * FAVOURED
        gains["parts"] = gain(self._read("parts", query, grid, usable)).reshape(-1, len(usable))
        return PosedMaps(pose, grid, gains, prior, self._surprise(query, pose))

    def glance(self, query: Query, pose: Pose) -> PosedMaps:
        """The cheapest gains that can tell one pose from another."""
        name = "context" if "context" in self.detectors else "parts"
        grid = self.layers[name].grid(pose, self.frame)
        gains = gain(self._read(name, query, grid)).reshape(len(self.shape.mean), -1)
        if pose.mirrored in query.overviews:
            gains = (gains + _gains(*query.overviews[pose.mirrored], grid)) / 2
        return PosedMaps(pose, grid, {name: gains}, self.shape, self._surprise(query, pose))

    def _convince(self, found: Sequence[PosedMaps], query: Query) -> bool:
        enough = self.convincing * self.usual_score * np.isnan(query.fixed).mean()
        return any(each.solve(self.scoring, query.fixed, rough=True).score >= enough for each in found)

    def _search(
        self, query: Query, angles: Floats, hands: Sequence[bool], handicap: float
    ) -> Generator[None, None, list[PosedMaps]]:
        best = search.distinct((yield from self.votes(query, angles, hands)), GLANCES)
        poses = [pose for score, pose in best if best[0][0] - score <= (1 - RIVAL_SHARE) * abs(best[0][0])]
        return (yield from self._follow(query, poses, handicap)) if poses else []

    def _follow(
        self, query: Query, poses: Sequence[Pose], handicap: float
    ) -> Generator[None, None, list[PosedMaps]]:
        """Glance in each pose, and look closely in the poses that the best ones' keypoints imply."""
        glances = []
        for pose in poses:
            yield
            glance = self.glance(query, pose)
            glances.append((self.score(glance, query.fixed), self._implied(glance, query)))
        best, found = search.distinct(glances, 1 if self.features.backbone else 2), []
        for score, pose in best:
            if best[0][0] - score <= (1 - CLOSE_SHARE) * abs(best[0][0]):
                found.append(replace((yield from self._settle(query, pose)), handicap=handicap))
        return found

    def _settle(self, query: Query, pose: Pose) -> Generator[None, None, PosedMaps]:
        """Look, and again while the keypoints imply another pose. Tokens are too dear to read twice."""
        yield
        posed = self.look(query, pose, self.shape)
        for again in range(2):
            pose = self._implied(posed, query)
            if pose.distance(posed.pose) < SETTLED * (again + 1):
                break
            yield
            earlier, posed = posed, self.look(query, pose, self.shape, tokens=self.version == 1)
            gains = {}
            for name, old in earlier.gains.items():
                old = resample(old.reshape(-1, *earlier.grid[2:4]), earlier.grid, posed.grid).reshape(
                    old.shape
                )
                gains[name] = EARLIER_SHARE * old + (1 - EARLIER_SHARE) * posed.gains.get(name, old)
            posed = replace(posed, gains=gains)
        return posed

    def _implied(self, posed: PosedMaps, query: Query) -> Pose:
        pose = self.pose_of(posed.solve(self.scoring, query.fixed, rough=True).positions, posed.pose)
        return pose if pose.distance(posed.pose) < ASTRAY else posed.pose

    def _windows(self, query: Query, size: float, objects: int) -> list[tuple[Box, complex | None]]:
        """The boxes to search, each with the place near which an object's centre must be, if there is one."""
        x0, y0, x1, y1 = query.box
        if query.near is not None:
            middles = [query.near]
        elif "centres" in self.detectors and (x1 - x0) * (y1 - y0) > ROOMY * size**2:
            grid = self.layers["centres"].overall_grid(query.box, size)
            if grid.rows * grid.columns > 10 * search.MOST_CELLS:
                return []
            tops = search.summits(self._read("centres", query, grid).ravel(), grid, 3 * objects, 1)
            middles = [centre for score, centre in tops if score >= min(0.25 * tops[0][0], tops[0][0])]
            if np.isfinite(query.fixed).any():
                return [(_around(complex(np.nanmean(query.fixed)), 2 * WINDOW * size, query.box), None)]
        else:
            return [(query.box, None)]
        return [(_around(middle, WINDOW * size, query.box), middle) for middle in middles]

    def _overview(self, query: Query, mirrored: bool) -> tuple[Floats, Grid]:
        if mirrored not in query.overviews:
            size = float(np.median(self.poses.sizes(query.picture.width, query.picture.height)))
            grid = self.layers["overview"].overall_grid(query.box, size, 0, mirrored)
            query.overviews[mirrored] = self._read("overview", query, grid), grid
        return query.overviews[mirrored]

    def _surprise(self, query: Query, pose: Pose) -> float:
        return float(
            self.poses.surprise(np.array(pose.centre), pose, query.picture.width, query.picture.height)
        )

    def _read(self, name: str, query: Query, grid: Grid, usable: Bools | None = None) -> Floats:
        described = query.picture.field(self.layers[name], grid, self.features)
        return self.detectors[name].maps(
            described, usable_cells(grid, query.box) if usable is None else usable
        )


def _gains(maps: Floats, source: Grid, target: Grid) -> Floats:
    return gain(resample(maps, source, target)).reshape(len(maps), -1)


def _around(middle: complex, reach: float, box: Box) -> Box:
    x, y = np.clip([middle.real, middle.imag], box[:2], box[2:]).tolist()
    return max(x - reach, box[0]), max(y - reach, box[1]), min(x + reach, box[2]), min(y + reach, box[3])
