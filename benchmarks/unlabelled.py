"""What unlabelled images earn, part by part."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from benchmarks.placing_ablation import SETS, SHOTS, VALIDATED, changed, figures, paired, split
from homolog.arrays import Floats
from homolog.learning.progress import finish
from homolog.project import Instance
from homolog.settings import Settings
from homolog.tasks.placing import Placer, learn_from_unlabelled, learn_placing
from homolog.tasks.placing.recipe import RECIPE

CHOICES, UNLABELLED = 2, 19
LABELS_ALONE = "Unlabelled images"
PARTS: Mapping[str, Mapping[str, Any]] = {
    "The easiest first, not all at once": {"training.guessing.shares": RECIPE.training.guessing.shares[-1:]},
    "Two parts that must agree": {"training.guessing.parts": 1},
}


def placers(
    folder: Path, shots: int, choice: int, changes: Mapping[str, Any]
) -> tuple[Placer, Placer, list[Instance]]:
    """From the labels alone and with guesses, and the instances to validate on, which were unlabelled."""
    (taught, validated), settings = split(folder, shots, choice), Settings(seed=choice)
    images = [each.image for each in (*validated, *read_split(folder, "train").instances.values())]
    images = [each for each in dict.fromkeys(images) if each not in {one.image for one in taught}]
    names = list(dict.fromkeys(name for each in taught for name in each.labels))
    first = finish(learn_placing(taught, names, settings, recipe=changed(RECIPE, changes)))
    last = finish(learn_from_unlabelled(first, images[:UNLABELLED], settings))
    return first.placer, last.placer, validated


def measure(folder: Path, shots: int, choice: int, part: str) -> dict[str, Floats]:
    first, last, validated = placers(folder, shots, choice, PARTS.get(part, {}))
    return {part: figures(last, validated)} | ({} if part else {LABELS_ALONE: figures(first, validated)})


def table(results: Mapping[tuple[str, int, int, str], Floats]) -> Table:
    rows = []
    for part, shots in product([LABELS_ALONE, *PARTS], SHOTS):
        runs = [key[:3] for key in results if key[1::2] == (shots, part)]
        if losses := [(results[(*run, part)] - results[(*run, "")]) * [-1, 1, 1] for run in runs]:
            rows.append([part, shots, *map(paired, np.transpose(losses))])
    method = (
        f"As above, in {CHOICES} choices. Up to {UNLABELLED} other training images are unlabelled, the "
        f"{VALIDATED} that are placed among them."
    )
    return Table("What unlabelled images earn", method, ["Part", "Labelled", "PCK", "Error", "Brier"], rows)


def run(data: Path) -> list[Table]:
    results = {
        (name, shots, choice, each): own
        for name, shots, choice, part in product(SETS, SHOTS, range(CHOICES), ["", *PARTS])
        if shots == 1 or not part
        for each, own in measure(data / name, shots, choice, part).items()
    }
    return [table(results)]
