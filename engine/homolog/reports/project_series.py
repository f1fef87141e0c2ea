"""A project's series. Its warps come from its pairs' links, so mending a pair moves what depends on it."""

from collections.abc import Generator, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from homolog.errors import InputError
from homolog.geometry.warp_matrix import Kind
from homolog.project import ImageSeries, InstanceKey, Pair, Project, edits, ties
from homolog.reports.overlay import Overlaid
from homolog.reports.series import AlignedSeries
from homolog.tasks.registration.alignment import Links
from homolog.tasks.registration.routes import Hop, Route, find_routes
from homolog.tasks.registration.series_search import FEWEST_LINKS, Ends, PairTried, SeriesSearch
from homolog.tasks.registration.tie_search import given_links, suggested_ends


def without_found(project: Project) -> Project:
    """Without the pairs' suggested tie points, and without the pairs that had nothing else."""
    suggested = [pair for pair in project.pairs if ties.suggested_ties(project, (pair.a, pair.b))]
    for pair in suggested:
        project = ties.suggest_ties(project, (pair.a, pair.b), ())
    bare = {pair for pair in suggested if not project.links(pair)}
    return replace(project, pairs=tuple(pair for pair in project.pairs if pair not in bare))


def search_of(project: Project, series: ImageSeries) -> SeriesSearch:
    """One that builds on the user's links."""
    linked: dict[Ends, Links] = {}
    for ends, pair in _pairs_in(project, series):
        if project.links(pair):
            linked[ends] = given_links(project, pair.moving_and_fixed)
    images = [key.image for key in series.order]
    return SeriesSearch(images, series.order.index(series.reference), series.channel, linked=linked)


def with_found(project: Project, series: ImageSeries, tried: PairTried) -> Project:
    """With the pair, and its tie points as suggestions."""
    moving, fixed = (series.order[at] for at in tried.ends)
    if tried.found is None or not {moving, fixed} <= project.instances.keys():
        return project
    project = edits.add_pairs(project, [(moving, fixed)])
    at, pair = next(
        (at, pair) for at, pair in enumerate(project.pairs) if {pair.a, pair.b} == {moving, fixed}
    )
    project = edits.set_moving(project, at, "a" if pair.a == moving else "b")
    return ties.suggest_ties(project, (moving, fixed), suggested_ends(tried.found.ties))


@dataclass
class SeriesFitter:
    """Fits again only the pairs whose links have changed, and composes again only the routes through them."""

    _hops: dict[Hashable, Hop] = field(default_factory=dict)
    _routes: tuple[Route, ...] = ()

    def steps(
        self,
        project: Project,
        series: ImageSeries,
        kind: Kind,
        reasons: Mapping[InstanceKey, str],
        channels: Mapping[InstanceKey, str | None],
    ) -> Generator[None, None, AlignedSeries]:
        """`reasons` and `channels` are what the last search said of each image."""
        hops: dict[Hashable, Hop] = {}
        for ends, pair in _pairs_in(project, series):
            moving, fixed = (project.instances[key] for key in pair.moving_and_fixed)
            try:
                linked = Overlaid.through(moving, fixed, kind)
            except InputError:
                continue
            if len(linked.names) >= FEWEST_LINKS:
                found = (moving.suggestions[name] for name in linked.names if name not in moving.labels)
                sure = tuple(point.confidence for point in found if point.confidence is not None)
                channel = channels.get(moving.key) if sure else None
                key = ends, kind, sure, channel, linked.points_moving.tobytes(), linked.points_fixed.tobytes()
                hops[key] = self._hops.get(key) or _hop(ends, linked, sure, channel)
            yield
        reference = series.order.index(series.reference)
        routes = find_routes(reference, hops.values(), self._routes)
        self._hops, self._routes = hops, tuple(routes.values())
        for route in routes.values():
            _ = route.lookup, route.residual, route.hops  # the shortest first, so that none recurses far
            yield
        why = {at: reasons[key] for at, key in enumerate(series.order) if key in reasons}
        images = [key.image for key in series.order]
        fitted = AlignedSeries(images, reference, routes, kind, why, project.scales)
        _ = fitted.standings, fitted.scale  # they read the files' headers
        return fitted


def _pairs_in(project: Project, series: ImageSeries) -> Iterator[tuple[Ends, Pair]]:
    places = {key: at for at, key in enumerate(series.order)}
    for pair in project.pairs:
        moving, fixed = pair.moving_and_fixed
        yield (places[moving], places[fixed]), pair


def _hop(ends: Ends, linked: Overlaid, sure: tuple[float, ...], channel: str | None) -> Hop:
    steps = linked.residuals
    residual = None if steps is None else float(np.median(np.hypot(*steps.T)))
    confidence = float(np.mean(sure)) if sure else None
    return Hop(*ends, linked.forward, linked.lookup, len(linked.names), residual, confidence, channel)
