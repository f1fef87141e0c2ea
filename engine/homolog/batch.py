"""Placing keypoints on any number of images, on all cores, with a journal to resume from."""

import hashlib
import json
import math
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from homolog.errors import HomologError, ImageError, SaveError
from homolog.formats.paths import portable
from homolog.formats.spreadsheet import write_csv
from homolog.formats.writing import format_key, write_labels
from homolog.project import Instance, InstanceKey, Keypoint, Project
from homolog.tasks.placing import Placer

COLUMNS = ("image", "keypoint", "x", "y", "confidence")
IMAGES_PER_WORKER = 8  # fewer do not repay the start of a process

_worker_placer: Placer


class Outcome(NamedTuple):
    image: str
    stamp: list[int]  # the file's size and time of change, from before it was read
    points: list[tuple[str, float, float, float]]  # name, x, y and confidence of those that were found
    problem: str = ""


class Journal:
    """The images placed so far, a line of JSON each. Only where each line starts is kept in memory."""

    def __init__(self, file: BinaryIO, placer: Placer) -> None:
        self._file = file
        self._starts: dict[str, int] = {}
        heading = f"Unfinished work of 'homolog place' with the model {_digest(placer)}\n".encode()
        file.seek(0)
        if file.readline() == heading:
            self._index()
        else:
            file.truncate(0)
            file.write(heading)

    def __contains__(self, image: str) -> bool:
        return image in self._starts

    def add(self, outcome: Outcome) -> None:
        self._starts[outcome.image] = self._file.seek(0, os.SEEK_END)
        self._file.write(json.dumps(outcome).encode() + b"\n")
        self._file.flush()

    def read(self, images: Iterable[str]) -> Iterator[Outcome]:
        for image in filter(self.__contains__, images):
            self._file.seek(self._starts[image])
            yield Outcome(*json.loads(self._file.readline()))

    def _index(self) -> None:
        start = self._file.tell()
        with suppress(ValueError, TypeError):  # the last line may have been cut off
            while (line := self._file.readline()).endswith(b"\n"):
                outcome = Outcome(*json.loads(line))
                if outcome.stamp == _stamp(outcome.image):
                    self._starts[outcome.image] = start
                start += len(line)
        self._file.truncate(start)


@contextmanager
def open_journal(output: str, placer: Placer) -> Iterator[Journal]:
    """The journal beside `output`. It is removed if the block ends well, and kept otherwise."""
    path = Path(f"{output}.unfinished")
    try:
        with _lock(f"{path}.lock"):
            with open(path, "a+b") as file:
                yield Journal(file, placer)
            path.unlink()
    except Timeout:
        raise SaveError(
            f"Another 'homolog place' is writing {output}. Wait for it, or choose another name."
        ) from None
    except OSError as error:
        raise SaveError(
            f"Could not write {path}: {error.strerror or error}. Make room or allow writing there, "
            "then give the same command to go on."
        ) from error


@contextmanager
def _lock(path: str) -> Iterator[None]:
    with FileLock(path, timeout=0):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there the release removes it
                os.unlink(path)


def place_images(
    placer: Placer, images: Sequence[str], jobs: int | None = None
) -> Generator[Outcome, None, None]:
    """An outcome for each image, in order. Only a few images are under way at a time."""
    workers = min(jobs or _cores(), math.ceil(len(images) / IMAGES_PER_WORKER))
    if workers <= 1:
        yield from (_place(placer, image) for image in images)
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(placer,))
    pending: deque[Future[Outcome]] = deque()
    try:
        for image in images:
            pending.append(pool.submit(_place_in_worker, image))
            if len(pending) > 3 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool as error:
        raise HomologError(
            "A worker process ended suddenly, most likely for lack of memory. "
            "Give the same command with --jobs 1 to go on."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def write_outcomes(
    outcomes: Iterable[Outcome], names: Sequence[str], output: str, format: str | None
) -> list[str]:
    """Write the labels, and say what the format left out. The plain table is streamed, row by row."""
    if format_key(output, format) == "csv":
        write_csv(output, _rows(outcomes, os.path.dirname(os.path.abspath(output))))
        return []
    instances = {}
    for image, _, points, _ in outcomes:
        labels = {name: Keypoint(x, y, True, confidence) for name, x, y, confidence in points}
        instances[InstanceKey(image)] = Instance(InstanceKey(image), labels)
    return write_labels(Project(instances, names=tuple(names)), output, format)


def _rows(outcomes: Iterable[Outcome], folder: str) -> Iterator[Sequence[object]]:
    yield COLUMNS
    for outcome in outcomes:
        image = portable(outcome.image, folder)
        yield from ((image, *point) for point in outcome.points)


def _place(placer: Placer, image: str) -> Outcome:
    stamp = _stamp(image)
    try:
        image.encode()
        placed = placer.place(image)
    except UnicodeEncodeError:
        return Outcome(image, stamp, [], f"The name {image!a} is not valid text. Rename the file.")
    except ImageError as error:
        return Outcome(image, stamp, [], str(error))
    except MemoryError:
        return Outcome(image, stamp, [], f"There is not enough memory for {image}. Try --jobs 1.")
    rows = zip(
        placed.names, placed.points.round(3).tolist(), placed.confidence.round(4).tolist(), strict=True
    )
    return Outcome(image, stamp, [(name, x, y, sure) for name, (x, y), sure in rows if math.isfinite(x)])


def _start_worker(placer: Placer) -> None:
    global _worker_placer
    _worker_placer = placer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    cv2.setNumThreads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _place_in_worker(image: str) -> Outcome:
    return _place(_worker_placer, image)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else min(os.cpu_count() or 1, 60)


def _stamp(image: str) -> list[int]:
    try:
        status = os.stat(image)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def _digest(placer: Placer) -> str:
    digest = hashlib.sha256()
    for _, array in sorted(placer.state().items()):
        digest.update(np.asarray(array).tobytes())
    return digest.hexdigest()[:16]
