"""The settings with which versions 1 and 2 placed, spelled out so that today's defaults cannot reach them."""

import json
from typing import Any

_SECOND = """{
  "views": {
    "map_cells": 48, "favoured": 0.6, "stretches": true, "clipped": 0.001, "least_range": 32,
    "small_share": 0.05,
    "layers": [
      {"name": "centres", "cells": 8, "bins": [1, 2, 4], "pixels": 4, "most": 1100, "split": 1, "inset": 0.0,
       "located": false},
      {"name": "search", "cells": 12, "bins": [1, 3], "pixels": 4, "most": 1100, "split": 1, "inset": 0.0,
       "located": false},
      {"name": "context", "cells": 24, "bins": [1, 2, 5], "pixels": 4, "most": 1100, "split": 1,
       "inset": 0.0, "located": true},
      {"name": "parts", "cells": 48, "bins": [1, 2, 5], "pixels": 4, "most": 1100, "split": 1, "inset": 0.0,
       "located": false},
      {"name": "overview", "cells": 13, "bins": [], "pixels": 4, "most": 380, "split": 1, "inset": 0.0,
       "located": false},
      {"name": "tokens", "cells": 24, "bins": [], "pixels": 4, "most": 850, "split": 2, "inset": 0.125,
       "located": true}
    ]
  },
  "search": {
    "angle_step": 0.3490658503988659, "size_step": 0.2, "slack": 0.035, "quarter_turns": true,
    "few_cells": 2000, "roomy": 16.0, "window": 0.9, "surprise": 2.0, "lag": 1.0, "apart": 0.25,
    "glances": 5, "rival_share": 0.7, "close_looks": 2, "close_share": 0.9, "second_looks": 2,
    "settled": 0.05, "astray": 0.4, "earlier_share": 0.4, "angle_noise": 0.2, "widens": true,
    "tries_mirror": true, "unusual": 0.12, "implies_by_posteriors": false
  },
  "shape": {
    "prior_shapes": 8.0, "reach": 0.3, "loose": 0.25, "directed": true, "alike": 0.7, "least_widening": 1.5,
    "most_widening": 4.0, "least": 0.008, "pose_slack": 0.06, "still_slack": 0.01, "tails": 3.0, "beam": 60,
    "core": 48, "rivalry": 1e6, "passing": 1.6
  },
  "decoding": {
    "tolerance": 0.05, "floor": 0.1, "sharpness": 8.0, "candidates": 16, "rounds": 2, "mode_radius": 0.10625,
    "noise": 0.015, "support": 256, "tail": 64, "shifts": 3, "hint": 0.25, "taken": 0.025, "least_fit": 0.25,
    "blur": 0.06, "least_error": 0.002, "least_confidence": 0.0, "tolerance_px": null,
    "hides_far_side": false
  },
  "refining": {
    "cell_pixels": 2, "bins": [2, 5], "reach": 6, "border": 8, "floor": 0.05, "temper": 0.7, "shift": null
  },
  "training": {
    "seed": 0, "regularisation": null, "place_reach": 4.0, "least_place_reach": 0.35, "growth": 0.0,
    "most_growth": 1.0,
    "labels": {
      "most_instances": 60, "most_accepted": 30, "at_rest": 0.02, "moved": 0.05, "unswaps": true,
      "stray_distance": 0.15, "stray_factor": 6.0, "littered": 0.05, "smallest_unit": 64.0,
      "smallest_share": 0.125, "still": 0.6, "most_twinned": 12, "margin": 0.25, "widest": 1.5,
      "learns_sides": false
    },
    "sampling": {
      "views": 60, "most_views": 20, "token_views": 12, "most_token_views": 8, "turn": 0.3, "zoom": 0.15,
      "shear": 0.03, "gamma": 0.3, "surroundings": 0.4, "cells": 200, "at": 0.35, "around": 0.3,
      "most_places": 20, "most_cells": 1000000, "most_projected": 10000
    },
    "detectors": [
      {"layer": "centres", "width": 1.0, "centres": 250, "ridge": 0.05, "directions": 32, "shrinkage": 0.3,
       "centres_at": 0.6, "jitter": 0.001},
      {"layer": "search", "width": 0.7, "centres": 320, "ridge": 0.05, "directions": 48, "shrinkage": 0.3,
       "centres_at": 0.6, "jitter": 0.001},
      {"layer": "context", "width": 0.75, "centres": 550, "ridge": 0.05, "directions": 80, "shrinkage": 0.2,
       "centres_at": 0.6, "jitter": 0.001},
      {"layer": "parts", "width": 1.0, "centres": 650, "ridge": 0.03, "directions": 96, "shrinkage": 1.0,
       "centres_at": 0.6, "jitter": 0.001},
      {"layer": "overview", "width": 0.8, "centres": 500, "ridge": 0.15, "directions": 128, "shrinkage": 1.0,
       "centres_at": 0.6, "jitter": 0.001},
      {"layer": "tokens", "width": 1.6, "centres": 900, "ridge": 0.1, "directions": 112, "shrinkage": 2.0,
       "centres_at": 0.6, "jitter": 0.001}
    ],
    "filters": {
      "resolutions": [256.0, 640.0], "finer": [1600.0, 4000.0], "small_unit": 200.0,
      "small_resolutions": [160.0, 256.0], "width": 1.0, "ridge": 0.002, "most_turned": 10, "turn": 0.15,
      "zoom": 0.06, "weights": [0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0], "copy_weight": 3.0
    },
    "learners": {
      "folds": 4, "most_trials": 20, "most_tried_keypoints": 2000, "copies": 3, "copy_score": 0.5,
      "usual_shares": [["context", 3.0], ["parts", 4.0], ["tokens", 12.0]], "twin_shape": 0.5, "steps": 7,
      "stiffness": 5.0, "scales": [0.3, 0.1, 0.05], "least_slack": 0.02, "worst_miss": 0.25,
      "least_weight": 0.02, "losses": ["gaussian", "geman-mcclure", "cauchy", "absolute", "hamming"],
      "temperatures": [1.4, 2.0]
    },
    "confidence": {
      "weights": [], "last_weights": [], "error_weights": [], "one_image_weights": [],
      "one_image_errors": [], "guessed_error": 0.0, "accepted_error": 0.0,
      "guess_flattery": 0.0, "accepted_flattery": 0.0, "error_width": 1.0, "firmness": 15.0,
      "intercept_firmness": 4.0, "likeness": 0.0, "pooling": 4.0, "judges_absence": true,
      "guessed_weights": [], "lost_point_cost": 3.0, "lapse": 0.0, "safety": 0.4, "steady": 0.42
    },
    "guessing": {
      "most_images": 0, "shares": [], "enough_labels": 2, "later_rounds": 1, "last_images": 1,
      "least_fit": 1.0, "good_enough": 0.0, "parts": 1
    }
  }
}"""


