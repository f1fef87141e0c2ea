"""Regions and points as QuPath writes them in GeoJSON.

There (0, 0) is the corner of the first pixel, half a pixel from Homolog's. Whatever is not a position is kept
as it is: classes, names, colours and measurements.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, TypeAlias

import numpy as np

from homolog.arrays import Floats
from homolog.atomic import atomic_write
from homolog.formats.text.numbers import LARGEST
from homolog.formats.text.source import Source
from homolog.project import Annotation

Feature: TypeAlias = dict[str, Any]
Moving: TypeAlias = Callable[[Floats, bool], Floats]
"""Takes (n, 2) positions in Homolog's pixels, and whether they are joined by edges."""

SUFFIXES = (".geojson", ".json")
_KINDS: dict[Literal["points", "lines", "areas"], tuple[str, str]] = {
    "points": ("Point", "MultiPoint"),
    "lines": ("LineString", "MultiLineString"),
    "areas": ("Polygon", "MultiPolygon"),
}
# How many lists lie around a list of positions, and how many positions that needs.
_SHAPES = {"MultiPoint": (0, 0), "LineString": (0, 2), "MultiLineString": (1, 2), "Polygon": (1, 3)}
_SHAPES |= {"MultiPolygon": (2, 3)}
_OUTDATED = ("bbox", "isEllipse")  # by any warp; QuPath would draw an ellipse again from its bounds
_GEOMETRIES = ("geometry", "nucleusGeometry")


def is_geojson(path: str | os.PathLike[str]) -> bool:
    name = os.fspath(path).lower()
    return name.endswith(".geojson") or (name.endswith(".json") and '"coordinates"' in Source(path).text)


def read_features(path: str | os.PathLike[str]) -> list[Feature]:
    """The features of a collection, of a list, or a lone one. All are checked."""
    source = Source(path)
    if source.kind != "json":
        raise source.error("is not GeoJSON. In QuPath, choose File > Export objects as GeoJSON.")
    del source.document, source.kind  # that has checked the syntax, but has its keys in lower case
    content = json.JSONDecoder(strict=False).raw_decode(source.text, _start(source.text))[0]
    if isinstance(content, dict):
        content = content.get("features") if content.get("type") == "FeatureCollection" else [content]
    if not isinstance(content, list):
        raise source.error("is a collection without a list of “features”. Export it again.")
    features = []
    for number, each in enumerate(content, 1):
        is_bare = isinstance(each, dict) and not each.keys().isdisjoint(("coordinates", "geometries"))
        features.append({"type": "Feature", "geometry": each, "properties": {}} if is_bare else each)
        try:
            moved(features[-1], lambda points, _: points)
        except (ValueError, RecursionError) as error:
            name = f" (“{title[:60]}”)" if (title := title_of(each) or _id_of(each)) else ""
            raise source.error(f"{error}. Correct it, or delete it.", f"feature {number}{name}") from error
    return features


def write_features(path: str | os.PathLike[str], features: Iterable[Feature]) -> None:
    with atomic_write(path) as file:
        file.write(b'{"type": "FeatureCollection", "features": [')
        for number, feature in enumerate(features):
            file.write(b",\n"[number == 0 :] + json.dumps(feature).encode())
        file.write(b"\n]}\n")


def moved(feature: Any, move: Moving) -> Feature:
    """A copy with other positions: also those of a cell's nucleus, and of the objects within it."""
    if not isinstance(feature, dict) or "geometry" not in feature:
        raise ValueError("it has no “geometry”")
    copy = {key: value for key, value in feature.items() if key not in _OUTDATED}
    for key in _GEOMETRIES:
        if feature.get(key) is not None:
            copy[key] = _moved_geometry(feature[key], move)
    properties = feature.get("properties")
    if not isinstance(properties, dict | None):
        raise ValueError("its “properties” are not an object")
    if properties and isinstance(children := properties.get("childObjects"), list):
        copy["properties"] = properties | {"childObjects": [moved(child, move) for child in children]}
    return copy


def title_of(feature: Any) -> str:
    """Its name, or else its class."""
    properties = feature.get("properties") if isinstance(feature, dict) else None
    if not isinstance(properties, dict):
        return ""
    kind = properties.get("classification")
    return str(properties.get("name") or (kind.get("name") if isinstance(kind, dict) else kind) or "")


