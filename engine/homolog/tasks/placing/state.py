"""A placer as plain arrays for the model file, and back."""

from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats, State
from homolog.errors import ModelError
from homolog.features import Features
from homolog.features.dense import GradientField
from homolog.geometry.positions import as_points, as_positions
from homolog.structured.ridge.path import RidgeModel
from homolog.tasks.placing import refiner, views
from homolog.tasks.placing.calibration import USUAL_WEIGHTS, Calibration
from homolog.tasks.placing.localiser import Localiser
from homolog.tasks.placing.poses import PoseRange
from homolog.tasks.placing.refiner import Refiner
from homolog.tasks.placing.selection import MAX_PLACED_NAMES
from homolog.tasks.placing.shape import ShapePrior

VERSION = 1
_BUILT_IN = {
    "search": GradientField.length(views.SEARCH_BINS),
    "parts": GradientField.length(views.PART_BINS),
}


class Parts(NamedTuple):
    names: tuple[str, ...]
    localiser: Localiser
    refiner: Refiner
    calibration: Calibration


def pack(parts: Parts) -> State:
    localiser = parts.localiser
    state = {
        "version": np.array([float(VERSION)]),
        "names": np.array(parts.names),
        "mean": as_points(localiser.shape.mean),
        "residuals": as_points(np.nan_to_num(localiser.shape.residuals)),
        "labelled": np.isfinite(localiser.shape.residuals).astype(np.float16),
        "poses": localiser.poses.seen,
        "frame": localiser.frame,
        "token_share": np.array([localiser.token_share]),
        "usual_score": np.array([localiser.usual_score]),
        "filters": parts.refiner.filters,
        "refining_shares": parts.refiner.shares,
        "confidence_weights": parts.calibration.weights,
        "thresholds": parts.calibration.thresholds,
    }
    for key, detector in localiser.detectors.items():
        arrays = detector.state() | {"centres": detector.centres.astype(np.float16)}
        state |= {f"{key}_{name}": array for name, array in arrays.items()}
    return state | localiser.features.state()


def unpack(state: State, features: Features) -> Parts:
    if _array(state, "version", 1)[0] > VERSION:
        raise ModelError("This model was made by a newer version of Homolog. Upgrade Homolog to open it.")
    names = state.get("names", np.zeros(0))
    if (
        names.dtype.kind != "U"
        or names.ndim != 1
        or not 0 < len(set(names)) == len(names) <= MAX_PLACED_NAMES
    ):
        raise _damaged("names")
    count = len(names)
    filters = _array(state, "filters", count, refiner.LENGTH)
    return Parts(
        tuple(names.tolist()),
        _localiser(state, count, features.as_stored(state)),
        Refiner(filters, _array(state, "refining_shares", count)),
        Calibration(
            _array(state, "confidence_weights", len(USUAL_WEIGHTS)), _array(state, "thresholds", count)
        ),
    )


def _localiser(state: State, count: int, features: Features) -> Localiser:
    poses, frame = _array(state, "poses", None, 6, largest=1e3), _array(state, "frame", 4, largest=2)
    if np.abs(poses[:, :3]).max() > 20 or (frame[2:] - frame[:2]).min() < 0.375:
        raise _damaged("poses")
    labelled = _array(state, "labelled", len(poses), count) > 0
    if not labelled.any(axis=0).all():
        raise _damaged("labelled")
    residuals = np.where(labelled, as_positions(_array(state, "residuals", len(poses), count, 2)), np.nan)
    shape = ShapePrior(as_positions(_array(state, "mean", count, 2)), residuals)
    lengths = dict(_BUILT_IN)
    if features.backbone:
        lengths |= {"overview": features.width, "tokens": features.width}
    detectors = {key: _detector(state, key, length, count) for key, length in lengths.items()}
    share, score = _array(state, "token_share", 1, largest=1)[0], _array(state, "usual_score", 1)[0]
    return Localiser(
        shape, PoseRange(poses), frame, detectors, features, float(share), max(float(score), 1.0)
    )


def _detector(state: State, key: str, length: int, count: int) -> RidgeModel:
    centres = _array(state, f"{key}_centres", None, length)
    weights = _array(state, f"{key}_weights", len(centres), count)
    arrays = {"kernel": _array(state, f"{key}_kernel", 3), "centres": centres, "weights": weights}
    return RidgeModel.from_state(arrays).single_precision()


def _array(state: State, key: str, *shape: int | None, largest: float = 1e9) -> Floats:
    """The array under `key` if it has that shape, in which None is any length but zero."""
    array = state.get(key, np.zeros(0))
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not (fits and array.size and array.dtype.kind == "f" and float(np.abs(array).max()) <= largest):
        raise _damaged(key)
    return array


def _damaged(key: str) -> ModelError:
    return ModelError(
        f"The part of the model that places keypoints is damaged ({key}). Export the model again."
    )
