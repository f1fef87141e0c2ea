"""A pair with its links, or an image with its placed keypoints, drawn without Qt."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from homolog.arrays import Floats, Pixels
from homolog.images.loading import load_image
from homolog.reports.links import PairLinks, Verdict
from homolog.reports.overlay import resized

Colour = tuple[int, int, int]


class _Look(NamedTuple):
    colour: Colour
    dashed: bool = False
    marker: str = "dot"


# Shape and dashes tell the verdicts apart as well as colour does.
_LOOKS: dict[Verdict, _Look] = {
    "right": _Look((47, 184, 255)),
    "wrong": _Look((255, 122, 26), dashed=True, marker="cross"),
    "predicted": _Look((240, 228, 66)),
    "labelled": _Look((240, 228, 66)),
    "missed": _Look((255, 122, 26), marker="ring"),
    "unmatched": _Look((235, 235, 235), marker="ring"),
}
_DARK = (25, 28, 34)
_GAP, _FOOTER, _DASH, _RADIUS = 8, 36, 8, 5
_LEAST_WIDTH = 560  # of the key
_SHIFT = 4  # OpenCV draws between pixels when given fixed-point positions


def draw_links(pair: PairLinks, side: int = 640) -> Pixels:
    """Each image is scaled to `side` pixels on its longer side. A key runs along the bottom."""
    images = [load_image(instance.image) for instance in (pair.a, pair.b)]
    shown = [resized(image, side / max(image.shape[:2])) for image in images]
    height, width = max(len(image) for image in shown), sum(image.shape[1] for image in shown) + _GAP
    picture = np.full((height + _FOOTER, max(width, _LEAST_WIDTH), 3), _DARK, np.uint8)
    spots: list[dict[str, Floats]] = []
    left = (picture.shape[1] - width) // 2
    for instance, image, small in zip((pair.a, pair.b), images, shown, strict=True):
        top = (height - len(small)) // 2
        picture[top : top + len(small), left : left + small.shape[1]] = small
        zoom = np.divide(small.shape[1::-1], image.shape[1::-1])
        points = (instance.points() + 0.5) * zoom - 0.5 + (left, top)
        spots.append(dict(zip(instance.labels, np.clip(points, -side, 3 * side), strict=True)))
        left += small.shape[1] + _GAP
    _draw_pair(picture[:height], pair, *spots)
    return _with_key(picture, pair)


def draw_misses(image: str, labels: Floats, placed: Floats, side: int = 448) -> Pixels:
    """The (k, 2) labels as dots, each joined to a ring at the model's point. Either may be NaN."""
    pixels = load_image(image)
    picture = resized(pixels, side / max(pixels.shape[:2])).copy()
    zoom = np.divide(picture.shape[1::-1], pixels.shape[1::-1])
    for ends in np.clip((np.stack([labels, placed], axis=1) + 0.5) * zoom - 0.5, -side, 3 * side):
        if np.isfinite(ends).all():
            _stroke(picture, ends[None], _LOOKS["wrong"].colour, 2)
        for spot, look in zip(ends, (_LOOKS["right"], _LOOKS["unmatched"]), strict=True):
            if np.isfinite(spot).all():
                _marker(picture, spot, look)
    return picture


def _draw_pair(picture: Pixels, pair: PairLinks, in_a: dict[str, Floats], in_b: dict[str, Floats]) -> None:
    for link in sorted(pair.links, key=lambda link: link.verdict == "wrong"):
        if link.name_b is not None:
            _line(picture, in_a[link.name_a], in_b[link.name_b], _LOOKS[link.verdict])
    for spots, side in ((in_a, 0), (in_b, 1)):
        verdicts = {link[side]: link.verdict for link in pair.links}
        for name, spot in spots.items():
            _marker(picture, spot, _LOOKS[verdicts.get(name, "unmatched")])


def _with_key(picture: Pixels, pair: PairLinks) -> Pixels:
    font, y = ImageFont.load_default(15), len(picture) - _FOOTER / 2
    entries = [(look, f"{pair.count(name)} {name}") for name, look in _LOOKS.items() if pair.count(name)]
    starts = 14 + np.cumsum([0, *(font.getlength(text) + 58 for _, text in entries)])
    for (look, _), x in zip(entries, starts, strict=False):
        if look.marker != "ring":
            _line(picture, np.array([x, y]), np.array([x + 26, y]), look)
        _marker(picture, np.array([x + 26, y]), look)
    image = Image.fromarray(picture)
    for (_, text), x in zip(entries, starts, strict=False):
        ImageDraw.Draw(image).text((x + 38, y), text, (231, 234, 240), font, anchor="lm")
    return np.array(image)


def _line(picture: Pixels, start: Floats, end: Floats, look: _Look) -> None:
    dashes = max(1, round(float(np.linalg.norm(end - start)) / (2 * _DASH))) if look.dashed else 1
    _stroke(picture, np.linspace(start, end, 2 * dashes).reshape(-1, 2, 2), look.colour, 2)


def _marker(picture: Pixels, spot: Floats, look: _Look) -> None:
    if look.marker == "cross":
        _stroke(picture, spot + _RADIUS * np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]]), look.colour, 2)
        return
    radius, width = (_RADIUS + 1, 2) if look.marker == "ring" else (_RADIUS / 2, _RADIUS)
    angles = np.linspace(0, 2 * np.pi, 17)
    _stroke(
        picture, spot + radius * np.column_stack([np.cos(angles), np.sin(angles)])[None], look.colour, width
    )


def _stroke(picture: Pixels, lines: Floats, colour: Colour, width: int) -> None:
    """Draw with a dark edge, so that the lines show on any image."""
    fixed = list(np.round(lines * 2**_SHIFT).astype(np.int32))
    cv2.polylines(picture, fixed, False, _DARK, width + 1, cv2.LINE_AA, _SHIFT)
    cv2.polylines(picture, fixed, False, colour, width, cv2.LINE_AA, _SHIFT)