def colour_of(feature: Feature) -> tuple[int, int, int] | None:
    properties = feature.get("properties") or {}
    for holder in (properties, properties.get("classification")):
        colour = holder.get("color", holder.get("colorRGB")) if isinstance(holder, dict) else None
        if isinstance(colour, int):
            return colour >> 16 & 255, colour >> 8 & 255, colour & 255
        if isinstance(colour, list) and len(colour) > 2 and all(isinstance(each, int) for each in colour):
            return colour[0] & 255, colour[1] & 255, colour[2] & 255
    return None


def annotations_of(feature: Feature) -> Iterator[Annotation]:
    """One for each geometry that has positions. Its properties are the rest of the feature."""
    geometry = feature["geometry"] or {}
    for member in geometry.get("geometries", ()) if geometry.get("type") == "GeometryCollection" else ():
        yield from annotations_of(feature | {"geometry": member})
    for kind, names in _KINDS.items():
        if geometry.get("type") in names and (given := geometry["coordinates"]):
            parts = [given] if geometry["type"] == names[0] else given
            parts = {"points": [[parts]], "lines": [[line] for line in parts], "areas": parts}[kind]
            lines = tuple(
                tuple(tuple((x - 0.5, y - 0.5) for x, y, *_ in n) for n in part) for part in parts if part
            )
            rest = {key: value for key, value in geometry.items() if key not in ("type", "coordinates")}
            if lines:
                yield Annotation(kind, lines, feature | {"geometry": rest})


def feature_of(name: str, annotation: Annotation) -> Feature:
    lines = [[[[x + 0.5, y + 0.5] for x, y in line] for line in part] for part in annotation.parts]
    parts: list[Any] = lines if annotation.kind == "areas" else [part[0] for part in lines]
    parts = [point for line in parts for point in line] if annotation.kind == "points" else parts
    many = len(parts) > 1
    feature = {
        "type": "Feature",
        "properties": {"objectType": "annotation", "name": name},
        **annotation.properties,
    }
    geometry = {"type": _KINDS[annotation.kind][many], "coordinates": parts if many else parts[0]}
    return feature | {"geometry": geometry | dict(annotation.properties.get("geometry", {}))}


def _start(text: str) -> int:
    return min(at for at in (text.find("{"), text.find("[")) if at >= 0)


def _id_of(feature: Any) -> str:
    return str(feature.get("id", "")) if isinstance(feature, dict) else ""


def _moved_geometry(geometry: Any, move: Moving) -> dict[str, Any]:
    kind = geometry.get("type") if isinstance(geometry, dict) else None
    if not isinstance(kind, str):
        raise ValueError("its geometry has no “type”")
    copy = {key: value for key, value in geometry.items() if key not in _OUTDATED}
    if kind == "GeometryCollection":
        return copy | {
            "geometries": [_moved_geometry(each, move) for each in _listed(geometry.get("geometries"))]
        }
    if kind == "Point":
        return copy | {"coordinates": _moved_lists([geometry.get("coordinates")], 0, 1, move)[0]}
    if kind not in _SHAPES:
        raise ValueError(f"“{kind[:40]}” is not a type of geometry")
    return copy | {"coordinates": _moved_lists(geometry.get("coordinates"), *_SHAPES[kind], move)}


def _moved_lists(value: Any, depth: int, fewest: int, move: Moving) -> list[Any]:
    if depth:
        return [_moved_lists(each, depth - 1, fewest, move) for each in _listed(value)]
    for position in _listed(value):
        is_pair = isinstance(position, list) and len(position) > 1
        if not (is_pair and all(type(each) in (int, float) and abs(each) < LARGEST for each in position[:2])):
            raise ValueError(
                f"{json.dumps(position)[:40]} is not a position, which is two numbers in brackets"
            )
    if len(value) < fewest:
        raise ValueError(
            f"{'an outline' if fewest > 2 else 'a line'} needs {fewest} points, and has {len(value)}"
        )
    closing = value[:1] if fewest > 2 and value[0][:2] != value[-1][:2] else []
    points = np.array([position[:2] for position in value + closing], float).reshape(-1, 2)
    height = value[0][2:] if value else []
    return [position + height for position in (move(points - 0.5, fewest > 1) + 0.5).round(3).tolist()]


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("its “coordinates” are missing, or are not lists as deep as its type needs")
    return value
