"""A placer as plain arrays for the model file, and back."""

from typing import NamedTuple

import numpy as np

from homolog.arrays import State
from homolog.features import Features
from homolog.geometry.positions import as_points, as_positions
from homolog.stored import damaged, nested, recipe_state, section, stored_array, stored_recipe
from homolog.structured.ridge.path import RidgeModel
from homolog.tasks.placing.bodies import BodyModel
from homolog.tasks.placing.calibration import Calibration
from homolog.tasks.placing.cues import CUES
from homolog.tasks.placing.decoding import DISTANCES, Scoring
from homolog.tasks.placing.detector import Detector
from homolog.tasks.placing.localiser import CLOSE_LAYERS, Localiser
from homolog.tasks.placing.poses import PoseRange
from homolog.tasks.placing.recipe import PlacingRecipe
from homolog.tasks.placing.refiner import Refiner, filter_length
from homolog.tasks.placing.selection import MAX_PLACED_NAMES
from homolog.tasks.placing.shape import ShapePrior
from homolog.tasks.placing.spotter import Spotter
from homolog.tasks.placing.views import descriptor_length
from homolog.tasks.placing.visibility import Sides


class Parts(NamedTuple):
    names: tuple[str, ...]
    localiser: Localiser
    refiners: tuple[Refiner, ...]
    calibration: Calibration
    veto: BodyModel | None


def pack(parts: Parts) -> State:
    localiser, scoring = parts.localiser, parts.localiser.scoring
    state = {
        "names": np.array(parts.names),
        "mean": as_points(localiser.shape.mean),
        "residuals": as_points(np.nan_to_num(localiser.shape.residuals)),
        "labelled": np.isfinite(localiser.shape.residuals).astype(np.float16),
        "unlooked": localiser.shape.unlooked + np.zeros(len(parts.names)),
        "poses": localiser.poses.seen,
        "guessed": np.array([localiser.poses.guessed]),
        "fullest": np.array([localiser.poses.fullest]),
        "frame": localiser.frame,
        "sides": localiser.sides.pairs,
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
    if parts.veto:
        state |= nested("veto", parts.veto.state())
    if localiser.spotter:
        state |= nested("spotter", localiser.spotter.state())
    for key, detector in localiser.detectors.items():
        arrays = detector.ridge.state() | {"centres": detector.ridge.centres.astype(np.float16)}
        arrays["projection"] = detector.projection
        state |= {f"{key}_{name}": array for name, array in arrays.items()}
    return state | localiser.features.state() | recipe_state(localiser.recipe)


def unpack(state: State, features: Features) -> Parts:
    names, recipe = stored_array(state, "names", None, kinds="U"), stored_recipe(PlacingRecipe, state)
    if not len(set(names)) == (count := len(names)) <= MAX_PLACED_NAMES:
        raise damaged("names")
    sizes = stored_array(state, "resolutions", None, least=16, largest=1e4)
    filters = stored_array(state, "filters", len(sizes), count, filter_length(recipe.refining))
    weights = stored_array(state, "refining_weights", len(sizes), count, least=0, largest=100)
    refiners = (
        Refiner(*each, recipe.refining) for each in zip(sizes.tolist(), filters, weights, strict=True)
    )
    calibration = Calibration(
        stored_array(state, "confidence_weights", CUES + 3),
        stored_array(state, "error_weights", CUES, largest=50),
        stored_array(state, "error_offsets", count, largest=50),
    )
    localiser = _localiser(state, count, features.as_stored(state), recipe)
    veto = BodyModel.from_state(own, 1) if (own := section("veto", state)) else None
    return Parts(tuple(names.tolist()), localiser, tuple(refiners), calibration, veto)


def _localiser(state: State, count: int, features: Features, recipe: PlacingRecipe) -> Localiser:
    poses = stored_array(state, "poses", None, 6, largest=1e3)
    frame = stored_array(state, "frame", 4, largest=2)
    if np.abs(poses[:, :3]).max() > 20 or (frame[2:] - frame[:2]).min() < 0.375:
        raise damaged("poses")
    mirror, has_centres, has_prices = (stored_array(state, "switches", 3) > 0).tolist()
    spotter = Spotter.from_state(own, count) if (own := section("spotter", state)) else None
    detectors = {
        layer.name: _detector(state, layer.name, descriptor_length(layer, features), count)
        for layer in recipe.views.layers
        if (layer.bins or features.backbone)
        and (has_centres or layer.name != "centres")
        and (spotter is None or layer.name in CLOSE_LAYERS)
    }
    maps = [name for name in CLOSE_LAYERS if name in detectors]
    shape, pose, absence = stored_array(state, "other_weights", 3, least=0).tolist()
    scoring = Scoring(
        dict(zip(maps, stored_array(state, "map_weights", len(maps), least=0).tolist(), strict=True)),
        stored_array(state, "thresholds", count),
        shape,
        pose,
        absence,
        stored_array(state, "prices", len(DISTANCES)) if has_prices else None,
        recipe.decoding,
    )
    if not scoring.sharpness or not (spotter or "search" in detectors):
        raise damaged("map_weights")
    usual, convincing = (float(stored_array(state, key, 1)[0]) for key in ("usual_score", "convincing"))
    guessed, fullest = (
        int(stored_array(state, key, 1, kinds="i", least=0)[0]) for key in ("guessed", "fullest")
    )
    prior = _shape(state, count, len(poses) - guessed, recipe)
    seen = PoseRange(poses, recipe.search, guessed, fullest)
    sides = Sides(stored_array(state, "sides", None, 2, kinds="i", least=0, largest=count - 1, empty=True))
    return Localiser(
        prior,
        seen,
        frame,
        detectors,
        features,
        recipe,
        scoring,
        mirror,
        max(usual, 1),
        convincing,
        sides,
        spotter,
    )


def _shape(state: State, count: int, instances: int, recipe: PlacingRecipe) -> ShapePrior:
    labelled = stored_array(state, "labelled", None, count) > 0
    # With twins there are two shapes to an instance.
    if len(labelled) not in (instances, 2 * instances) or not labelled.any(axis=0).all():
        raise damaged("labelled")
    residuals = as_positions(stored_array(state, "residuals", len(labelled), count, 2))
    mean = as_positions(stored_array(state, "mean", count, 2))
    unlooked = stored_array(state, "unlooked", count, least=0, largest=1)
    return ShapePrior(mean, np.where(labelled, residuals, np.nan), recipe.shape, unlooked)


def _detector(state: State, name: str, length: int, count: int) -> Detector:
    projection = stored_array(state, f"{name}_projection", length, None).astype(np.float32)
    centres = stored_array(state, f"{name}_centres", None, projection.shape[1])
    weights = stored_array(state, f"{name}_weights", len(centres), None)
    members, rest = divmod(weights.shape[1], 1 if name == "centres" else count)
    if rest:
        raise damaged(f"{name}_weights")
    arrays = {"kernel": stored_array(state, f"{name}_kernel", 3), "centres": centres, "weights": weights}
    return Detector(RidgeModel.from_state(arrays).single_precision(), projection, members)
