"""Matching and training: time and memory, beside pygmtools' RRWM."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import homolog
from benchmarks.common import Table, in_fresh_process, peak_megabytes, seconds
from homolog.arrays import Floats, Ints
from homolog.images.cache import clear_memory_caches
from homolog.images.loading import load_image, write_image
from homolog.model import Model
from homolog.project import Project

Problem = tuple[str, Floats, str, Floats]

# It uses only what every release has.
TRAINING = """
import json, sys, time
from dataclasses import replace
import homolog

folder, times = sys.argv[1], []
project = homolog.read_labels(f"{folder}/train.csv", pairs=f"{folder}/train-pairs.csv")
instance = next(iter(project.instances.values()))
name, point = next(iter(instance.labels.items()))
moved = replace(instance, labels={**instance.labels, name: point._replace(x=point.x + 3)})
for each in (project, replace(project, instances={**project.instances, moved.key: moved})):
    start = time.process_time()
    homolog.train(each, sys.argv[2], place=False)
    times.append(time.process_time() - start)
print(json.dumps(times))
"""


def leaves(data: Path) -> Project:
    return homolog.read_labels(data / "leaves/train.csv", pairs=data / "leaves/train-pairs.csv")


def planted(data: Path, count: int, folder: Path) -> Problem:
    """Corners of a leaf image, and the same on a turned, shrunk copy, each moved by about a pixel."""
    image = next(iter(leaves(data).instances)).image
    pixels = load_image(image)
    size, centre = pixels.shape[1::-1], (np.array(pixels.shape[1::-1]) - 1) / 2
    points = cv2.goodFeaturesToTrack(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), count, 1e-5, 8)[:, 0]
    matrix = cv2.getRotationMatrix2D(centre, 50, 0.7)
    write_image(folder / "turned.jpg", cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE))
    moved = points @ matrix[:, :2].T + matrix[:, 2] + np.random.default_rng(0).normal(0, 0.7, points.shape)
    return image, points.astype(float), str(folder / "turned.jpg"), moved


def match_from_files(model: Model, problem: Problem) -> Ints:
    clear_memory_caches()
    return model.match(*problem).partner


def rrwm(problem: Problem) -> Ints:
    from benchmarks import peers  # late, so that it does not count towards Homolog's memory

    return peers.rrwm(problem[1], problem[3])


def _match_here(data: Path, count: str, model: str = "") -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        problem = planted(data, int(count), Path(folder))
        work = (
            partial(match_from_files, homolog.load_model(model), problem) if model else partial(rrwm, problem)
        )
        right = 100 * np.mean(work() == np.arange(int(count)))
        return [seconds(work, 9 if int(count) <= 30 else 3 if model else 1), peak_megabytes(), right]


def fresh(data: Path, *arguments: object) -> list[float]:
    """Run one measurement in its own process, so that caches are cold and its memory is its own."""
    command = [sys.executable, "-m", __spec__.name, str(data), *map(str, arguments)]
    return [float(word) for word in subprocess.run(command, capture_output=True, check=True).stdout.split()]


def matching_speed(data: Path, counts: Sequence[int] = (30, 100, 1000)) -> Table:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.npz"
        project = leaves(data)
        homolog.train(project, place=False).save(model)
        for count in counts:
            # The machine's speed drifts, so quick runs take turns.
            turns = [
                [fresh(data, count, model), fresh(data, count) if count <= 100 else None]
                for _ in range(5 if count == 30 else 1)
            ]
            ours, theirs = (side[0] and np.median(side, axis=0).tolist() for side in zip(*turns, strict=True))
            cells = [
                "{:.3f} s, {:.0f} MB, {:.0f}% right".format(*each) if each else "too large"
                for each in (ours, theirs)
            ]
            rows.append([count, *cells, f"{theirs[0] / ours[0]:.1f}x" if theirs else ""])
    return Table(
        "Matching speed",
        "Corners of a leaf image against a turned, shrunk copy. Homolog goes from image files to links "
        "with a model trained on leaves; pygmtools' RRWM gets only the points. Memory is the peak.",
        ["Points", "Homolog", "RRWM", "Faster by"],
        rows,
    )


def training_speed(data: Path, release: str | None) -> Table:
    rows, commits = [], [None, release] if release else [None]
    for method in ("ssvm", "krr"):
        runs = [in_fresh_process(TRAINING, data / "leaves", method, commit=commit) for commit in commits]
        rows.append([method, *(f"{value:.1f}" for each in runs for value in each)])
    theirs = [f"{release}, from cold", f"{release}, after one"] if release else []
    return Table(
        "Training the matcher",
        "Seconds of CPU time on the 20 images and 190 pairs of leaves, in a new process.",
        ["Learner", "From cold", "After a correction", *theirs],
        rows,
    )


def run(data: Path, release: str | None = None) -> list[Table]:
    return [matching_speed(data), training_speed(data, release)]


if __name__ == "__main__":
    print(*_match_here(Path(sys.argv[1]), *sys.argv[2:]))
