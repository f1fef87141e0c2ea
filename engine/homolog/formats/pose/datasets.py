"""What the tools that train on a folder of images need: boxes, groups, and copies of the images."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2

from homolog.atomic import identity
from homolog.errors import ImageError, SaveError
from homolog.formats.common.findings import header_if_readable
from homolog.formats.common.naming import distinct, is_whole_number
from homolog.formats.common.output import Output, shifted, stem_of
from homolog.images.loading import load_image
from homolog.project import Keypoint, Project, image_title

Box = list[float]  # left, top, width and height

CORNER = 0.5  # a pixel's centre, for tools that count from its corner
_MARGIN = 0.1  # of the points' longer extent, on each side
_LEAST_MARGIN = 2.0  # pixels: tools drop a box of no size


def extent(points: Iterable[Keypoint]) -> Box:
    xs, ys = zip(*(point[:2] for point in points), strict=True)
    return [min(xs), min(ys), shifted(max(xs) - min(xs)), shifted(max(ys) - min(ys))]


def box_around(points: Iterable[Keypoint], size: tuple[int, int] | None) -> Box:
    """The points' extent with a margin, which stops at the image's edge."""
    left, top, width, height = extent(points)
    margin = max(_MARGIN * max(width, height), _LEAST_MARGIN)
    starts = [max(start - margin, min(start, 0)) for start in (left, top)]
    ends = [left + width + margin, top + height + margin]
    if size:
        ends = [min(end, max(side, end - margin + 1)) for end, side in zip(ends, size, strict=True)]
    return [round(value, 3) for value in (*starts, ends[0] - starts[0], ends[1] - starts[1])]


def group_numbers(names: Sequence[str], out: Output, first: int = 0) -> dict[str, int | None]:
    """For tools that number their instances, from `first` on."""
    named = [name for name in dict.fromkeys(names) if name]
    if all(is_whole_number(name) and str(int(name)) == name and int(name) >= first for name in named):
        return {"": None} | {name: int(name) for name in named}
    out.omit("Names of instances (the groups are numbered)")
    return {"": None} | {name: number for number, name in enumerate(named, 1)}


def labelled_images(project: Project, out: Output) -> list[str]:
    """Only these are written, since a tool would learn that the others show nothing."""
    images = list(dict.fromkeys(each.image for each in project.instances.values() if each.labels))
    if not images:
        raise SaveError(f"There is nothing to write to {out.path}. Label an image first.")
    return images


def copy_images(images: Sequence[str], folder: Path, out: Output) -> dict[str, Path]:
    """Plan a copy of each in `folder`. All but a plain JPEG or PNG become a PNG of what Homolog shows."""
    # The tools that train on them pass over names that start with a dot.
    copies, stems = {}, [stem_of(image).lstrip(".") or "image" for image in images]
    for image, stem in zip(images, distinct(stems), strict=True):
        header, suffix = header_if_readable(image), Path(image).suffix
        is_plain = header is None or (header.format in ("JPEG", "PNG") and header.orientation == 1)
        copies[image] = folder / (stem + (suffix if is_plain and suffix and "#" not in suffix else ".png"))
        if header is None:
            out.warn("Some images cannot be read, and are not copied. Locate them and export again.")
        elif identity(copies[image]) != identity(image):
            out.files[copies[image]] = partial(_image_bytes, image, is_plain)
    return copies


def _image_bytes(image: str, is_plain: bool) -> Iterator[bytes]:
    if not is_plain:
        yield cv2.imencode(".png", cv2.cvtColor(load_image(image), cv2.COLOR_RGB2BGR))[1].tobytes()
        return
    try:
        yield Path(image).read_bytes()
    except OSError as error:
        raise ImageError(f"{image_title(image)} cannot be copied: {error.strerror}.") from error
