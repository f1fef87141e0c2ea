from concurrent.futures import ThreadPoolExecutor

import diskcache
import numpy as np
import pytest

from homolog.images.cache import DiskCache, MemoryCache, clear_memory_caches

VALUES = np.arange(10_000)


def not_again():
    pytest.fail("an entry in use was dropped")


def test_memory_keeps_the_recently_used_within_its_bytes():
    cache = MemoryCache(300)
    for key in "abcad":
        cache.fetch(key, lambda: np.zeros(100, np.uint8))
    assert len(cache.fetch("huge", lambda: VALUES)) == len(VALUES)
    cache.put(None, np.zeros(1))
    assert [key for key in ("a", "b", "c", "d", "huge", None) if cache.get(key) is not None] == list("acd")
    clear_memory_caches()
    assert cache.get("a") is None


def test_the_disk_keeps_to_its_cap_and_drops_the_least_recently_used(tmp_path):
    cache = DiskCache(tmp_path, max_bytes=500_000)
    for index in range(15):
        cache.fetch(str(index), lambda: VALUES)
        cache.fetch("0", not_again)
        assert sum(path.stat().st_size for path in tmp_path.rglob("*.*")) <= 500_000
    cache.fetch("14", not_again)
    assert cache.fetch("1", lambda: np.zeros(1)) == 0


@pytest.mark.parametrize("files", ["*.val", "cache.db"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:200],
        lambda data: b"",
        lambda data: bytes(len(data)),
        lambda data: data[:5000] + bytes(5000) + data[10_000:],
    ],
)
def test_damage_costs_only_the_time_to_compute_again(tmp_path, files, damage):
    cache = DiskCache(tmp_path)
    cache.fetch("key", lambda: VALUES)
    (path,) = tmp_path.rglob(files)
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(cache.fetch("key", lambda: VALUES), VALUES)
    if files == "*.val":  # a damaged entry is replaced
        np.testing.assert_array_equal(cache.fetch("key", not_again), VALUES)


def test_an_unusable_folder_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert DiskCache(tmp_path / "file" / "inside").fetch("key", lambda: np.arange(3)).sum() == 3


class Pickled:
    def __reduce__(self):
        return not_again, ()


def test_nothing_is_unpickled(tmp_path):
    with diskcache.Cache(tmp_path) as entries:
        entries["key"] = Pickled()
    assert DiskCache(tmp_path).fetch("key", lambda: np.arange(3)).sum() == 3


def test_independent_caches_share_a_folder_while_evicting_each_other(tmp_path):
    def work(seed):
        cache = DiskCache(tmp_path, max_bytes=200_000)
        keys = np.random.default_rng(seed).integers(0, 12, 10)
        return all((cache.fetch(str(key), lambda k=key: np.full(5000, k)) == key).all() for key in keys)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))
