"""Two images of one thing are aligned. Two different objects are compared by what the model knows."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from homolog.arrays import Floats
from homolog.checks import checked_points
from homolog.errors import ImageError
from homolog.features import BUILT_IN, Features
from homolog.geometry.fits import Similarity, fit_similarity
from homolog.geometry.positions import as_points, as_positions
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.calibration import chance
from homolog.learning.progress import yielding
from homolog.structured.ridge.path import blocks
from homolog.tasks.placing import Placer
from homolog.tasks.registration import Registration, Transfer, register_steps
from homolog.tasks.registration.registration import GivenLinks
from homolog.tasks.registration.ties import Ties, spread_out
from homolog.tasks.transfer.cells import describe_steps, mutual_cells
from homolog.tasks.transfer.likeness import NO_ANCHORS, Anchors, Likeness, Sight
from homolog.tasks.transfer.looks import UNTRAINED, Looks, Weights
from homolog.tasks.transfer.recipe import RECIPE, TransferRecipe

_LINK_ERROR = 1.0  # pixels


class Learned(NamedTuple):
    """What a model brings to a pair."""

    features: Features = BUILT_IN
    placer: Placer | None = None
    weights: Weights = UNTRAINED


@dataclass(eq=False)
class PairViews:
    """Two images, each placed and described once, and only if that is needed."""

    images: tuple[ImageLike, ImageLike]
    learned: Learned
    recipe: TransferRecipe = RECIPE
    _placed: Anchors | None = None
    _described: tuple[object, Sight] | None = None  # first, the pose that they were seen in

    def likeness_steps(self, links: Iterable[Floats]) -> Generator[None, None, Likeness]:
        """`links` are points of A, and their partners in B."""
        ends_a, ends_b = map(as_positions, links)
        errors = np.full(len(ends_a), _LINK_ERROR)
        given = Anchors(ends_a, ends_b, errors, errors, np.ones(len(ends_a)))
        self._placed = self._placed or (yield from self._landmarks())
        pose = _pose(self._placed if len(self._placed.a) > 1 else given)
        # A dragged link turns the pose a little, which is not worth another pass of the network.
        like = pose and (np.round(3 * np.log(pose.turn)), bool(pose.mirrored))
        if self._described is None or self._described[0] != like:
            images, features = [Pyramid(open_image(each)) for each in self.images], self.learned.features
            a, b = yield from describe_steps(images[0], images[1], pose, features, self.recipe)
            looks = yield from Looks.steps(images, (a.grid, b.grid), features, self.recipe)
            self._described = like, Sight(a, b, looks)
        yield
        return Likeness.of(self._described[1], self.learned.weights, given, self._placed, self.recipe)

    def _landmarks(self) -> Generator[None, None, Anchors]:
        if (placer := self.learned.placer) is None:
            return NO_ANCHORS
        placed = []
        try:
            for image in self.images:
                placed.append((yield from placer.analyse_steps(image)).solve())
        except ImageError:  # an image too long to search can still be compared
            return NO_ANCHORS
        both = np.isfinite(placed[0].points + placed[1].points).all(axis=1)
        a, b = (as_positions(each.points[both]) for each in placed)
        error_a, error_b = (np.maximum(each.expected_error[both], _LINK_ERROR) for each in placed)
        return Anchors(a, b, error_a, error_b, np.sqrt(placed[0].confidence * placed[1].confidence)[both])


@dataclass(eq=False)
class Correspondence:
    """How B corresponds to A, under the links that its registration was given."""

    views: PairViews
    registration: Registration
    _likeness: Likeness | None = None

    def guided_by(self, links: GivenLinks) -> Generator[None, None, "Correspondence"]:
        registration = yield from yielding(None, self.registration.guided_by(links))
        return self if registration is self.registration else Correspondence(self.views, registration)

    def taught(self, learned: Learned) -> "Correspondence":
        """With another model. The registration owes nothing to one, and so is kept."""
        if learned == self.views.learned:
            return self
        return Correspondence(PairViews(self.views.images, learned, self.views.recipe), self.registration)

    def prepare_steps(self) -> Generator[None, None, None]:
        """Read now what the first point will surely need."""
        if not self.registration.aligned:
            yield from self._likeness_steps()

    def transfer_steps(self, points_a: ArrayLike) -> Generator[None, None, Transfer]:
        points, registration = checked_points(points_a, "points_a"), self.registration
        found, confidence = registration.transfer(points)
        is_doubted = confidence < self.views.recipe.trusted
        if registration.aligned:
            is_doubted &= confidence > 0  # else B does not show the point
        else:  # only the user's links can vouch for a point
            is_doubted |= len(registration.links.a) == 0
            confidence[is_doubted] = 0
            is_doubted &= registration.shows_in_a(points)
        for rows in blocks(np.flatnonzero(is_doubted), 64):
            positions, sure = yield from self._alike(points[rows])
            better = sure > confidence[rows]
            found[rows[better]], confidence[rows[better]] = positions[better], sure[better]
        return Transfer(found, confidence)

    def tie_steps(self) -> Generator[None, None, Ties]:
        """Well-spread points of A, with their partners in B."""
        if self.registration.aligned:
            return self.registration.ties
        likeness = yield from self._likeness_steps()
        cells = as_points(mutual_cells(*likeness.sight[:2], likeness.recipe.most_anchors)[0])
        cells = cells[self.registration.shows_in_a(cells)]
        if not len(cells):
            return Ties(cells, cells, np.zeros(0))
        ties, gap = Ties(cells, *(yield from self._alike(cells))), 1.5 * abs(likeness.sight.a.grid.step)
        return ties.only(spread_out(cells, ties.confidence**2, cells[:0], likeness.recipe.proposed, gap))

    def _likeness_steps(self) -> Generator[None, None, Likeness]:
        self._likeness = self._likeness or (yield from self.views.likeness_steps(self.registration.links))
        return self._likeness

    def _alike(self, points: Floats) -> Generator[None, None, tuple[Floats, Floats]]:
        positions, cues = (yield from self._likeness_steps()).locate(as_positions(points))
        recipe = self.views.recipe
        weights = recipe.backbone_weights if self.views.learned.features.backbone else recipe.built_in_weights
        yield
        return as_points(positions), chance(cues, np.array(weights))


def correspondence_steps(
    image_a: ImageLike, image_b: ImageLike, links: GivenLinks, learned: Learned
) -> Generator[None, None, Correspondence]:
    registration = yield from yielding(None, register_steps(image_a, image_b, links))
    return Correspondence(PairViews((image_a, image_b), learned), registration)


def _pose(anchors: Anchors) -> Similarity | None:
    """From A to B, if the anchors tell it."""
    if len(anchors.a) < 2 or min(anchors.a.std(), anchors.b.std()) < 1:
        return None
    pose = fit_similarity(anchors.a, anchors.b, anchors.error_b**-2, mirror="if far better")
    return pose if abs(pose.turn) > 1e-3 else None
