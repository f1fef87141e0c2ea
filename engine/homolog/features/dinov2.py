"""Pretrained descriptors from DINOv2-small (Oquab et al. 2023), one for each 14-pixel patch."""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.errors import FeaturesError, InputError
from homolog.features.dinov2_weights import (
    DOWNLOAD_QUESTION,
    FILE_NAME,
    REPOSITORY,
    Folder,
    download_steps,
    find_weights,
)
from homolog.images.cache import DiskCache, content_key

__all__ = ["DOWNLOAD_QUESTION", "PATCH", "WIDTH", "Dinov2", "download_steps", "is_available", "load_dinov2"]

PATCH = 14
WIDTH = 384
_RECIPE = "dinov2 1"  # part of every cache key: change it whenever the same pixels give other descriptors


class Dinov2:
    """The network behind a disk cache. Threads may share it."""

    def __init__(self, path: Path, cache: DiskCache | None = None) -> None:
        from homolog.features.dinov2_network import Network

        try:
            self._network = Network(_read_weights(path))
            self._network.run(np.zeros((PATCH, PATCH, 3), np.uint8))
            with open(path, "rb") as file:
                self._recipe = f"{_RECIPE} {hashlib.file_digest(file, 'sha256').hexdigest()}"
        except Exception as error:  # safetensors and ONNX Runtime derive their errors from Exception itself
            raise FeaturesError(
                f"{path} is damaged or is not the model {REPOSITORY}. Delete it and download it again, "
                "or choose another folder."
            ) from error
        self._cache = cache or DiskCache()

    def tokens(self, pixels: Pixels) -> Floats:
        """Describe an RGB image whose sides are multiples of 14, as float32 (height/14, width/14, 384)."""
        shape = pixels.shape
        if pixels.dtype != np.uint8 or shape[2:] != (3,) or any(n == 0 or n % PATCH for n in shape[:2]):
            raise InputError(f"DINOv2 needs 8-bit RGB with sides that are multiples of {PATCH}, not {shape}.")
        # Fresh results are rounded like stored ones, so no answer depends on what the cache held.
        stored = self._cache.fetch(
            content_key(pixels, self._recipe), lambda: self._network.run(pixels).astype(np.float16)
        )
        return stored.astype(np.float32)


def is_available(folder: Folder = None) -> bool:
    """Whether `load_dinov2` has its weights without a download."""
    return find_weights(folder) is not None


def load_dinov2(folder: Folder = None) -> Dinov2:
    """The model in `folder`, or else the published one, which is downloaded the first time."""
    if folder is None and not is_available():
        from tqdm import tqdm

        with tqdm(desc=f"Downloading {REPOSITORY}", total=100, unit="%", disable=None) as bar:
            for fraction in download_steps():
                bar.update(round(100 * fraction) - bar.n)
    path = find_weights(folder)
    if path is None:
        raise FeaturesError(
            f"There is no {FILE_NAME} in {folder or 'the Hugging Face cache'}. Choose a folder that holds "
            f"that file from https://huggingface.co/{REPOSITORY}, or let Homolog download it."
        )
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load(path: Path, modified: int) -> Dinov2:
    return Dinov2(path)


def _read_weights(path: Path) -> dict[str, Floats]:
    from safetensors import safe_open

    with safe_open(path, framework="numpy") as file:
        shape = file.get_slice("embeddings.patch_embeddings.projection.weight").get_shape()
        names = file.keys()
        if shape != [WIDTH, 3, PATCH, PATCH] or "embeddings.register_tokens" in names:
            raise ValueError("another size or kind of DINOv2")
        return {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
