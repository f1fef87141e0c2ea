"""The time to learn and to place keypoints, and `homolog place` on ten times the images."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import chain, cycle, islice, product
from pathlib import Path

import numpy as np
import psutil

import homolog
from benchmarks.common import Table, in_fresh_process, seconds
from benchmarks.placers import fit_placer
from homolog.learning.progress import finish
from homolog.tasks.placing import update_placer

RUNS = (
    ("wings", "sift", 10),
    ("mouse", "sift", 10),
    ("duck-turned", "sift", 10),
    ("butterflies", "dinov2", 10),
)
IMAGES = 50
TIMING = """
import os, sys, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # an idle thread's spinning would count as work
import homolog
folder, features, count = sys.argv[1:]
project = homolog.read_labels(f"{folder}/train.csv", pairs=f"{folder}/train-pairs.csv")
images = [key.image for key in homolog.read_labels(f"{folder}/test.csv").instances][: int(count)]
start = time.process_time()
model = homolog.train(project, features=features)
trained = time.process_time()
for image in images:
    model.place(image)
print([trained - start, (time.process_time() - trained) / len(images)])
"""
FIRST_SUGGESTIONS = """
import os, sys, time
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
import homolog
from homolog.learning.progress import finish
from homolog.settings import Settings
from homolog.tasks.placing import learn_placing
*instances, following = homolog.read_labels(f"{sys.argv[1]}/train.csv").instances.values()
start = time.process_time()
finish(learn_placing(instances[: int(sys.argv[2])], [], Settings())).placer.place(following.image)
print(time.process_time() - start)
"""
MANY_LABELS = """
import sys, tempfile, time
from benchmarks.common import peak_megabytes
from benchmarks.placers import fit_placer
from homolog.images.loading import write_image
from homolog.learning.progress import finish
from homolog.project import Instance, InstanceKey, Keypoint
from homolog.sample import draw_leaf
with tempfile.TemporaryDirectory() as folder:
    instances = []
    for seed in range(int(sys.argv[1])):
        pixels, points = draw_leaf(seed)
        write_image(path := f"{folder}/{seed}.jpg", pixels)
        instances.append(Instance(InstanceKey(path), {name: Keypoint(*at) for name, at in points.items()}))
    start = time.process_time()
    finish(fit_placer(instances))
    print([round(time.process_time() - start), round(peak_megabytes())])
"""


def time_set(folder: Path, features: str, count: int, release: str | None) -> list[object]:
    """A release takes turns with this checkout, so that both meet the same machine."""
    commits = [None, release] if release else [None]
    turns = [
        [in_fresh_process(TIMING, folder, features, count, commit=commit) for commit in commits]
        for _ in range(3)
    ]
    cells = [(f"{trained:.1f}", f"{placed:.2f}") for trained, placed in np.median(turns, axis=0)]
    return [folder.name, features, *chain(*cells)]


def time_first_suggestions(data: Path, release: str | None) -> Table:
    commits, rows = [None, release] if release else [None], []
    for name, count in product(("wings", "butterflies"), (1, 5)):
        turns = [
            [in_fresh_process(FIRST_SUGGESTIONS, data / name, count, commit=commit) for commit in commits]
            for _ in range(3)
        ]
        rows.append([name, count, *(f"{each:.1f}" for each in np.median(turns, axis=0))])
    method = "CPU seconds to learn from the labels alone and place the next image: the median of three."
    return Table("First suggestions", method, ["Set", "Labelled", "Seconds", *commits[1:]], rows)


def time_corrections(folder: Path) -> list[object]:
    *known, corrected, following = homolog.read_labels(folder / "train.csv").instances.values()
    placer = finish(fit_placer(known))
    start = time.process_time()
    evidence = finish(update_placer(placer, [*known, corrected])).analyse(following.image)
    evidence.solve()
    updated = time.process_time()
    name, point = next(iter(following.labels.items()))
    evidence.solve({name: point[:2]})
    drag, size = time.process_time() - updated, sum(array.nbytes for array in placer.state().values()) / 2**20
    return [folder.name, f"{updated - start:.2f}", f"{1000 * drag:.0f}", f"{size:.1f}"]


def time_command(model: Path, images: list[Path], count: int, *options: str) -> tuple[float, float]:
    """Seconds, and the most megabytes that the command and its workers held together."""
    with tempfile.TemporaryDirectory() as scratch:
        for index, image in enumerate(islice(cycle(images), count)):
            shutil.copy(image, Path(scratch, f"{index}{image.suffix}"))
        arguments = ["place", str(model), scratch, "-o", str(Path(scratch, "placed.csv")), *options]
        start, peak = time.perf_counter(), 0
        command = psutil.Popen([sys.executable, "-m", "homolog.cli", *arguments], stdout=subprocess.DEVNULL)
        while command.poll() is None:
            with suppress(psutil.Error):  # a process may end while it is looked at
                peak = max(peak, sum(each.memory_info().rss for each in [command, *command.children()]))
            time.sleep(0.05)
        if command.returncode:
            raise RuntimeError(f"homolog place ended with status {command.returncode}")
        return time.perf_counter() - start, peak / 2**20


def time_folders(folder: Path) -> Table:
    images, rows = sorted((folder / "images").iterdir()), []
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.npz")
        project = homolog.read_labels(folder / "train.csv")
        training = seconds(lambda: homolog.train(project).save(model))
        for count, options in ((IMAGES, ()), (10 * IMAGES, ()), (10 * IMAGES, ("--jobs", "1"))):
            taken, megabytes = time_command(model, images, count, *options)
            rows.append([count, "one" if options else "all", f"{taken:.1f}", f"{megabytes:.0f}"])
    method = (
        "`homolog place` on copies of the wings, from launch to exit. Memory is the peak of all its "
        f"processes together. Training the model, matcher included, took {training:.1f} s."
    )
    return Table("Placing a folder", method, ["Images", "Cores", "Seconds", "MB"], rows)


def run(data: Path, release: str | None = None) -> list[Table]:
    speed = Table(
        "Placing speed",
        "Seconds on one core: the median of three fresh processes with cold caches. Training is all of "
        "`homolog.train` on 20 images, the matcher included. Placing is the mean for a test image.",
        [
            "Set",
            "Features",
            "Train",
            "Place",
            *([f"Train, {release}", f"Place, {release}"] if release else []),
        ],
        [time_set(data / name, features, count, release) for name, features, count in RUNS],
    )
    corrections = Table(
        "Placing after a correction",
        "CPU time to update a placer with its 19th image and place the next one, and to solve again with "
        "one keypoint held, as a drag does.",
        ["Set", "Update and place, s", "Drag, ms", "Size, MB"],
        [time_corrections(data / name) for name in ("wings", "mouse")],
    )
    many = Table(
        "Many labels",
        "Learning to place 12 landmarks from synthetic leaves, with the built-in features.",
        ["Labelled images", "CPU seconds", "Peak MB"],
        [[count, *in_fresh_process(MANY_LABELS, count)] for count in (100, 1_000)],
    )
    return [speed, time_first_suggestions(data, release), corrections, many, time_folders(data / "wings")]
