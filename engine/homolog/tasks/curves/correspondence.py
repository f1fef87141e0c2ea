"""Curves as rows of points that correspond from specimen to specimen."""

from collections.abc import Mapping, Sequence

import numpy as np

from homolog.arrays import Complex, Floats, Ints
from homolog.geometry.curves import curve_length, points_along, project_onto, resample
from homolog.geometry.positions import as_points, as_positions, centroid_size, median_of_known
from homolog.project import CurveDefinition, Instance
from homolog.project.anchors import anchored_points
from homolog.project.positions import shapes_of

# Lengths are in root-mean-square radii of the object.
_SPACING = 0.04  # between a curve's points
_ON_THE_CURVE = 0.03
_FEWEST_POINTS, _MOST_POINTS = 16, 500  # of one curve, and of all together
_LEAST_GAP = 0.04  # of a curve's length, between two landmarks on it


def corresponding_points(
    instances: Sequence[Instance], definitions: Mapping[str, CurveDefinition], landmarks: Sequence[str]
) -> tuple[Complex, Ints]:
    """(specimens, k) positions of the landmarks and then of each curve's points, and each curve's count."""
    fixed = shapes_of(instances, landmarks)
    curves = [
        {
            row: anchored_points(each.curves[name], definition, each)
            for row, each in enumerate(instances)
            if name in each.curves
        }
        for name, definition in definitions.items()
    ]
    closed, radii = [each.closed for each in definitions.values()], []
    for row, own in enumerate(fixed):
        rough = [as_positions(resample(lines[row], _FEWEST_POINTS)) for lines in curves if row in lines]
        points = np.concatenate([own[np.isfinite(own)], *rough])
        radii.append(float(centroid_size(points)) / np.sqrt(len(points)))
    lengths = np.array(
        [
            np.median([curve_length(line, shut) / radii[row] for row, line in lines.items()])
            for lines, shut in zip(curves, closed, strict=True)
        ]
    )
    counts = np.maximum(
        np.round(lengths / max(_SPACING, lengths.sum() / _MOST_POINTS)), _FEWEST_POINTS
    ).astype(int)
    parts = [
        _sampled(*each, fixed, np.array(radii)) for each in zip(curves, closed, counts.tolist(), strict=True)
    ]
    return np.concatenate([fixed, *parts], axis=1), counts


def _sampled(lines: Mapping[int, Floats], closed: bool, count: int, fixed: Complex, radii: Floats) -> Complex:
    """(specimens, count) points, evenly spaced between the landmarks that the curve usually meets."""
    shares, gaps = np.full((2, *fixed.shape), np.nan)
    for row, line in lines.items():
        known = np.isfinite(fixed[row])
        along, away = project_onto(line, as_points(fixed[row, known]), closed)
        shares[row, known], gaps[row, known] = along / curve_length(line, closed), away / radii[row]
    usual, passed, last = median_of_known(shares.T), [], 0.0
    for landmark in np.argsort(usual).tolist():
        if (
            median_of_known(gaps[:, landmark]) < _ON_THE_CURVE
            and last + _LEAST_GAP < usual[landmark] < 1 - _LEAST_GAP
        ):
            passed.append(landmark)
            last = usual[landmark]
    points, even = (
        np.full((len(fixed), count), np.nan, complex),
        np.linspace(0, 1, count, endpoint=not closed),
    )
    for row, line in lines.items():
        own = [each for each in passed if gaps[row, each] < 4 * _ON_THE_CURVE]
        own = own if (np.diff(shares[row, own]) > 0).all() else []
        places = np.interp(even, [0, *usual[own], 1], [0, *shares[row, own], 1])
        points[row] = as_positions(points_along(line, places * curve_length(line, closed), closed))
    return points
