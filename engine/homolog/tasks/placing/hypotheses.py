"""Finding the object: search coarsely, glance at the best poses, and look closely once the pose is known."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from homolog.arrays import Floats
from homolog.features.dense import resample
from homolog.tasks.placing import search
from homolog.tasks.placing.decoding import PosedMaps
from homolog.tasks.placing.localiser import Localiser, Query
from homolog.tasks.placing.poses import Pose


def hypotheses(localiser: Localiser, query: Query) -> Generator[None, None, list[PosedMaps]]:
    """The maps in each pose that may be the object's.

    Poses like those in training are tried first. Until one convinces, every angle is, and then mirror images.
    """
    if localiser.spotter:
        return [localiser.look(query, (yield from search.spotted(localiser, query)), localiser.shape)]
    trail, poses, hands = _Trail(localiser, query), localiser.poses, localiser.hands
    usual, angles = poses.usual(query.picture.width, query.picture.height), poses.angles()
    recipe = localiser.recipe.search
    handicap = recipe.unusual * poses.is_still
    if poses.is_still:
        for pose in (usual, usual.flipped(query.picture.width))[: len(hands)]:
            trail.found.append(localiser.look(query, pose, localiser.shape.exactly_posed))
            yield
    if np.isfinite(query.fixed).sum() > 1 and not trail.convinces():
        held = [localiser.pose_of(query.fixed, usual._replace(mirrored=hand)) for hand in hands]
        yield from trail.follow([(0.0, pose) for pose in held], handicap)
        yield from trail.search(angles, hands, handicap)
        return trail.found
    stages = [(angles, hands, handicap)]
    if recipe.widens and angles is not None:
        stages.append((None, hands, recipe.unusual))
    if recipe.tries_mirror and len(hands) == 1:
        stages.append((None, [True], 2 * recipe.unusual))
    for stage in stages:
        if not trail.convinces():
            yield from trail.search(*stage)
    return trail.found


class _Trail:
    """The close looks at one image so far."""

    def __init__(self, localiser: Localiser, query: Query) -> None:
        self._localiser, self._query, self._recipe = localiser, query, localiser.recipe.search
        self.found: list[PosedMaps] = []
        self._best_glance = -np.inf

    def convinces(self) -> bool:
        localiser, fixed = self._localiser, self._query.fixed
        enough = localiser.convincing * localiser.usual_score * np.isnan(fixed).mean()
        return any(each.decode(localiser.scoring, fixed).score >= enough for each in self.found)

    def search(
        self, angles: Floats | None, hands: Sequence[bool], handicap: float
    ) -> Generator[None, None, None]:
        votes = yield from search.votes(self._localiser, self._query, angles, hands)
        best = search.distinct(votes, self._recipe.glances, self._recipe.apart)
        lags = [(best[0][0] - score, pose) for score, pose in best]
        yield from self.follow(
            [each for each in lags if each[0] <= (1 - self._recipe.rival_share) * abs(best[0][0])], handicap
        )

    def follow(self, poses: Sequence[tuple[float, Pose]], handicap: float) -> Generator[None, None, None]:
        """Glance in each pose, given with its lag in the vote. Look closely where the best ones point."""
        localiser, glances, lags = self._localiser, [], {}
        if "context" not in localiser.detectors:
            return (yield from self._follow_closely([pose for _, pose in poses], handicap))
        for lag, pose in poses:
            lag *= self._recipe.lag
            yield
            glance = localiser.glance(self._query, pose)
            glance = replace(glance, surprise=glance.surprise + lag, handicap=handicap)
            glances.append((localiser.score(glance, self._query.fixed), self._implied(glance)))
            lags[glances[-1][1]] = lag
        most = 1 if localiser.features.backbone else self._recipe.close_looks
        for score, pose in search.distinct(glances, most, self._recipe.apart):
            self._best_glance = max(self._best_glance, score)
            if self._best_glance - score <= (1 - self._recipe.close_share) * abs(self._best_glance):
                yield
                posed = yield from self._settle(localiser.look(self._query, pose, localiser.shape))
                self.found.append(replace(posed, surprise=posed.surprise + lags[pose], handicap=handicap))

    def _follow_closely(self, poses: Sequence[Pose], handicap: float) -> Generator[None, None, None]:
        """Without a detector to glance with, every pose gets a close look."""
        localiser, looks = self._localiser, []
        for pose in poses:
            yield
            looks.append(localiser.look(self._query, pose, localiser.shape))
        if looks:
            best = max(looks, key=lambda each: localiser.score(each, self._query.fixed))
            self.found.append(replace((yield from self._settle(best)), handicap=handicap))

    def _settle(self, posed: PosedMaps) -> Generator[None, None, PosedMaps]:
        """Look again while keypoints imply another pose. After a glance, tokens need not be read twice."""
        localiser, recipe = self._localiser, self._recipe
        for again in range(recipe.second_looks):
            pose = self._implied(posed)
            if pose.distance(posed.pose) < recipe.settled * (again + 1):
                break
            yield
            earlier, gains = posed, {}
            posed = localiser.look(
                self._query, pose, localiser.shape, tokens="context" not in localiser.detectors
            )
            for name, planes in earlier.gains.items():
                old = resample(planes.reshape(-1, *earlier.grid[2:4]), earlier.grid, posed.grid).reshape(
                    planes.shape
                )
                gains[name] = recipe.earlier_share * old + (1 - recipe.earlier_share) * posed.gains.get(
                    name, old
                )
            posed = replace(posed, gains=gains)
        return posed

    def _implied(self, posed: PosedMaps) -> Pose:
        localiser, fixed = self._localiser, self._query.fixed
        if self._recipe.implies_by_posteriors:
            positions = posed.solve(localiser.scoring, fixed).positions
        else:
            positions = posed.pose.to_image(posed.decode(localiser.scoring, fixed).shape)
        pose = localiser.pose_of(positions, posed.pose)
        return (
            localiser.poses.steadied(pose) if pose.distance(posed.pose) < self._recipe.astray else posed.pose
        )
