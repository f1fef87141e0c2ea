"""Loading PyAV, only once a video needs it.

PyAV's and OpenCV's wheels each bring their own FFmpeg. Every video goes through PyAV's, so no object passes
between the two. But on macOS both define the same two classes for cameras and microphones, and the system
warns of "mysterious crashes" as the second loads. Homolog opens no such device, so those lines are dropped.
"""

import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

_HARMLESS = re.compile(rb"objc\[\d+\]: Class AVF(Frame|Audio)Receiver is implemented in both.*\n?")
_STANDARD_ERROR = 2
_lock = threading.Lock()


def load_pyav() -> None:
    with _lock:
        if "av" not in sys.modules and sys.platform == "darwin" and sys.stderr is not None:
            with without_duplicate_class_warnings():
                import_module("av")


@contextmanager
def without_duplicate_class_warnings() -> Iterator[None]:
    """All else that is written to standard error meanwhile comes out at the end."""
    with open(os.dup(_STANDARD_ERROR), "wb") as original, tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), _STANDARD_ERROR)
        try:
            yield
        finally:
            os.dup2(original.fileno(), _STANDARD_ERROR)
            held.seek(0)
            original.write(_HARMLESS.sub(b"", held.read()))