def second_recipe(seed: int, regularisation: float | None) -> dict[str, Any]:
    recipe: dict[str, Any] = json.loads(_SECOND)
    recipe["training"] |= {"seed": seed, "regularisation": regularisation}
    return recipe


def first_recipe() -> dict[str, Any]:
    recipe: dict[str, Any] = json.loads(_SECOND)
    plain = {"bins": [], "pixels": 6, "most": 1100, "split": 1, "inset": 0.0, "located": False}
    layers = [
        plain | {"name": "search", "cells": 16, "bins": [1, 3]},
        plain | {"name": "parts", "cells": 48, "bins": [1, 3, 7]},
        plain | {"name": "overview", "cells": 13},
        plain | {"name": "tokens", "cells": 26, "inset": 0.125},
    ]
    recipe["views"] |= {"layers": layers, "stretches": False, "small_share": 0.0}
    # They were never validated against mirror images, and lose symmetric objects to them.
    recipe["search"] |= {"glances": 3, "tries_mirror": False}
    recipe["search"] |= {"implies_by_posteriors": True}
    recipe["search"] |= {"quarter_turns": False}  # they cannot glance, so they need the finer angles
    # Their thresholds and scores were validated under the widest prior.
    recipe["shape"] |= {"least_widening": 4.0, "passing": 0.0}
    recipe["refining"] |= {"shift": {"sharpness": 8.0, "trust": 5.0}}
    return recipe | {"training": None}
