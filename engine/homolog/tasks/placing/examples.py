"""What training reads from each labelled image. It is kept in memory, so that retraining is quick."""

import cmath
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from homolog.arrays import Bools, Floats, Ints
from homolog.features import Features
from homolog.features.dense import Positions
from homolog.images.cache import MemoryCache
from homolog.images.pyramid import Pyramid
from homolog.images.source import image_stamp, open_image
from homolog.project import InstanceKey
from homolog.tasks.placing.detector import Samples, sample_view
from homolog.tasks.placing.poses import Pose
from homolog.tasks.placing.recipe import PlacingRecipe, ViewRecipe
from homolog.tasks.placing.refiner import training_rows
from homolog.tasks.placing.training_recipe import TrainingRecipe
from homolog.tasks.placing.views import Picture, overall_grid, posed_grid, usable_cells

PLACES = np.r_[0, np.exp(2j * np.pi * np.arange(7) / 7) * np.tile([2, 4], 4)[:7]]  # cells from a keypoint

Value = TypeVar("Value")
SAMPLES: MemoryCache[Any] = MemoryCache(192 * 2**20)
PICTURES: MemoryCache[Picture] = MemoryCache(128 * 2**20)


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled instance."""

    key: InstanceKey
    size: tuple[int, int]  # of its image
    pose: Pose
    targets: Positions  # NaN where hidden
    others: Positions  # the keypoints of other objects in the image
    fold: int
    undecided: tuple[int, ...] = ()  # the keypoints that nobody has looked for: neither shown nor hidden
    part: int | None = None  # of the guesses, if a placer and no person gave the targets
    accepted: tuple[int, ...] = ()  # the keypoints whose labels are a model's
    is_own: bool = True  # whether it is evidence of a model's error

    @property
    def is_decided(self) -> Bools:
        return ~np.isin(np.arange(len(self.targets)), self.undecided)


def open_picture(image: str, recipe: ViewRecipe) -> Picture:
    stamp = image_stamp(image)
    return PICTURES.fetch(stamp and (stamp, recipe), lambda: Picture(Pyramid(open_image(image)), recipe))


class Reader:
    """Takes samples from an example. Its image is opened only for those that are not in the cache."""

    def __init__(
        self, example: Example, frame: Floats, features: Features, recipe: PlacingRecipe, plan: TrainingRecipe
    ) -> None:
        self._example, self._frame, self._features = example, frame, features
        self._recipe, self._sampling, self._seed = recipe, plan.sampling, plan.seed
        self._stamp, self._pose = image_stamp(example.key.image), example.pose.rounded()
        self._picture: Picture | None = None

    @property
    def picture(self) -> Picture:
        self._picture = self._picture or open_picture(self._example.key.image, self._recipe.views)
        return self._picture

    def close(self) -> None:
        self._picture = None

    def samples(self, name: str, view: int, width: float, count: int, any_angle: bool) -> Samples:
        """For the detector `name`. View 0 is in the object's own pose, and the others vary it a little."""
        key = name, view, width, count, any_angle, self._frame.tobytes(), self._features, self._seed
        made = self._cached(lambda: self._sample(name, view, width, count, any_angle), self._sampling, *key)
        return made._replace(undecided=self._example.undecided * (name != "centres"), part=self._example.part)

    def patches(self, resolution: float, keypoints: Ints, turns: Sequence[complex]) -> Floats:
        """What a refiner learns from at those keypoints."""
        asked = self._pose, resolution, self._example.targets[keypoints], turns, self._recipe.refining
        rows = self._cached(lambda: training_rows(self.picture, *asked), resolution, keypoints[0], *asked[3:])
        self.close()
        return rows

    def _cached(self, make: Callable[[], Value], *key: Hashable) -> Value:
        labels = self._example.targets.tobytes(), self._example.others.tobytes()
        value: Value = SAMPLES.fetch(
            self._stamp and (self._stamp, self._pose, labels, self._recipe.views, *key), make
        )
        return value

    def _sample(self, name: str, view: int, width: float, count: int, any_angle: bool) -> Samples:
        layer, base, box = self._recipe.views.layer(name), self._pose, self.picture.box
        recipe = self._sampling
        rng = np.random.default_rng([self._seed, view, zlib.crc32(repr((base, name)).encode())])
        zoom, turn, x, y, *shear, gamma, gain = rng.uniform(-1, 1, 8) * (view > 0)
        pose = base._replace(
            centre=base.centre + base.turn * complex(x, y) / layer.cells / 2,
            turn=base.turn * cmath.exp(complex(recipe.zoom * zoom, recipe.turn * turn)),
        )
        targets, others = self._example.targets, self._example.others
        if name == "centres":
            grid = overall_grid(
                layer, _near(base, box), abs(pose.turn), rng.uniform(0, 2 * np.pi), view % 2 > 0
            )
            targets = np.array([self._example.pose.centre])
        elif name == "overview":
            angle = view * rng.integers(1, 4) * np.pi / 2 if any_angle else recipe.turn * turn
            grid = overall_grid(layer, box, abs(pose.turn), angle, base.mirrored)
        else:
            frame = self._frame + recipe.surroundings * np.array([-1, -1, 1, 1]) * (name == "search")
            grid = posed_grid(layer, pose, frame, 1j * (1 + 2 * recipe.shear * complex(*shear)))
        field = self.picture.field(
            layer, grid, self._features, np.exp(recipe.gamma * gamma), np.exp(recipe.gamma * gain / 2)
        )
        usable: Bools = usable_cells(grid, box)
        if len(others):
            usable &= np.abs(grid.centres() - others[:, None]).min(axis=0) > 2 * abs(grid.step)
            usable |= np.nanmin(np.abs(grid.centres() - targets[:, None]), axis=0) < abs(grid.step)
        marked = targets[np.linspace(0, len(targets) - 1, min(len(targets), recipe.most_places)).astype(int)]
        places = (marked[:, None] + base.to_image(PLACES / max(layer.cells, 24)) - base.centre).ravel()
        return sample_view(field, usable, targets, places, width, count, recipe, rng)


def _near(pose: Pose, box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    """As much of the image around an object as is worth learning to reject."""
    reach, (x, y) = 4 * abs(pose.turn), (pose.centre.real, pose.centre.imag)
    return max(x - reach, box[0]), max(y - reach, box[1]), min(x + reach, box[2]), min(y + reach, box[3])
