"""Signs that the positions read are not the pixels that they were meant to be."""

from collections.abc import Iterator

import numpy as np

from homolog.formats.common.findings import Findings
from homolog.project import file_of, image_title

_CORNER = 1 / 8  # of the width and of the height
_FEWEST_FOR_A_CORNER = 3


def check_fit(found: Findings) -> Iterator[None]:
    """Remark on them. Nothing is changed."""
    on_image: dict[str, list[tuple[float, float]]] = {}
    for key, draft in found.drafts.items():
        points = on_image.setdefault(key.image, [])
        points += (point[:2] for point in draft.labels.values())
        points += (point for curve in draft.curves.values() for point in curve.points)
    cornered, spread = [], 0
    for image, points in on_image.items():
        if header := found.header(image):
            _check_image(image, points, header.size, found)
            if points:
                shares = np.array(points) / header.size
                y = 1 - shares[:, 1] if found.options.y_up or found.convention.y == "up" else shares[:, 1]
                if max(abs(shares[:, 0]).max(), abs(y).max()) < _CORNER:
                    cornered.append(image)
                else:
                    spread += 1
        yield
    # A small object may lie in a corner now and then, but not in most images.
    is_telling = (
        len(cornered) > spread and sum(len(on_image[image]) for image in cornered) >= _FEWEST_FOR_A_CORNER
    )
    for image in cornered if is_telling and found.convention.units != "pixels" else ():
        text = "Images whose points all lie in one corner, so they are not pixels and need the scale"
        found.alarm(text, "pixel_size", image_title(image))


def _check_image(
    image: str, points: list[tuple[float, float]], size: tuple[int, int], found: Findings
) -> None:
    (width, height), title = size, image_title(image)
    stated = found.sizes.get(file_of(image), size)
    if stated != size:
        text = "Images of another size than the file says, whose points may be out of place"
        found.alarm(text, where=f"{title} is not {stated[0]} × {stated[1]}")
    elif any(not (-1 < x <= width and -1 < y <= height) for x, y in points):
        found.remark("Images with keypoints outside them, as after resizing or in another unit", title)
    elif len(points) > 1 and all(max(point) <= 1 for point in points):
        found.alarm("Images whose coordinates are all between 0 and 1, where pixels are needed", where=title)
