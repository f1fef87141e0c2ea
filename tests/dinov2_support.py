"""A small random network in DINOv2's file layout, so that tests need no download."""

import numpy as np
from safetensors.numpy import save_file


def write_tiny_dinov2(folder, seed=0, depth=2, width=384):
    """Write model.safetensors into `folder`, and return the weights."""
    shapes = {
        "embeddings.cls_token": (1, 1, width),
        "embeddings.position_embeddings": (1, 1 + 4 * 4, width),
        "embeddings.patch_embeddings.projection.weight": (width, 3, 14, 14),
        "embeddings.patch_embeddings.projection.bias": (width,),
        "layernorm.weight": (width,),
        "layernorm.bias": (width,),
    }
    layers = {
        **{f"attention.attention.{role}": (width, width) for role in ("query", "key", "value")},
        "attention.output.dense": (width, width),
        "mlp.fc1": (32, width),
        "mlp.fc2": (width, 32),
        "norm1": (width,),
        "norm2": (width,),
    }
    for prefix in (f"encoder.layer.{index}" for index in range(depth)):
        for name, shape in layers.items():
            shapes |= {f"{prefix}.{name}.weight": shape, f"{prefix}.{name}.bias": shape[:1]}
        shapes |= {f"{prefix}.layer_scale{n}.lambda1": (width,) for n in (1, 2)}
    rng = np.random.default_rng(seed)
    weights = {
        name: rng.normal(len(shape) == 1 and not name.endswith("bias"), 0.05, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors")
    return weights
