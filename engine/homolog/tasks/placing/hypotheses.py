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

SETTLED = 0.05  # a pose that is off by less is within what training has varied
ASTRAY = 0.4  # and one that is off by more was not found at all
UNUSUAL = 0.12  # of the usual score: the handicap of a pose unlike any in training
GLANCES = 5
RIVAL_SHARE = 0.7  # of the best vote, for a pose to get a glance
CLOSE_SHARE = 0.9  # of the best glance's score, for another pose to get a close look
VOTE_WEIGHT = 1.0  # a pose that lags behind in the vote is that much more surprising
EARLIER_SHARE = 0.4  # two looks err differently, so the first is not thrown away


def hypotheses(localiser: Localiser, query: Query) -> Generator[None, None, list[PosedMaps]]:
    """The maps in each pose that may be the object's.

    Poses like those in training are tried first. Until one convinces, every angle is, and then mirror images.
    """
    trail, poses, hands = _Trail(localiser, query), localiser.poses, localiser.hands
    usual, angles = poses.usual(query.picture.width, query.picture.height), poses.angles()
    handicap = UNUSUAL * poses.is_still
    if poses.is_still:
        for pose in (usual, usual.flipped(query.picture.width))[: len(hands)]:
            trail.found.append(localiser.look(query, pose, localiser.shape.exactly_posed))
            yield
    if np.isfinite(query.fixed).sum() > 1 and not trail.convinces():
        held = [localiser.pose_of(query.fixed, usual._replace(mirrored=hand)) for hand in hands]
        yield from trail.follow([(0.0, pose) for pose in held], handicap)
        yield from trail.search(angles, hands, handicap)
        return trail.found
    wider = [(angles, hands, handicap)] + [(None, hands, UNUSUAL)] * (angles is not None)
    for stage in wider + [(None, [True], 2 * UNUSUAL)] * (len(hands) == 1):
        if not trail.convinces():
            yield from trail.search(*stage)
    return trail.found


class _Trail:
    """The close looks at one image so far."""

    def __init__(self, localiser: Localiser, query: Query) -> None:
        self._localiser, self._query = localiser, query
        self.found: list[PosedMaps] = []
        self._best_glance = -np.inf

    def convinces(self) -> bool:
        localiser, fixed = self._localiser, self._query.fixed
        enough = localiser.convincing * localiser.usual_score * np.isnan(fixed).mean()
        return any(each.decode(localiser.scoring, fixed).score >= enough for each in self.found)

    def search(
        self, angles: Floats | None, hands: Sequence[bool], handicap: float
    ) -> Generator[None, None, None]:
        best = search.distinct(
            (yield from search.votes(self._localiser, self._query, angles, hands)), GLANCES
        )
        lags = [(best[0][0] - score, pose) for score, pose in best]
        yield from self.follow(
            [each for each in lags if each[0] <= (1 - RIVAL_SHARE) * abs(best[0][0])], handicap
        )

    def follow(self, poses: Sequence[tuple[float, Pose]], handicap: float) -> Generator[None, None, None]:
        """Glance in each pose, given with its lag in the vote. Look closely where the best ones point."""
        localiser, glances, lags = self._localiser, [], {}
        for lag, pose in poses:
            yield
            glance = localiser.glance(self._query, pose)
            glance = replace(glance, surprise=glance.surprise + VOTE_WEIGHT * lag, handicap=handicap)
            glances.append((localiser.score(glance, self._query.fixed), self._implied(glance)))
            lags[glances[-1][1]] = VOTE_WEIGHT * lag
        for score, pose in search.distinct(glances, 1 if localiser.features.backbone else 2):
            self._best_glance = max(self._best_glance, score)
            if self._best_glance - score <= (1 - CLOSE_SHARE) * abs(self._best_glance):
                posed = yield from self._settle(pose)
                self.found.append(replace(posed, surprise=posed.surprise + lags[pose], handicap=handicap))

    def _settle(self, pose: Pose) -> Generator[None, None, PosedMaps]:
        """Look, and again while the keypoints imply another pose. Tokens are too dear to read twice."""
        localiser = self._localiser
        yield
        posed = localiser.look(self._query, pose, localiser.shape)
        for again in range(2):
            pose = self._implied(posed)
            if pose.distance(posed.pose) < SETTLED * (again + 1):
                break
            yield
            earlier, posed, gains = (
                posed,
                localiser.look(self._query, pose, localiser.shape, tokens=False),
                {},
            )
            for name, planes in earlier.gains.items():
                old = resample(planes.reshape(-1, *earlier.grid[2:4]), earlier.grid, posed.grid).reshape(
                    planes.shape
                )
                gains[name] = EARLIER_SHARE * old + (1 - EARLIER_SHARE) * posed.gains.get(name, old)
            posed = replace(posed, gains=gains)
        return posed

    def _implied(self, posed: PosedMaps) -> Pose:
        shape = posed.decode(self._localiser.scoring, self._query.fixed).shape
        pose = self._localiser.pose_of(posed.pose.to_image(shape), posed.pose)
        return pose if pose.distance(posed.pose) < ASTRAY else posed.pose
