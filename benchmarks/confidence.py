"""The starting weights of placing's confidence and expected error, from training images that were unseen."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import Table
from benchmarks.papers.summary import read_split
from benchmarks.placing_ablation import SETS
from homolog.arrays import Floats
from homolog.geometry.positions import as_positions
from homolog.learning.calibration import fit_logistic
from homolog.learning.progress import finish
from homolog.project import Instance, Keypoint
from homolog.project.positions import positions_of
from homolog.settings import Settings
from homolog.structured.ridge import solve_ridge
from homolog.tasks.placing import Placer, learn_from_unlabelled, learn_placing
from homolog.tasks.placing.cues import CUES, cues
from homolog.tasks.placing.decoding import REFERENCE
from homolog.tasks.placing.recipe import RECIPE

MORE_SETS = ("wings", "cephalograms", "duck-turned", "willow-car", "willow-face")
BATCHES, VALIDATED, DRAWN = (2, 4, 7), 12, 300
FIRMNESS = np.r_[0.01, [10.0] * CUES]
ONE_IMAGE_CUES = len(RECIPE.training.confidence.one_image_weights)


def corrected(placer: Placer, instance: Instance) -> Instance:
    """As a person leaves it, who drags the worst point until all are right, and accepts the rest."""
    names, held = list(instance.labels), {}
    truth, reach = positions_of(instance.labels, names), REFERENCE * np.ptp(instance.points(), axis=0).max()
    while True:
        placed = placer.place(instance.image, fixed={n: at for n, at in held.items() if n in placer.names})
        found = dict(zip(placed.names, as_positions(placed.points), strict=True))
        found = np.array(
            [complex(*held[name]) if name in held else found.get(name, np.nan) for name in names]
        )
        off = np.nan_to_num(np.abs(found - truth), nan=np.inf)
        if off.max() <= reach:
            break
        held[names[off.argmax()]] = instance.labels[names[off.argmax()]][:2]
    labels = {
        name: Keypoint(at.real, at.imag, origin="corrected" if name in held else "accepted")
        for name, at in zip(names, found.tolist(), strict=True)
    }
    return replace(instance, labels=labels)


def claims(placer: Placer, validated: Sequence[Instance], level: float) -> Floats:
    """For each keypoint that it would show: the cues, `level`, and the error in object lengths."""
    rows = [np.zeros((0, CUES + 2))]
    for instance in validated[:VALIDATED]:
        evidence = placer.analyse(instance.image)
        posed, solution = evidence.refined(evidence.query.fixed)
        off = np.abs(solution.positions - positions_of(instance.labels, placer.names))
        own = np.c_[cues(solution, posed.pose, placer.localiser), np.full(len(off), level), off]
        own[:, -1] /= np.ptp(instance.points(), axis=0).max()
        is_found = solution.score > placer.least_fit * placer.localiser.usual_score
        rows.append(own[placer.shown(solution, posed.pose) & is_found])
    return np.concatenate(rows)


def studies(folder: Path) -> Iterator[tuple[bool, Floats]]:
    """Whether it had one label, and the claims of each model: from clicked labels, and in the loop."""
    instances = list(read_split(folder, "train").instances.values())
    plans = [(1, BATCHES, "sift"), (5, (), "sift"), (13, (), "sift"), (1, (), "dinov2"), (13, (), "dinov2")]
    for seed, (shots, batches, features) in enumerate(plans):
        order = [instances[each] for each in np.random.default_rng(seed).permutation(len(instances))[:24]]
        taught, waiting, settings = order[:shots], order[shots:], Settings(features=features, seed=seed)
        for size in (*batches, 0):
            first = finish(learn_placing(taught, [], settings))
            placer = finish(learn_from_unlabelled(first, [each.image for each in waiting], settings)).placer
            if len(taught) == 1:
                yield True, claims(first.placer, waiting, 0)
            level = bool(placer.guesses) if len(taught) == 1 else first.training.accepted_share
            yield len(taught) == 1, claims(placer, waiting, level)
            taught, waiting = taught + [corrected(placer, each) for each in waiting[:size]], waiting[size:]


def odds_weights(rows: Floats, count: int) -> Floats:
    """Of the first `count` cues."""
    return fit_logistic(rows[:, :count], rows[:, -1] <= REFERENCE, np.zeros(count), FIRMNESS[:count])


def error_weights(rows: Floats) -> Floats:
    """Of the cues and the level, by least absolute deviations."""
    signs, errors = rows[np.isfinite(rows[:, -1]), :-1], rows[np.isfinite(rows[:, -1]), -1]
    logs, shares = np.log((errors + RECIPE.decoding.least_error) / REFERENCE), np.ones(len(errors))
    for _ in range(8):
        weights = solve_ridge((signs.T * shares) @ signs, signs.T @ (shares * logs), FIRMNESS)
        shares = 1 / np.maximum(np.abs(logs - signs @ weights), 0.3)
    return weights


def run(data: Path) -> list[Table]:
    runs, rng = {name: list(studies(data / name)) for name in (*SETS, *MORE_SETS)}, np.random.default_rng(0)

    def pooled(names: Iterable[str], is_single: bool) -> Floats:
        """Every set counts alike, and so do its models."""
        sets = ([rows for single, rows in runs[name] if single == is_single and len(rows)] for name in names)
        return np.concatenate([rng.choice(rows, DRAWN // len(own)) for own in sets for rows in own])

    several, single = pooled(runs, False), pooled(SETS, True)
    errors, one_errors = error_weights(several), error_weights(pooled(runs, True))
    settings = {
        "weights": odds_weights(several, CUES),
        "error_weights": errors[:-1],
        "one_image_weights": odds_weights(single[single[:, -2] == 0], ONE_IMAGE_CUES),
        "guessed_weights": odds_weights(single[single[:, -2] > 0], ONE_IMAGE_CUES),
        "one_image_errors": one_errors[:-1],
        "guessed_error": one_errors[-1],
        "accepted_error": errors[-1],
    }
    method = "For `ConfidenceRecipe`, from training images that a person labelled and the model had not seen."
    rows = [[name, value.round(2).tolist()] for name, value in settings.items()]
    return [Table("Placing's starting confidence", method, ["Setting", "Value"], rows)]
