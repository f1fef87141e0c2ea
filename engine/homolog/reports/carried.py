"""Annotations and points, carried from one image to another through warps."""

import os
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from homolog.arrays import Floats
from homolog.errors import FormatError, SaveError
from homolog.formats import geojson, write_labels
from homolog.formats.common.naming import unused
from homolog.formats.geojson import Feature
from homolog.formats.points import read_marked
from homolog.formats.writing import format_key
from homolog.geometry.curves import subdivided
from homolog.geometry.warp import Warp
from homolog.images.loading import ImagePath, image_size
from homolog.project import Annotation, Curve, Instance, InstanceKey, Keypoint, Project, image_key

_PIECES = 200  # of an edge as long as the warp's size; the finest bend spans fourteen
_SHORTEST = 2.0  # pixels


def carry(points: Floats, warps: Sequence[Warp], joined: bool = False) -> Floats:
    """(n, 2) points through each of the warps in turn. If edges join them, long ones are cut, to bend."""
    bent = [warp for warp in warps if len(warp.anchors)]
    if joined and bent:
        sizes = (warp.size / np.prod([each.scale for each in warps[:at]]) for at, warp in enumerate(warps))
        longest = max(
            min(size for size, warp in zip(sizes, warps, strict=True) if warp in bent) / _PIECES, _SHORTEST
        )
        points = subdivided(points, longest)
    is_closed = joined and (points[0] == points[-1]).all()
    for warp in warps:
        points = warp(points)
    return np.r_[points[:-1], points[:1]] if is_closed else points


@dataclass(frozen=True)
class Drawings:
    """What was drawn on one image: GeoJSON's features, or the points and curves of a label file."""

    source: str  # what to call them in a message
    features: Sequence[Feature] = ()
    marked: Project | None = None

    @classmethod
    def read(cls, path: ImagePath, image: ImagePath) -> "Drawings":
        if geojson.is_geojson(path):
            found = cls(os.fspath(path), geojson.read_features(path))
        else:
            found = cls(os.fspath(path), marked=read_marked(path, image))
        if not (found.features or found.annotations()):
            raise FormatError(f"{path} has no annotations or points. Draw some, and export it again.")
        return found

    @classmethod
    def of(cls, instance: Instance) -> "Drawings":
        return cls(instance.key.title, [geojson.feature_of(*each) for each in instance.annotations.items()])

    def annotations(self, taken: Sequence[str] = ()) -> dict[str, Annotation]:
        """Under names that are not `taken`."""
        found = [
            (geojson.title_of(f) or each.kind, each)
            for f in self.features
            for each in geojson.annotations_of(f)
        ]
        for instance in self.marked.instances.values() if self.marked else ():
            prefix = f"{instance.key.name} " if instance.key.name else ""
            points, curves = _marks(instance)
            found += [(prefix + n, Annotation("points", (((p[:2],),),))) for n, p in points.items()]
            found += [(prefix + n, Annotation("lines", ((c.points,),))) for n, c in curves.items()]
        named, used, counts = {}, set(taken), dict[str, int]()
        for name, annotation in found:
            counts[name] = counts.get(name, 0) + 1  # thousands of cells may share one
            name = unused(name if counts[name] == 1 else f"{name} ({counts[name]})", used)
            used.add(name)
            named[name] = annotation
        return named

    def misfit(self, image: ImagePath) -> str | None:
        """A warning, if they do not seem to have been drawn on this image."""
        starts = np.reshape([each.parts[0][0][0] for each in self.annotations().values()], (-1, 2))
        width, height = image_size(image)
        outside = int(((starts < -2) | (starts > (width + 1, height + 1))).any(axis=1).sum())
        if 2 * outside <= len(starts):
            return None
        return (
            f"{self.source}: {outside:,} of {len(starts):,} lie outside {os.path.basename(image)}, which is "
            f"{width} × {height} pixels. Were they drawn on another image, or on a larger copy?"
        )

    def sought(self, seek: Callable[[Floats], Floats], back: Warp) -> "Drawings":
        """With a label file's points nudged, so that the warp takes them where `seek` finds them.

        `back` undoes that warp. Points that curves may end at stay with the curves.
        """
        if self.marked is None or self.marked.curves:
            return self
        instances = {}
        for key, instance in self.marked.instances.items():
            points = _marks(instance)[0]
            places = back(seek(np.reshape([each[:2] for each in points.values()], (-1, 2)))).tolist()
            labels = {n: p._replace(x=x, y=y) for (n, p), (x, y) in zip(points.items(), places, strict=True)}
            instances[key] = Instance(key, labels)
        return replace(self, marked=replace(self.marked, instances=instances))

    def check_output(self, path: ImagePath) -> None:
        if self._is_geojson(path):
            return
        format_key(path, None)
        if self.marked is None and any(each.kind != "points" for each in self.annotations().values()):
            raise SaveError(f"{path} cannot hold the regions of {self.source}. End its name with .geojson.")

    def write_steps(
        self, path: ImagePath, warps: Sequence[Warp], image: ImagePath
    ) -> Generator[float, None, str | None]:
        """Write them as they lie on `image`, where the warps take them. Returns what the file lacks."""
        self.check_output(path)
        if not self._is_geojson(path):
            yield 0.0
            return (
                " ".join(write_labels(self._carried_marks(warps, image_key(image)), path, predictions=True))
                or None
            )
        features = self.features or [geojson.feature_of(*each) for each in self.annotations().items()]
        carried = []
        for done, feature in enumerate(features):
            yield done / len(features)
            carried.append(geojson.moved(feature, lambda points, joined: carry(points, warps, joined)))
        geojson.write_features(path, carried)
        return None

    def _is_geojson(self, path: ImagePath) -> bool:
        """A plain .json is COCO's, unless that is how GeoJSON came."""
        return os.fspath(path).lower().endswith(".geojson" if self.marked else geojson.SUFFIXES)

    def _carried_marks(self, warps: Sequence[Warp], image: str) -> Project:
        """Nobody has checked them where they land, so they are suggestions."""
        project = self.marked or _points_project(self.annotations())
        instances = {}
        for instance in project.instances.values():
            key, (points, curves) = InstanceKey(image, instance.key.name), _marks(instance)
            places = (
                carry(np.reshape([each[:2] for each in points.values()], (-1, 2)), warps).round(3).tolist()
            )
            suggestions = {
                n: Keypoint(x, y, p.visible) for (n, p), (x, y) in zip(points.items(), places, strict=True)
            }
            lines = {
                name: carry(np.array(curve.points), warps, True).round(3) for name, curve in curves.items()
            }
            suggested = {name: Curve(tuple(map(tuple, line.tolist()))) for name, line in lines.items()}
            instances[key] = Instance(key, suggestions=suggestions, suggested_curves=suggested)
        return replace(
            Project(instances), names=project.names, skeleton=project.skeleton, curves=project.curves
        )


def _marks(instance: Instance) -> tuple[Mapping[str, Keypoint], Mapping[str, Curve]]:
    return {**instance.suggestions, **instance.labels}, {**instance.suggested_curves, **instance.curves}


def _points_project(annotations: Mapping[str, Annotation]) -> Project:
    points: dict[str, Keypoint] = {}
    for name, annotation in annotations.items():
        places = [point for part in annotation.parts for point in part[0]]
        for number, place in enumerate(places, 1):
            points[unused(f"{name} {number}" if places[1:] else name, points)] = Keypoint(*place)
    return Project({InstanceKey(""): Instance(InstanceKey(""), points)}, names=tuple(points))
