"""What was computed from images, kept in memory or on disk so that it need not be computed again."""

import hashlib
import io
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar
from weakref import WeakSet

import diskcache
import numpy as np
import platformdirs
from cachetools import LRUCache
from numpy.typing import NDArray

MAX_CACHE_BYTES = 2 * 2**30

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
    """Arrays in a folder that processes share; past `max_bytes`, the least recently used go.

    A damaged cache or a full disk costs only the time to compute again.
    """

    def __init__(self, folder: Path | None = None, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def fetch(self, key: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """The array stored under `key`, computed and stored first if need be."""
        place = self._folder or default_folder(), self._max_bytes
        with suppress(Exception), _entries(*place) as entries:  # a damaged archive raises all kinds
            return np.asarray(np.load(io.BytesIO(entries[key]), allow_pickle=False)["array"])
        array, archive = compute(), io.BytesIO()
        np.savez(archive, array=array)  # for its checksum
        try:
            with _entries(*place) as entries:
                entries[key] = archive.getvalue()
        except Exception:  # its folder may have been deleted
            _entries.cache_clear()
        return array


@lru_cache(maxsize=2)
def _entries(folder: Path, max_bytes: int) -> diskcache.Cache:
    """Setting one up takes a sixth as long as the network does. It holds no file open between uses."""
    policy = "least-recently-used"
    return diskcache.Cache(folder, 1, _BytesOnly, size_limit=max_bytes, eviction_policy=policy, cull_limit=2)


class _BytesOnly(diskcache.Disk):
    """Never unpickles, so that nothing in the folder can run code."""

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        return b"" if mode == diskcache.core.MODE_PICKLE else super().fetch(mode, filename, value, read)
