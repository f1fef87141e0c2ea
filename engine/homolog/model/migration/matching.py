"""The arrays of matching in versions 1 and 2, which carried no recipe.

Every value is spelled out: these models must not follow today's defaults.
"""

import json
from typing import Any

import numpy as np

from homolog.arrays import State
from homolog.stored import nested, section, stored_array

_WARPS = ("affine map, sharp", "affine map, broad", "smooth warp, sharp", "smooth warp, broad")
_VOTES = ("neighbours' votes", "neighbours' veto", "stiffest edge")
_GEOMETRY: dict[str, list[float]] = {
    "link": [2.0, 2.5, 3.0, 5.0],
    "place, sharp": [0.2, 0.4, 0.6, 0.1],
    "place, broad": [1.5, 2.0, 2.0, 1.0],
    **{
        name: [0, 0, 0, weight]
        for name, weight in zip(_WARPS + _VOTES, (0.2, 0.5, 0.5, 0.7, 1.0, 0.7, 0.1), strict=True)
    },
}
_LINKING: dict[str, list[float]] = {
    **_GEOMETRY,
    **{f"reverse {name}": [0, 0, 0, 0.1] for name in _WARPS},
    "same view, near": [0.0],
    "same view, middle": [0.0],
    **{f"{reach} {look}": [0.5] for look in ("edges", "contrast") for reach in ("near", "middle", "far")},
    **{f"{reach} {look}": [0.5] for look in ("colour", "points") for reach in ("near", "far")},
    "unmoved, sharp": [0.0],
    "unmoved, broad": [0.0],
    "network tokens": [2.0],
    "same name, log": [0.5],
    "same name": [1.0],
}
_NAMING: dict[str, list[float]] = {
    **_GEOMETRY,
    **{f"{name} in the frame": [0, 0, 0, 0.1] for name in (*_VOTES, "smooth warp, sharp")},
    "presence": [1.0],
    "place, sharp in the frame": [0.5],
    "place, broad in the frame": [0.5],
    **{name: [0.3] for name in ("edges", "contrast", "colour", "other points")},
    "network tokens": [0.6],
    "all aspects": [0.6],
}
_PAPER = {"sift_scale": 5.0, "transform_step": 0.2, "draws": 16, "shake": 0.5, "shaken_transforms": 3}


def migrated_matching(arrays: State, version: int, features: str) -> State:
    """All of a model's arrays, with those of matching as today's code reads them."""
    if section("paper", arrays):
        return arrays | {"paper.recipe": np.array(json.dumps(_PAPER))}
    state = section("matcher", arrays)
    if version == 1:
        state = _as_version_2(state, features)
    repeats = min(int(stored_array(state, "repeats", kinds="iu")), 100)
    flexible = bool(stored_array(state, "flexible", kinds="b"))
    state["recipe"] = np.array(json.dumps(_recipe(version, repeats, flexible)))
    state = {name: each for name, each in state.items() if not name.endswith(("repeats", "flexible"))}
    others = {name: each for name, each in arrays.items() if not name.startswith("matcher.")}
    return others | nested("matcher", state)


def _as_version_2(state: State, features: str) -> State:
    """Version 1 named neither features nor evidence, searched plainly, and doubted no pair and no name."""
    tokens, atlas = int(stored_array(state, "views", kinds="iu")) > 0, bool(section("atlas", state))
    absent = ("network tokens",) * (not tokens) + ("same name, log", "same name") * (not atlas)
    added = {
        "features": np.array(f"{features if tokens else 'sift'}/1"),
        "evidence": np.array([name for name in _LINKING if name not in absent]),
        "repeats": np.array(0),
        "flexible": np.array(False),
        "agreement": np.zeros(0),
    }
    if atlas:
        added["atlas.evidence"] = np.array([name for name in _NAMING if name not in absent])
        added["atlas.least_merit"] = np.array(-1e3)
    return state | added


def _recipe(version: int, repeats: int, flexible: bool) -> dict[str, Any]:
    return {
        "crops": {
            "upright_tokens": 600 if version == 1 else 360,
            "turned_tokens": 220,
            "margin": 0.45,
            "blank": [124, 116, 104],
        },
        "evidence": {
            "linking": list(_LINKING.items()),
            "naming": list(_NAMING.items()),
            "typical_distance": 0.7,
            "typical_cosine": 0.6,
            "nameless_belief": 0.3,
            "frame_size": 3.0,
            "points_per_name": 3,
            "spare_points": 20,
        },
        "bending": {
            "place_spread": 0.15,
            "edge_spread": 0.15,
            "affine_spread": 0.2,
            "affine_noise": 0.08,
            "drift_spread": 0.1,
            "bend_spread": 0.12,
            "bend_reach": 0.4,
            "neighbours": 6,
            "voting_partners": 2,
        },
        "search": {
            "rotations": 16,
            "stages": 6,
            "coarse_stages": 2,
            "repeats": repeats,
            "settled": 0.2,
            "sweeps": 25,
            "tilt": flexible,
            "odds_per_link": 0.3 if flexible else 0.0,
            "kept_poses": 3,
            "twin_angle": 0.25,
            "hopeless": 25.0,
            "temperature": 2.0,
            "coarse_links": 6_000,
            "fewest_coarse_points": 40,
            "links_for_one_pose": 100_000,
            "shortlist": 5,
        },
        "doubt": {
            "shake": 0.5,
            "shaken_links": 4_000_000,
            "agreement_weights": [1.1, 1.0, 3.2, 1.0, 1.75],
            "looks_weight": 2.0,
            "chance": 4.9,
            "least_range": 3.0,
            "doubtful": 0.8,
            "lost": 0.5,
            "mirror_gain": 0.3,
            "mirror_blur": 0.07,
        },
        "completion": {
            "tries": 12,
            "tries_with_network": 3,
            "largest_part": 0.8,
            "most_points": 120,
            "anchors": 6,
            "probes": 16,
            "sizes": [0.2, 1.4],
            "tolerance": 0.12,
            "turn_weight": 0.3,
            "same_try": 0.6,
            "agreement_weights": [0.45, 0.5, 1.9, 3.0, 2.0],
            "head_start": 2.2,
            "hedge": 2.0,
        },
        "training": {
            "names": True,
            "atlas_bending": True,
            "atlas_weights": True,
            "usual_rotations": True,
            "stages": True,
            "final_score": True,
            "backward_pairs": version > 1,
            "most_pairs": 60,
            "most_points": 120,
            "most_specimens": 100,
            "turned_views": 8,
            "backbone_version": 1 if version == 1 else 2,
        },
    }
