"""What was computed from images, kept in memory or on disk so that it need not be computed again."""

import hashlib
import os
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakSet

import numpy as np
import platformdirs
from cachetools import LRUCache
from numpy.typing import NDArray

from homolog.atomic import atomic_write
from homolog.errors import SaveError

MAX_CACHE_BYTES = 2 * 2**30
SPARE_SHARE = 0.1  # trimming frees this much of the cap, so the folder is seldom listed

Value = TypeVar("Value")
_memory_caches: "WeakSet[MemoryCache[Any]]" = WeakSet()


class MemoryCache(Generic[Value]):
    """Values up to `max_bytes` in all; past that, the least recently used go. Threads may share it.

    `size` gives a value's bytes, by default its `nbytes`. Nothing is kept under the key None.
    """

    def __init__(self, max_bytes: int, size: Callable[[Any], int] = lambda value: value.nbytes) -> None:
        self._values: LRUCache[Hashable, Value] = LRUCache(max_bytes, size)
        self._lock = threading.Lock()
        _memory_caches.add(self)

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            return self._values.get(key)

    def put(self, key: Hashable, value: Value) -> Value:
        if key is not None:
            with self._lock, suppress(ValueError):  # larger than the whole cache
                self._values[key] = value
        return value

    def fetch(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The value kept under `key`, computed and kept first if need be."""
        value = self.get(key)
        return self.put(key, compute()) if value is None else value

    def clear(self) -> None:
        with self._lock:
            self._values.clear()


def clear_memory_caches() -> None:
    """Free everything that any `MemoryCache` holds."""
    for cache in list(_memory_caches):
        cache.clear()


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
