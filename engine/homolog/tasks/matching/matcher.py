"""A matcher, trained or not: from two images with points to links."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from homolog.arrays import Floats
from homolog.images.loading import ImageLike
from homolog.learning.progress import finish
from homolog.tasks.matching.atlas import Atlas
from homolog.tasks.matching.cloud import Cloud, Describer, canonical_order
from homolog.tasks.matching.confidence import Confidence
from homolog.tasks.matching.links import Linking, untrained_guide
from homolog.tasks.matching.matches import Matches, fitted_pose, runners_up
from homolog.tasks.matching.scorers import Candidates, LinearScorer, Scorer
from homolog.tasks.matching.search import ROTATIONS, Guide, Search, link_scores
from homolog.tasks.matching.soft import soft_assign


@dataclass(frozen=True, eq=False)
class Matcher:
    describer: Describer
    atlas: Atlas | None
    guide: Guide
    scorer: Scorer
    confidence: Confidence

    @classmethod
    def untrained(cls, describer: Describer) -> "Matcher":
        guide = untrained_guide(names=False, tokens=describer.views > 0)
        scorer = LinearScorer(np.append(guide.weights[-1], 1.0))
        return cls(describer, None, guide, scorer, Confidence.uncalibrated(len(scorer.weights), seed=0))

    def named_weights(self) -> tuple[tuple[str, float], ...]:
        """The final score's weights. Kernel ridge corrects its last stage, so it gives that stage's."""
        linear = isinstance(self.scorer, LinearScorer)
        weights = self.scorer.weights if isinstance(self.scorer, LinearScorer) else self.guide.weights[-1]
        names = ("any link", *self.guide.names[1:], *["usual rotation"] * linear)
        return tuple((name.capitalize(), float(weight)) for name, weight in zip(names, weights, strict=True))

    def candidates(self, a: Cloud, b: Cloud, names: tuple[Floats, Floats] | None = None) -> Candidates:
        """`names` spares naming the points again, where the caller has done it."""
        return finish(self._search(finish(self._start(a, b, names))))

    def _start(
        self, a: Cloud, b: Cloud, names: tuple[Floats, Floats] | None = None
    ) -> Generator[None, None, Search]:
        if self.atlas is not None and names is None:
            names = (yield from self.atlas.name_steps(a)), (yield from self.atlas.name_steps(b))
        return Search(Linking(a, b, names), self.guide.names)

    def _search(self, search: Search) -> Generator[None, None, Candidates]:
        return Candidates((yield from search.steps(self.guide)), self.guide.weights[-1])

    def _fit_by_angle(self, unstarted: Search) -> Floats:
        """By the untrained weights: learned ones may lean on names so much that they ignore the angle."""
        plain = untrained_guide(names=self.atlas is not None, tokens=self.describer.views > 0)
        weights = plain.weights[0, [plain.names.index(name) for name in unstarted.names]]
        return soft_assign(link_scores(unstarted.features, weights))[1].reshape(-1, ROTATIONS)

    def match_steps(
        self, image_a: ImageLike, points_a: Floats, image_b: ImageLike, points_b: Floats
    ) -> Generator[None, None, Matches]:
        """Both sides have at least one point."""
        order_a, order_b = canonical_order(points_a), canonical_order(points_b)
        points_a, points_b = points_a[order_a], points_b[order_b]
        a = yield from self.describer.steps(image_a, points_a)
        b = yield from self.describer.steps(image_b, points_b)
        search = yield from self._start(a, b)
        fit_by_angle = self._fit_by_angle(search)
        candidates = yield from self._search(search)
        yield
        partner, pose = self.scorer.decode(candidates)
        confidence = self.confidence(candidates, self.scorer, partner)
        mirrored = bool(search.side[pose])
        turn = search.turn[pose].conjugate() if mirrored else search.turn[pose]
        return Matches(
            partner,
            confidence,
            *fitted_pose(points_a, points_b, partner, confidence, turn, mirrored),
            runners_up(candidates.beliefs.sum(axis=0), partner, confidence),
            *_angle_scores(fit_by_angle[int(mirrored)], mirrored),
        ).unsorted(order_a, order_b)


def _angle_scores(merits: Floats, mirrored: bool) -> tuple[Floats, Floats]:
    steps = np.arange(-ROTATIONS // 2, ROTATIONS // 2 + 1)
    return steps * 360 / ROTATIONS, merits[(-steps if mirrored else steps) % ROTATIONS]
