"""The scenes of benchmarks/window.py for the review sheet, video, shapes and aligning."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
import tifffile

from benchmarks.common import seconds
from benchmarks.window_timing import (
    Rows,
    Timing,
    frame_rate,
    is_drawn,
    load,
    megabytes,
    pause_row,
    rest,
    until,
    write_many,
)
from homolog.formats.project_file import save_project
from homolog.geometry.positions import as_points
from homolog.images.loading import load_image
from homolog.project import Instance, InstanceKey, Keypoint, Pair, Project, Tracks, frames
from homolog.project.tracks import BLOCK_FRAMES, Block
from homolog.sample import draw_leaf
from homolog.sample.beetles import NAMES, RATE, Arena
from homolog_gui.shell.main_window import MainWindow

ARENA = Arena()
HOUR = 100_000  # frames
SLIDE_SIDE, TILE_SIDE = 16_384, 512


def _idle_after(window: MainWindow, action: Callable[[], object]) -> Timing:
    """Until the work has ended, and a few more turns for the painting."""
    turns = iter(range(5, -1, -1))
    return until(lambda: window.workspace.jobs.is_idle() and not next(turns), action)


def _repeated(window: MainWindow, action: Callable[[int], object], count: int) -> Timing:
    """As a drag does: an action in every tenth turn of the event loop."""
    turns = iter(range(10 * count + 1))

    def act() -> bool:
        number, between = divmod(next(turns, 10 * count), 10)
        if not between and number < count:
            action(number)
        return number == count and window.workspace.jobs.is_idle()

    return until(act)


def suggested_leaves(folder: Path, count: int, labelled: int = 5) -> Project:
    """Some labelled and the rest suggested, each with 30 points of about the same shape."""
    project, generator = write_many(folder, count), np.random.default_rng(1)
    shape, instances = generator.uniform(150, 870, (30, 2)), {}
    for number, key in enumerate(project.instances):
        rows = np.c_[shape + generator.normal(0, 8, shape.shape), generator.gamma(3, 1, 30)].round(2).tolist()
        points = {
            name: Keypoint(x, y, True, 0.9, error)
            for name, (x, y, error) in zip(project.names, rows, strict=True)
        }
        instances[key] = Instance(key, points) if number < labelled else Instance(key, suggestions=points)
    return replace(project, instances=instances, pairs=())


def sheet(window: MainWindow, folder: Path) -> Rows:
    save_project(suggested_leaves(folder, 5000), folder / "sheet.homolog")
    load(window, folder / "sheet.homolog")
    before, view = megabytes(), window.assembly.review_panel.sheet
    board, bar = view.board, view.board.verticalScrollBar()
    filled = lambda: len(board.seen) == len(board.page()) > 0  # noqa: E731
    opening = until(filled, partial(window.workspace.document.go_to_step, "Review"))
    plain = seconds(lambda: [load_image(key.image).shape for key in board.seen], 1)
    title = "Review sheet, 5,000 images of 30 keypoints:"
    yield (
        f"{title} first page of {len(board.seen)} crops",
        f"{opening.total:.2f} s",
        f"decoding those images alone: {plain:.2f} s",
    )
    rest(window)
    accepting = until(lambda: board.page().start and window.session.saver.is_saved, view.accept_page)
    turning = until(filled, partial(view.turn, 1))
    whole = until(filled, partial(view.turn, -2))
    for work, timing in (
        ("opening it", opening),
        ("accepting a page", accepting),
        ("changing landmark", turning),
        ("showing whole specimens", whole),
    ):
        yield pause_row(f"on the sheet, {work}", timing)
    until(lambda: board.count, partial(view.turn, 1))
    yield f"{title} scrolling while crops load", frame_rate(lambda n: bar.setValue(bar.value() + 25), 200), ""
    for _ in range(15):
        board.seen = []
        until(filled, partial(bar.setValue, bar.value() + bar.pageStep()))
    yield f"{title} memory after 15 more pages", f"{megabytes():.0f} MB", f"before the sheet: {before:.0f} MB"


def shapes(window: MainWindow, folder: Path) -> Rows:
    save_project(suggested_leaves(folder, 5000, labelled=5000), folder / "shapes.homolog")
    load(window, folder / "shapes.homolog")
    document, keys = window.workspace.document, list(window.workspace.document.project.instances)
    _idle_after(window, partial(document.go_to_step, "Inspect"))
    opening = _idle_after(window, partial(document.show_tab, "Shapes"))
    assert window.assembly.shapes_panel.analysis, "there is no analysis"
    drawing = rest(window)
    choosing = _repeated(window, lambda n: document.go_to(keys[400 * n]), 10)
    yield pause_row("in Shapes, analysing 5,000 specimens and choosing some", opening, drawing, choosing)


def tracked_beetles(folder: Path, count: int) -> Project:
    """At least `count` frames: those of one block, over and over."""
    turns = range(-(-count // BLOCK_FRAMES))
    ARENA.film(folder / "loop.mp4", BLOCK_FRAMES)
    with av.open(folder / "loop.mp4") as loop, av.open(folder / "hour.mp4", "w") as hour:
        stream, source = hour.add_stream_from_template(loop.streams.video[0]), loop.streams.video[0]
        packets, length = (
            [each for each in loop.demux(source) if each.size],
            round(Fraction(BLOCK_FRAMES, RATE) / source.time_base),
        )
        for turn in turns:
            for each in packets:
                copy = av.Packet(bytes(each))
                copy.pts, copy.dts = each.pts + turn * length, each.dts + turn * length
                copy.stream, copy.time_base, copy.is_keyframe = stream, source.time_base, each.is_keyframe
                hour.mux(copy)
    points = as_points(np.array([ARENA.keypoints(frame) for frame in range(BLOCK_FRAMES)]))
    generator, blocks = np.random.default_rng(0), {}
    for number in turns:
        poses = np.concatenate(
            [points, generator.beta(9, 1, (*points.shape[:3], 1))], axis=3, dtype=np.float32
        )
        blocks |= {Block(str(beetle + 1), number): poses[:, beetle].copy() for beetle in range(ARENA.beetles)}
    project = ARENA.project(folder / "hour.mp4", (0, 70, 150))
    stop = len(turns) * BLOCK_FRAMES
    return frames.with_tracks(project, project.files()[0], Tracks(NAMES, blocks, ((0, stop),)))


def video(window: MainWindow, folder: Path) -> Rows:
    save_project(tracked_beetles(folder, HOUR), folder / "hour.homolog")
    document, title = window.workspace.document, f"{HOUR:,} tracked frames of 3 animals:"
    window.workspace.settings.setValue("assist/automatic_placing", False)
    yield f"{title} open", f"{load(window, folder / 'hour.homolog'):.2f} s", ""
    strip = window.assembly.video_strip
    _idle_after(window, partial(document.go_to_step, "Label"))
    scrubbing = _repeated(window, lambda n: strip.player.scrub(3001 * n), 30)
    stepping = _repeated(window, lambda n: strip.doubtful.click(), 10)
    first = strip.cursor_.frame
    playing = until(lambda: strip.cursor_.frame >= first + 75, strip.player.toggle)
    _idle_after(window, strip.player.stop)
    rest(window)
    x, y, *_ = document.instance.suggestions["tail"]
    edit = partial(window.workspace.canvas.mark_dropped.emit, 0, "tail", x + 9, y)
    saving = until(lambda: window.session.saver.is_saved, edit)
    yield f"{title} an edit to disk", f"{saving.total:.2f} s", ""
    rest(window)
    paths = _idle_after(window, partial(document.go_to_step, "Inspect"))
    document.go_to_step("Label")
    strip.player.stop(HOUR - 1000)
    rest(window)
    trainer = window.workspace.trainer
    until(lambda: trainer.run and window.workspace.jobs.is_idle(), trainer.train_quickly)
    before = strip.cursor_.tracks
    tracking = until(
        lambda: strip.cursor_.tracks.at(HOUR - 960)["1"][0, 2] != before.at(HOUR - 960)["1"][0, 2],
        partial(strip.tracking.start, HOUR - 1000),
    )
    ending = _idle_after(window, strip.tracking.stop)
    for work, timings in {
        "scrubbing and stepping": (scrubbing, stepping),
        "playing": (playing,),
        "correcting": (saving,),
        "plotting paths": (paths,),
        "tracking": (tracking, ending),
    }.items():
        yield pause_row(f"in that video, {work}", *timings)


def _slides(folder: Path) -> Project:
    """Two tiled TIFFs without pyramids, the harder case, and 200 links."""
    tile, generator = draw_leaf(0, TILE_SIDE)[0], np.random.default_rng(0)
    tiles = (tile for _ in range((SLIDE_SIDE // TILE_SIDE) ** 2))
    tifffile.imwrite(
        folder / "a.tif",
        tiles,
        shape=(SLIDE_SIDE, SLIDE_SIDE, 3),
        dtype=np.uint8,
        tile=tile.shape[:2],
        compression="jpeg",
    )
    (folder / "b.tif").write_bytes((folder / "a.tif").read_bytes())
    points, instances = generator.uniform(0, SLIDE_SIDE, (200, 2)), {}
    for key in (InstanceKey(str(folder / name)) for name in ("a.tif", "b.tif")):
        moved = (points + generator.normal(0, 5, points.shape)).tolist()
        instances[key] = Instance(key, {f"p{number}": Keypoint(*xy) for number, xy in enumerate(moved)})
    return Project(instances, (Pair(*instances),))


def align(window: MainWindow, folder: Path) -> Rows:
    save_project(_slides(folder), folder / "slides.homolog")
    window.workspace.settings.setValue("assist/partner", False)
    load(window, folder / "slides.homolog")
    canvas = window.workspace.canvas
    assert is_drawn(window)
    blending = _idle_after(window, partial(window.assembly.overlay.set_mode, "blend"))
    zooming = _repeated(window, lambda n: canvas.zoom(1.25), 17)
    panning = _repeated(window, lambda n: canvas.pan(1, np.array([90.0, 40.0])), 20)
    yield pause_row(
        f"in Align, blending, zooming and panning two slides of {SLIDE_SIDE:,}²", blending, zooming, panning
    )
