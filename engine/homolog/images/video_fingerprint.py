"""Telling one recording from another by its content, whatever its name, folder and date."""

import hashlib
import os
import threading
from collections.abc import Mapping

from cachetools import LRUCache, cached

from homolog.errors import ImageError
from homolog.images.video_folder import frame_files
from homolog.learning.folds import evenly

# Projects store the result, so these never change.
_PIECES, _PIECE_BYTES = 17, 2**14
_FRAME_FILES = 5

_expected: Mapping[str, str] = {}


def video_fingerprint(video: str) -> str:
    """The file's length, and a digest of pieces spread from its start to its end. Empty if unreadable.

    Of a folder: the number of its frames, and a digest of some.
    """
    try:
        if os.path.isdir(video):
            files = frame_files(video)
            marks = " ".join(map(video_fingerprint, [*evenly(files, _FRAME_FILES), files[-1]]))
            return f"{len(files)} frames:{hashlib.blake2b(marks.encode(), digest_size=12).hexdigest()}"
        status = os.stat(video)
        return _fingerprint(video, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except (OSError, ImageError):
        return ""


def is_of_folder(fingerprint: str) -> bool:
    return " frames:" in fingerprint


def has_fingerprint(video: str, fingerprint: str) -> bool:
    """A file of another length is not opened, so a whole archive can be searched."""
    try:
        start = "" if is_of_folder(fingerprint) else f"{os.path.getsize(video)}:"
        is_alike = os.path.isdir(video) == is_of_folder(fingerprint) and fingerprint.startswith(start)
        return is_alike and video_fingerprint(video) == fingerprint
    except OSError:
        return False


@cached(LRUCache(1024), lock=threading.Lock())
def _fingerprint(path: str, size: int, *_stamp: int) -> str:
    digest = hashlib.blake2b(digest_size=12)
    with open(path, "rb") as file:
        for piece in range(_PIECES):
            file.seek(max(size - _PIECE_BYTES, 0) * piece // (_PIECES - 1))
            digest.update(file.read(_PIECE_BYTES))
    return f"{size}:{digest.hexdigest()}"


def expect_fingerprints(by_video: Mapping[str, str]) -> None:
    """Until the next call, these files give no frames if they hold anything else.

    The window calls it for its project, so that none of its parts can show or use a wrong picture.
    """
    global _expected
    _expected = by_video


def refuse_unexpected(video: str) -> None:
    if (expected := _expected.get(video)) and video_fingerprint(video) not in (expected, ""):
        raise ImageError(f"{video} is not the recording that was labelled, so its frames are not used.")
