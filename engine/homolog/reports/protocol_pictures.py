"""The protocol's pictures: an example cut out around each landmark, and a specimen with its numbers."""

import io
import math
from collections.abc import Generator, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from homolog.arrays import Complex
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.project import Instance, LandmarkGuide, Project
from homolog.project.curves import drawn_curves
from homolog.project.protocol import is_marked, protocol_numbers

EXAMPLE_SIDE, FIGURE_SIDE = 224, 2000
FIELD, LEAST_FIELD = 0.25, 48  # across an example: a share of the specimen's length, and pixels
_INK, _PAPER, _CURVE, _OUTSIDE = (20, 22, 27), (255, 255, 255), (240, 228, 66), (128, 128, 128)
_SMOOTHING = 2  # Pillow draws hard edges, so marks are drawn larger and shrunk
_DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)


class _Cutout:
    """A box of an image, resampled so that its longer side has `side` pixels."""

    def __init__(self, source: Pyramid, low: complex, high: complex, side: int) -> None:
        span = high - low
        self._step = max(span.real, span.imag) / side
        size = max(round(span.real / self._step), 1), max(round(span.imag / self._step), 1)
        self._first = (low + high) / 2 - self._step * complex(size[0] - 1, size[1] - 1) / 2
        matrix = np.array([[self._step, 0, self._first.real], [0, self._step, self._first.imag]])
        level = max(math.floor(math.log2(self._step)), 0)
        self.image = Image.fromarray(source.warp(matrix, size, level, outside=_OUTSIDE))

    def locate(self, points: Complex) -> Complex:
        return np.asarray((points - self._first) / self._step)


def _lines(project: Project, instance: Instance) -> dict[str, Complex]:
    """A closed curve comes back to its start."""
    lines = {name: np.asarray(points) @ [1, 1j] for name, points in drawn_curves(project, instance).items()}
    return {name: np.r_[line, line[: int(project.curves[name].closed)]] for name, line in lines.items()}


def _corners(points: Complex) -> tuple[complex, complex]:
    return complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())


def _extent(points: Complex) -> float:
    return float(max(np.ptp(points.real), np.ptp(points.imag)))


def _pairs(points: Complex) -> list[tuple[float, float]]:
    return list(zip(points.real.tolist(), points.imag.tolist(), strict=True))


def example_steps(
    project: Project, instance: Instance, names: Sequence[str]
) -> Generator[None, None, dict[str, LandmarkGuide]]:
    """For each of `names` that the specimen shows. A landmark is in the middle, and a curve is drawn in."""
    source, lines, examples = Pyramid(open_image(instance.image)), _lines(project, instance), {}
    everything = np.concatenate([instance.points() @ [1, 1j], *lines.values()]).astype(complex)
    for name in (name for name in names if is_marked(instance, name)):
        points = lines[name] if name in lines else np.array([complex(*instance.labels[name][:2])])
        length = _extent(everything) or float(source.extent.max())
        reach = max(FIELD * length, LEAST_FIELD, 1.2 * _extent(points)) / 2 * (1 + 1j)
        middle = sum(_corners(points)) / 2
        cutout, file = _Cutout(source, middle - reach, middle + reach, EXAMPLE_SIDE), io.BytesIO()
        at = _pairs(cutout.locate(points))
        for colour, width in ((_INK, 5), (_CURVE, 3)) if name in lines else ():
            ImageDraw.Draw(cutout.image).line(at, colour, width, "curve")
        cutout.image.save(file, "JPEG", quality=90)
        spot = None if name in lines else (round(at[0][0], 2), round(at[0][1], 2))
        examples[name] = LandmarkGuide("", file.getvalue(), spot)
        yield
    return examples


def numbered_figure(project: Project, instance: Instance, side: int = FIGURE_SIDE) -> Image.Image:
    """The specimen with a dot and a number for each landmark, and with its curves."""
    numbers, lines = protocol_numbers(project), _lines(project, instance)
    spots = {name: complex(*instance.labels[name][:2]) for name in project.names if name in instance.labels}
    source = Pyramid(open_image(instance.image))
    everything = np.concatenate([list(spots.values()), *lines.values()])
    edges = np.array([-0.5 - 0.5j, complex(*source.extent) - 0.5 - 0.5j])
    box = _around(everything, edges) if len(everything) > 2 else _corners(edges)
    cutout = _Cutout(source, *box, side)
    marks = Image.new("RGBA", tuple(_SMOOTHING * each for each in cutout.image.size))  # type: ignore[arg-type]
    draw, unit = ImageDraw.Draw(marks), _SMOOTHING * side / max(55, 7 * math.sqrt(len(numbers)))

    def locate(points: Complex) -> Complex:
        return (cutout.locate(points) + 0.5 + 0.5j) * _SMOOTHING

    for line in lines.values():
        for colour, width in ((_INK, 0.26), (_CURVE, 0.15)):
            draw.line(_pairs(locate(line)), colour, max(round(width * unit), 1), "curve")
    anchors = locate(np.array([*spots.values(), *(line[len(line) // 2] for line in lines.values())]))
    for at in _pairs(anchors[: len(spots)]):
        draw.circle(at, 0.3 * unit, _PAPER, _INK, max(round(0.1 * unit), 1))
    font = ImageFont.load_default(1.25 * unit)
    places = _number_places(anchors, 1.3 * unit, complex(*marks.size))
    for name, at in zip([*spots, *lines], _pairs(places), strict=True):
        ink = _CURVE if name in lines else _PAPER
        draw.text(at, numbers[name], ink, font, "mm", stroke_width=round(0.14 * unit), stroke_fill=_INK)
    marks = marks.resize(cutout.image.size, Image.Resampling.LANCZOS)
    cutout.image.paste(marks, mask=marks)
    return cutout.image


def _around(points: Complex, edges: Complex) -> tuple[complex, complex]:
    """The box of the points with a margin, which stops at the image's edge unless a point lies beyond."""
    (low, high), margin = _corners(points), max(0.15 * _extent(points), LEAST_FIELD / 2) * (1 + 1j)
    first, last = _corners(np.r_[edges, low, high])
    wanted = np.array([low - margin, high + margin])
    return _corners(wanted.real.clip(first.real, last.real) + 1j * wanted.imag.clip(first.imag, last.imag))


def _number_places(anchors: Complex, reach: float, size: complex) -> Complex:
    """Each number goes to the side of its point that is clearest of the others, and by preference outward."""
    places = anchors.copy()
    for index in [*range(len(anchors))] * 2:
        tried = anchors[index] + reach * _DIRECTIONS
        others = np.r_[np.delete(anchors, index), np.delete(places, index)]
        room = abs(tried[:, None] - others).min(axis=1, initial=2 * reach)
        inside = np.minimum.reduce([tried.real, tried.imag, (size - tried).real, (size - tried).imag])
        outward = abs(tried - anchors.mean()) - abs(anchors[index] - anchors.mean())
        places[index] = tried[(np.minimum(room, 3 * inside) + 0.05 * outward).argmax()]
    return places
