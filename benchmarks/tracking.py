"""Tracking a video, and a project with an hour of predictions."""

import csv
import tempfile
from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path

import numpy as np

from benchmarks.common import Table, in_fresh_process, seconds
from homolog.formats.project_file import ProjectWriter, load_project
from homolog.images.video import read_frames
from homolog.images.video_writing import write_video
from homolog.learning.progress import finish
from homolog.project import Keypoint, Project, Tracks, edits, frames
from homolog.project.tracks import BLOCK_FRAMES, Block

HOUR = 100_000
TRACKED = [("openfield", 0, 400), ("fly-pair", 900, 600)]  # the set, its first frame, and how many

_TIMED = """
import json, sys, time
import homolog
folder, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
model = homolog.train(homolog.read_labels(folder + "/train.csv"))
images = sorted({line.split(",")[0] for line in open(folder + "/test.csv")} - {"image"})[:count]
start, cpu = time.perf_counter(), time.process_time()
if first < 0:
    for image in images: model.place_all(f"{folder}/{image}")
else:
    for _ in model.track(folder + "/video.mp4", first, first + count): pass
print(json.dumps([(time.perf_counter() - start) / count, (time.process_time() - cpu) / count]))
"""
_TRAINED = """
import sys, homolog
homolog.train(homolog.read_labels(sys.argv[1])).save(sys.argv[2])
print(0)
"""
_PLACED = """
import json, resource, sys, time
from benchmarks.common import peak_megabytes
from homolog.cli import main
start = time.perf_counter()
assert main(["place", *sys.argv[1:]]) == 0
workers = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(json.dumps([time.perf_counter() - start, max(peak_megabytes(), workers)]))
"""


def time_tracking(data: Path, release: str | None) -> Table:
    rows = []
    for (name, first, count), commit in product(
        [*TRACKED, ("birds", -1, 3)], [None, release][: 1 + bool(release)]
    ):
        wall, cpu = in_fresh_process(_TIMED, data / name, first, count, commit=commit)
        rows.append([name, commit or "Homolog", f"{1 / wall:.3g}", f"{1000 * wall:.0f}", f"{1000 * cpu:.0f}"])
    return Table(
        "Tracking",
        "With decoding, after training on 20 labelled frames: one mouse in 640 × 480 pixels, two flies in "
        "1024 × 1024, and `place_all` on three images of birds in 1920 × 1080.",
        ["Set", "", "Frames/s", "ms a frame", "CPU ms a frame"],
        rows,
    )


def there_and_back(video: Path, path: Path, count: int) -> None:
    """A video of any length, in which no animal jumps."""
    pictures = [pixels for _, pixels in read_frames(video)]
    looped = zip(range(count), cycle(pictures + pictures[-2:0:-1]))
    finish(write_video(path, ((number / 30, pixels) for number, pixels in looped), 30))


def time_long_videos(folder: Path, release: str | None, lengths: Sequence[int] = (3000, HOUR)) -> Table:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in lengths:
            there_and_back(folder / "video.mp4", Path(scratch, f"{count}.mp4"), count)
        runs = [(None, count) for count in lengths] + [(release, lengths[0])] * bool(release)
        for commit, count in runs:
            model, output = Path(scratch, f"{commit}.npz"), Path(scratch, f"{commit}-{count}.csv")
            if not model.exists():
                in_fresh_process(_TRAINED, folder / "train.csv", model, commit=commit)
            video = Path(scratch, f"{count}.mp4")
            wall, peak = in_fresh_process(_PLACED, model, video, "-o", output, commit=commit)
            with open(output, encoding="utf-8") as file:
                tracks = len({row["instance"] for row in csv.DictReader(file)})
            rows.append([commit or "Homolog", f"{count:,}", f"{count / wall:.0f}", f"{peak:.0f}", tracks])
    return Table(
        "One long video",
        "`homolog place` on all cores, on openfield's video played there and back. Needs Linux.",
        ["", "Frames", "Frames/s", "Largest process, MB", "Tracks"],
        rows,
    )


def time_an_hour(animals: int, keypoints: int) -> list[object]:
    names, random = tuple(map(str, range(keypoints))), np.random.default_rng(0)
    blocks = {
        Block(str(track + 1), number): random.random((BLOCK_FRAMES, keypoints, 3), np.float32)
        for track in range(animals)
        for number in range(-(-HOUR // BLOCK_FRAMES))
    }
    with tempfile.TemporaryDirectory() as scratch:
        path, video, writer = Path(scratch, "hour.homolog"), str(Path(scratch, "hour.mp4")), ProjectWriter()
        project = Project(names=names, tracks={video: Tracks(names, blocks, ((0, HOUR),))})
        project = frames.with_frames(project, video, range(0, HOUR, 1000))
        writer.save(project, path)

        def edit_and_save() -> None:
            edited = edits.set_label(project, next(iter(project.instances)), "0", Keypoint(1, 2))
            tracks = frames.following_instances(edited.tracks[video], {0: frames.frames_of(edited, video)[0]})
            writer.save(frames.with_tracks(edited, video, tracks), path)

        times = seconds(lambda: load_project(path), 3), seconds(edit_and_save, 3)
        return [animals, keypoints, f"{path.stat().st_size / 2**20:.0f}", *(f"{each:.2f}" for each in times)]


def time_long_projects() -> Table:
    return Table(
        "An hour of predictions",
        f"Reading a project of {HOUR:,} tracked frames; correcting a point and saving. Medians of three.",
        ["Animals", "Keypoints", "File, MB", "Open, s", "Edit and save, s"],
        [time_an_hour(2, 13), time_an_hour(8, 24)],
    )


def run(data: Path, release: str | None = None) -> list[Table]:
    return [time_tracking(data, release), time_long_videos(data / "openfield", release), time_long_projects()]
