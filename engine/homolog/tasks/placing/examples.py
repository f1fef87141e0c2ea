"""What training reads from each labelled image. It is kept in memory, so that retraining is quick."""

import cmath
import zlib
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from homolog.arrays import Floats
from homolog.features import Features
from homolog.features.dense import Field, Grid, Positions
from homolog.images.cache import MemoryCache
from homolog.images.pyramid import Pyramid
from homolog.images.source import image_stamp, open_image
from homolog.tasks.placing import views
from homolog.tasks.placing.detector import Example
from homolog.tasks.placing.poses import Pose

CACHE_BYTES = 192 * 2**20
TURN, ZOOM = 0.2, 0.12  # the most by which a further view is turned (radians) and resized (logarithm)
SURROUNDINGS = 0.4 * np.array([-1, -1, 1, 1])  # that the search learns to reject
TOKEN_VIEWS = 2


View = TypeVar("View")
CACHE: MemoryCache[Any] = MemoryCache(CACHE_BYTES)


class Source:
    """An image that is read only if a view of it is not in the cache."""

    def __init__(self, path: str, mirrored: bool) -> None:
        self._path, self._mirrored, self._stamp = path, mirrored, image_stamp(path)

    @cached_property
    def _image(self) -> Pyramid:
        image = Pyramid(open_image(self._path))
        return image.mirrored() if self._mirrored else image

    def view(self, kind: Callable[..., View], grid: Grid, *options: Hashable) -> View:
        key = self._path, self._stamp, self._mirrored, kind, options, grid
        view: View = CACHE.fetch(key, lambda: kind(self._image, grid, *options))
        return view


@dataclass(frozen=True, eq=False)
class LabelledObject:
    """A labelled instance. Positions are those of the flipped image if it is mirrored."""

    image: str
    box: views.Box
    mirrored: bool
    pose: Pose
    targets: Positions  # NaN where hidden
    others: Positions  # the keypoints of other objects in the image
    fold: int


@dataclass(eq=False)
class TrainingViews:
    labelled: LabelledObject
    pose: Pose  # of the first example of each kind
    closeup: views.Closeup
    examples: dict[str, list[Example]] = field(default_factory=dict)

    def add(self, detector: str, view: Field) -> None:
        labelled, usable = self.labelled, views.usable_cells(view.grid, self.labelled.box)
        centres = view.grid.centres()
        for other in labelled.others:
            usable &= np.abs(centres - other) > 2 * abs(view.grid.step)
        self.examples.setdefault(detector, []).append(Example(view, usable, labelled.targets, labelled.fold))


def read_views(
    labelled: LabelledObject,
    frame: Floats,
    count: int,
    features: Features,
    any_angle: bool,
    seed: int,
) -> Generator[None, None, TrainingViews]:
    """`count` views of the object: one in its own pose, and others turned and resized a little."""
    source, base = Source(labelled.image, labelled.mirrored), labelled.pose.rounded()
    result = TrainingViews(labelled, base, source.view(views.Closeup, base.grid(frame, views.CLOSEUP_PIXELS)))
    rng = np.random.default_rng([seed, zlib.crc32(np.array(base).tobytes()), labelled.fold])
    for index in range(count):
        zoom, turn, x, y = rng.uniform(-1, 1, 4) * (index > 0)
        pose = Pose(
            base.centre + base.turn * complex(x, y) / 32,
            base.turn * cmath.exp(complex(ZOOM * zoom, TURN * turn)),
        )
        result.add("parts", source.view(views.part_field, pose.grid(frame, views.PART_CELLS)))
        result.add(
            "search", source.view(views.search_field, pose.grid(frame + SURROUNDINGS, views.SEARCH_CELLS))
        )
        yield
        if features.backbone and index < TOKEN_VIEWS:
            result.add("tokens", source.view(views.token_field, views.token_grid(pose, frame), features))
            yield
        if features.backbone and index < 1 + any_angle:
            grid = views.overview_grid(labelled.box, abs(base.turn), index * rng.integers(1, 4) * np.pi / 2)
            result.add("overview", source.view(views.token_field, grid, features))
            yield
    return result
