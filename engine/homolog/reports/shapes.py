"""Tables of a shape analysis and of the measurements, one row for each specimen."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from homolog.arrays import Floats
from homolog.atomic import Guard
from homolog.errors import InputError
from homolog.formats.paths import portable
from homolog.formats.specimens.writing import FactColumns, among
from homolog.formats.spreadsheet import write_csv
from homolog.geometry.curves import curve_length
from homolog.project import InstanceKey, Project
from homolog.project.curves import drawn_curves
from homolog.project.measures import common_unit, measured
from homolog.project.specimen_table import exclusion_note
from homolog.project.study import without_excluded
from homolog.tasks.shapes import ShapeAnalysis

_DECIMALS = 12


def write_scores(path: str | os.PathLike[str], analysis: ShapeAnalysis, project: Project) -> None:
    components = [f"PC{number + 1}" for number in range(len(analysis.explained))]
    values = np.column_stack([analysis.centroid_sizes, analysis.distances, analysis.scores])
    _write(path, project, analysis.specimens, ["centroid_size", "procrustes_distance", *components], values)


def write_aligned(path: str | os.PathLike[str], analysis: ShapeAnalysis, project: Project) -> None:
    """Procrustes coordinates with y up, so that geomorph and MorphoJ draw them as the images look."""
    columns = [f"{name}_{axis}" for name in analysis.names for axis in "xy"]
    _write(path, project, analysis.specimens, columns, (analysis.aligned * [1, -1]).reshape(-1, len(columns)))


def write_measurements(path: str | os.PathLike[str], project: Project) -> tuple[str, ...]:
    """Every distance, angle and curve's length, for each labelled specimen. Returns what to tell."""
    instances = [each for each in without_excluded(project).instances.values() if each.is_labelled]
    if not (project.measures or project.curves):
        raise InputError("There is nothing to measure. Define a distance, an angle or a curve first.")
    if not instances:
        raise InputError("No specimen is labelled yet, so there is nothing to measure.")
    unit = common_unit(project, [each.image for each in instances])
    titles = [*(each.name for each in project.measures), *(f"{name} length" for name in project.curves)]
    is_angle = [len(each.landmarks) == 3 for each in project.measures] + [False] * len(project.curves)
    rows = []
    for instance in instances:
        lengths = dict.fromkeys(project.curves, np.nan)
        for name, points in drawn_curves(project, instance).items():
            lengths[name] = curve_length(points, project.curves[name].closed)
        rows.append([*(measured(each, instance) for each in project.measures), *lengths.values()])
    columns = [
        f"{title} ({'degrees' if angle else unit.unit or 'units'})"
        for title, angle in zip(titles, is_angle, strict=True)
    ]
    values = np.array(rows) * np.where(is_angle, 1, unit.per_pixel[:, None])
    with Guard(project.files(), "measurements") as guard:
        _write(path, project, [each.key for each in instances], columns, values)
    excluded = [f"Excluded in the specimen table: {named}."] if (named := exclusion_note(project)) else []
    return (*excluded, *unit.notes, *guard.notes)


def _write(
    path: str | os.PathLike[str],
    project: Project,
    keys: Sequence[InstanceKey],
    columns: Sequence[str],
    values: Floats,
) -> None:
    folder, facts = Path(path).absolute().parent, FactColumns(project, among(["image", "instance", *columns]))
    rows = (
        [portable(key.image, folder), key.name, *facts.cells(key), *row]
        for key, row in zip(keys, values.round(_DECIMALS).tolist(), strict=True)
    )
    write_csv(path, [["image", "instance", *facts.titles, *columns], *rows])
