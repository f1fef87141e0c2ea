"""A pair of images, prepared once so that each point of A is then found in B at once."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from homolog.arrays import Floats
from homolog.checks import checked_points
from homolog.errors import InputError
from homolog.geometry.warp import Warp, thinned
from homolog.images.loading import ImageLike
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.learning.calibration import chance
from homolog.learning.progress import between, finish
from homolog.structured.kernels import Kernel
from homolog.tasks.registration import hypotheses
from homolog.tasks.registration.alignment import Aligner, Alignment, Links
from homolog.tasks.registration.refinement import refine

_GUESSES = 6
_MOST_LINKS = 300
_SURPRISE = 0.02  # a link this far from the warp, as a share of the size, means that the warp was wrong
_ON_LINK = 0.005
_ODDS = np.array([-4.8, 5.3, 4.9, 2.4])  # log odds for each column of the evidence, by logistic regression


class Transfer(NamedTuple):
    """Where points of A lie in B. A point that B does not show lies outside it, with confidence 0."""

    points: Floats  # (n, 2)
    confidence: Floats  # (n,): a rough chance of being within 1% of the size of B


@dataclass(frozen=True, slots=True)
class Registration:
    _aligner: Aligner
    _guesses: list[Floats]
    _alignment: Alignment

    @property
    def warp(self) -> Warp:
        return self._alignment.warp

    def guided_by(self, links: tuple[ArrayLike, ArrayLike] | None) -> Generator[float, None, "Registration"]:
        """The same pair under other links. That is quick, unless a change shows the warp to be wrong."""
        old, new = self._aligner.links, _checked_links(links)
        changed = np.array(list(_rows(old) ^ _rows(new))).reshape(-1, 4)
        if len(changed) == 0:
            return self
        aligner, warp = replace(self._aligner, links=new), self.warp
        misses = np.linalg.norm(warp(changed[:, :2]) - changed[:, 2:], axis=1)
        if misses.max() > _SURPRISE * warp.size * warp.scale or not _rows(old) <= _rows(new):
            alignment = yield from aligner.align(self._guesses)
        else:
            alignment = self._alignment._replace(warp=aligner.fit(warp, self._alignment.levels))
        return Registration(aligner, self._guesses, alignment)

    def transfer(self, points_a: ArrayLike) -> Transfer:
        """Warp each point, then seek its own surroundings nearby."""
        points = checked_points(points_a, "points_a")
        found, scores = self.warp(points), np.zeros(len(points))
        a, b = self._aligner.a, self._aligner.b
        shown = a.contains(points) & b.contains(found)
        for index in np.flatnonzero(shown):
            found[index], scores[index] = refine(a, b, self.warp, self._alignment.polarity, points[index])
        confidence = chance(self._evidence(points, scores), _ODDS)
        links = self._aligner.links
        if len(links.a) and len(points):
            # On a link, the link is the answer.
            closeness = Kernel("gaussian", _ON_LINK * self.warp.size)(points, links.a)
            nearest, weight = closeness.argmax(axis=1), closeness.max(axis=1)
            beside = links.b[nearest] + (points - links.a[nearest]) @ self.warp.matrix[:, :2].T
            found += weight[:, None] * (beside - found)
            confidence += weight * (1 - confidence)
        return Transfer(found, confidence * shown)

    def _evidence(self, points: Floats, scores: Floats) -> Floats:
        """For each point: 1, its correlation, the share of steady patches nearby, a link's nearness."""
        warp, candidates, links = self.warp, self._alignment.levels[-1], self._aligner.links
        support, nearness = np.zeros(len(points)), np.zeros(len(points))
        if len(candidates.scores):
            # Unrelated patches are found anywhere in reach; true ones where the coarser level expected them.
            agreement = (candidates.scores > 0) / (1 + (candidates.moves / 3) ** 4)
            weights = Kernel("gaussian", 0.15 * warp.size)(points, candidates.points_a)
            support = weights @ agreement / (weights.sum(axis=1) + 0.5)
        if len(links.a):
            nearness = Kernel("laplacian", 0.05 * warp.size)(points, links.a).max(axis=1)
        return np.c_[np.ones(len(points)), scores, support, nearness]


def register_steps(
    image_a: ImageLike, image_b: ImageLike, links: tuple[ArrayLike, ArrayLike] | None = None
) -> Generator[float, None, Registration]:
    """Prepare a pair, yielding the fraction done. `links` holds points of A and their known partners in B."""
    known = _checked_links(links)
    a = Pyramid(open_image(image_a), gaussian=True)
    yield 0.02
    b = Pyramid(open_image(image_b), gaussian=True)
    yield 0.05
    guesses = [hypotheses.same_framing(a, b)]
    guesses += yield from between(0.05, 0.2, hypotheses.by_features(a, b))
    guesses += yield from between(0.2, 0.4, hypotheses.by_correlation(a, b, _GUESSES))
    aligner = Aligner(a, b, known)
    return Registration(aligner, guesses, (yield from between(0.4, 1.0, aligner.align(guesses))))


def transfer(
    image_a: ImageLike,
    points_a: ArrayLike,
    image_b: ImageLike,
    *,
    links: tuple[ArrayLike, ArrayLike] | None = None,
) -> Transfer:
    """Find the (n, 2) points of A in B, whatever its size, turn and stain.

    `links` is a pair of (k, 2) arrays: points of A and their known partners in B. They guide the search,
    and three that are not in a row can tell it that B is mirrored.
    """
    points = checked_points(points_a, "points_a")
    return finish(register_steps(image_a, image_b, links)).transfer(points)


def _rows(links: Links) -> set[tuple[Any, ...]]:
    return {tuple(row) for row in np.hstack(links).tolist()}


def _checked_links(links: tuple[ArrayLike, ArrayLike] | None) -> Links:
    if links is None:
        return Links(np.empty((0, 2)), np.empty((0, 2)))
    sides = links if isinstance(links, Sequence | np.ndarray) else ()
    sides = [checked_points(side, f"links[{index}]") for index, side in enumerate(sides[:3])]
    if len(sides) != 2 or len(sides[0]) != len(sides[1]):
        raise InputError("links must be two arrays, equally long: points of A, and their partners in B.")
    return Links(*(thinned(side, _MOST_LINKS) for side in sides))
