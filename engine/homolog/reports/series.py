"""An aligned series: how well each image fits, and the files that it is exported as."""

import os
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from homolog.atomic import current_guard
from homolog.errors import ImageError, SaveError
from homolog.geometry.warp import Warp, Window
from homolog.geometry.warp_matrix import Kind
from homolog.images.calibration import image_scale
from homolog.images.channels import Channels
from homolog.images.loading import image_size
from homolog.images.pyramid_writing import Render, TiledLayout
from homolog.images.source import open_values
from homolog.images.warping import warped_values
from homolog.images.writing import write_layers
from homolog.learning.progress import between
from homolog.project import InstanceKey, Scale, file_of, image_title
from homolog.project.recordings import titles_of
from homolog.reports import aligned
from homolog.reports.carried import Drawings
from homolog.reports.overlay import Overlaid, folds_of
from homolog.tasks.registration.confidence import TOLERANCE
from homolog.tasks.registration.routes import Route

Quality: TypeAlias = Literal["not aligned", "check", "good", "reference"]
Notes: TypeAlias = Generator[float, None, list[str]]
"""Yields the fraction done, and returns what the user should know."""

STACK = "series.ome.tif"
_WORST_FIRST = ("not aligned", "check", "good", "reference")
_SURE = 0.8
_GRID = 24  # steps along the reference, in a transform's file


class Standing(NamedTuple):
    place: int  # in the series, from 0
    quality: Quality
    residual: float | None  # in the series' unit
    remark: str  # why it is not good


@dataclass(frozen=True, eq=False)
class AlignedSeries:
    images: Sequence[str]
    reference: int
    routes: Mapping[int, Route]  # of those that are aligned
    kind: Kind = "smooth"
    reasons: Mapping[int, str] = field(default_factory=dict)  # why the others are not
    scales: aligned.Scales = field(default_factory=dict)

    @cached_property
    def scale(self) -> Scale:
        """Of the reference's pixels. If it has none, the first image that has one tells it."""
        for place, route in self.routes.items():
            if scale := self.scales.get(file_of(self.images[place])) or image_scale(self.images[place]):
                return Scale(scale.per_pixel / route.forward.scale, scale.unit or "units")
        return Scale(1.0, "px")

    @cached_property
    def standings(self) -> list[Standing]:
        """The worst first."""
        found = map(self._standing, range(len(self.images)))
        return sorted(found, key=lambda each: (_WORST_FIRST.index(each.quality), -(each.residual or 0)))

    def length_text(self, standing: Standing) -> str:
        if standing.residual is None:
            return ""
        digits = int(np.clip(1 - np.floor(np.log10(max(standing.residual, 1e-9))), 0, 5))  # two that count
        return f"{standing.residual:.{digits}f} {self.scale.unit}"

    def route_text(self, place: int) -> str:
        hops = self.routes[place].hops if place in self.routes else ()
        if len(hops) < 2:
            return "direct" if hops else ""
        return f"through {self.title(hops[0].fixed)}" + f" and {len(hops) - 2} more" * (len(hops) > 2)

    def title(self, place: int) -> str:
        """Namesakes are told apart by their folders."""
        image = self.images[place]
        return self._namesakes.get(image) or image_title(image)

    @cached_property
    def _namesakes(self) -> dict[str, str]:
        counts = Counter(map(image_title, self.images))
        return titles_of([image for image in self.images if counts[image_title(image)] > 1])

    def stem(self, place: int) -> str:
        """Its number keeps the files in order, and apart where two images share a name."""
        name = Path(file_of(self.images[place])).stem
        name = name[:-4] if name.lower().endswith(".ome") else name
        return f"{place + 1:0{max(len(str(len(self.images))), 2)}d}-{name}"

    def warps(self, source: int, target: int) -> list[Warp]:
        """Those that take the points of one aligned image to another."""
        ends = (self.routes[source].forward, source), (self.routes[target].lookup, target)
        return [warp for warp, place in ends if place != self.reference]

    def overlaid(self, place: int) -> Overlaid:
        """The image over the reference. Its links are a grid, which gives the whole of a smooth warp."""
        size, lookup = np.array(image_size(self.images[self.reference])), self.routes[place].lookup
        nodes = Window.around(np.zeros(2), size - 1, size.max() / _GRID).nodes().reshape(-1, 2)
        moving, fixed = (InstanceKey(self.images[at]) for at in (place, self.reference))
        return Overlaid(moving, fixed, [], lookup(nodes).round(3), nodes.round(3), self.kind, lookup)

    def _standing(self, place: int) -> Standing:
        if (route := self.routes.get(place)) is None:
            return Standing(place, "not aligned", None, self.reasons.get(place, ""))
        if place == self.reference:
            return Standing(place, "reference", None, "")
        try:
            size, own = (np.array(image_size(self.images[at])) for at in (self.reference, place))
        except ImageError as error:
            return Standing(place, "check", None, str(error))
        remark = ""
        if len(folds_of(route.lookup, own, size)[0]):
            remark = "The warp folds over itself. Look for a wrong link."
        elif route.residual is None:
            remark = "A pair on its way has too few links to tell the residual."
        elif route.residual > TOLERANCE * size.max():
            remark = f"The residual is more than {TOLERANCE:.0%} of the reference's size."
        elif (route.confidence or 1) < _SURE:
            remark = "The tie points of a pair on its way are unsure."
        residual = None if route.residual is None else route.residual * self.scale.per_pixel
        return Standing(place, "check" if remark else "good", residual, remark)


