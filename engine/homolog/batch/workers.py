"""Handing pieces to workers: this process, a process for each core, or any others that take the same call."""

import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from homolog.batch.pieces import Outcome, Piece, Request, work_on
from homolog.errors import HomologError
from homolog.images.threads import limit_threads
from homolog.model import Model
from homolog.model.file import from_bytes

IMAGES_PER_WORKER = 8  # fewer do not repay the start of a process
MOST_ON_WINDOWS = 61  # its process pool refuses more

_worker_model: Model


class Workers(NamedTuple):
    submit: Callable[[Piece], Callable[[], Outcome]]  # starts a piece, and gives what waits for it
    at_once: int  # how many pieces to keep under way


def outcomes(workers: Workers, pieces: Iterable[Piece]) -> Iterator[Outcome]:
    """The outcome of each piece, in order."""
    waiting = iter(pieces)
    pending = deque(map(workers.submit, islice(waiting, workers.at_once)))
    while pending:
        outcome = pending.popleft()()
        pending.extend(map(workers.submit, islice(waiting, 1)))
        yield outcome


@contextmanager
def local_workers(
    model: bytes, features_folder: str | None, pieces: Sequence[Piece], request: Request, jobs: int | None
) -> Iterator[Workers]:
    worthwhile = sum(1 if request.is_video(piece.path) else 1 / IMAGES_PER_WORKER for piece in pieces)
    count = min(jobs or _cores(), math.ceil(worthwhile))
    count = min(count, MOST_ON_WINDOWS) if sys.platform == "win32" else count
    if count <= 1:
        loaded = from_bytes(model, features_folder)
        with threadpool_limits(1):  # sums then round as they do in any worker
            yield Workers(lambda piece: partial(work_on, loaded, piece, request), 1)
        return
    context, share = multiprocessing.get_context("spawn"), max(1, _cores() // count)
    pool = ProcessPoolExecutor(count, context, _start_worker, (model, features_folder, share))
    try:
        yield Workers(lambda piece: pool.submit(_work, piece, request).result, 3 * count)
    except BrokenProcessPool as error:
        raise HomologError(
            "A worker process ended suddenly, most likely for lack of memory. "
            "Give the same command with --jobs 1 to go on."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def load_in_worker(model: bytes, features_folder: str | None, cores: int = 1) -> Model:
    """Load the model, and keep this process to its share of the cores."""
    loaded = from_bytes(model, features_folder)
    threadpool_limits(1)
    limit_threads(cores)
    return loaded


def _start_worker(model: bytes, features_folder: str | None, cores: int) -> None:
    global _worker_model
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ["OMP_NUM_THREADS"] = "1"
    _worker_model = load_in_worker(model, features_folder, cores)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(piece: Piece, request: Request) -> Outcome:
    return work_on(_worker_model, piece, request)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
