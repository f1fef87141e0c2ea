"""Curves as the formats hold them that know nothing of anchors or of closing."""

import math
from collections.abc import Iterable
from dataclasses import replace

from homolog.geometry.curves import resample
from homolog.project import CurveDefinition, Instance, Project
from homolog.project.curves import drawn_curves

SAME_PLACE = 0.01  # pixels: what rounding in a file may move a point by


def curve_points(project: Project, instance: Instance, count: int | None) -> dict[str, list[list[float]]]:
    """Each curve as drawn, or as `count` evenly spaced points. A closed one repeats its first point."""
    curves = {}
    for name, drawn in drawn_curves(project, instance).items():
        closed = project.curves[name].closed
        points = (resample(drawn, count, closed).round(3) if count else drawn.round(10)).tolist()
        curves[name] = [*points, points[0]] if closed else points
    return curves


def anchored(name: str, definition: CurveDefinition, instances: Iterable[Instance]) -> CurveDefinition:
    """With an end anchored at the landmark that it lies on in every instance that has both."""
    drawn = [each for each in instances if name in each.curves]

    def anchor(end: int) -> str | None:
        on: dict[str, bool] = {}
        for each in drawn:
            for landmark, point in each.labels.items():
                is_on = math.dist(point[:2], each.curves[name].points[end]) <= SAME_PLACE
                on[landmark] = on.get(landmark, True) and is_on
        return next((landmark for landmark, is_on in on.items() if is_on), None)

    start, end = anchor(0), None if definition.closed else anchor(-1)
    return replace(definition, start=start, end=None if end == start else end)
