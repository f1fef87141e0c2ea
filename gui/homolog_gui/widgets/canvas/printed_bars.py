"""Finds the scale bars that are printed on a photograph, so that names can keep off them."""

from heapq import nlargest

import cv2
import numpy as np

from homolog.arrays import Pixels
from homolog_gui.widgets.canvas.scene import Region

# Lengths are shares of the image's longer side.
SHORTEST, THICKEST = 0.05, 0.04
LETTERING = 0.045  # the room on each side of a bar, where its length is written
CONTRASTS = (45, 90)  # grey levels: the first finds faint bars, the second parts strong ones from a texture
EVEN = 14  # grey levels, along a bar
SLENDER, SOLID = 4, 0.75  # the least length by thickness, and the least share of its box that a bar fills
MOST = 6  # the fainter ones beyond these are stripes of the subject


def find_bars(pixels: Pixels) -> list[Region]:
    """Around each level or upright stroke that is straight, solid and unlike what lies on both its sides."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    upright = _level_bars(np.ascontiguousarray(grey.T))
    bars = _level_bars(grey) | {(y0, x0, y1, x1): weight for (x0, y0, x1, y1), weight in upright.items()}
    room, boldest = LETTERING * max(grey.shape), nlargest(MOST, bars, key=bars.__getitem__)
    return [(x0 - room, y0 - room, x1 + room, y1 + room) for x0, y0, x1, y1 in boldest]


def _level_bars(grey: np.ndarray) -> dict[Region, float]:
    """Each with its contrast times its length."""
    across, along = (round(share * max(grey.shape)) | 1 for share in (THICKEST, SHORTEST))
    bars: dict[Region, float] = {}
    for lighter_or_darker in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        standing_out = cv2.morphologyEx(grey, lighter_or_darker, np.ones((across, 1), np.uint8))
        contrast = cv2.morphologyEx(standing_out, cv2.MORPH_OPEN, np.ones((1, along), np.uint8))
        for least in CONTRASTS:
            strokes = (contrast > least).view(np.uint8)
            for outline in cv2.findContours(strokes, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
                x, y, width, height = cv2.boundingRect(outline)
                box = np.s_[y : y + height, x : x + width]
                is_straight = width >= max(along, SLENDER * height) and strokes[box].mean() >= SOLID
                is_frame = y == 0 or y + height == len(grey)
                if is_straight and not is_frame and _is_even(grey[box]):
                    bars[x, y, x + width - 1, y + height - 1] = float(contrast[box].max()) * width
    return bars


def _is_even(stroke: np.ndarray) -> bool:
    """Print has one shade from end to end, and a ridge of the subject has not."""
    shades, ends = np.sort(stroke, axis=1), stroke.shape[1] // 7
    return bool((shades[:, -1 - ends] - shades[:, ends]).min() < EVEN)
