"""Reading and writing a large project's labels, and loading images, each beside a bare reader."""

import csv
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import Table, seconds
from homolog.formats import read_labels, write_labels
from homolog.formats.common.options import Options
from homolog.formats.project_file import ProjectWriter, load_project
from homolog.formats.reading import read_steps
from homolog.images.listing import list_images
from homolog.images.loading import load_image
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint, Project, Tracks

IMAGES, KEYPOINTS, SIDE = 5000, 30, 1000
FRAMES, TRACKED_POINTS = 10_000, 13


def _large_project(folder: Path) -> Project:
    names = tuple(f"point {number}" for number in range(KEYPOINTS))
    instances = {}
    for number, points in enumerate(np.random.default_rng(0).random((IMAGES, KEYPOINTS, 2)) * SIDE):
        key = InstanceKey(str(folder / f"{number}.jpg"))
        instances[key] = Instance(key, {n: Keypoint(*p) for n, p in zip(names, points.tolist(), strict=True)})
    return Project(instances, names=names)


def _bare_csv(path: Path) -> list[tuple[float, float]]:
    with open(path, encoding="utf-8") as file:
        return [(float(row["x"]), float(row["y"])) for row in csv.DictReader(file)]


def _labels(folder: Path) -> Table:
    project, path, writer = _large_project(folder), folder / "large.homolog", ProjectWriter()
    save = partial(writer.save, project, path)
    rows = [
        ["Project", f"{seconds(save):.2f}", f"{seconds(partial(load_project, path)):.2f}"],
        ["Project, saved again", f"{seconds(save):.2f}", ""],
    ]
    for title, format in (
        ("Plain CSV", "csv"),
        ("COCO", "coco"),
        ("DeepLabCut", "deeplabcut"),
        ("SLEAP", "sleap"),
    ):
        writing = seconds(partial(write_labels, project, folder / format, format))
        rows.append([title, f"{writing:.2f}", f"{seconds(partial(read_labels, folder / format)):.2f}"])
    rows.append(["csv.DictReader, numbers only", "", f"{seconds(partial(_bare_csv, folder / 'csv')):.2f}"])
    method = f"{IMAGES:,} images with {KEYPOINTS} keypoints each, at full precision. One run."
    return Table("Label files", method, ["File", "Write (s)", "Read (s)"], rows)


def _predictions(folder: Path) -> Table:
    names, chance = tuple(f"point {number}" for number in range(TRACKED_POINTS)), np.random.default_rng(0)
    poses = chance.random((FRAMES, 2, TRACKED_POINTS, 3)) * (SIDE, SIDE, 1)
    tracks = Tracks(names).with_frames((frame, {"1": a, "2": b}) for frame, (a, b) in enumerate(poses))
    project = Project(names=names, tracks={str(folder / "clip.mp4"): tracks})
    rows = [
        [title, f"{seconds(partial(write_labels, project, folder / name, format)):.2f}"]
        for title, name, format in (
            ("Plain CSV", "clip.csv", "csv"),
            ("DeepLabCut predictions", "clipDLC.csv", "deeplabcut"),
            ("SLEAP", "clip.slp", "sleap"),
        )
    ]
    bare = partial(np.savetxt, folder / "bare.csv", poses.reshape(-1, 3), "%.3f", ",")
    rows.append(["numpy.savetxt, numbers only", f"{seconds(bare):.2f}"])
    method = f"{FRAMES:,} frames of two animals with {TRACKED_POINTS} keypoints each. One run."
    return Table("Exporting a video's predictions", method, ["File", "Write (s)"], rows)


def _flips(data: Path) -> Table:
    rows = []
    for split in ("train", "test"):
        paths = sorted(data.glob(f"*/{split}.csv"))
        counts = [sum(_is_warned_of(path, y_up) for path in paths) for y_up in (True, False)]
        rows.append([split, *(f"{count} of {len(paths)}" for count in counts)])
    method = "Each data set's table is read as it is, and with y flipped."
    return Table("The warning that y is flipped", method, ["Split", "Flipped: warned", "Right: warned"], rows)


def _is_warned_of(path: Path, y_up: bool) -> bool:
    return "y_up" in finish(read_steps(path, None, Options(y_up=y_up))).assumed


def _images(data: Path) -> Table:
    paths = list_images(data / "wings/images").found
    rows = [
        [title, f"{1000 * float(np.median([seconds(partial(load, path), 3) for path in paths])):.1f}"]
        for title, load in (("Homolog", load_image), ("cv2.imread", cv2.imread))
    ]
    return Table("Loading an image", "The median over the wings' JPEG files.", ["Loader", "ms"], rows)


def run(data: Path) -> list[Table]:
    with tempfile.TemporaryDirectory() as scratch:
        return [_labels(Path(scratch)), _predictions(Path(scratch)), _flips(data), _images(data)]
