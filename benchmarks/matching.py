"""Matching and training: time and memory, beside pygmtools' RRWM."""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

import homolog
from benchmarks.common import Table, peak_megabytes, seconds
from homolog.arrays import Floats, Ints
from homolog.images.cache import clear_memory_caches
from homolog.images.loading import load_image, write_image
from homolog.model import Model
from homolog.project import Pair, Project
from homolog.settings import Settings
from homolog.training import train_steps

Problem = tuple[str, Floats, str, Floats]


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


def time_training(project: Project, placer_first: bool = False) -> tuple[float, float, float]:
    """Seconds to the first curve point, to the finished matcher, and to the placer."""
    start, first, matcher, placer = time.perf_counter(), None, None, None
    for progress in train_steps(project, Settings(), placer_first=placer_first):
        now = time.perf_counter() - start
        first = first or (now if progress.curves else None)
        placer = placer or (now if progress.placer else None)
        matcher = matcher or (now if "place" in progress.stage and progress.model else None)
    return first, matcher or now, placer


def _corrected(project: Project, number: int) -> Project:
    instance = list(project.instances.values())[number]
    name, point = next(iter(instance.labels.items()))
    instance = replace(instance, labels={**instance.labels, name: point._replace(x=point.x + 3)})
    return replace(project, instances={**project.instances, instance.key: instance})


def _training_here(data: Path) -> list[float]:
    project = leaves(data)
    once = _corrected(project, 0)
    return [
        *time_training(project),
        *time_training(once),
        *time_training(_corrected(once, 1), placer_first=True),
    ]


def _pairs_here(data: Path, count: str) -> list[float]:
    sets = [homolog.read_labels(data / "leaves" / name) for name in ("train.csv", "test.csv")]
    instances = sets[0].instances | sets[1].instances
    ends = sorted(combinations(range(len(instances)), 2), key=max)[: int(count)]
    keys = list(instances)[: ends[-1][1] + 1]
    project = Project({key: instances[key] for key in keys}, tuple(Pair(keys[a], keys[b]) for a, b in ends))
    return [seconds(partial(homolog.train, project, place=False)), peak_megabytes()]


def _match_here(data: Path, count: str, model: str = "") -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        problem = planted(data, int(count), Path(folder))
        work = (
            partial(match_from_files, homolog.load_model(model), problem) if model else partial(rrwm, problem)
        )
        right = 100 * np.mean(work() == np.arange(int(count)))
        return [seconds(work, 9 if int(count) <= 30 else 3 if model else 1), peak_megabytes(), right]


def fresh(task: str, data: Path, *arguments: object) -> list[float]:
    """Run one measurement in its own process, so that caches are cold and its memory is its own."""
    command = [sys.executable, "-m", __spec__.name, task, str(data), *map(str, arguments)]
    return [float(word) for word in subprocess.run(command, capture_output=True, check=True).stdout.split()]


def run(data: Path) -> list[Table]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.npz"
        project = leaves(data)
        homolog.train(project, place=False).save(model)
        for count in (30, 100, 1000):
            # The machine's speed drifts, so quick runs take turns.
            turns = [
                [fresh("match", data, count, model), fresh("match", data, count) if count <= 100 else None]
                for _ in range(5 if count == 30 else 1)
            ]
            ours, theirs = (side[0] and np.median(side, axis=0).tolist() for side in zip(*turns, strict=True))
            cells = [
                "{:.3f} s, {:.0f} MB, {:.0f}% right".format(*each) if each else "too large"
                for each in (ours, theirs)
            ]
            rows.append([count, *cells, f"{theirs[0] / ours[0]:.1f}x" if theirs else ""])
    times = [f"{value:.2f} s" for value in fresh("training", data)]
    growth = [
        [count, *"{:.2f} s|{:.0f} MB".format(*fresh("pairs", data, count)).split("|")]
        for count in (190, 1900)
    ]
    return [
        Table(
            "Matching speed",
            "Corners of a leaf image against a turned, shrunk copy. Homolog goes from image files to links "
            "with a model trained on leaves; pygmtools' RRWM gets only the points. Memory is the peak.",
            ["Points", "Homolog", "RRWM", "Faster by"],
            rows,
        ),
        Table(
            "Training speed",
            "The 20 images and 190 pairs of leaves, with default settings, in a new process. The Train step "
            "learns the matcher first, and the Label step the placer, as that is what each waits for.",
            ["Run", "First curve point", "Matcher ready", "Placer ready"],
            [
                ["From cold", *times[:3]],
                ["After correcting one image, in the Train step", *times[3:6]],
                ["After correcting one image, in the Label step", *times[6:]],
            ],
        ),
        Table(
            "Ten times the pairs", "Training the matcher on leaves.", ["Pairs", "Time", "Peak memory"], growth
        ),
    ]


if __name__ == "__main__":
    tasks = {"training": _training_here, "pairs": _pairs_here, "match": _match_here}
    print(*tasks[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:]))
