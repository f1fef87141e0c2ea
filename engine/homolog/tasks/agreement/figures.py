"""How well two labellings of the same specimens agree, point by point and as shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from homolog.arrays import Complex, Floats
from homolog.errors import InputError
from homolog.geometry.fits import fit_similarity
from homolog.geometry.positions import as_points
from homolog.project import InstanceKey, Keypoint, Project
from homolog.project.measures import common_unit
from homolog.project.positions import positions_of
from homolog.tasks.agreement import intervals
from homolog.tasks.agreement.anova import ProcrustesAnova, procrustes_anova
from homolog.tasks.agreement.intervals import Estimate
from homolog.tasks.agreement.superimposing import Superimposed, listed, superimpose_labellings
from homolog.tasks.shapes.analysis import flipped, principal_components
from homolog.tasks.shapes.specimens import FEWEST_POINTS, FEWEST_SPECIMENS


class Twice(NamedTuple):
    """Two labellings of one specimen."""

    key: InstanceKey
    a: Mapping[str, Keypoint]
    b: Mapping[str, Keypoint]


class LandmarkAgreement(NamedTuple):
    """The first two are in pixels, and the other lengths in the agreement's unit."""

    mean_px: float
    median_px: float
    mean: float
    median: float
    compared: int
    bias: float | None  # the length of the mean of B − A, with each specimen turned as the mean shape
    repeatability: float | None  # both are None for a landmark that is not in the shapes


@dataclass(frozen=True, eq=False)
class ShapeAgreement:
    """Of the n specimens and k landmarks that are whole on both sides, at unit centroid size."""

    specimens: tuple[InstanceKey, ...]
    names: tuple[str, ...]
    variance_kept: Estimate
    repeatability: Estimate
    mean_shift: Estimate
    spread: float  # the root-mean-square distance of A's shapes from their mean
    anova: ProcrustesAnova
    mean: Floats  # (k, 2), y down
    offsets: Floats  # B − A on every specimen, NaN where missing. Both are in A's pose, so no error spreads.
    scores: Floats  # (n, 2, c) of A and B, on the principal components of both
    explained: Floats  # (c,)


@dataclass(frozen=True, eq=False)
class LabelAgreement:
    specimens: Mapping[InstanceKey, float]  # each one's mean error, in `unit`
    points: int  # that both sides have
    only_a: int  # points that one side has, on these specimens
    only_b: int
    mean_px: Estimate
    median_px: float
    unit: str  # "px" unless every specimen has a scale
    mean: Estimate
    median: float
    landmarks: Mapping[str, LandmarkAgreement]
    shape: ShapeAgreement
    notes: tuple[str, ...]

    def worst_first(self) -> list[tuple[str, LandmarkAgreement]]:
        return sorted(self.landmarks.items(), key=lambda each: -each[1].mean)

    def one_sided(self, sides: tuple[str, str]) -> list[str]:
        """A note on the points that only one of these has, if there are any."""
        counts = [f"{n:,} ({side})" for side, n in zip(sides, (self.only_a, self.only_b), strict=True) if n]
        return [f"Points that the other side lacks are not compared: {listed(counts)}."] if counts else []


