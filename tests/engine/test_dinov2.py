import os
import sys
import threading
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError
from scipy.special import erf, softmax

from dinov2_support import write_tiny_dinov2
from homolog.errors import FeaturesError, InputError, ModelError
from homolog.features import FEATURES, dinov2
from homolog.features.backbone import Extractor
from homolog.features.dinov2_network import Transformer
from homolog.features.weights import _Download
from homolog.images.cache import DiskCache
from homolog.sample import draw_leaf

DINOV2 = FEATURES["dinov2"]


def in_folder(folder):
    return replace(DINOV2, folder=str(folder))


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def textbook_forward(weights, pixels):
    """A vision transformer in float64, for a grid as large as the learned one."""

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def linear(x, name):
        matrix = weights[f"{name}.weight"]
        return x @ matrix.reshape(len(matrix), -1).T + weights[f"{name}.bias"]

    planes = ((pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
    patches = [planes[:, y : y + 14, x : x + 14].ravel() for y in range(0, 56, 14) for x in range(0, 56, 14)]
    x = linear(np.array(patches), "embeddings.patch_embeddings.projection")
    x = np.vstack([weights["embeddings.cls_token"][0], x]) + weights["embeddings.position_embeddings"][0]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (
            np.hsplit(linear(norm(x, f"{layer}.norm1"), f"{layer}.attention.attention.{role}"), 6)
            for role in ("query", "key", "value")
        )
        heads = np.hstack([softmax(q[h] @ k[h].T / 8, axis=1) @ v[h] for h in range(6)])
        x = x + linear(heads, f"{layer}.attention.output.dense") * weights[f"{layer}.layer_scale1.lambda1"]
        wide = linear(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        active = wide * (1 + erf(wide / np.sqrt(2))) / 2
        x = x + linear(active, f"{layer}.mlp.fc2") * weights[f"{layer}.layer_scale2.lambda1"]
    return norm(x, "layernorm")[1:].reshape(4, 4, -1)


def test_the_network_agrees_with_a_textbook_transformer(tmp_path):
    weights, pixels = write_tiny_dinov2(tmp_path), noise(56, 56)
    tokens = replace(in_folder(tmp_path), version=1).tokens(pixels)
    np.testing.assert_allclose(tokens, textbook_forward(weights, pixels), atol=5e-3)


def test_an_inner_layer_in_integers_is_close_to_the_textbook(tmp_path):
    weights, pixels = write_tiny_dinov2(tmp_path, depth=3), noise(56, 56)
    tokens = Transformer(weights, 2, quantised=True).run(pixels)
    inner = {f"layernorm.{part}": weights[f"encoder.layer.2.norm1.{part}"] for part in ("weight", "bias")}
    expected = textbook_forward(weights | inner, pixels)
    assert np.linalg.norm(tokens - expected) < 0.05 * np.linalg.norm(expected)


def test_without_onnx_runtime_the_message_says_so(tmp_path, monkeypatch):
    write_tiny_dinov2(tmp_path)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(FeaturesError, match=r"package onnxruntime.*built-in features"):
        in_folder(tmp_path).load()


def test_cached_descriptors_equal_fresh_ones_and_depend_on_the_weights(tmp_path, monkeypatch):
    cache, pixels, models = DiskCache(tmp_path / "cache"), noise(28, 70), []
    for seed in (0, 1):
        write_tiny_dinov2(tmp_path / str(seed), seed)
        models.append(Extractor(dinov2.BACKBONE, 1, tmp_path / str(seed) / "model.safetensors", cache))
    fresh = models[0].tokens(pixels)
    assert (fresh.shape, fresh.dtype) == ((2, 5, 384), np.float32)
    monkeypatch.setattr(models[0], "_network", None)  # the second answer must come from the cache
    np.testing.assert_array_equal(models[0].tokens(pixels.copy()), fresh)
    assert not np.allclose(models[1].tokens(pixels), fresh)
    with pytest.raises(InputError, match="multiples of 14"):
        models[0].tokens(noise(28, 30))


def test_a_folder_without_the_right_weights_is_named(tmp_path):
    with pytest.raises(FeaturesError, match=r"no model\.safetensors in"):
        in_folder(tmp_path).load()
    write_tiny_dinov2(tmp_path / "other", width=64)
    write_tiny_dinov2(tmp_path / "cut")
    os.truncate(tmp_path / "cut" / "model.safetensors", 100_000)
    for name in ("other", "cut"):
        with pytest.raises(FeaturesError, match=f"{name}.model.safetensors does not load as the model"):
            in_folder(tmp_path / name).load()


def test_offline_says_what_to_do(hub, monkeypatch):
    def refuse(*_, **__):
        raise LocalEntryNotFoundError("no connection")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    assert not DINOV2.is_available()
    with pytest.raises(FeaturesError, match=r"internet connection.*choose that folder"):
        DINOV2.load()


def test_the_weights_are_fetched_once(downloads):
    assert DINOV2.load() is DINOV2.load()
    assert list(dinov2.BACKBONE.weights.download_steps()) == [1.0]
    assert downloads == [("facebook/dinov2-small", "model.safetensors")]


def test_progress_only_rises_when_a_download_starts_again():
    download, fractions = _Download(dinov2.BACKBONE.weights), []
    for received in (120, 20, 160):
        download._silent_bar()(total=200).update(received)
        fractions.append(download.fraction)
    assert fractions == [0.6, 0.6, 0.8]


def test_a_download_reports_progress_and_can_be_cancelled(hub, monkeypatch):
    resume, threads, finished = threading.Event(), [], []

    def fetch(*_, revision, tqdm_class):
        threads.append(threading.current_thread())
        with tqdm_class(total=200, initial=0, unit="B") as bar:
            bar.update(50)
            resume.wait(10)
            bar.update(150)
        finished.append(True)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fetch)
    steps = dinov2.BACKBONE.weights.download_steps()
    assert next(fraction for fraction in steps if fraction) == 0.25
    steps.close()
    resume.set()
    threads[0].join()
    assert not finished


def test_the_published_model_follows_a_shifted_leaf():
    if not DINOV2.is_available():
        pytest.skip("facebook/dinov2-small has not been downloaded")
    pixels, _ = draw_leaf(0, 252)
    a, b = (DINOV2.load().tokens(pixels[:224, left : left + 224]) for left in (0, 28))
    b = b / np.linalg.norm(b, axis=2, keepdims=True)
    best = (a[5:11, 5:11] @ b.reshape(-1, 384).T).argmax(axis=2)
    assert np.mean(best == np.arange(256).reshape(16, 16)[5:11, 3:9]) > 0.7


def test_a_model_gets_the_version_of_the_features_that_it_was_trained_on():
    assert DINOV2.as_stored(DINOV2.state()) == DINOV2
    with pytest.raises(ModelError, match="Upgrade Homolog"):
        DINOV2.as_stored({"features": np.array("dinov2/99")})
