"""The time to learn and to place keypoints, and `homolog place` on ten times the images."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import psutil

import homolog
from benchmarks.common import Table, seconds
from homolog.images.cache import clear_memory_caches
from homolog.learning.progress import finish
from homolog.tasks.placing import fit_placer

SETS = ("wings", "mouse", "leaves")
IMAGES = 50


def time_set(folder: Path) -> list[object]:
    instances = list(homolog.read_labels(folder / "train.csv").instances.values())
    clear_memory_caches()
    cold = seconds(lambda: finish(fit_placer(instances)))
    name, point = next(iter(instances[0].labels.items()))
    instances[0] = replace(instances[0], labels={**instances[0].labels, name: point._replace(x=point.x + 3)})
    start = time.perf_counter()
    placer = finish(fit_placer(instances))
    again = time.perf_counter() - start
    images = [key.image for key in homolog.read_labels(folder / "test.csv").instances][:10]
    place = median(seconds(lambda image=image: placer.place(image)) for image in images)
    evidence = placer.analyse(instances[0].image)
    drag = seconds(lambda: evidence.solve({name: point[:2]}), repeats=5)
    size = sum(array.nbytes for array in placer.state().values()) / 2**20
    return [folder.name, f"{cold:.1f}", f"{again:.1f}", f"{place:.2f}", f"{1000 * drag:.0f}", f"{size:.1f}"]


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


def run(data: Path) -> list[Table]:
    folders = time_folders(data / "wings")
    method = (
        "The placer alone, with built-in features and 20 labelled images. Placing is the median of ten test "
        "images, from their files. A drag solves an image again with one keypoint held."
    )
    columns = ["Set", "Learn, s", "Again after a correction, s", "Place, s", "Drag, ms", "Size, MB"]
    return [Table("Placing speed", method, columns, [time_set(data / name) for name in SETS]), folders]
