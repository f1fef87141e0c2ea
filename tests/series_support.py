"""Made-up sections whose tissue changes with depth, each turned, shifted and bent in a known way."""

from functools import cache

import cv2
import numpy as np

from homolog.geometry.warp import Window
from homolog.images.loading import write_image
from homolog.tasks.registration import keypoints, thumbnails

SIDE = 240


@cache
def layer(seed):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(2 * SIDE, 2 * SIDE)).astype(np.float32)
    return sum(cv2.GaussianBlur(noise, (0, 0), sigma) * sigma for sigma in (1.5, 4))


def in_block(number, points):
    """Where (..., 2) points of a section lie in the block that all were cut from."""
    turn = cv2.getRotationMatrix2D((0, 0), 5 * np.sin(2 * number), 1 + 0.03 * np.cos(number))[:, :2]
    moved = (points - SIDE / 2) @ turn.T + SIDE + 6 * np.sin(number + np.arange(2))
    return moved + 2 * np.sin(moved[..., ::-1] / 40 + number)


def section(number, seeds):
    """From 0 to 1. Two sections look alike as far as they share `seeds`."""
    places = in_block(number, Window(np.zeros(2), 1, (SIDE, SIDE)).nodes()).astype(np.float32)
    tissue = sum(map(layer, seeds)) / np.sqrt(len(seeds))
    return 1 / (1 + np.exp(-3 * cv2.remap(tissue, places, None, cv2.INTER_LINEAR)))


def write_sections(folder, seeds):
    paths = [folder / f"cut {number + 1}.png" for number in range(len(seeds))]
    for number, (path, each) in enumerate(zip(paths, seeds, strict=True)):
        write_image(path, (245 - section(number, each)[..., None] * [130, 200, 110]).astype(np.uint8))
    return paths


def misses(source, points, target, found):
    """How far `found`, in one section, are from the true places of another's `points`."""
    return np.linalg.norm(in_block(source, np.asarray(points)) - in_block(target, np.asarray(found)), axis=1)


def search_upright_only(monkeypatch):
    """The other searches are what makes a pair slow to fail."""

    def nothing(*_):
        yield
        return []

    monkeypatch.setattr(thumbnails, "turned_guesses", nothing)
    monkeypatch.setattr(keypoints.KeypointSearch, "guesses", nothing)
    monkeypatch.setattr(keypoints.KeypointSearch, "tilted_guesses", nothing)
