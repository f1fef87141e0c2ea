"""What a pretrained network must offer to serve as features, and the loading and caching that all share."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from homolog.arrays import Floats, Pixels
from homolog.errors import FeaturesError, InputError
from homolog.features.weights import Folder, Weights
from homolog.images.cache import DiskCache, content_key


class Network(Protocol):
    def run(self, pixels: Pixels) -> Floats:
        """One descriptor for each patch: (rows, columns, width). Threads may share the network."""


@dataclass(frozen=True)
class Backbone:
    """A network that describes each square patch of an image."""

    patch: int  # pixels along a patch's side
    width: int  # numbers in a descriptor
    weights: Weights
    build: Callable[[Path, int], Network]  # from the weights' file and the features' version


class Extractor:
    """A backbone's network behind the disk cache."""

    def __init__(self, backbone: Backbone, version: int, path: Path, cache: DiskCache | None = None) -> None:
        self._patch, self._cache = backbone.patch, cache or DiskCache()
        try:
            self._network = backbone.build(path, version)
            self._network.run(np.zeros((self._patch, self._patch, 3), np.uint8))
            with open(path, "rb") as file:
                self._recipe = f"{version} {hashlib.file_digest(file, 'sha256').hexdigest()}"
        except ImportError as error:
            raise FeaturesError(
                f"These features need the package {error.name}, which is not installed: it is not made for "
                "every system and Python. Use the built-in features, or install Homolog on Python 3.12."
            ) from error
        except Exception as error:  # safetensors and ONNX Runtime derive their errors from Exception itself
            raise FeaturesError(
                f"{path} does not load as the model {backbone.weights.repository}. Delete it and "
                "download it again, or choose another folder."
            ) from error

    def tokens(self, pixels: Pixels) -> Floats:
        """Describe RGB pixels whose sides are whole patches, as float32 (rows, columns, width)."""
        shape, patch = pixels.shape, self._patch
        if pixels.dtype != np.uint8 or shape[2:] != (3,) or any(n == 0 or n % patch for n in shape[:2]):
            raise InputError(f"The network needs 8-bit RGB with sides in multiples of {patch}, not {shape}.")
        # Fresh results are rounded like stored ones, so no answer depends on what the cache held.
        stored = self._cache.fetch(
            content_key(pixels, self._recipe), lambda: self._network.run(pixels).astype(np.float16)
        )
        return stored.astype(np.float32)


def load(backbone: Backbone, version: int, folder: Folder) -> Extractor:
    path = backbone.weights.fetch(folder)
    return _load(backbone, version, path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _load(backbone: Backbone, version: int, path: Path, modified: int) -> Extractor:
    return Extractor(backbone, version, path)
