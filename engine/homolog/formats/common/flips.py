"""Whether labels fit their images better with y counted from the other edge.

Landmarks are placed where there is something to see, and each looks alike from image to image. Both are
measured at the points as read and at their mirror images, and the images' differences get a t-test.
"""

from collections.abc import Generator, Iterator

import cv2
import numpy as np

from homolog.arrays import Floats
from homolog.errors import ImageError
from homolog.formats.common.findings import Findings, FoundInstance
from homolog.images.loading import load_thumbnail
from homolog.learning.folds import evenly

_MOST_IMAGES = 12
_MOST_PIXELS = 150_000_000  # decoded in all, a JPEG counting a tenth: about a second
_SIDE = 256
_BLURS = (1.0, 3.0)  # pixels of the thumbnail
_LEAST_T = 2.5
_LEAST_GAIN = 0.1


def check_direction(found: Findings) -> Iterator[None]:
    if found.convention.y != "unsaid":
        return
    gains = yield from flip_gains(found)
    if len(gains) and is_clear(gains):
        direction = "down from the top" if found.options.y_up else "up from the bottom"
        found.alarm(f"The points fit the images better flipped: y probably counts {direction}.", "y_up")


def is_clear(gains: Floats) -> bool:
    spread = np.sqrt((gains.var() * len(gains) + _LEAST_GAIN**2) / len(gains))
    return bool(gains.mean() > max(_LEAST_GAIN, _LEAST_T * spread / np.sqrt(len(gains))))


def flip_gains(found: Findings) -> Generator[None, None, Floats]:
    """For each of a few images, how much better its flipped points fit: from -2 to 2."""
    drafts = {draft.key.image: draft for draft in found.drafts.values() if len(draft.labels) >= 3}
    looks, work = [], 0.0
    for draft in evenly(list(drafts.values()), _MOST_IMAGES):
        header = found.header(draft.key.image)
        work += header.width * header.height * (0.1 if header.format == "JPEG" else 1) if header else 0
        if header and work <= _MOST_PIXELS and (look := _look(draft, header.size)):
            looks.append(look)
        yield
    gains = []
    for look in looks:
        contrast = np.mean([own[:, -len(_BLURS) :].mean(axis=1) for own in look.values()], axis=0)
        others = {name: [each[name] for each in looks if each is not look and name in each] for name in look}
        unlike = [
            abs(look[name] - np.mean(rest, axis=0)).mean(axis=1) for name, rest in others.items() if rest
        ]
        fit = contrast - (np.mean(unlike, axis=0) if unlike else 0)
        gains.append(fit[1] - fit[0])
    return np.array(gains)


def _look(draft: FoundInstance, size: tuple[int, int]) -> dict[str, Floats]:
    """For each point, as read and flipped: its brightness and edge strength, as ranks within the image."""
    try:
        grey = cv2.cvtColor(load_thumbnail(draft.key.image, _SIDE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    except ImageError:
        return {}
    edges = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    shares = (np.array([point[:2] for point in draft.labels.values()]) + 0.5) / size
    x, y = (np.clip(shares, 0, 0.9999) * grey.shape[::-1]).astype(int).T
    ranks = []
    for blurred in (cv2.GaussianBlur(plane, (0, 0), blur) for plane in (grey, edges) for blur in _BLURS):
        usual = np.sort(blurred[::2, ::2], axis=None)
        ranks.append(np.searchsorted(usual, [blurred[y, x], blurred[-1 - y, x]]) / len(usual))
    return dict(zip(draft.labels, np.array(ranks).T, strict=True))
