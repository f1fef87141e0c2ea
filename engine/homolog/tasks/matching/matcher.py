"""A matcher, trained or not: from two images with points to links."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from homolog.arrays import Bools, Floats, Ints
from homolog.images.loading import ImageLike, load_image
from homolog.learning.progress import finish
from homolog.tasks.matching.agreement import Agreement, UsualAgreement
from homolog.tasks.matching.atlas import Atlas
from homolog.tasks.matching.cloud import Cloud, Describer, canonical_order, flip
from homolog.tasks.matching.completion import completions, is_part
from homolog.tasks.matching.confidence import Confidence
from homolog.tasks.matching.links import Linking, Names, untrained_guide
from homolog.tasks.matching.matches import Matches, fitted_pose, runners_up
from homolog.tasks.matching.recipe import MATCHING_RECIPE, MatchingRecipe
from homolog.tasks.matching.scorers import LinearScorer, Scorer, SearchedPair
from homolog.tasks.matching.search import Guide, Search, link_scores
from homolog.tasks.matching.soft import soft_assign


class _Answer(NamedTuple):
    matches: Matches  # for the real points
    agreement: Agreement
    turn_odds: float


class _Side(NamedTuple):
    """An image's points in canonical order, any guessed ones among them."""

    points: Floats
    order: Ints  # where each came from; guessed points came after the real ones
    real: Bools
    cloud: Cloud


