"""How far placed keypoints lie from their labels: overall, by landmark and by image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from homolog.arrays import Bools, Floats
from homolog.geometry.positions import as_points
from homolog.images.loading import image_size
from homolog.project import Instance, InstanceKey, Project
from homolog.project.measures import common_unit
from homolog.project.positions import shapes_of
from homolog.project.sampling import is_by_hand
from homolog.project.tolerance import reach_px, tolerance_in_force, tolerance_text
from homolog.tasks.placing.evidence import is_own, observed
from homolog.training.accepted_errors import accepted_errors, shown_tolerance

FEWEST_IMAGES = 3


class Figures(NamedTuple):
    """Of some keypoints. `mean` and `median` are in the errors' unit, and `pck` in %."""

    mean: float
    median: float
    pck: float
    mean_px: float
    median_px: float
    labelled: int
    lost: int  # of them, those that the model judged absent
    accepted: int  # and those whose error is an estimate


@dataclass(frozen=True, eq=False)
class PlacingErrors:
    """A row for each instance and a column for each name. Only visible labels count, by `evidence`'s rule.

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
    reach: Floats  # (n,) pixels, within which a keypoint is right
    within: str  # the same, in words
    is_accepted: Bools  # (n, k)
    bounds: Floats  # (n,) pixels: how far off an accepted label may be
    by_hand: Bools  # (n,) whether a person clicked every label
    among_accepted: bool = False  # whether the project has labels that were accepted from a model

    @classmethod
    def of(
        cls, project: Project, keys: Sequence[InstanceKey], names: Sequence[str], found: Floats
    ) -> "PlacingErrors":
        """Measure (n, k, 2) placed points against the project's labels."""
        rows = [row for row, key in enumerate(keys) if is_own(project.instances[key])]
        found = np.reshape(found, (len(keys), len(names), 2))[rows]
        errors = cls.beside(project, [keys[row] for row in rows], names, found)
        return replace(errors, among_accepted=_has_accepted(project))

    @classmethod
    def beside(
        cls, project: Project, keys: Sequence[InstanceKey], names: Sequence[str], found: Floats
    ) -> "PlacingErrors":
        """With the instances that were wholly accepted, too. That is for drawing, and gives no figures."""
        truth = as_points(shapes_of([project.instances[key] for key in keys], names, occluded=False))
        rows = np.flatnonzero(np.isfinite(truth).any(axis=(1, 2))).tolist()
        instances = [project.instances[keys[row]] for row in rows]
        unit, per_pixel, _ = common_unit(project, [each.image for each in instances])
        if np.isnan(per_pixel).any():
            unit, per_pixel = "px", np.ones(len(rows))
        lengths = np.array([_length(each) for each in instances])
        reach = np.array([reach_px(project, e.image, n) for e, n in zip(instances, lengths, strict=True)])
        shown = shown_tolerance(instances, lengths)
        return cls(
            tuple(each.key for each in instances),
            tuple(names),
            truth[rows],
            np.asarray(found, float).reshape(truth.shape)[rows],
            lengths,
            per_pixel,
            unit or "units",
            reach,
            tolerance_text(tolerance_in_force(project)),
            observed(instances, names).bounded,
            reach if shown is None else shown * lengths,
            np.array(list(map(is_by_hand, instances)), bool),
        )

    @cached_property
    def distances(self) -> Floats:
        """(n, k) pixels from each label; NaN without a visible one."""
        distances = np.linalg.norm(self.found - self.truth, axis=-1)
        return np.where(
            np.isnan(self.found[..., 0]) & ~np.isnan(self.truth[..., 0]), self.lengths[:, None], distances
        )

    @cached_property
    def pixels(self) -> Floats:
        """(n, k) errors: the distances, but an estimate where the label is itself a model's."""
        accepted, lengths = self.is_accepted, self.lengths[:, None]
        if not accepted.any():
            return self.distances
        shares = self.distances / lengths
        bounds = np.broadcast_to(self.bounds[:, None] / lengths, shares.shape)
        measured, helped = (np.isfinite(shares) & rows[:, None] for rows in (self.by_hand, ~self.by_hand))
        shares[helped] = accepted_errors(shares[measured], shares[helped], bounds[helped])
        return np.where(accepted, shares * lengths, self.distances)

    @property
    def is_settled(self) -> bool:
        """Whether the size of the errors is known.

        Accepted labels copy the images that taught their model, so those few are placed too well even when
        held out. It takes several images by hand, or so many corrections that the median is among them.
        """
        clicked = {key.image for key in compress(self.keys, self.by_hand)}
        if not self.among_accepted or len(clicked) >= FEWEST_IMAGES:
            return True
        is_mostly_own = 2 * self.is_accepted.sum() <= np.isfinite(self.distances).sum()
        return bool(is_mostly_own) and self.images > FEWEST_IMAGES

    @property
    def note(self) -> str:
        """How accepted labels were treated."""
        if not self.among_accepted:
            return ""
        count = int(self.is_accepted.sum())
        estimated = f", and the error is estimated at {count:,} accepted point{'s' * (count != 1)}"
        return f"Images accepted whole do not count{estimated * bool(count)}."

    @property
    def images(self) -> int:
        return len({key.image for key in self.keys})

    def figures(self, rows: Sequence[int] | slice = slice(None), columns: slice = slice(None)) -> Figures:
        """Over a part that has at least one label."""
        pixels = self.pixels[rows, columns]
        known = np.isfinite(pixels)
        lengths, right = pixels * self.per_pixel[rows, None], pixels <= self.reach[rows, None]
        averages = (
            np.mean(lengths[known]),
            np.median(lengths[known]),
            100 * right[known].mean(),
            np.mean(pixels[known]),
            np.median(pixels[known]),
        )
        mean, median, pck, mean_px, median_px = map(float, averages)
        lost = np.isnan(self.found[rows, columns][..., 0]) & known
        counts = (int(each.sum()) for each in (known, lost, self.is_accepted[rows, columns]))
        return Figures(mean, median, pck, mean_px, median_px, *counts)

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
    """Suggestions show the rest of an object that is partly checked. A lone keypoint takes its image's."""
    points = [point[:2] for point in {**instance.suggestions, **instance.labels}.values() if point.visible]
    return float(np.ptp(points, axis=0).max()) or float(max(image_size(instance.image)))


def _has_accepted(project: Project) -> bool:
    labels = (point for each in project.instances.values() for point in each.labels.values())
    return any(point.origin == "accepted" for point in labels)
