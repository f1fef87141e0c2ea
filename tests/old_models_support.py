"""Models of each released format version, with the answers that their release gave on synthetic images.

Never regenerate these files: users have ones like them.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import homolog
from homolog.features import FEATURES

_ROOT = Path(__file__).parent / "engine"
FOLDERS = {1: _ROOT / "models-version-1" / "hard", 2: _ROOT / "models-version-2"}
STORED = {version: json.loads((each / "answers.json").read_bytes()) for version, each in FOLDERS.items()}
ANSWERS = {version: each["answers"] for version, each in STORED.items()}


def old_model(kind, version):
    if kind.startswith("dinov2") and not FEATURES["dinov2"].is_available():
        pytest.skip("facebook/dinov2-small has not been downloaded")
    return homolog.load_model(FOLDERS[version] / f"{kind}.npz")


def stored_kinds(answer):
    """The (kind, version) of each model that has stored answers of that sort."""
    return [
        (kind, version) for version, kinds in ANSWERS.items() for kind in kinds if kinds[kind].get(answer)
    ]


def misses(names, points, truth):
    """Each labelled point's error as a share of the object's length; an absent one is a whole length off."""
    found, true = dict(zip(names, np.array(points, float), strict=True)), np.array(list(truth.values()))
    errors = np.linalg.norm([found[name] for name in truth] - true, axis=1)
    return np.nan_to_num(errors / np.ptp(true, axis=0).max(), nan=1)
