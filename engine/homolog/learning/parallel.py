"""Running several pieces of long work at once, a thread to each core."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any, TypeVar

import cv2
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


def side_by_side(
    works: Iterable[Generator[Any, None, Result]], jobs: int | None = None
) -> Iterator[Result | None]:
    """Yield each work's result as it ends, and None after any other step.

    It is for work that spends its time in OpenCV and NumPy. Unlike processes, threads share an open image,
    and need no guard in a user's script. A step starts only while this is being asked for more, so the
    caller can pause or stop them all.
    """
    count, waiting = jobs or cv2.getNumberOfCPUs(), iter(works)
    with threadpool_limits(1), ThreadPoolExecutor(count) as pool:
        running: dict[Future[Any], Generator[Any, None, Result]] = {}
        while True:
            running |= {pool.submit(next, work): work for work in islice(waiting, count - len(running))}
            if not running:
                return
            for step in wait(running, return_when=FIRST_COMPLETED).done:
                work = running.pop(step)
                try:
                    step.result()
                except StopIteration as end:
                    yield end.value
                else:
                    running[pool.submit(next, work)] = work
                    yield None
