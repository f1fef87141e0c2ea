"""DINOv2-small's vision transformer, built for ONNX Runtime from the published weights."""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from math import isqrt
from typing import Any

import cv2
import numpy as np
import onnx.parser

from homolog.arrays import Floats, Pixels, State
from homolog.images.threads import thread_limit

_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255

_GRAPH = """
<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1]>
dinov2 (float[1, count, 384] x_0) => (float[1, count, 384] tokens) {{
    {blocks}
    tokens = LayerNormalization<epsilon=1e-6>(x_{depth}, final_gain, final_bias)
}}
"""
_BLOCK = """
    n1_{i} = LayerNormalization<epsilon=1e-6>(x_{i}, norm1_gain_{i}, norm1_bias_{i})
    q_{i} = MatMul(n1_{i}, query_{i})
    k_{i} = MatMul(n1_{i}, key_{i})
    v_{i} = MatMul(n1_{i}, value_{i})
    heads_{i} = com.microsoft.MultiHeadAttention<num_heads=6>(q_{i}, k_{i}, v_{i}, attention_bias_{i})
    mixed_{i} = MatMul(heads_{i}, mix_{i})
    attended_{i} = Add(mixed_{i}, mix_bias_{i})
    y_{i} = Add(x_{i}, attended_{i})
    n2_{i} = LayerNormalization<epsilon=1e-6>(y_{i}, norm2_gain_{i}, norm2_bias_{i})
    wide_{i} = MatMul(n2_{i}, widen_{i})
    active_{i} = com.microsoft.BiasGelu(wide_{i}, widen_bias_{i})
    narrowed_{i} = MatMul(active_{i}, narrow_{i})
    fed_{i} = Add(narrowed_{i}, narrow_bias_{i})
    x_{next} = Add(y_{i}, fed_{i})
"""
_INTEGER_BLOCK = re.sub(
    r"MatMul\((\S+), (\w+)_{i}\)", r"com.microsoft.DynamicQuantizeMatMul(\1, \2_{i}, \2_scale_{i})", _BLOCK
)
_ROLES = ("query", "key", "value")


class Transformer:
    """The forward pass. `weights` has the names that the transformers library gives them.

    Tokens are read after `depth` blocks, if there are more. `quantised` multiplies in 8-bit integers.
    """

    def __init__(self, weights: Mapping[str, Floats], depth: int = 12, *, quantised: bool = False) -> None:
        projection = weights["embeddings.patch_embeddings.projection.weight"]
        width, _, self._patch, _ = projection.shape
        self._projection = projection.transpose(2, 3, 1, 0).reshape(-1, width)
        self._projection_bias = weights["embeddings.patch_embeddings.projection.bias"]
        positions = weights["embeddings.position_embeddings"][0]
        self._class_token = weights["embeddings.cls_token"][0] + positions[:1]
        side = isqrt(len(positions) - 1)
        self._learned_positions = positions[1:].reshape(side, side, width)
        self._positions = lru_cache(maxsize=16)(self._resized_positions)
        self._session = _start_session(*_graph(weights, depth, quantised))

    def run(self, pixels: Pixels) -> Floats:
        """One descriptor for each patch: (rows, columns, 384)."""
        patch = self._patch
        rows, columns = pixels.shape[0] // patch, pixels.shape[1] // patch
        patches = ((pixels - _MEAN) / _DEVIATION).reshape(rows, patch, columns, patch, 3).swapaxes(1, 2)
        embedded = patches.reshape(rows * columns, -1) @ self._projection + self._positions(rows, columns)
        (tokens,) = self._session.run(None, {"x_0": np.vstack([self._class_token, embedded])[None]})
        return tokens[0, 1:].reshape(rows, columns, -1)

    def _resized_positions(self, rows: int, columns: int) -> Floats:
        planes = np.moveaxis(self._learned_positions, 2, 0)
        resized = [cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC) for plane in planes]
        return np.stack(resized, axis=2).reshape(rows * columns, -1) + self._projection_bias


def _block_constants(weights: Mapping[str, Floats], index: int) -> State:
    prefix = f"encoder.layer.{index}."
    own = {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}
    # Layer scale is linear, so it is folded into the layer before it.
    scale1, scale2 = own["layer_scale1.lambda1"], own["layer_scale2.lambda1"]
    return {
        **{role: own[f"attention.attention.{role}.weight"].T for role in _ROLES},
        "attention_bias": np.concatenate([own[f"attention.attention.{role}.bias"] for role in _ROLES]),
        "mix": own["attention.output.dense.weight"].T * scale1,
        "mix_bias": own["attention.output.dense.bias"] * scale1,
        "widen": own["mlp.fc1.weight"].T,
        "widen_bias": own["mlp.fc1.bias"],
        "narrow": own["mlp.fc2.weight"].T * scale2,
        "narrow_bias": own["mlp.fc2.bias"] * scale2,
        **{f"{norm}_gain": own[f"{norm}.weight"] for norm in ("norm1", "norm2")},
        **{f"{norm}_bias": own[f"{norm}.bias"] for norm in ("norm1", "norm2")},
    }


def _graph(weights: Mapping[str, Floats], depth: int, quantised: bool) -> tuple[str, State]:
    """The network in ONNX's text form, and the constants that it names."""
    all_blocks = sum(name.endswith(".norm1.weight") for name in weights)
    depth = min(depth, all_blocks)
    # An inner layer is normalised as the next block would read it, which tames its outlying channels.
    norm = "layernorm" if depth == all_blocks else f"encoder.layer.{depth}.norm1"
    constants = {"final_gain": weights[f"{norm}.weight"], "final_bias": weights[f"{norm}.bias"]}
    for index in range(depth):
        block = _block_constants(weights, index)
        block = _quantised(block) if quantised else block
        constants |= {f"{name}_{index}": np.ascontiguousarray(value) for name, value in block.items()}
    template = _INTEGER_BLOCK if quantised else _BLOCK
    blocks = "".join(template.format(i=index, next=index + 1) for index in range(depth))
    return _GRAPH.format(blocks=blocks, depth=depth), constants


def _quantised(block: State) -> State:
    """Each matrix as integers with a scale for each column.

    All of a layer's inputs share one scale, so the size of each channel first moves from the normalisation
    into the matrices. Weights get 7 bits, since x86 without VNNI overflows on 8.
    """
    block = dict(block)
    for norm, readers in (("norm1", _ROLES), ("norm2", ("widen",))):
        size = np.abs(block[f"{norm}_gain"]) + np.abs(block[f"{norm}_bias"]) / 3 + 1e-3
        block |= {name: block[name] / size for name in (f"{norm}_gain", f"{norm}_bias")}
        block |= {name: block[name] * size[:, None] for name in readers}
    for name in (*_ROLES, "mix", "widen", "narrow"):
        scale = np.abs(block[name]).max(axis=0) / 63 + 1e-12
        block |= {name: np.round(block[name] / scale).astype(np.int8), f"{name}_scale": scale}
    return block


def _start_session(graph: str, constants: State) -> Any:
    # ONNX Runtime reports usage to its makers unless this is set before it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    model = onnx.parser.parse_model(graph)
    # The weights go in beside the graph: serialising them with it would copy them twice, holding the GIL.
    for name, value in constants.items():
        kind = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        tensor = model.graph.initializer.add(name=name, dims=value.shape, data_type=kind)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="memory")
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(value) for value in constants.values()]
    options = onnxruntime.SessionOptions()
    options.add_external_initializers(list(constants), values)
    options.intra_op_num_threads = thread_limit()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