def agreement_of(
    project: Project, cases: Sequence[Twice], *, reflect: bool = True, same_observer: bool = False
) -> LabelAgreement:
    """Over the project's landmarks, with its scales. A is the reference."""
    both = np.array([[positions_of(side, project.names) for side in each[1:]] for each in cases], complex)
    both = both.reshape(len(cases), 2, len(project.names))
    known = np.isfinite(both)
    shared = known[:, 0] & known[:, 1]
    rows, columns = (np.flatnonzero(shared.any(axis=axis)).tolist() for axis in (1, 0))
    for count, fewest, what in (
        (len(rows), FEWEST_SPECIMENS, "specimens"),
        (len(columns), FEWEST_POINTS, "landmarks"),
    ):
        if count < fewest:
            raise InputError(f"Agreement needs {fewest} {what} that both sides have, and there are {count}.")
    only_a, only_b = (known & ~shared[:, None]).sum(axis=(0, 2)).tolist()
    keys, names = [cases[row].key for row in rows], [project.names[column] for column in columns]
    both = both[rows][..., columns]
    unit, per_pixel, notes = _scales(project, keys)
    pixels = abs(both[:, 1] - both[:, 0])
    lengths, counts = pixels * per_pixel[:, None], np.isfinite(pixels).sum(axis=1).astype(float)
    titles = [key.title for key in keys]
    frame = superimpose_labellings(
        both.reshape(-1, len(names)), np.arange(len(keys)).repeat(2), titles, names, reflect=reflect
    )
    shape, biases = _shape_agreement(frame, both, keys, names, per_pixel, same_observer)
    bias_of = dict(zip(shape.names, biases.tolist(), strict=True))
    repeatability_of = dict(zip(shape.names, shape.anova.by_landmark.tolist(), strict=True))
    landmarks = {
        name: LandmarkAgreement(
            mean_px=float(np.nanmean(pixels[:, n])),
            median_px=float(np.nanmedian(pixels[:, n])),
            mean=float(np.nanmean(lengths[:, n])),
            median=float(np.nanmedian(lengths[:, n])),
            compared=int(np.isfinite(pixels[:, n]).sum()),
            bias=bias_of.get(name),
            repeatability=repeatability_of.get(name),
        )
        for n, name in enumerate(names)
    }
    return LabelAgreement(
        specimens=dict(zip(keys, np.nanmean(lengths, axis=1).tolist(), strict=True)),
        points=int(counts.sum()),
        only_a=only_a,
        only_b=only_b,
        mean_px=intervals.mean_error(np.nansum(pixels, axis=1), counts),
        median_px=float(np.nanmedian(pixels)),
        unit=unit,
        mean=intervals.mean_error(np.nansum(lengths, axis=1), counts),
        median=float(np.nanmedian(lengths)),
        landmarks=landmarks,
        shape=shape,
        notes=(*notes, *frame.notes),
    )


def _scales(project: Project, keys: Sequence[InstanceKey]) -> tuple[str, Floats, list[str]]:
    unit, per_pixel, _ = common_unit(project, [key.image for key in keys])
    if lacking := int(np.isnan(per_pixel).sum()):
        return (
            "px",
            np.ones(len(keys)),
            [f"Errors are in pixels: {lacking:,} of the specimens lack the scale."],
        )
    return unit or "units", per_pixel, []


def _shape_agreement(
    frame: Superimposed,
    both: Complex,
    keys: Sequence[InstanceKey],
    names: Sequence[str],
    per_pixel: Floats,
    same_observer: bool,
) -> tuple[ShapeAgreement, Floats]:
    """Also each landmark's bias, in the scale's unit."""
    used, a, b = frame.rows[::2], frame.aligned[::2], frame.aligned[1::2]
    spread = float(np.sqrt((abs(a - a.mean(axis=0)) ** 2).sum(axis=1).mean()))
    if spread < 1e-9:
        raise InputError("All specimens have the same shape, so there is no variance to compare.")
    first, second = (flipped(both[:, side], frame.mirrored[::2])[:, frame.columns] for side in (0, 1))
    turns = fit_similarity(frame.mean, first, keep_size=True).turn[:, None]
    offsets = (second - first) / np.where(abs(turns) > 0, turns, 1)
    scores, _, explained = principal_components(frame.mean, frame.aligned)
    observers = np.tile([0, int(not same_observer)], len(a))
    shape = ShapeAgreement(
        specimens=tuple(compress(keys, used)),
        names=tuple(compress(names, frame.columns)),
        variance_kept=intervals.variance_kept(a, b),
        repeatability=intervals.repeatability(a, b),
        mean_shift=intervals.mean_shift(a, b),
        spread=spread,
        anova=procrustes_anova(frame.aligned, np.arange(len(a)).repeat(2), observers),
        mean=as_points(frame.mean),
        offsets=as_points(offsets),
        scores=scores.reshape(len(a), 2, -1),
        explained=explained,
    )
    return shape, abs(np.nanmean(offsets * abs(turns) * per_pixel[:, None], axis=0))
