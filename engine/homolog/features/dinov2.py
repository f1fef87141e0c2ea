"""DINOv2-small (Oquab et al. 2023), which describes each 14-pixel patch.

Version 1 of the features is the last layer in floating point, 2 the same in integers, and 3 an inner layer.
"""

from pathlib import Path

import numpy as np

from homolog.features.backbone import Backbone, Network
from homolog.features.weights import Weights

_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
PATCH = 14
WIDTH = 384
_DEPTHS = {1: 12, 2: 12, 3: 8}  # on training splits, blocks past 8 say less about where exactly a point is


def _build(path: Path, version: int) -> Network:
    from safetensors import safe_open

    from homolog.features.dinov2_network import Transformer

    with safe_open(path, framework="numpy") as file:
        shape = file.get_slice("embeddings.patch_embeddings.projection.weight").get_shape()
        names = file.keys()
        if shape != [WIDTH, 3, PATCH, PATCH] or "embeddings.register_tokens" in names:
            raise ValueError("another size or kind of DINOv2")
        weights = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
    return Transformer(weights, _DEPTHS[version], quantised=version > 1)


BACKBONE = Backbone(PATCH, WIDTH, Weights("facebook/dinov2-small", _REVISION, 88), _build)
