"""Descriptors kept on disk, by the content of the image that they describe."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from homolog.atomic import atomic_write
from homolog.errors import SaveError

MAX_CACHE_BYTES = 2 * 2**30
SPARE_SHARE = 0.1  # trimming frees this much of the cap, so the folder is seldom listed


def content_key(pixels: NDArray[Any], recipe: str) -> str:
    """A name for what `recipe` makes of exactly these pixels."""
    digest = hashlib.sha256(f"{recipe} {pixels.shape} {pixels.dtype}".encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()[:40]


def default_folder() -> Path:
    return platformdirs.user_cache_path("homolog", appauthor=False) / "descriptors"


class DiskCache:
    """Arrays in a folder; past the cap, the least recently used go.

    Entries appear by renaming and may vanish at any moment, so processes share the folder without locks.
    A damaged entry or a full disk costs only the time to compute again.
    """

    def __init__(self, folder: Path | None = None, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._folder = folder
        self._max_bytes = max_bytes
        self._room = 0.0

    @property
    def folder(self) -> Path:
        return self._folder or default_folder()

    def fetch(self, key: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """The array stored under `key`, computed and stored first if need be."""
        path = self.folder / f"{key}.npy"
        try:
            with open(path, "rb") as file:
                array = np.lib.format.read_array(file, allow_pickle=False)
        except (OSError, ValueError):
            array = compute()
            with suppress(OSError, SaveError):
                self._store(path, array)
        else:
            with suppress(OSError):
                os.utime(path)
        return array

    def _store(self, path: Path, array: NDArray[Any]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            np.save(file, array, allow_pickle=False)
        self._room -= path.stat().st_size
        if self._room < 0:
            self._trim()

    def _trim(self) -> None:
        entries = []
        for path in self.folder.glob("*.npy"):
            with suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        self._room = SPARE_SHARE * self._max_bytes
        excess = sum(size for _, size, _ in entries) + self._room - self._max_bytes
        for _, size, path in sorted(entries):
            if excess <= 0:
                break
            with suppress(OSError):
                path.unlink()
            excess -= size
