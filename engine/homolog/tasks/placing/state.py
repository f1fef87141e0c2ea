"""A placer as plain arrays for the model file, and back."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from homolog.arrays import Floats, State
from homolog.errors import ModelError
from homolog.features import Features
from homolog.geometry.positions import as_points, as_positions
from homolog.structured.ridge.path import RidgeModel
from homolog.tasks.placing.calibration import CONFIDENCE_WEIGHTS, ERROR_WEIGHTS, Calibration
from homolog.tasks.placing.decoding import DISTANCES, SHARPNESS, Scoring
from homolog.tasks.placing.detector import Detector
from homolog.tasks.placing.localiser import Localiser, weighted_maps
from homolog.tasks.placing.poses import PoseRange
from homolog.tasks.placing.refiner import LENGTH, Refiner, ShiftingRefiner
from homolog.tasks.placing.selection import MAX_PLACED_NAMES
from homolog.tasks.placing.shape import WIDENING, ShapePrior
from homolog.tasks.placing.views import LAYERS, VERSION


class Parts(NamedTuple):
    names: tuple[str, ...]
    localiser: Localiser
    refiners: tuple[Refiner, ...]
    calibration: Calibration


def pack(parts: Parts) -> State:
    localiser, scoring = parts.localiser, parts.localiser.scoring
    state = {
        "version": np.array([float(VERSION)]),
        "layers": np.array([float(localiser.version)]),
        "names": np.array(parts.names),
        "mean": as_points(localiser.shape.mean),
        "residuals": as_points(np.nan_to_num(localiser.shape.residuals)),
        "labelled": np.isfinite(localiser.shape.residuals).astype(np.float16),
        "poses": localiser.poses.seen,
        "frame": localiser.frame,
        "usual_score": np.array([localiser.usual_score]),
        "switches": np.array(
            [localiser.mirror, "centres" in localiser.detectors, scoring.prices is not None], float
        ),
        "convincing": np.array([localiser.convincing]),
        "map_weights": np.array(list(scoring.maps.values()), float),
        "other_weights": np.array([scoring.shape, scoring.pose, scoring.absence]),
        "thresholds": scoring.thresholds,
        "resolutions": np.array([each.resolution for each in parts.refiners]),
        "filters": np.array([each.filters for each in parts.refiners]),
        "refining_weights": np.array([each.weights for each in parts.refiners]),
        "confidence_weights": parts.calibration.confidence_weights,
        "error_weights": parts.calibration.error_weights,
        "error_offsets": parts.calibration.offsets,
    }
    if scoring.prices is not None:
        state["prices"] = scoring.prices
    for key, detector in localiser.detectors.items():
        arrays = detector.ridge.state() | {"centres": detector.ridge.centres.astype(np.float16)}
        if detector.projection is not None:
            arrays["projection"] = detector.projection
        state |= {f"{key}_{name}": array for name, array in arrays.items()}
    return state | localiser.features.state()


def unpack(state: State, features: Features) -> Parts:
    if (version := _array(state, "version", 1)[0]) > VERSION:
        raise ModelError("This model was made by a newer version of Homolog. Upgrade Homolog to open it.")
    names = state.get("names", np.zeros(0))
    if (
        names.dtype.kind != "U"
        or names.ndim != 1
        or not 0 < len(set(names)) == len(names) <= MAX_PLACED_NAMES
    ):
        raise _damaged("names")
    count, features = len(names), features.as_stored(state)
    if version < 2:
        state = _from_version_1(state, count, features)
    sizes = _array(state, "resolutions", None, least=16, largest=1e4)
    filters, weights = (
        _array(state, "filters", len(sizes), count, LENGTH),
        _array(state, "refining_weights", len(sizes), count, least=0, largest=100),
    )
    calibration = Calibration(
        _array(state, "confidence_weights", len(CONFIDENCE_WEIGHTS)),
        _array(state, "error_weights", len(ERROR_WEIGHTS), largest=50),
        _array(state, "error_offsets", count, largest=50),
    )
    localiser = _localiser(state, count, features)
    refiners = map(ShiftingRefiner if localiser.version == 1 else Refiner, sizes.tolist(), filters, weights)
    return Parts(tuple(names.tolist()), localiser, tuple(refiners), calibration)


def _from_version_1(state: State, count: int, features: Features) -> State:
    """Its constants become weights. Its confidence used four of the cues, and the margin as a factor."""
    share = _array(state, "token_share", 1, least=0, largest=1)[0]
    return dict(state) | {
        "layers": np.ones(1),
        "switches": np.zeros(3),
        "convincing": np.array([0.7]),
        "map_weights": SHARPNESS * np.array([1 - share, share] if features.backbone else [1.0]),
        "other_weights": np.ones(3),
        "resolutions": np.array([512.0]),
        "filters": _array(state, "filters", count, LENGTH)[None],
        "refining_weights": _array(state, "refining_shares", count)[None],
        "confidence_weights": np.r_[_array(state, "confidence_weights", 4), 1, np.zeros(5)],
        "error_weights": ERROR_WEIGHTS,
        "error_offsets": np.zeros(count),
    }


def _localiser(state: State, count: int, features: Features) -> Localiser:
    poses, frame = _array(state, "poses", None, 6, largest=1e3), _array(state, "frame", 4, largest=2)
    if np.abs(poses[:, :3]).max() > 20 or (frame[2:] - frame[:2]).min() < 0.375:
        raise _damaged("poses")
    labelled = _array(state, "labelled", None, count) > 0
    if (
        len(labelled) not in (len(poses), 2 * len(poses)) or not labelled.any(axis=0).all()
    ):  # twice with twins
        raise _damaged("labelled")
    residuals = np.where(labelled, as_positions(_array(state, "residuals", len(labelled), count, 2)), np.nan)
    shape = ShapePrior(as_positions(_array(state, "mean", count, 2)), residuals)
    version = int(_array(state, "layers", 1, least=1, largest=VERSION)[0])
    if version == 1:  # its thresholds and scores were validated under the widest prior
        shape = replace(shape, least_widening=WIDENING[1], passing=0.0)
    mirror, has_centres, has_prices = (_array(state, "switches", 3) > 0).tolist()
    detectors = {
        key: _detector(state, key, layer.length(features), 1 if key == "centres" else count, version > 1)
        for key, layer in LAYERS[version].items()
        if (layer.bins or features.backbone) and (has_centres or key != "centres")
    }
    maps = weighted_maps(version, features)
    scoring = Scoring(
        dict(zip(maps, _array(state, "map_weights", len(maps), least=0).tolist(), strict=True)),
        _array(state, "thresholds", count),
        **dict(
            zip(
                ("shape", "pose", "absence"), _array(state, "other_weights", 3, least=0).tolist(), strict=True
            )
        ),
        prices=_array(state, "prices", len(DISTANCES)) if has_prices else None,
    )
    if not scoring.sharpness:
        raise _damaged("map_weights")
    usual, convincing = (float(_array(state, key, 1)[0]) for key in ("usual_score", "convincing"))
    return Localiser(
        shape,
        PoseRange(poses),
        frame,
        detectors,
        features,
        version,
        scoring,
        mirror,
        max(usual, 1),
        convincing,
    )


def _detector(state: State, key: str, length: int, count: int, projected: bool) -> Detector:
    projection = _array(state, f"{key}_projection", length, None).astype(np.float32) if projected else None
    centres = _array(state, f"{key}_centres", None, length if projection is None else projection.shape[1])
    weights = _array(state, f"{key}_weights", len(centres), count)
    arrays = {"kernel": _array(state, f"{key}_kernel", 3), "centres": centres, "weights": weights}
    return Detector(RidgeModel.from_state(arrays).single_precision(), projection)


def _array(state: State, key: str, *shape: int | None, least: float = -1e9, largest: float = 1e9) -> Floats:
    """The array under `key` if it has that shape, in which None is any length but zero."""
    array = state.get(key, np.zeros(0))
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not (fits and array.size and array.dtype.kind == "f"):
        raise _damaged(key)
    if not (float(array.min()) >= least and float(np.abs(array).max()) <= largest):
        raise _damaged(key)
    return array


def _damaged(key: str) -> ModelError:
    return ModelError(
        f"The part of the model that places keypoints is damaged ({key}). Export the model again."
    )
