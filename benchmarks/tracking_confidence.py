"""Fits the weights of two chances: that a reading is of an animal, and that a carried correction is right."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

import homolog
from benchmarks.common import Table
from benchmarks.placers import fit_placer
from homolog.arrays import Complex, Floats
from homolog.geometry.positions import as_points, as_positions
from homolog.images.pyramid import Pyramid
from homolog.images.source import open_image
from homolog.images.video import read_frames
from homolog.learning.calibration import chance, fit_logistic
from homolog.learning.folds import evenly
from homolog.learning.progress import finish
from homolog.project.positions import shapes_of
from homolog.tasks.placing import Detection, Placer
from homolog.tasks.placing.alignment import extent
from homolog.tasks.tracking import corrections, objects, presence, track
from homolog.tasks.tracking.flow import flowed
from homolog.tasks.tracking.outlines import shared

# The set, and how many of its training images are learned from. Up to 14 of the others are searched.
SEARCHED = [
    ("openfield", 1),
    ("openfield", 2),
    ("openfield", 6),
    ("treadmill", 1),
    ("treadmill", 5),
    ("treadmill", 20),
    ("mouse", 1),
    ("fly-pair", 3),
    ("butterflies", 3),
]
CARRIED = [("treadmill", 20, 0, 46), ("fly-pair", 20, 1050, 1300)]  # likewise, and the video's frames
LOOKS = 8


def _learned(folder: Path, count: int) -> tuple[Placer, dict[str, Complex]]:
    """A placer, and the shapes on each training image that it has not seen."""
    instances = homolog.read_labels(folder / "train.csv").instances.values()
    images = [list(each) for _, each in groupby(instances, lambda each: each.image)]
    placer = finish(fit_placer([each for image in images[:count] for each in image]))
    return placer, {each[0].image: shapes_of(each, placer.names) for each in evenly(images[count:], 14)}


def _is_on(found: Detection, shapes: Complex) -> bool:
    off = np.abs(as_positions(found.placement.points) - shapes)
    return any(
        np.median(np.nan_to_num(a[np.isfinite(b)], nan=np.inf)) < extent(b) / 4
        for a, b in zip(off, shapes, strict=True)
    )


def _readings(placer: Placer, image: Pyramid, shapes: Complex) -> Iterator[tuple[Floats, bool]]:
    """The cues of each reading, and whether it is an animal's. Then the same, as if the image had none."""
    starts = [pose for _, pose in finish(placer.candidates(image))]
    starts = [a for n, a in enumerate(starts) if sum(objects.is_on_top(placer, a, b) for b in starts[:n]) < 2]
    looks = ((objects.look(placer, image, pose), pose) for pose in starts[:LOOKS])
    found = sorted(
        (each for each, pose in looks if objects.is_there(placer, each, pose)), key=lambda each: -each.fit
    )
    true = [each for each in found if _is_on(each, shapes)]
    for readings in (found, [each for each in found if all(shared(each, other) < 0.05 for other in true)]):
        kept: list[Detection] = []
        for each in (each for each in readings if not any(objects.overlap(each, other) for other in kept)):
            is_animal = _is_on(each, shapes) and all(shared(each, other) < 0.3 for other in kept)
            yield presence.cues(each, kept, placer.fullest), is_animal
            kept += [each] * (is_animal or not kept)


def _carried(folder: Path, placer: Placer, start: int, stop: int) -> Iterator[tuple[Floats, bool]]:
    """Each wrong point is put on its label, and carried for as long as the prediction disagrees."""
    truth: dict[int, dict[str, Complex]] = {}
    table = np.genfromtxt(folder / "tracks.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    for row in table:
        animal = str(row["instance"]) if "instance" in (table.dtype.names or ()) else ""
        shape = truth.setdefault(int(row["frame"]), {}).setdefault(
            animal, np.full(len(placer.names), np.nan, complex)
        )
        shape[placer.names.index(row["keypoint"])] = complex(row["x"], row["y"])
    pictures, placed = dict(read_frames(folder / "video.mp4", start, stop)), {}
    for frame, found in track(placer, folder / "video.mp4", start, stop):
        for animal, shape in truth[frame].items():
            shapes = [as_positions(each.points) for each in found.values()] or [shape + 1e6]
            placed[frame, animal] = min(shapes, key=lambda each: np.nanmedian(np.abs(each - shape)))
    for (first, animal), way in ((key, way) for key in evenly(list(placed), 100) for way in (1, -1)):
        labels = truth[first][animal]
        size = float(np.linalg.norm(np.ptp(as_points(labels[np.isfinite(labels)]), axis=0)))
        rows = np.flatnonzero(np.abs(placed[first, animal] - labels) > 0.05 * extent(labels))
        points, window = as_points(labels[rows]), corrections.WINDOW * size
        for frame in range(first + way, first + way * (corrections.REACH + 1), way):
            if not len(rows) or (frame, animal) not in placed:
                break
            points = flowed(pictures[frame - way], pictures[frame], points, window)
            apart, true = np.abs(as_positions(points) - placed[frame, animal][rows]), truth[frame][animal]
            goes_on = np.isfinite(points[:, 0]) & ~(apart <= corrections.AGREED * size)
            rows, points = rows[goes_on], points[goes_on]
            cues = corrections.cues(pictures[first], as_points(labels[rows]), pictures[frame], points, window)
            yield from zip(
                cues, np.abs(as_positions(points) - true[rows]) <= 0.05 * extent(true), strict=True
            )


def _table(title: str, method: str, sets: dict[str, Sequence[tuple[Floats, bool]]], weights: Floats) -> Table:
    def arrays(cases: Sequence[tuple[Floats, bool]]) -> tuple[Floats, Floats]:
        return np.array([each[0] for each in cases]), np.array([each[1] for each in cases], float)

    cues, right = arrays([each for cases in sets.values() for each in evenly(cases, 300)])
    fitted, rows = fit_logistic(cues, right > 0, 0 * weights, 0.1).round(1).tolist(), []
    for name, (cues, right) in zip(sets, map(arrays, sets.values()), strict=True):
        said = chance(cues, weights)
        shares = right.mean(), said.mean(), np.mean((said > 0.5) == right)
        rows.append([name, len(right), *(f"{100 * each:.0f}" for each in shares)])
    columns = ["Set", "Cases", "True, %", "Mean chance, %", "Judged rightly, %"]
    return Table(
        title, f"{method} The weights are {weights.tolist()}; these cases give {fitted}.", columns, rows
    )


def run(data: Path) -> list[Table]:
    readings: dict[str, Sequence[tuple[Floats, bool]]] = {}
    carried: dict[str, Sequence[tuple[Floats, bool]]] = {}
    for name, count in SEARCHED:
        placer, unseen = _learned(data / name, count)
        each = (_readings(placer, Pyramid(open_image(image)), shapes) for image, shapes in unseen.items())
        readings[f"{name}, from {count}"] = [case for cases in each for case in cases]
    for name, count, start, stop in CARRIED:
        carried[name] = list(_carried(data / name, _learned(data / name, count)[0], start, stop))
    return [
        _table(
            "Is it an animal?",
            "Readings of training images that were not learned from.",
            readings,
            presence.WEIGHTS,
        ),
        _table(
            "Carried corrections",
            "Against the labels of the frames that they reach.",
            carried,
            corrections.WEIGHTS,
        ),
    ]
