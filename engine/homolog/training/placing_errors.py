"""How far placed keypoints lie from their labels: overall, by landmark and by image."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats
from homolog.geometry.positions import as_points
from homolog.images.loading import image_size
from homolog.project import Instance, InstanceKey, Project
from homolog.project.measures import common_unit
from homolog.project.positions import shapes_of
from homolog.tasks.placing.recipe import RECIPE

TOLERANCE = RECIPE.decoding.tolerance  # of the object's length: PCK counts a keypoint within this as right
_FEWEST_INDEPENDENT = 3


class Figures(NamedTuple):
    """Of some keypoints. `mean` and `median` are in the errors' unit, and `pck` in %."""

    mean: float
    median: float
    pck: float
    mean_px: float
    median_px: float
    labelled: int
    lost: int  # of them, those that the model judged absent


@dataclass(frozen=True, eq=False)
class PlacingErrors:
    """A row for each instance and a column for each name. Only visible labels count.

    The object's length is the longer side of the box around its labels. A labelled keypoint that the
    model judged absent counts as one length off.
    """

    keys: tuple[InstanceKey, ...]
    names: tuple[str, ...]
    truth: Floats  # (n, k, 2) pixels; NaN without a visible label
    found: Floats  # (n, k, 2) pixels; NaN where judged absent
    lengths: Floats  # (n,) pixels
    per_pixel: Floats  # (n,) in `unit`
    unit: str  # "px" unless every image has a scale
    note: str = ""

    @classmethod
    def of(
        cls, project: Project, keys: Sequence[InstanceKey], names: Sequence[str], found: Floats
    ) -> "PlacingErrors":
        """Measure (n, k, 2) placed points against the project's labels."""
        instances = [project.instances[key] for key in keys]
        truth = as_points(shapes_of(instances, names, occluded=False))
        rows, note = _independent(instances, np.flatnonzero(np.isfinite(truth).any(axis=(1, 2))).tolist())
        unit, per_pixel, _ = common_unit(project, [keys[row].image for row in rows])
        if np.isnan(per_pixel).any():
            unit, per_pixel = "px", np.ones(len(rows))
        lengths = np.array([_length(instances[row]) for row in rows])
        found = np.asarray(found, float).reshape(truth.shape)[rows]
        kept = tuple(keys[row] for row in rows)
        return cls(kept, tuple(names), truth[rows], found, lengths, per_pixel, unit or "units", note)

    @cached_property
    def pixels(self) -> Floats:
        """(n, k); NaN without a visible label."""
        distances = np.linalg.norm(self.found - self.truth, axis=-1)
        return np.where(
            np.isnan(self.found[..., 0]) & ~np.isnan(self.truth[..., 0]), self.lengths[:, None], distances
        )

    @property
    def images(self) -> int:
        return len({key.image for key in self.keys})

    def figures(self, rows: Sequence[int] | slice = slice(None), columns: slice = slice(None)) -> Figures:
        """Over a part that has at least one label."""
        pixels = self.pixels[rows, columns]
        known = np.isfinite(pixels)
        lengths, right = pixels * self.per_pixel[rows, None], pixels <= TOLERANCE * self.lengths[rows, None]
        averages = (
            np.mean(lengths[known]),
            np.median(lengths[known]),
            100 * right[known].mean(),
            np.mean(pixels[known]),
            np.median(pixels[known]),
        )
        mean, median, pck, mean_px, median_px = map(float, averages)
        lost = np.isnan(self.found[rows, columns][..., 0]) & known
        return Figures(mean, median, pck, mean_px, median_px, int(known.sum()), int(lost.sum()))

    def by_landmark(self) -> dict[str, Figures]:
        """Worst first, by mean error."""
        labelled = np.flatnonzero(np.isfinite(self.pixels).any(axis=0))
        figures = {self.names[index]: self.figures(columns=slice(index, index + 1)) for index in labelled}
        return dict(sorted(figures.items(), key=lambda item: -item[1].mean))

    def by_image(self) -> dict[InstanceKey, Figures]:
        """Worst first, by mean error."""
        rows: dict[InstanceKey, list[int]] = {}
        for row, key in enumerate(self.keys):
            rows.setdefault(key, []).append(row)
        figures = {key: self.figures(each) for key, each in rows.items()}
        return dict(sorted(figures.items(), key=lambda item: -item[1].mean))


def _length(instance: Instance) -> float:
    """A lone keypoint has no box, so its image stands in."""
    points = [point[:2] for point in instance.labels.values() if point.visible]
    return float(np.ptp(points, axis=0).max()) or float(max(image_size(instance.image)))


def _independent(instances: Sequence[Instance], rows: list[int]) -> tuple[list[int], str]:
    """A label that was accepted from a model is no check on a model."""
    own = [row for row in rows if all(p.origin != "accepted" for p in instances[row].labels.values())]
    if len(own) == len(rows):
        return rows, ""
    if len(own) < _FEWEST_INDEPENDENT:
        return rows, "Some labels were accepted from a model, which flatters these figures."
    return own, "Images with labels accepted from a model are left out, as they would flatter it."
