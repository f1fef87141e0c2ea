"""A series of sections or staining rounds, brought into the frame of one of them."""

import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from homolog.atomic import identity
from homolog.checks import checked_points
from homolog.errors import InputError
from homolog.geometry.warp import Warp
from homolog.geometry.warp_matrix import Kind
from homolog.images.channels import ChannelChoice
from homolog.images.loading import ImageLike, ImagePath
from homolog.learning.progress import finish
from homolog.limits import MAX_SERIES
from homolog.tasks.registration.aligned import AlignedImage, Transfer
from homolog.tasks.registration.registration import (
    UNLIKE,
    checked_channel,
    checked_kind,
)
from homolog.tasks.registration.routes import Hop, Route, find_routes
from homolog.tasks.registration.series_search import PairFound, PairTried, SeriesSearch
from homolog.tasks.registration.ties import Ties

UNMATCHED = "It looks too little like the reference, or like any neighbour that reaches it."


@dataclass(frozen=True, eq=False, repr=False)
class SeriesRegistration(AlignedImage):
    """How one image of a series lies on the reference. It is used like the result of `register`.

    Attributes
    ----------
    aligned : False if the image reached the reference by no route. Then `reason` says why, there are no tie
        points, and `apply` leaves points where they are.
    points_a, points_b, confidence : tie points in this image and in the reference. The reference has none.
    matrix : (3, 3), taking (x, y, 1) of this image to the reference. Of a smooth warp it is the global part.
    through : the places in the series of the images that it went through; empty for a direct pair.
    residual : the tie points' median error, in the reference's pixels; None if it is not aligned.
    """

    _images: Sequence[ImageLike]
    _pairs: Mapping[Hop, PairFound]
    route: Route | None
    kind: Kind = "smooth"
    reason: str = ""

    def __repr__(self) -> str:
        return f"SeriesRegistration(aligned={self.aligned}, through={self.through}, mirrored={self.mirrored})"

    @property
    def aligned(self) -> bool:
        return self.route is not None

    @property
    def warp(self) -> Warp:
        return (self.route or Route(0)).forward

    @property
    def through(self) -> tuple[int, ...]:
        return tuple(hop.moving for hop in self._hops[1:])

    @property
    def residual(self) -> float | None:
        return self.route.residual if self.route else None

    @cached_property
    def ties(self) -> Ties:
        if not (self.route and self.route.hop and self.route.rest):
            return Ties(np.empty((0, 2)), np.empty((0, 2)), np.empty(0))
        hop, rest = self.route.hop, self.route.rest
        first = self._pairs[hop].ties
        if self._pairs[hop].hop is not hop:
            first = Ties(first.points_b, first.points_a, first.confidence)
        sure = np.prod([each.confidence or 1.0 for each in rest.hops])
        return Ties(first.points_a, rest.forward(first.points_b), first.confidence * sure)

    def transfer(self, points_a: ArrayLike) -> Transfer:
        """Each point is sought again in every image on the way, which is read again for that."""
        points = np.array(checked_points(points_a, "points_a"))
        confidence = np.full(len(points), float(self.aligned))
        for hop in self._hops:
            found = self._pairs[hop]
            pair = found.shelved.reopened(self._images[found.hop.moving], self._images[found.hop.fixed])
            if found.hop is hop:
                points, sure = pair.transfer(points)
            else:  # it was aligned the other way, and points are sought only that way
                points = hop.forward(points)
                sure = pair.transfer(points).confidence
            confidence *= sure
        return Transfer(points, confidence)

    @property
    def _hops(self) -> tuple[Hop, ...]:
        return self.route.hops if self.route else ()


def series_steps(
    images: Iterable[ImageLike],
    reference: int | ImagePath = 0,
    channel: ChannelChoice | None = None,
    kind: Kind = "smooth",
    jobs: int | None = None,
) -> Generator[float, None, list[SeriesRegistration]]:
    """`register_series`, yielding the fraction done."""
    listed = _checked_images(images)
    if jobs is not None and not (isinstance(jobs, int) and jobs > 0):
        raise InputError(f"jobs must be a whole number from 1, not {jobs!r}.")
    place = _place_of(reference, listed)
    search = SeriesSearch(listed, place, checked_channel(channel), checked_kind(kind), jobs=jobs)
    pairs: dict[Hop, PairFound] = {}
    for step in search.steps():
        if not isinstance(step, PairTried):
            yield 0.95 * step
        elif step.found:
            pairs[step.found.hop] = step.found
    routes = find_routes(place, pairs)
    pairs |= {hop.reversed: found for hop, found in pairs.items()}
    for route in routes.values():
        _ = route.forward, route.residual, route.hops  # the shortest first, so that none recurses far
        yield 0.97
    return [
        SeriesRegistration(listed, pairs, routes.get(at), kind, "" if at in routes else why_not(search, at))
        for at in range(len(listed))
    ]


def register_series(
    images: Iterable[ImageLike],
    reference: int | ImagePath = 0,
    channel: ChannelChoice | None = None,
    *,
    kind: Kind = "smooth",
    jobs: int | None = None,
) -> list[SeriesRegistration]:
    """Align every image to the reference. One that does not match it goes through its neighbours.

    Parameters
    ----------
    images : paths or arrays, in the order of the series.
    reference : its place among `images`, from 0, or its path or file name.
    channel : the name or the number, from 0, of the channel to align by. None finds what the images share.
    kind : "similarity", "affine", "homography" or "smooth".
    jobs : how many pairs to align at once; by default one for each core.

    Returns
    -------
    A result for each of `images`, in their order, which takes that image's points to the reference.
    """
    return finish(series_steps(images, reference, channel, kind, jobs))


def place_named(name: ImagePath, images: Sequence[object]) -> int | None:
    """Of the image with this path, or with this name alone."""
    paths = {at: image for at, image in enumerate(images) if isinstance(image, str | os.PathLike)}
    wanted = identity(name)
    if same := [at for at, path in paths.items() if identity(path) == wanted]:
        return same[0]
    named = [at for at, path in paths.items() if os.path.basename(path) == os.fspath(name)]
    if named[1:]:
        raise InputError(f"{len(named):,} images of the series are called {name}. Give the path of one.")
    return next(iter(named), None)


def why_not(search: SeriesSearch, image: int) -> str:
    reason = search.reasons.get(image, UNLIKE)
    return UNMATCHED if reason == UNLIKE else reason


def _checked_images(images: object) -> list[ImageLike]:
    if isinstance(images, str | bytes | os.PathLike) or not isinstance(images, Iterable):
        raise InputError("images must be a list of paths or arrays, in the order of the series.")
    listed = list(images)
    if not 0 < len(listed) <= MAX_SERIES:
        raise InputError(f"A series has from 1 to {MAX_SERIES:,} images, not {len(listed):,}.")
    return listed


def _place_of(reference: object, images: Sequence[ImageLike]) -> int:
    if isinstance(reference, str | os.PathLike):
        if (place := place_named(reference, images)) is not None:
            return place
        raise InputError(
            f"The reference, {reference}, is not one of the images. Add it to them, in its place."
        )
    if isinstance(reference, int | np.integer) and -len(images) <= reference < len(images):
        return int(reference) % len(images)
    raise InputError(f"reference must be a path or a number from 0 to {len(images) - 1}, not {reference!r}.")
