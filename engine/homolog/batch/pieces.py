"""The unit of a batch: one image, or a stretch of a video. A piece gives the same result wherever it runs."""

import math
import os
from collections.abc import Sequence
from multiprocessing import parent_process
from typing import NamedTuple

from homolog.errors import ImageError, InputError
from homolog.images.video import is_video
from homolog.images.video_folder import frame_files
from homolog.model import Model
from homolog.project.facts import Animals, Region
from homolog.tasks import tracking
from homolog.tasks.curves.traced import TracedPlacement
from homolog.tasks.placing import Placement
from homolog.tasks.tracking.joining import Stay, Stays

PIECE_FRAMES = 500  # at most; a kill loses this many for each worker
# Frames by which a piece runs on into the next: further while an identity is in doubt.
OVERLAP, LONGEST_OVERLAP = 20, 250


class Request(NamedTuple):
    """What is asked of every file."""

    every: bool = False  # whether all the objects of an image are placed
    animals: Animals = None  # in a video
    region: Region | None = None
    as_video: bool = False  # whether a z-stack's slices are frames

    def is_video(self, path: str) -> bool:
        return self.as_video or is_video(path)


class Piece(NamedTuple):
    path: str
    start: int = 0
    stop: int = 1


class Found(NamedTuple):
    """One object, in values that JSON holds."""

    frame: int | None
    instance: str
    points: list[tuple[str, float, float, float]]  # name, x, y and confidence
    curves: dict[str, list[list[float]]]
    curve_doubts: Sequence[tuple[str, float, list[float]]] = ()  # name, confidence and expected errors


class Outcome(NamedTuple):
    path: str
    stamp: list[int]  # the file's size and time of change, from before it was read
    objects: list[Found]
    pictures: int = 0  # the images or frames that were read, without the overlap
    problem: str = ""
    # Of a piece of a video.
    start: int = 0
    end: int = 0  # with the overlap
    stays: list[Stay] | None = None
    crowded: Sequence[tuple[int, int]] = ()  # as the tracker gives them


def pieces_of(path: str, pictures: int) -> list[Piece]:
    """The cuts depend on the file alone, so that any number of workers gives the same result."""
    count = max(math.ceil(pictures / PIECE_FRAMES), 1)
    return [Piece(path, pictures * n // count, pictures * (n + 1) // count) for n in range(count)]


def work_on(model: Model, piece: Piece, request: Request) -> Outcome:
    path, outcome = piece.path, Outcome(piece.path, stamp(piece.path), [])
    every, region = request.every, request.region
    try:
        path.encode()
        if request.is_video(path):
            return _track(model, piece, request, outcome)
        placed = model.place_all(path, region=region) if every else [model.place(path, region=region)]
    except UnicodeEncodeError:
        return outcome._replace(problem=f"The name {path!a} is not valid text. Rename the file.")
    except ImageError as error:
        return outcome._replace(problem=str(error))
    except InputError as error:  # the region misses this file
        return outcome._replace(problem=f"{path}: {error}")
    except MemoryError:
        advice = "Try --jobs 1." if parent_process() else "Close other programs, or save a smaller copy."
        return outcome._replace(problem=f"There is not enough memory for {path}. {advice}")
    objects = [
        _found(None, str(number) * every, each)._replace(curve_doubts=_curve_doubts(each))
        for number, each in enumerate(placed, 1)
    ]
    return outcome._replace(objects=[each for each in objects if each.points or each.curves], pictures=1)


def stamp(path: str) -> list[int]:
    try:
        if os.path.isdir(path):  # whose own time changes if the results are written into it
            files = frame_files(path)
            return [len(files), *stamp(files[0]), *stamp(files[-1])]
        status = os.stat(path)
    except (OSError, ImageError):
        return []
    return [status.st_size, status.st_mtime_ns]


def _track(model: Model, piece: Piece, request: Request, outcome: Outcome) -> Outcome:
    (path, start, stop), placer = piece, model.required_placer()
    tracker = tracking.track(placer, path, start, stop + LONGEST_OVERLAP, request.animals, request.region)
    tracker.may_stop_at = stop + OVERLAP
    objects, stays, pictures, end = [], Stays(), 0, start
    for frame, animals in tracker:
        pictures, end = pictures + (frame < stop), frame + 1
        for name, placed in animals.items():
            if placed.pose:
                objects.append(_found(frame, name, placed))
                stays.add(frame, name, placed.pose, tracker.colours(placed.pose))
    return Outcome(path, outcome.stamp, objects, pictures, "", start, end, stays.listed, tracker.crowded)


def _found(frame: int | None, instance: str, placed: Placement) -> Found:
    points, confidence = placed.points.round(3).tolist(), placed.confidence.round(4).tolist()
    rows = zip(placed.names, points, confidence, strict=True)
    curves = {name: line.round(3).tolist() for name, line in placed.curves.items()}
    return Found(
        frame, instance, [(name, x, y, sure) for name, (x, y), sure in rows if math.isfinite(x)], curves
    )


def _curve_doubts(placed: TracedPlacement) -> list[tuple[str, float, list[float]]]:
    confidences = placed.curve_confidence.items()
    return [(name, round(sure, 4), placed.curve_error[name].round(3).tolist()) for name, sure in confidences]
