"""Placers of earlier versions. Their releases' constants become the recipes that they carry."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from homolog.arrays import State
from homolog.model.migration.placing_recipes import first_recipe, second_recipe
from homolog.stored import section, stored_array
from homolog.tasks.placing.calibration import NO_LAPSE

_PREFIXES = "placer.", "tracer.guide/"
_TOLERANCE_WEIGHT = 1.6
_FIRST_ERROR_WEIGHTS = np.array([0.45, -0.5, -0.15, -1.0, 0.0, -0.35, -0.25, 0.6, 0.0])


def migrated_placing(arrays: State, version: int, settings: Mapping[str, Any]) -> State:
    """All of a model's arrays, with those of its placers as today's code reads them."""
    if version == 1 and (placer := section("placer", arrays)):
        arrays = arrays | {f"placer.{name}": each for name, each in _as_version_2(placer, settings).items()}
    for prefix in _PREFIXES:
        placer = {name.removeprefix(prefix): each for name, each in arrays.items() if name.startswith(prefix)}
        if placer:
            arrays = arrays | {prefix + name: each for name, each in _as_version_3(placer, settings).items()}
    return arrays


def _as_version_2(placer: State, settings: Mapping[str, Any]) -> State:
    """Its confidence used four of the cues, and the margin as a factor."""
    share, count = stored_array(placer, "token_share", 1, least=0, largest=1)[0], len(placer["names"])
    return {
        "layers": np.ones(1),
        "features": np.array(f"{settings['features']}/1"),
        "switches": np.zeros(3),
        "convincing": np.array([0.7]),
        "map_weights": 8 * np.array([1.0] if settings["features"] == "sift" else [1 - share, share]),
        "other_weights": np.ones(3),
        "resolutions": np.array([512.0]),
        "filters": placer["filters"][None],
        "refining_weights": placer["refining_shares"][None],
        "confidence_weights": np.r_[stored_array(placer, "confidence_weights", 4), 1, np.zeros(5)],
        "error_weights": _FIRST_ERROR_WEIGHTS,
        "error_offsets": np.zeros(count),
    }


def _as_version_3(placer: State, settings: Mapping[str, Any]) -> State:
    """A file of version 2 may hold a placer of version 1, which was opened and saved again."""
    arrays: State = {"sides": np.zeros((0, 2), int), "unlooked": np.zeros(len(placer["names"]))}
    arrays["guessed"] = np.zeros(1, int)
    sure = stored_array(placer, "confidence_weights", 10)  # of nine cues, and of a keypoint's offset
    arrays["confidence_weights"] = np.r_[sure[:9], np.zeros(3), sure[9], _TOLERANCE_WEIGHT, NO_LAPSE]
    arrays["error_weights"] = np.r_[stored_array(placer, "error_weights", 9), np.zeros(3)]
    arrays["fullest"] = np.zeros(1, int)  # they track any number of animals
    if stored_array(placer, "layers", 1, least=1, largest=2)[0] == 2:
        given = None if isinstance(settings["regularisation"], str) else settings["regularisation"]
        recipe = second_recipe(settings["seed"], given if settings["method"] == "krr" else None)
        return arrays | {"recipe": np.array(json.dumps(recipe))}
    arrays["recipe"] = np.array(json.dumps(first_recipe()))
    for layer in ("search", "parts", "overview", "tokens"):
        if (centres := placer.get(f"{layer}_centres")) is not None:  # they compared whole descriptors
            arrays[f"{layer}_projection"] = np.eye(min(centres.shape[1], 1024), dtype=np.float16)
    return arrays
