"""The arrays of curves in earlier versions."""

import json

import numpy as np

from homolog.arrays import State

_VERSION_2 = {
    "bends": [[1.5, 1.0], [0.6, 0.6], [0.2, 0.2], [0.07, 0.06]],
    "prior_shapes": 8.0,
    "usual_spread": 0.05,
    "pose_slack": 0.5,
    "label_error": 0.005,
    "placed_error": 0.02,
    "placed_tails": 3.0,
    "cells": [0.02, 0.01, 0.005],
    "reach": 20,
    "margin": 12,
    "subrows": 3,
    "widths": [0.8, 2.0, 4.0],
    "knots": 4,
    "step_tails": 20.0,
    "least_step": 0.4,
    "trust": 0.35,
    "unseen": 1.0,
    "lap": 12,
    "rows_alike": 6.0,
    "least_variance": 0.25,
    "tolerance": 0.05,
    "tolerance_px": None,
    "least_error": 0.002,
    "cue_width": 2.0,
}
# Its curves were never measured, so their doubt is the usual one.
_DOUBT = {
    "tracer.error_weights": np.array([-6.58, 0.66, 0.35, 1.16, 0.23, 0.47, -0.99]),
    "tracer.chance_weights": np.array([-1.22, 0.27, 2.43]),
    "tracer.excess": np.zeros(0),
}


def migrated_curves(arrays: State) -> State:
    """All of a model's arrays, with the recipe that its tracer was fitted by. Version 1 had no curves."""
    if "tracer.names" not in arrays:
        return arrays
    return arrays | _DOUBT | {"tracer.recipe": np.array(json.dumps(_VERSION_2))}
