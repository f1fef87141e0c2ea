"""DINOv2-small (Oquab et al. 2023), which describes each 14-pixel patch."""

from pathlib import Path

import numpy as np

from homolog.features.backbone import Backbone, Network
from homolog.features.weights import Weights

PATCH = 14
WIDTH = 384


def _build(path: Path, version: int) -> Network:
    from safetensors import safe_open

    from homolog.features.dinov2_network import Transformer

    with safe_open(path, framework="numpy") as file:
        shape = file.get_slice("embeddings.patch_embeddings.projection.weight").get_shape()
        names = file.keys()
        if shape != [WIDTH, 3, PATCH, PATCH] or "embeddings.register_tokens" in names:
            raise ValueError("another size or kind of DINOv2")
        weights = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
    return Transformer(weights)


BACKBONE = Backbone(PATCH, WIDTH, Weights("facebook/dinov2-small", 88), _build)
