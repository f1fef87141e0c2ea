"""Annotations on the canvas: solid where they were drawn, and dashed where they were carried."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath

from homolog.arrays import Bools, Floats
from homolog.geometry.warp import Warp
from homolog.project import Annotation
from homolog_gui.widgets.canvas import markers
from homolog_gui.widgets.canvas.pane import Pane

PLAIN = "#ffd21f"
MOST_CAPTIONS, MOST_DASHED = 12, 20_000
PIECES = 100  # of an edge as long as the whole drawing


class Stroke(NamedTuple):
    """All the lines, or all the points, of one colour."""

    colour: QColor
    points: Floats
    joined: Bools | None  # whether each point is joined to the next; None for dots


class AnnotationSketch(NamedTuple):
    strokes: list[Stroke]
    paths: list[QPainterPath | None]
    captions: list[tuple[str, Floats]]


class AnnotationPainter:
    """Keeps what it has carried, so that panning costs no warping."""

    def __init__(self) -> None:
        self._strokes: LRUCache[int, tuple[object, list[Stroke]]] = LRUCache(32)
        self._sketches: LRUCache[tuple[int, ...], tuple[object, AnnotationSketch]] = LRUCache(32)

    def paint(
        self,
        painter: QPainter,
        pane: Pane,
        annotations: Mapping[str, Annotation],
        warps: Sequence[Warp],
        *,
        carried: bool,
    ) -> None:
        if not annotations:
            return
        key = id(annotations), *map(id, warps)
        if key not in self._sketches:  # an entry holds what its key names, so that no id is used again
            self._sketches[key] = (annotations, *warps), self._sketch(annotations, warps)
        sketch = self._sketches[key][1]
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for (colour, points, _), path in zip(sketch.strokes, sketch.paths, strict=True):
            if path is None:
                screen = pane.to_screen(points)
                for x, y in screen[pane.in_view(screen)][:MOST_DASHED].tolist():
                    markers.draw_stamp(
                        painter, QPointF(x, y), "suggestion" if carried else "label", colour.name(), 4
                    )
                continue
            is_light, shown = len(points) <= MOST_DASHED, pane.transform().map(path)
            if is_light:
                painter.strokePath(shown, markers.pen(markers.SHADOW, 3.4))
            style = Qt.PenStyle.DashLine if carried and is_light else Qt.PenStyle.SolidLine
            painter.strokePath(shown, markers.pen(colour, 1.8 if is_light else 0, style))
        taken: list[QRectF] = []
        for name, place in sketch.captions:
            at = QPointF(*pane.to_screen(place))
            if pane.rect.contains(at) and (
                box := markers.caption_box(painter.fontMetrics(), at, name, pane.rect, taken)
            ):
                taken.append(box)
                markers.draw_caption(painter, box, name)

    def _sketch(self, annotations: Mapping[str, Annotation], warps: Sequence[Warp]) -> AnnotationSketch:
        from pyqtgraph import arrayToQPath

        if id(annotations) not in self._strokes:
            self._strokes[id(annotations)] = annotations, _strokes(annotations)
        strokes = self._strokes[id(annotations)][1]
        named = annotations if len(annotations) <= MOST_CAPTIONS else {}
        tops = np.reshape(
            [min(each.parts[0][0], key=lambda point: point[1]) for each in named.values()], (-1, 2)
        )
        for warp in warps:
            strokes, tops = [each._replace(points=warp.of_many(each.points)) for each in strokes], warp(tops)
        paths = [None if s.joined is None else arrayToQPath(*s.points.T, connect=s.joined) for s in strokes]
        return AnnotationSketch(strokes, paths, list(zip(named, tops, strict=True)))


def _strokes(annotations: Mapping[str, Annotation]) -> list[Stroke]:
    from homolog.formats.geojson import colour_of
    from homolog.geometry.curves import subdivided

    groups: dict[tuple[object, bool], list[Floats]] = defaultdict(list)
    for each in annotations.values():
        lines = groups[colour_of(dict(each.properties)), each.kind == "points"]
        closing = each.kind == "areas"
        lines += [np.array(line + line[:closing]) for part in each.parts for line in part]
    strokes = []
    for (colour, are_dots), lines in groups.items():
        shade = QColor(*colour) if isinstance(colour, tuple) else QColor(PLAIN)
        if are_dots:
            strokes.append(Stroke(shade, np.vstack(lines), None))
            continue
        longest = max(float(np.ptp(np.vstack(lines), axis=0).max()) / PIECES, 2.0)
        lines = [subdivided(line, longest) for line in lines]
        joined = np.ones(sum(map(len, lines)), bool)
        joined[np.cumsum([len(line) for line in lines]) - 1] = False
        strokes.append(Stroke(shade, np.vstack(lines), joined))
    return strokes
