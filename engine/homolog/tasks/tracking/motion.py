"""Where a frame has changed in a way that the known animals do not explain."""

from collections.abc import Sequence

import cv2
import numpy as np

from homolog.images.pyramid import Pyramid
from homolog.tasks.placing.views import image_box
from homolog.tasks.tracking.objects import Box

CELLS = 12  # to an animal's length, at least, in the copies that are compared
CHANGE = 14  # grey levels; more than noise and compression make
AROUND = 0.75  # lengths from an animal's centre that it accounts for
LEAST_CELLS = 4


def unexplained_motion(
    before: Pyramid, now: Pyramid, animals: Sequence[tuple[complex, float]], length: float, region: Box | None
) -> Box | None:
    """The box in which a new animal of about this `length` may be. `animals` are centres and lengths."""
    if (before.width, before.height) != (now.width, now.height):
        return -0.5, -0.5, now.width - 0.5, now.height - 0.5
    level = max(0, int(np.log2(length / CELLS)))
    cell = 2**level
    changed = (cv2.absdiff(before.level(level), now.level(level)).max(axis=2) > CHANGE).astype(np.uint8)
    for centre, size in animals:
        cv2.circle(
            changed,
            (round(centre.real / cell), round(centre.imag / cell)),
            round(AROUND * size / cell),
            (0,),
            -1,
        )
    if region:
        x0, y0, x1, y1 = (max(round(each / cell), 0) for each in region)
        changed[:y0] = changed[y1 + 1 :] = changed[:, :x0] = changed[:, x1 + 1 :] = 0
    if changed.sum() < LEAST_CELLS:
        return None
    x, y, width, height = (cell * value for value in cv2.boundingRect(changed))
    return clipped((x - length, y - length, x + width + length, y + height + length), now)


def clipped(box: Box, image: Pyramid, region: Box | None = None) -> Box | None:
    bounds = region or image_box(image.width, image.height)
    x0, y0, x1, y1 = np.clip(box, bounds[:2] * 2, bounds[2:] * 2).tolist()
    return (x0, y0, x1, y1) if min(x1 - x0, y1 - y0) > 8 else None
