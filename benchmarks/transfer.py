"""Transfer between two different objects, on training splits; and the weights of its confidence."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import homolog
from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from homolog.arrays import Bools, Floats
from homolog.features import FEATURES
from homolog.geometry.positions import as_points
from homolog.images.loading import image_size
from homolog.learning.calibration import chance, fit_logistic
from homolog.learning.folds import evenly
from homolog.learning.progress import finish
from homolog.project.positions import positions_of
from homolog.tasks.registration.confidence import TOLERANCE
from homolog.tasks.transfer.correspondence import PairViews
from homolog.tasks.transfer.likeness import NO_ANCHORS, Likeness
from homolog.tasks.transfer.looks import UNTRAINED

SETS = ("cars-clutter", "willow-duck", "willow-motorbike", "buffy", "wings", "butterflies")
TAUGHT, PAIRS = 10, 15


class Carried(NamedTuple):
    cues: Floats
    right: Bools  # within 1% of B's longer side, which is what the confidence promises
    near: Bools  # within 5% of the object's length


def _joined(parts: list[Carried]) -> Carried:
    return Carried(*map(np.concatenate, zip(*parts, strict=True)))


def _carried(folder: Path, features: str) -> tuple[Carried, Carried]:
    """With a trained model, and with its features alone."""
    project = read_split(folder, "train")
    taught = dict(list(project.instances.items())[:TAUGHT])
    known = tuple(pair for pair in project.pairs if pair.a in taught and pair.b in taught)
    model = homolog.train(replace(project, instances=taught, pairs=known), features=features)
    found = defaultdict(list)
    for pair in evenly([pair for pair in project.pairs if taught.keys().isdisjoint((pair.a, pair.b))], PAIRS):
        a, b = (positions_of(project.instances[key].labels, project.links(pair)) for key in (pair.a, pair.b))
        views = PairViews((pair.a.image, pair.b.image), model.learned())
        trained = finish(views.likeness_steps(np.zeros((2, 0, 2))))
        plain = Likeness.of(trained.sight, UNTRAINED, NO_ANCHORS, NO_ANCHORS, trained.recipe)
        size, length = max(image_size(pair.b.image)), np.ptp(as_points(b), axis=0).max()
        for index, (there, cues) in enumerate(each.locate(a) for each in (trained, plain)):
            off = abs(there - b)
            found[index].append(Carried(cues, off <= TOLERANCE * size, off <= 0.05 * length))
    return _joined(found[0]), _joined(found[1])


def _fitted(sets: list[tuple[Carried, Carried]]) -> Floats:
    cues, right, _ = _joined([each for both in sets for each in both])
    return fit_logistic(cues, right, np.zeros(cues.shape[1]), 1.0)


def run(data: Path) -> list[Table]:
    rows, fitted = [], []
    for features in FEATURES:
        sets = [_carried(data / name, features) for name in SETS]
        for name, both in zip(SETS, sets, strict=True):
            own, plain = both
            said = chance(own.cues, _fitted([each for each in sets if each is not both]))
            gaps = np.bincount(np.minimum(said * 10, 9).astype(int), said - own.right)
            shares = (f"{100 * each.mean():.1f}" for each in (plain.near, own.near, own.right, said))
            rows.append([name, features, *shares, f"{np.abs(gaps).sum() / len(said):.3f}"])
        fitted.append(f"{features}: {tuple(_fitted(sets).round(2).tolist())}")
    method = (
        f"A model learns from {TAUGHT} training images, and carries the labels of up to {PAIRS} other "
        "training pairs without trying to align them. Plain is the PCK without its landmarks and weights. "
        "Right is the % within 1% of B's longer side, and Said the mean confidence under weights fitted to "
        f"the other sets. The weights from all sets are {'; '.join(fitted)}."
    )
    columns = ["Set", "Features", "Plain", "PCK", "Right", "Said", "ECE"]
    return [Table("Transfer between objects", method, columns, rows)]
