"""One limit on the threads that a process's image work takes.

OpenCV's own number is not enough. Its wheels for macOS use Grand Central Dispatch, which takes all cores or
one, whatever `setNumThreads` or OPENCV_FOR_THREADS_NUM say, and reports all.
"""

import os

import cv2

_VARIABLE = "OPENCV_FOR_THREADS_NUM"
_limit: int | None = None


def thread_limit() -> int:
    if _limit is not None:
        return _limit
    asked = os.environ.get(_VARIABLE, "")
    return min(cv2.getNumThreads(), int(asked)) if asked.isdecimal() and int(asked) else cv2.getNumThreads()


def limit_threads(count: int) -> None:
    global _limit
    _limit = count
    cv2.setNumThreads(count)
    if cv2.getNumThreads() > count:
        cv2.setNumThreads(0)  # which every build obeys, by using one
