"""How each image of a series reaches the reference: directly, or through pairs whose warps are composed."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homolog.geometry.warp import Warp

_SAME = Warp(np.eye(3), np.zeros(2), 1.0)


@dataclass(frozen=True, eq=False)
class Hop:
    """An aligned pair. Images go by their place in the series."""

    moving: int
    fixed: int
    forward: Warp  # from the moving image to the fixed one
    lookup: Warp  # and back
    links: int
    residual: float | None  # the links' median, in the fixed image's pixels; None if they are too few to tell
    confidence: float | None = None  # the mean of the tie points that nobody has checked
    channel: str | None = None  # of the moving image, that they were found in

    @cached_property
    def reversed(self) -> "Hop":
        residual = self.residual and self.residual * self.lookup.scale
        return Hop(self.fixed, self.moving, self.lookup, self.forward, self.links, residual, self.confidence)


@dataclass(frozen=True, eq=False)
class Route:
    """An image's first hop, and the route on from there. The reference has neither."""

    image: int
    hop: Hop | None = None
    rest: "Route | None" = None

    @cached_property
    def forward(self) -> Warp:
        """From the image to the reference."""
        if self.hop is None or self.rest is None:
            return _SAME
        return self.hop.forward.then(self.rest.forward) if self.rest.hop else self.hop.forward

    @cached_property
    def lookup(self) -> Warp:
        """From the reference to the image."""
        if self.hop is None or self.rest is None:
            return _SAME
        return self.rest.lookup.then(self.hop.lookup) if self.rest.hop else self.hop.lookup

    @cached_property
    def hops(self) -> tuple[Hop, ...]:
        return (self.hop, *self.rest.hops) if self.hop and self.rest else ()

    @cached_property
    def residual(self) -> float | None:
        """In the reference's pixels. The errors of the hops are taken to be independent."""
        if self.hop is None or self.rest is None:
            return 0.0
        if self.hop.residual is None or self.rest.residual is None:
            return None
        return math.hypot(self.hop.residual * self.rest.forward.scale, self.rest.residual)

    @property
    def confidence(self) -> float | None:
        """Of its weakest hop."""
        return min((hop.confidence for hop in self.hops if hop.confidence is not None), default=None)


def find_routes(reference: int, hops: Iterable[Hop], known: Iterable[Route] = ()) -> dict[int, Route]:
    """The route of fewest hops for each image that has one, the shortest first.

    A `known` route that is still the same is used again, with the warps that it has composed.
    """
    into: dict[int, list[Hop]] = defaultdict(list)
    for hop in hops:
        into[hop.fixed].append(hop)
        into[hop.moving].append(hop.reversed)
    old = {(route.image, route.hop, route.rest): route for route in known}
    routes = {reference: old.get((reference, None, None)) or Route(reference)}
    reached = [reference]
    while reached:
        offered = [hop for image in reached for hop in into[image]]
        reached = []
        for hop in sorted(offered, key=lambda hop: (abs(hop.moving - hop.fixed), hop.fixed)):
            if hop.moving not in routes:
                way = hop.moving, hop, routes[hop.fixed]
                routes[hop.moving] = old.get(way) or Route(*way)
                reached.append(hop.moving)
    return routes
