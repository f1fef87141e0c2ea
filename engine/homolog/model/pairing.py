"""Matching two images, of which either may come without points."""

from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from homolog.arrays import Floats
from homolog.checks import checked_points
from homolog.images.loading import ImageLike, load_image
from homolog.images.source import open_image
from homolog.limits import MAX_MATCHED_POINTS
from homolog.tasks.matching import Matches
from homolog.tasks.placing import Placement, Placer

if TYPE_CHECKING:
    from homolog.model.model import Model

_Steps = Generator[None, None, Matches]


def match_steps(
    model: "Model",
    image_a: ImageLike,
    points_a: ArrayLike | None,
    image_b: ImageLike,
    points_b: ArrayLike | None,
) -> _Steps:
    """`Model.match`, yielding often."""
    these = None if points_a is None else checked_points(points_a, "points_a", MAX_MATCHED_POINTS)
    those = None if points_b is None else checked_points(points_b, "points_b", MAX_MATCHED_POINTS)
    if these is not None and those is not None:
        return (yield from _by_matcher(model, image_a, these, image_b, those))
    if model.placer is not None:
        return (yield from _by_placing(model, model.placer, image_a, these, image_b, those))
    return (yield from _by_proposing(model, image_a, these, image_b, those))


def _by_matcher(
    model: "Model", image_a: ImageLike, these: Floats, image_b: ImageLike, those: Floats
) -> _Steps:
    if len(these) and len(those):
        found = yield from model.matcher.match_steps(image_a, these, image_b, those)
    else:
        for image in (image_a, image_b):
            load_image(image)  # a bad image is an error however few its points
        found = Matches.empty(len(these), len(those))
    return replace(found, points_a=these, points_b=those)


def _by_placing(
    model: "Model",
    placer: Placer,
    image_a: ImageLike,
    these: Floats | None,
    image_b: ImageLike,
    those: Floats | None,
) -> _Steps:
    """Two placed sides are linked by name. Given points have none, so the matcher links them."""
    a = (yield from _shown(placer, image_a)) if these is None else _nameless(these)
    b = (yield from _shown(placer, image_b)) if those is None else _nameless(those)
    if these is None and those is None:
        partner = np.array([b.names.index(name) if name in b.names else -1 for name in a.names], int)
        # Nothing measures how sure an absence is, so an answer of "none" is left at even odds.
        found = Matches.of_links(
            a.points, b.points, partner, np.where(partner >= 0, 1.0, 0.5), a.mirrored != b.mirrored
        )
    else:
        limit = slice(MAX_MATCHED_POINTS)
        a, b = (
            replace(e, names=e.names[limit], points=e.points[limit], confidence=e.confidence[limit])
            for e in (a, b)
        )
        found = yield from _by_matcher(model, image_a, a.points, image_b, b.points)
    # A link is right only if its ends are.
    trust = a.confidence * np.append(b.confidence, 1)[found.partner]
    return replace(found.doubted(trust), names_a=a.names, names_b=b.names)


def _by_proposing(
    model: "Model", image_a: ImageLike, these: Floats | None, image_b: ImageLike, those: Floats | None
) -> _Steps:
    """Given points are carried to the other side. Without any, the matcher judges tie points."""
    if those is not None:
        back = yield from model.correspondence_steps(image_b, image_a)
        carried, confidence = yield from back.transfer_steps(those)
        shown = np.flatnonzero(confidence > 0)
        return Matches.of_links(carried[shown], those, shown, confidence[shown])
    pair = yield from model.correspondence_steps(image_a, image_b)
    if these is not None:
        carried, confidence = yield from pair.transfer_steps(these)
        is_shown = confidence > 0
        partner = np.where(is_shown, is_shown.cumsum() - 1, -1)
        return Matches.of_links(these, carried[is_shown], partner, np.where(is_shown, confidence, 0.5))
    ties = yield from pair.tie_steps()
    if not any(open_image(image).depth for image in (image_a, image_b)):  # the matcher reads a whole image
        judged = yield from _by_matcher(model, image_a, ties.points_a, image_b, ties.points_b)
        # An alignment has more evidence for a link than the matcher can have against it.
        kept = (judged.partner == np.arange(len(judged.partner))) | pair.registration.aligned
        ties = ties.scored_by(judged).only(np.flatnonzero(kept))
    return Matches.of_links(ties.points_a, ties.points_b, np.arange(len(ties.confidence)), ties.confidence)


def _shown(placer: Placer, image: ImageLike) -> Generator[None, None, Placement]:
    placed = (yield from placer.analyse_steps(image)).solve()
    kept = np.flatnonzero(np.isfinite(placed.points).all(axis=1))
    names = tuple(placed.names[each] for each in kept)
    return Placement(names, placed.points[kept], placed.confidence[kept], pose=placed.pose)


def _nameless(points: Floats) -> Placement:
    return Placement((), points, np.ones(len(points)))
