"""Models of format version 1, with their answers on turned and cluttered synthetic leaves.

Commit 4b41d41 wrote these files. Never regenerate them: users have ones like them.
"""

import json
from pathlib import Path

import pytest

import homolog
from homolog.features import FEATURES

FOLDER = Path(__file__).parent / "engine" / "models-version-1" / "hard"
STORED = json.loads((FOLDER / "answers.json").read_bytes())


def old_model(kind):
    if kind == "dinov2" and not FEATURES[kind].is_available():
        pytest.skip("facebook/dinov2-small has not been downloaded")
    return homolog.load_model(FOLDER / f"{kind}.npz")
