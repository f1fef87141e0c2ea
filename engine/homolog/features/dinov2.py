"""DINOv2-small (Oquab et al. 2023), which describes each 14-pixel patch.

Version 1 of the features is the last layer in floating point. Version 2 is an inner layer in integers.
"""

from pathlib import Path

import numpy as np

from homolog.features.backbone import Backbone, Network
from homolog.features.weights import Weights

_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
PATCH = 14
WIDTH = 384
_DEPTH = 8  # of 12 blocks: on training splits, later ones say less about where exactly a point is


def _build(path: Path, version: int) -> Network:
    from safetensors import safe_open

    from homolog.features.dinov2_network import Transformer

    with safe_open(path, framework="numpy") as file:
        shape = file.get_slice("embeddings.patch_embeddings.projection.weight").get_shape()
        names = file.keys()
        if shape != [WIDTH, 3, PATCH, PATCH] or "embeddings.register_tokens" in names:
            raise ValueError("another size or kind of DINOv2")
        weights = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
    return Transformer(weights) if version == 1 else Transformer(weights, _DEPTH, quantised=True)


BACKBONE = Backbone(PATCH, WIDTH, Weights("facebook/dinov2-small", _REVISION, 88), _build)
