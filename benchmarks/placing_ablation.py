"""What each part of placing earns: it is turned off, and the model is trained and validated again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from benchmarks.placers import fit_placer
from homolog.arrays import Floats
from homolog.geometry.positions import as_positions
from homolog.learning.progress import finish
from homolog.project import Instance
from homolog.project.positions import positions_of
from homolog.tasks.placing import Placer
from homolog.tasks.placing.recipe import RECIPE

SETS = ("leaves", "butterflies", "treadmill", "mouse", "openfield", "trilobite-heads")
SHOTS, CHOICES, VALIDATED = (1, 5), 3, 12


def _layers_without(name: str) -> dict[str, Any]:
    return {"views.layers": tuple(each for each in RECIPE.views.layers if each.name != name)}


PARTS: Mapping[str, Mapping[str, Any]] = {
    "Stretched greys": {"views.stretches": False},
    "A fixed camera's frame": {"training.labels.still": 1e6},
    "Further views of each image": {"training.sampling.most_views": 1},
    "Fisher's projection": {
        "training.detectors": tuple(replace(each, shrinkage=1e3) for each in RECIPE.training.detectors)
    },
    "A cell's place in the frame": {
        "views.layers": tuple(replace(each, located=False) for each in RECIPE.views.layers)
    },
    "The map of centres": _layers_without("centres"),
    "The map of surroundings": _layers_without("context"),
    "The map of fine detail": _layers_without("parts"),
    "The price of an odd pose": {"search.surprise": 0.0},
    "The lag in the vote": {"search.lag": 0.0},
    "Glances at five poses, not one": {"search.glances": 1},
    "A close look at a rival pose": {"search.close_looks": 1},
    "Small turns taken for noise": {"search.angle_noise": 0.0},
    "Widening to every angle": {"search.widens": False},
    "Trying mirror images last": {"search.tries_mirror": False},
    "The handicap of a wider search": {"search.unusual": 0.0},
    "The shape prior": {"shape.least": 0.5},
    "Assumed smooth deformations": {"shape.loose": 1.0},
    "Each keypoint's direction": {"shape.directed": False},
    "Keypoints that moved together": {"shape.alike": 0.0},
    "Keypoints that come and go": {"shape.passing": 0.0},
    "Widening the prior": {"shape.most_widening": 1.0},
    "Heavy tails": {"shape.tails": 1e3},
    "A second round of posteriors": {"decoding.rounds": 1},
    "The two sides of a profile": {"training.labels.learns_sides": False},
    "Keypoints that exclude each other": {"shape.rivalry": 1e6},
    "Hiding the far side in a mirror image": {"decoding.hides_far_side": False},
    "Judging absence": {"training.confidence.judges_absence": False},
    "The SSVM": {"training.learners.steps": 0},
    "Refinement": {"training.filters.weights": (0.0,), "training.filters.copy_weight": 0.0},
    "Its turned patches": {"training.filters.most_turned": 0},
    "Calibration on held-out images": {
        "training.confidence.firmness": 1e6,
        "training.confidence.intercept_firmness": 1e6,
        "training.confidence.pooling": 1e6,
    },
}

NEED_SEVERAL = (
    "A fixed camera's frame",
    "Each keypoint's direction",
    "Keypoints that moved together",
    "Keypoints that come and go",
    "The two sides of a profile",
    "Keypoints that exclude each other",
    "Calibration on held-out images",
)
"""These do nothing with one image."""


NEVER_LOST = {"decoding.least_confidence": 0.0}
"""Or a part would be judged by the answers that it withholds."""


def changed(recipe: Any, changes: Mapping[str, Any]) -> Any:
    """With other values for the settings at those dotted paths."""
    for path, value in changes.items():
        name, _, rest = path.partition(".")
        recipe = replace(recipe, **{name: changed(getattr(recipe, name), {rest: value}) if rest else value})
    return recipe


def split(folder: Path, shots: int, choice: int) -> tuple[list[Instance], list[Instance]]:
    """Training images to learn from, and others to validate on."""
    instances = list(read_split(folder, "train").instances.values())
    order = np.roll(np.random.default_rng(0).permutation(len(instances)), -choice * max(SHOTS))
    return [instances[each] for each in order[:shots]], [instances[each] for each in order[-VALIDATED:]]


def figures(placer: Placer, validated: Sequence[Instance]) -> Floats:
    """PCK, 100 × the mean log error, and 100 × the Brier score of the confidence."""
    errors, squares = [], []
    for instance in validated:
        placed, length = placer.place(instance.image), np.ptp(instance.points(), axis=0).max()
        off = np.abs(as_positions(placed.points) - positions_of(instance.labels, placed.names)) / length
        by_name = dict(zip(placed.names, np.nan_to_num(off, nan=1), strict=True))
        errors += [by_name.get(name, 1) for name in instance.labels]
        squares += list((placed.confidence - (off <= 0.05)) ** 2)
    logs = np.log(np.clip(errors, 0.002, 0.25))
    return 100 * np.array([np.mean(np.array(errors) <= 0.05), logs.mean(), np.mean(squares)])


def measure(folder: Path, shots: int, choice: int, changes: Mapping[str, Any]) -> Floats:
    taught, validated = split(folder, shots, choice)
    names = list(dict.fromkeys(name for each in taught for name in each.labels))
    placer = finish(fit_placer(taught, names, recipe=changed(RECIPE, {**NEVER_LOST, **changes}), seed=choice))
    return figures(placer, validated)


def paired(losses: Sequence[float]) -> str:
    mean, error = np.mean(losses), np.std(losses, ddof=1) / np.sqrt(len(losses))
    text = f"{round(mean, 1) + 0:.1f} ± {error:.1f}"
    return f"**{text}**" if mean > 2 * error else text


def table(results: Mapping[tuple[str, int, int, str], Floats]) -> Table:
    """From the `figures` of each (set, images, choice, part that is off); the whole method's part is ""."""
    rows = []
    for part in PARTS:
        losses = {
            key[:3]: (own - results[(*key[:3], "")]) * [-1, 1, 1]
            for key, own in results.items()
            if key[3] == part
        }
        by_shots = [[each[0] for key, each in losses.items() if key[1] == shots] for shots in SHOTS]
        pck, error, _ = np.transpose(list(losses.values()))
        brier = [each[2] for key, each in losses.items() if key[1] > 1]
        rows.append([part, *(paired(each) if len(each) else "" for each in (*by_shots, pck, error, brier))])
    whole = [np.mean([own[0] for key, own in results.items() if key[1::2] == (shots, "")]) for shots in SHOTS]
    method = (
        f"What is lost without each part, with its standard error; bold passes twice that. The SSVM learns "
        f"from 1 or 5 training images of {', '.join(SETS)}, in {CHOICES} choices, and places {VALIDATED} "
        f"others. With every part, PCK is {whole[0]:.1f} and {whole[1]:.1f}. Error is the rise of the "
        "geometric mean error in %, and Brier that of the confidence's squared error, times 100, from 5."
    )
    return Table(
        "What each part of placing earns",
        method,
        ["Part", "PCK from 1", "From 5", "Both", "Error", "Brier"],
        rows,
    )


def run(data: Path) -> list[Table]:
    runs = product(SETS, SHOTS, range(CHOICES), ["", *PARTS])
    return [
        table(
            {
                (name, shots, choice, part): measure(data / name, shots, choice, PARTS.get(part, {}))
                for name, shots, choice, part in runs
                if shots > 1 or part not in NEED_SEVERAL
            }
        )
    ]
