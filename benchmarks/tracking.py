"""Tracking a video, and a project with an hour of predictions."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import Table, in_fresh_process, seconds
from homolog.formats.project_file import ProjectWriter, load_project
from homolog.project import Keypoint, Project, Tracks, edits, frames
from homolog.project.tracks import BLOCK_FRAMES, Block

FIRST, FRAMES = 900, 600
HOUR = 100_000

_TIMED = """
import json, sys, time
import homolog
folder, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
model = homolog.train(homolog.read_labels(folder + "/train.csv"))
start, cpu = time.perf_counter(), time.process_time()
for _ in model.track(folder + "/video.mp4", first, first + count): pass
print(json.dumps([(time.perf_counter() - start) / count, (time.process_time() - cpu) / count]))
"""


def time_tracking(folder: Path, release: str | None) -> Table:
    rows = []
    for commit in [None, release] if release else [None]:
        wall, cpu = in_fresh_process(_TIMED, folder, FIRST, FRAMES, commit=commit)
        rows.append([commit or "Homolog", f"{1 / wall:.1f}", f"{1000 * wall:.0f}", f"{1000 * cpu:.0f}"])
    return Table(
        "Tracking",
        f"Two flies in 1024 × 1024 pixels, over {FRAMES} frames from frame {FIRST} of fly-pair's video, "
        "with decoding, after training on its 20 labelled frames.",
        ["", "Frames/s", "ms a frame", "CPU ms a frame"],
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
    return [time_tracking(data / "fly-pair", release), time_long_projects()]