@dataclass(frozen=True, eq=False)
class Matcher:
    recipe: MatchingRecipe
    describer: Describer
    atlas: Atlas | None
    guide: Guide
    scorer: Scorer
    confidence: Confidence
    usual: UsualAgreement | None = None  # without it, no pair is doubted as a whole

    @classmethod
    def untrained(cls, describer: Describer, recipe: MatchingRecipe = MATCHING_RECIPE) -> "Matcher":
        recipe = replace(recipe.untrained(), crops=describer.crops)
        guide = untrained_guide(recipe, names=False, tokens=describer.views > 0)
        scorer = LinearScorer(np.append(guide.weights[-1], 1.0))
        confidence = Confidence.uncalibrated(len(scorer.weights), seed=0)
        return cls(recipe, describer, None, guide, scorer, confidence)

    def named_weights(self) -> tuple[tuple[str, float], ...]:
        """The final score's weights. Kernel ridge corrects its last stage, so it gives that stage's."""
        linear = isinstance(self.scorer, LinearScorer)
        weights = self.scorer.weights if isinstance(self.scorer, LinearScorer) else self.guide.weights[-1]
        names = ("any link", *self.guide.names[1:], *["usual rotation"] * linear)
        return tuple((name.capitalize(), float(weight)) for name, weight in zip(names, weights, strict=True))

    def candidates(self, a: Cloud, b: Cloud) -> SearchedPair:
        """The finished search of two clouds."""
        search = finish(self._start(a, b))
        return SearchedPair(finish(search.steps(self.guide)), self.guide.weights[-1])

    def _start(self, a: Cloud, b: Cloud) -> Generator[None, None, Search]:
        names = None
        if self.atlas is not None:
            first = yield from self.atlas.name_steps(a)
            names = first, Names.unknown(len(b), len(self.atlas.presence))
            if first.beliefs.any():  # names on one side alone link nothing
                names = first, (yield from self.atlas.name_steps(b))
        return Search(Linking(a, b, names, self.recipe), self.guide.names)

    def _fit_by_angle(self, unstarted: Search) -> Floats:
        """By the untrained weights: learned ones may lean on names so much that they ignore the angle."""
        priors, plan = dict(self.recipe.evidence.linking), self.recipe.search
        scores = link_scores(unstarted.features, np.array([priors[name][0] for name in unstarted.names]))
        return soft_assign(scores, plan.sweeps)[1].reshape(-1, plan.rotations)

    def match_steps(
        self, image_a: ImageLike, points_a: Floats, image_b: ImageLike, points_b: Floats
    ) -> Generator[None, None, Matches]:
        """Both sides have at least one point."""
        a, b = (yield from self._side(image_a, points_a)), (yield from self._side(image_b, points_b))
        answer = yield from self._answer(a, b)
        if self.usual is None:
            return answer.matches
        counts = len(points_a), len(points_b)
        if self.wants_second_look(answer.agreement, *counts):
            answer = yield from self._completed(answer, [a, b], (image_a, image_b), (points_a, points_b))
        trust = self.usual.trust(answer.agreement, min(counts) / max(counts))
        if (
            trust > self.recipe.doubt.lost
            and self.usual.doubts(answer.agreement)
            and not self.describer.mirror
        ):
            flipped = yield from self._side(*flip(load_image(image_b), points_b))
            trust *= self.usual.trust_unmirrored(
                answer.agreement, (yield from self._answer(a, flipped)).agreement
            )
        return replace(answer.matches.doubted(trust), lost=trust < self.recipe.doubt.lost)

    def wants_second_look(self, agreed: Agreement, n: int, m: int) -> bool:
        """Whether an answer is doubtful, and one side may be only a part of the other."""
        fewer, more = sorted((n, m))
        partial_side = is_part(fewer, more, self.recipe.completion)
        return self.usual is not None and partial_side and self.usual.doubts(agreed, fewer / more)

    def _completed(
        self, first: _Answer, sides: list[_Side], images: Sequence[ImageLike], points: Sequence[Floats]
    ) -> Generator[None, None, _Answer]:
        """The best answer among the ways to complete the smaller side. Where they differ, it is less sure."""
        part = int(len(points[1]) < len(points[0]))
        pixels, answers = load_image(images[part]), [first]
        plan = self.recipe.completion
        most = plan.tries_with_network if self.describer.views else plan.tries
        usual = [partial(self._turn_odds, side, part) for side in range(1 + self.describer.mirror)]
        for guessed in completions(sides[part].points, sides[1 - part].points, most, usual, plan):
            sides[part] = yield from self._side(pixels, points[part], guessed)
            answers.append((yield from self._answer(*sides)))
        merits = np.array([each.agreement.total(plan.agreement_weights) + each.turn_odds for each in answers])
        merits[0] += plan.head_start
        odds = softmax(merits / plan.hedge)
        best = answers[odds.argmax()]
        same = np.array([each.matches.partner == best.matches.partner for each in answers])
        weights = self.recipe.doubt.agreement_weights
        best = max(compress(answers, map(all, same)), key=lambda each: each.agreement.total(weights))
        return best._replace(matches=best.matches.doubted(odds @ same))

    def _turn_odds(self, side: int, source: int, angles: Floats) -> Floats:
        """Of turns from A (`source` 0) or from B to the other, flipped if `side` is 1."""
        return self.guide.pose_odds(np.array(side), -angles if source and not side else angles)

    def _side(
        self, image: ImageLike, points: Floats, guessed: Floats | None = None
    ) -> Generator[None, None, _Side]:
        together = points if guessed is None else np.vstack([points, guessed])
        order = canonical_order(together)
        cloud = yield from self.describer.steps(image, together[order])
        return _Side(together[order], order, order < len(points), cloud)

    def _answer(self, a: _Side, b: _Side) -> Generator[None, None, _Answer]:
        search = yield from self._start(a.cloud, b.cloud)
        fit_by_angle = self._fit_by_angle(search)
        candidates = SearchedPair((yield from search.steps(self.guide)), self.guide.weights[-1])
        yield
        partner, pose = self.scorer.decode(candidates)
        confidence = self.confidence(candidates, self.scorer, partner)
        agreed = Agreement.of(search, pose, partner, (a.real, b.real))
        mirrored = bool(search.side[pose])
        turn = search.turn[pose].conjugate() if mirrored else search.turn[pose]
        partner = np.where((partner >= 0) & a.real & b.real[partner], partner, -1)
        matches = Matches(
            partner,
            confidence,
            *fitted_pose(a.points, b.points, partner, confidence, turn, mirrored),
            runners_up(candidates.beliefs.sum(axis=0) * b.real, partner, confidence),
            *_angle_scores(fit_by_angle[int(mirrored)], mirrored),
        )
        usual = float(self.guide.pose_odds(search.side, np.angle(search.turn))[pose])
        return _Answer(matches.unsorted(a.order, b.order, (a.real.sum(), b.real.sum())), agreed, usual)


def _angle_scores(merits: Floats, mirrored: bool) -> tuple[Floats, Floats]:
    count = len(merits)
    steps = np.arange(-(count // 2), count // 2 + 1)
    return steps * 360 / count, merits[(-steps if mirrored else steps) % count]