def export_steps(folder: Path, series: AlignedSeries, *, stack: bool = False, fields: bool = False) -> Notes:
    """Each aligned image, or with `stack` one file of them all; their transforms; and the report."""
    from homolog.reports.series_report import report_steps

    make_folder(folder)
    make_folder(folder / "transforms")
    places, notes = sorted(series.routes), []
    if stack:
        yield from between(0, 0.9, _stack_steps(folder / STACK, series))
    for done, place in enumerate(places):
        pair, stem = series.overlaid(place), series.stem(place)
        start, end = (0.9, 0.9) if stack else 0.9 * np.array([done, done + 1]) / len(places)
        if not stack:
            path = folder / f"{stem}.ome.tif"
            if lacks := (yield from between(start, end, aligned.write_warped(path, pair, series.scales))):
                notes.append(f"{path.name}: {lacks}")
        for suffix in (".json", ".tif")[: 1 + fields]:
            yield from between(
                end, end, aligned.write_transform(folder / "transforms" / f"{stem}{suffix}", pair)
            )
    yield from between(0.9, 1, report_steps(folder, series))
    return notes


def carry_steps(folder: Path, series: AlignedSeries, drawings: Drawings, source: int, suffix: str) -> Notes:
    """A file for each of the other aligned images, in that image's own pixels."""
    make_folder(folder)
    places, notes = sorted(series.routes.keys() - {source}), []
    for done, place in enumerate(places):
        path, warps = folder / f"{series.stem(place)}{suffix}", series.warps(source, place)
        steps = drawings.write_steps(path, warps, series.images[place])
        notes.append((yield from between(done / len(places), (done + 1) / len(places), steps)))
    return list(dict.fromkeys(filter(None, notes)))


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        cause = "it is a file" if os.path.isfile(folder) else error.strerror
        raise SaveError(f"Could not make the folder {folder}: {cause}. Choose another.") from error


def _stack_steps(path: Path, series: AlignedSeries) -> Generator[float, None, None]:
    """Channels keep their values, in a type that holds those of every image."""
    current_guard().check(path)
    places, names, types = sorted(series.routes), [], []
    for place in places:
        values = open_values(series.images[place])
        pixel, own = values.source.read(0, np.s_[:1, :1]), Channels(series.images[place]).names
        names += [
            f"{series.stem(place)} {name}" if own[1:] or values.names else series.stem(place) for name in own
        ]
        types.append((pixel.dtype, len(own)))
        yield 0.0
    dtype = np.result_type(*(dtype for dtype, _ in types))

    def layers() -> Iterator[Render]:
        for place, (_, count) in zip(places, types, strict=True):
            source, lookup = open_values(series.images[place]).source, series.routes[place].lookup
            yield partial(
                lambda window, s, w, n: warped_values(s, w, window)[..., :n], s=source, w=lookup, n=count
            )

    layout = TiledLayout(*image_size(series.images[series.reference]), len(names), dtype, False)
    sizes = (aligned.calibration(series.overlaid(place), series.scales) for place in series.routes)
    yield from write_layers(path, layout, layers(), next(filter(None, sizes), None), names)
